"""Registered readers."""

from ner_plugins.dataset_readers import cadec, chinese_lexicon, mentions  # noqa: F401

"""Registered readers."""

from ner_plugins.data import word_pieces  # noqa: F401

"""Registered models."""

from ner_plugins.models import transition_ner, wc_lstm_crf  # noqa: F401

"""Registered parts for AllenNLP's trainer."""

from ner_plugins.training import optimizers  # noqa: F401

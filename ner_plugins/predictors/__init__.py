"""Registered predictors."""

from ner_plugins.predictors import mentions  # noqa: F401

"""Flat, nested and discontinuous named-entity recognition, as a plugin for AllenNLP."""

import importlib
import sys

from ner_plugins.core.document import Document, Mention

__all__ = ["Document", "Mention", "register"]

_REGISTERING_MODULES = (
    "host",
    "dataset_readers",
    "models",
    "modules.character_cnn",
    "modules.character_embedders",
    "modules.elmo",
    "predictors",
    "training",
)


def register() -> None:
    """Make our readers, models and predictors known to AllenNLP. This loads torch."""
    for module in _REGISTERING_MODULES:
        importlib.import_module(f"{__name__}.{module}")


# AllenNLP finds a plugin by importing it; the commands that need no model must stay light.
if "allennlp" in sys.modules:
    register()

"""Flat, nested and discontinuous named-entity recognition, as a plugin for AllenNLP."""

import importlib
import pkgutil
import sys

from ner_plugins.core.document import Document, Mention

__all__ = ["Document", "Mention", "register"]

_REGISTERING_PACKAGES = ("dataset_readers", "models", "modules", "predictors", "training")


def register() -> None:
    """Make our readers, models and predictors known to AllenNLP. This loads torch."""
    importlib.import_module(f"{__name__}.host")
    for name in _REGISTERING_PACKAGES:
        package = importlib.import_module(f"{__name__}.{name}")
        for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


# AllenNLP finds a plugin by importing it; the commands that need no model must stay light.
if "allennlp" in sys.modules:
    register()

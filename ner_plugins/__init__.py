"""Flat, nested and discontinuous named-entity recognition, as a plugin for AllenNLP."""

import sys

from ner_plugins.api import Annotator, load, register
from ner_plugins.core.document import Document, Mention

__all__ = ["Annotator", "Document", "Mention", "load", "register"]

# AllenNLP finds a plugin by importing it; the commands that need no model must stay light.
if "allennlp" in sys.modules:
    register()

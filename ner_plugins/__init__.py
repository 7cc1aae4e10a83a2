"""Flat, nested and discontinuous named-entity recognition, as a plugin for AllenNLP."""

import sys

from ner_plugins.core.document import Document, Mention
from ner_plugins.workflows.loading import Annotator, load, register
from ner_plugins.workflows.training import train

__all__ = ["Annotator", "Document", "Mention", "load", "register", "train"]


def _picture(document: Document) -> str:
    from ner_plugins.viewer import picture

    return picture(document)


# A notebook asks the document itself, which lies below the viewer and cannot import it.
Document._repr_html_ = _picture  # type: ignore[attr-defined]

# AllenNLP finds a plugin by importing it; the commands that need no model must stay light.
if "allennlp" in sys.modules:
    register()

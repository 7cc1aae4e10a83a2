"""Every repair and patch of AllenNLP 2.10.1. Importing this package applies them."""

from ner_plugins.host import archives, console, outputs, prediction, recovery, threads  # noqa: F401
from ner_plugins.host.compatibility import FUSED

__all__ = ["FUSED"]

"""Every repair and patch of AllenNLP 2.10.1. Importing this package applies them."""

from ner_plugins.host import (  # noqa: F401
    archives,
    compatibility,
    console,
    learning_curves,
    outputs,
    prediction,
    read_only_home,
    recovery,
    threads,
    vocabulary,
)

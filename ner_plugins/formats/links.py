"""Relations from one mention to another, which is the only kind that most tools have."""

from collections.abc import Mapping
from typing import Any

from ner_plugins.core.document import NOTHING, Argument, Relation

UNTYPED_RELATION = "Relation"


def arrow(
    label: str,
    source: Any,
    target: Any,
    id: str | int | None = None,
    *,
    attributes: Mapping[str, Any] = NOTHING,
) -> Relation:
    """The roles are named as brat names them."""
    arguments = Argument("Arg1", source), Argument("Arg2", target)
    return Relation(label, arguments, id, attributes=attributes)

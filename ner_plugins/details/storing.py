"""A `Detailer` as what a model's file holds: values of JSON, and arrays."""

from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin

from ner_plugins.details.detailer import Detailer


def stored_form(part: Any) -> Any:
    """Like `dataclasses.asdict`, which would copy the arrays."""
    if is_dataclass(part):
        return {each.name: stored_form(getattr(part, each.name)) for each in fields(part)}
    if isinstance(part, dict):
        return {key: stored_form(each) for key, each in part.items()}
    return list(map(stored_form, part)) if isinstance(part, list) else part


def detailer_from(stored: dict[str, Any]) -> Detailer:
    return _built(Detailer, stored)


def _built(kind: Any, stored: Any) -> Any:
    """The annotations say which class each part is, so the file names none."""
    origin, arguments = get_origin(kind), get_args(kind)
    if stored is None:
        return None
    if origin is UnionType:
        return _built(arguments[0], stored)
    if origin is list:
        return (
            [_built(arguments[0], each) for each in stored]
            if is_dataclass(arguments[0])
            else stored
        )
    if origin is dict:
        return {key: _built(arguments[1], each) for key, each in stored.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{each.name: _built(each.type, stored[each.name]) for each in fields(kind)})
    return stored

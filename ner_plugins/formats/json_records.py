"""JSON objects, one at a time, from a file of lines or from an array of any size."""

import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from ner_plugins.core.document import NOTHING, Document, Span
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import MAX_CHARACTERS, too_long
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target

Record = dict[str, Any]

UNREADABLE = "the record is nested too deeply, or has a number of thousands of digits; mend it"

COLLECTION = re.compile(r'"(?:documents|PubTator3)"\s*:\s*\[')

_CHUNK = 1 << 18
_LONGEST_WORD = 16  # of JSON's own, such as -Infinity or a pair of escapes
_BETWEEN_RECORDS = re.compile(r"[\s,\ufeff\x1a]*")
_PAIR = re.compile(r'\[\s*"')
_MAY_BE_PAIR = re.compile(r"\[\s{0,100}")
_KINDS: dict[type, str] = {str: "a string", list: "a list", dict: "an object"}
_decode = json.JSONDecoder(strict=False).raw_decode
encoded = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def read_records(source: Source, in_collection: bool = False) -> Iterator[tuple[int, Record]]:
    """Each object with the line that it starts on, however the file is laid out.

    With `in_collection`, they are the objects of each list called "documents", as in BioC.
    """
    with source.opened() as file:
        buffer, position, counted, line, in_array = "", 0, 0, 1, False
        while True:
            while in_collection and not in_array:
                if opening := COLLECTION.search(buffer, position):
                    position, in_array = opening.end(), True
                elif len(buffer) > MAX_CHARACTERS:
                    raise too_long("what stands between the documents", source.path, line)
                elif more := file.read(max(_CHUNK, len(buffer))):
                    buffer += more
                else:
                    return
            position = _BETWEEN_RECORDS.match(buffer, position).end()  # type: ignore[union-attr]
            line += buffer.count("\n", counted, position)
            counted, first, fault = position, buffer[position : position + 1], None
            if first == "{" or _PAIR.match(buffer, position):
                try:
                    record, position = _decode(buffer, position)
                except json.JSONDecodeError as error:
                    fault = error
                except RecursionError, ValueError:
                    raise source.error(UNREADABLE, line) from None
                else:
                    yield line, record if first == "{" else from_pair(record, source, line)
                    continue
            elif _MAY_BE_PAIR.fullmatch(buffer, position) and (more := file.read(_CHUNK)):
                buffer, position, counted = buffer[position:] + more, 0, 0
                continue
            elif first == ("]" if in_array else "["):
                in_array, position = not in_array, position + 1
                continue
            elif first:
                found = buffer[position : position + 30].partition("\n")[0]
                raise source.error(
                    f"expected a JSON object, found {found!r}; remove it, or check the format", line
                )
            if (held := len(buffer) - position) > MAX_CHARACTERS:
                raise too_long("the record that starts here", source.path, line)
            # Doubling keeps the time linear where one record spans many chunks.
            wanted = max(_CHUNK, min(held, MAX_CHARACTERS - held))
            if (fault is None or _may_be_cut(fault)) and (more := file.read(wanted)):
                buffer, position, counted = buffer[position:] + more, 0, 0
            elif fault:
                near = buffer[max(position, fault.pos - 20) : fault.pos + 20]
                raise source.error(
                    f"the record that starts here is not valid JSON ({fault.msg}: {near!r}); "
                    "mend it, or export the file again if it was cut short",
                    line,
                )
            elif in_array:
                raise source.error("the file ends before its closing ]; export it again", line)
            else:
                return


def from_pair(pair: Any, source: Source, line: int) -> Record:
    """spaCy's `["text", {"entities": ...}]` as one object."""
    if not isinstance(pair, list) or [type(each) for each in pair] != [str, dict]:
        cause = f"expected a JSON object, found {abridged(pair)}"
        raise source.error(f'{cause}; write each text as {{"text": "..."}}', line)
    return {"text": pair[0], **pair[1]}


def _may_be_cut(fault: json.JSONDecodeError) -> bool:
    """Whether more text could mend it. An open string is reported where it starts."""
    return fault.msg.startswith("Unterminated") or len(fault.doc) - fault.pos < _LONGEST_WORD


def parsed_records[Parsed](
    source: Source, parse: Callable[[Record, Source, int], Parsed]
) -> Iterator[Parsed]:
    for line, record in read_records(source):
        try:
            yield parse(record, source, line)
        except InputError as error:
            raise error.at(source.path, line) from None


def write_records(records: Iterable[Record], target: Target, array: bool = False) -> None:
    # Half an emoji, which JSON can hold and UTF-8 cannot, goes back as the escape that it was.
    with target.opened(errors="backslashreplace") as file:
        if not array:
            file.writelines(encoded(record) + "\n" for record in records)
            return
        file.write("[")
        for index, record in enumerate(records):
            file.write((",\n" if index else "\n") + encoded(record))
        file.write("\n]\n")


def abridged(value: Any) -> str:
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    return shown if len(shown) <= 60 else shown[:57] + "..."


def required(record: Any, key: str, kind: type) -> Any:
    if not isinstance(record, dict) or record.get(key) is None:
        raise InputError(f'{abridged(record)} lacks "{key}"; add it, or check the format')
    if not isinstance(record[key], kind):
        raise InputError(f'"{key}" is {abridged(record[key])}; make it {_KINDS[kind]}')
    return record[key]


def optional(record: Record, key: str, kind: type) -> Any:
    return None if record.get(key) is None else required(record, key, kind)


def as_label(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{abridged(value)} is not a label; give the label's name as a string")
    return value.strip()


def as_integer(value: Any) -> int:
    """Data frames and spreadsheets turn 3 into 3.0 or "3"."""
    if type(value) is int:
        return value
    if (isinstance(value, float) and value.is_integer()) or (
        isinstance(value, str) and value.strip().isdecimal() and len(value) < 100
    ):
        return int(value)
    raise InputError(f"{abridged(value)} is not an offset; give a whole number")


def as_span(pair: Any) -> Span:
    if not isinstance(pair, list | tuple) or len(pair) != 2:
        raise InputError(f"{abridged(pair)} is not a pair of offsets; write [[start, end], ...]")
    return as_integer(pair[0]), as_integer(pair[1])


def as_score(value: Any) -> float | None:
    if value is not None and type(value) not in (int, float):
        raise InputError(f"the score {abridged(value)} is not a number; correct or remove it")
    return value


def as_id(value: Any) -> str | int | None:
    if isinstance(value, list | dict):
        raise InputError(f'"id" is {abridged(value)}; make it a string or a number')
    return value


def as_words(values: list[Any]) -> list[str]:
    if not {str}.issuperset(map(type, values)) or "" in values:
        value = next(value for value in values if type(value) is not str or not value)
        raise InputError(f"{abridged(value)} is not a token; give strings that are not empty")
    return values


def with_id(document: Document) -> Record:
    return {} if document.id is None else {"id": document.id}


def as_text(value: Any) -> str:
    """A field's value, for a format that has only strings."""
    return value if isinstance(value, str) else encoded(value)


def as_own_id(value: Any) -> str | int | None:
    """The id of a mention or a relation, where it is one that others could point at."""
    return value if type(value) in (str, int) else None


def other_fields(record: Record, known: Collection[str]) -> Mapping[str, Any]:
    """The keys that are the user's own."""
    return {key: value for key, value in record.items() if key not in known} or NOTHING


def with_fields(
    record: Record, fields: Mapping[str, Any], reserved: Collection[str] = ()
) -> Record:
    """The record and the user's fields. One whose name the format uses becomes `input_NAME`."""
    for key, value in fields.items():
        name = key
        while name in record or name in reserved or (name != key and name in fields):
            name = f"input_{name}"
        record[name] = value
    return record

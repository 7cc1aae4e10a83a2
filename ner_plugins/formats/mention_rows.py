"""Documents as the rows of a table, one for each mention, and such rows as documents again."""

import json
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from ner_plugins.core.document import Concept, Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.core.sentences import sentence_starts
from ner_plugins.formats.json_records import as_integer, as_label, as_text, with_fields
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target

Row = dict[str, Any]

# The user's own columns stand between these two groups.
_FIRST = ("document", "id")
_LAST = (
    *("text", "mentions", "mention", "label", "start", "end", "fragments", "score"),
    *("sentence", "attributes", "concepts", "concept_scores", "notes"),
)
_NEEDED = {"text", "label", "start", "end"}
# A longer text stands only in its document's first row, and a sentence is cut to this much on
# each side of the mention. Otherwise a table would grow with the square of a text's length.
_LONGEST_REPEATED_TEXT, _CONTEXT = 2000, 300
_CONCEPT = re.compile(r"(?P<id>\S+)(?: \((?P<name>.*)\))?")
_BETWEEN = " | "


def mention_rows(documents: Iterable[Document]) -> Iterator[Row]:
    """A row for each mention, and one for a document that has none. An empty cell is None."""
    for number, document in enumerate(documents, 1):
        yield from _rows_of(document, number)


def _rows_of(document: Document, number: int) -> list[Row]:
    text, mentions = document.text, document.mentions
    shared = with_fields({"document": number, "id": document.id}, document.fields, _LAST)
    shared |= dict.fromkeys(_LAST)
    shared["mentions"] = len(mentions) if document.labelled or mentions else None
    starts = [*sentence_starts(document), len(text)] if mentions else []
    rows = [shared | _cells_of(mention, text, starts) for mention in mentions] or [shared]
    for row in rows if len(text) <= _LONGEST_REPEATED_TEXT else rows[:1]:
        row["text"] = text
    return rows


def _cells_of(mention: Mention, text: str, starts: Sequence[int]) -> Row:
    start, end = mention.start, mention.end
    before = max(starts[bisect_right(starts, start) - 1], start - _CONTEXT)
    after = min(starts[bisect_right(starts, end - 1)], end + _CONTEXT)
    cells = {"mention": mention.text_in(text), "label": mention.label, "start": start, "end": end}
    cells |= {"score": mention.score, "sentence": text[before:after].strip()}
    if mention.is_discontinuous:
        # A spreadsheet would take 3-7 for a date.
        cells["fragments"] = "; ".join(f"{start} {end}" for start, end in mention.spans)
    if mention.has_details:
        concepts = (c.id if c.name is None else f"{c.id} ({c.name})" for c in mention.concepts)
        cells["attributes"] = as_text(dict(mention.attributes)) if mention.attributes else None
        cells["concepts"] = _BETWEEN.join(concepts) or None
        cells["concept_scores"] = _scores_cell([concept.score for concept in mention.concepts])
        cells["notes"] = _BETWEEN.join(mention.notes) or None
    return cells


def _scores_cell(scores: Sequence[float | None]) -> float | str | None:
    """A lone score is a number, by which a spreadsheet can sort."""
    if None in scores or not scores:
        return None
    return scores[0] if len(scores) == 1 else _BETWEEN.join(map(str, scores))


@contextmanager
def table_of(documents: Iterable[Document], target: Target) -> Iterator[Iterator[Sequence[Any]]]:
    """The heading, which has every document's fields, and then the cells of each row."""
    names = dict.fromkeys(_FIRST)

    def groups() -> Iterator[list[Row]]:
        for number, document in enumerate(documents, 1):
            rows = _rows_of(document, number)
            if document.fields:
                names.update(dict.fromkeys(key for key in rows[0] if key not in _LAST))
            yield rows

    def table(spool: Iterable[list[Row]]) -> Iterator[Sequence[Any]]:
        yield (heading := [*names, *_LAST])
        for rows in spool:
            own = [_as_cell(rows[0].get(name)) for name in heading[: len(names)]]
            yield from ([*own, *map(row.__getitem__, _LAST)] for row in rows)

    with target.spooled(groups()) as spool:
        yield table(spool)


def _as_cell(value: Any) -> Any:
    return value if value is None or type(value) in (str, int, float) else as_text(value)


def is_table_of_mentions(heading: Sequence[str]) -> bool:
    return _NEEDED.issubset(name.lower() for name in heading)


def documents_of_rows(
    source: Source, heading: Sequence[str], rows: Iterable[tuple[int, Sequence[str]]]
) -> Iterator[Document]:
    """The rows may have been sorted, corrected, added to or deleted since they were written."""
    names = [name.lower() if name.lower() in (*_FIRST, *_LAST) else name for name in heading]
    groups: dict[Any, tuple[int, dict[str, str], list[Annotation]]] = {}
    for line, cells in rows:
        row = dict(zip(names, cells, strict=True))
        key = _plain_number(row.get("document", "")) or (row.get("id"), row["text"])
        _, first, annotations = groups.setdefault(key, (line, row, []))
        if row["text"] and first["text"] not in ("", row["text"]):
            cause = "this row's text differs from that of its document's other rows"
            raise source.error(f"{cause}; restore it, or give it another document number", line)
        first["text"] = first["text"] or row["text"]
        try:
            if row["label"] or row["start"] or row["end"]:
                annotations.append(_annotation(row, line))
        except InputError as error:
            raise error.at(source.path, line) from None
    lines_of_ids: dict[str, int] = {}
    for line, first, annotations in groups.values():
        if annotations and not first["text"]:
            raise source.error("no row of this document has its text; put it in one of them", line)
        fields = {
            name.removeprefix("input_") if name.removeprefix("input_") in _LAST else name: cell
            for name, cell in first.items()
            if cell and name not in (*_FIRST, *_LAST)
        }
        marked = annotations if annotations or first.get("mentions") != "" else None
        id = first.get("id") or None
        if id and not first.get("document") and lines_of_ids.setdefault(id, line) != line:
            cause = f"this row has the id of line {lines_of_ids[id]} but another text"
            source.warn("texts that share an id", f"{cause}, so it is another document", line)
        yield annotated_document(source, first["text"], marked, line, id=id, fields=fields)


def _plain_number(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).strip().removesuffix(".0")


def _annotation(row: Mapping[str, str], line: int) -> Annotation:
    edges = row.get("fragments", "").replace(";", " ").split() or [row["start"], row["end"]]
    if len(edges) % 2:
        raise InputError(f"{row['fragments']!r} are not fragments; write them as in '0 4; 13 17'")
    offsets = [as_integer(edge.removesuffix(".0")) for edge in edges]
    for name, offset in ("start", min(offsets)), ("end", max(offsets)):
        if len(offsets) > 2 and _plain_number(row[name]) not in ("", str(offset)):
            cause = f"the {name} is {row[name][:20]}, but that of the fragments is {offset}"
            raise InputError(f"{cause}; correct both, or empty the fragments")
    spans = tuple(zip(offsets[::2], offsets[1::2], strict=True))
    score = _score(row["score"]) if row.get("score") else None
    details: Row = {}
    if cell := row.get("attributes"):
        details["attributes"] = _attributes(cell)
    if cell := row.get("concepts"):
        details["concepts"] = _concepts(cell, row.get("concept_scores", ""))
    if cell := row.get("notes"):
        details["notes"] = cell.split(_BETWEEN)
    return Annotation(as_label(row["label"]), spans, row.get("mention"), score, line, details)


def _score(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise InputError(f"the score {cell!r} is not a number; correct or remove it") from None


def _concepts(cell: str, scores_cell: str) -> list[Concept]:
    entries = cell.split(_BETWEEN)
    scores: list[float | None] = [_score(each) for each in scores_cell.split(_BETWEEN) if each]
    if len(scores) != len(entries):  # Someone has added or removed a concept.
        scores = [None] * len(entries)
    return [
        Concept(match["id"], match["name"], score) if match else Concept(entry, None, score)
        for entry, match, score in zip(
            entries, map(_CONCEPT.fullmatch, entries), scores, strict=True
        )
    ]


def _attributes(cell: str) -> Row:
    with suppress(ValueError, RecursionError):
        if isinstance(attributes := json.loads(cell), dict):
            return attributes
    raise InputError(
        f'the attributes {cell[:60]!r} are not JSON; write them as {{"Negated": true}}'
    )

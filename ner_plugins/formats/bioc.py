"""BioC, as XML or JSON: documents of passages, whose annotations count through the document.

Both are turned into the records of BioC's JSON. The `bioc` package does not read them here, since
its parser cannot be told to leave entities alone.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from lxml.etree import _Element as Element

from ner_plugins.core.document import Argument, Document, Relation
from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import UNTYPED_LABEL
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, as_integer, as_own_id, optional, required
from ner_plugins.formats.links import UNTYPED_RELATION
from ner_plugins.formats.pubtator import concepts_in
from ner_plugins.formats.quotations import Annotation, checked_document, recounted, stale_among
from ner_plugins.formats.source import Source
from ner_plugins.formats.xml_files import require_root, top_elements

# The field that remembers where each passage lies, and what kind it is.
PASSAGES = "passages"

# The infon by which we mark a document as unlabelled.
LABELLED = "labelled"
_CONCEPT_INFONS = {"identifier", "mesh", "concept_id", "ncbi gene", "cui"}
_LISTS_IN_XML = {"passage", "sentence", "annotation", "relation", "location", "node"}
_WIDEST_GAP = 1000  # characters between two passages


class _Piece(NamedTuple):
    """A passage or a sentence, at the offset that the file gives and at its place in our text."""

    offset: int
    start: int
    text: str


def read(source: Source) -> Iterator[Document]:
    head = source.head()
    start = head.lstrip()[:1]
    is_json = start in ("{", "[") or (start != "<" and source.plain_name.suffix.lower() == ".json")
    documents = (
        records.read_records(source, in_collection=bool(records.COLLECTION.search(head)))
        if is_json
        else _xml_documents(source)
    )
    for line, record in documents:
        try:
            yield _document(record, source, line)
        except InputError as error:
            raise error.at(source.path, line) from None


def _xml_documents(source: Source) -> Iterator[tuple[int, Any]]:
    for element in top_elements(source):
        require_root(element.getparent(), source, "collection")
        if element.tag == "document":
            yield element.sourceline, {"passages": []} | _as_record(element, depth=4)


def _as_record(element: Element, depth: int) -> Record:
    record: Record = dict(element.items())
    infons = record["infons"] = {}
    for child in element if depth else ():
        if (tag := child.tag) == "infon":
            infons[child.get("key", "")] = child.text or ""
        elif tag not in _LISTS_IN_XML:
            record[tag] = child.text or ""
        elif isinstance(others := record.setdefault(f"{tag}s", []), list):
            others.append(_as_record(child, depth - 1))
    return record


def _laid_out(passages: list[Any]) -> tuple[str, list[_Piece], list[Record]]:
    """The text, its pieces, and each passage's place and infons."""
    pieces: list[_Piece] = []
    layout, texts, length = [], [], 0
    for passage in passages:
        sentences = optional(passage, "sentences", list) or []
        for number, part in enumerate([passage] if passage.get("text") else sentences or [passage]):
            offset = as_integer(required(part, "offset", object))
            gap = offset - length
            gap = gap if 0 <= gap <= _WIDEST_GAP else int(length > 0)
            # A line break keeps a title apart from what follows it.
            padding = " " * gap if number or not pieces else "\n".ljust(gap)[:gap]
            pieces.append(_Piece(offset, length + gap, optional(part, "text", str) or ""))
            texts += [padding, pieces[-1].text]
            length += gap + len(pieces[-1].text)
            if not number:
                layout.append({"offset": pieces[-1].start, "infons": _infons(passage)})
    return "".join(texts), pieces, layout


def _document(record: Any, source: Source, line: int) -> Document:
    required(record, "passages", list)
    passages = _all([record], "passages")
    text, pieces, layout = _laid_out(passages)
    holders = [record, *passages, *_all(passages, "sentences")]
    fields: Record = _infons(record)
    labelled = fields.pop(LABELLED, None) != "false"
    if any(each["infons"] for each in layout):
        fields[PASSAGES] = layout
    annotations = [_annotation(each) for each in _all(holders, "annotations")]
    links = [_link(each) for each in _all(holders, "relations")]
    placed = _placed(annotations, pieces, source, line)
    if stale := stale_among(text, placed):
        # BC5CDR's passages count &apos; as six characters, and its annotations as one.
        offsets = accumulate((len(piece.text) + 1 for piece in pieces), initial=0)
        packed = [piece._replace(offset=at) for piece, at in zip(pieces, offsets, strict=False)]
        other = _placed(annotations, packed, source, line)
        placed = other if len(stale_among(text, other)) < len(stale) else placed
    return checked_document(
        source,
        text,
        placed,
        line,
        id=records.as_id(record.get("id")) or None,
        relations=[link for link in links if link.trigger is None],
        events=[link for link in links if link.trigger is not None],
        fields=fields,
        labelled=labelled,
    )


def _all(holders: list[Record], key: str) -> list[Record]:
    found = [each for holder in holders for each in optional(holder, key, list) or ()]
    if not {dict}.issuperset(map(type, found)):
        raise InputError(f'"{key}" is {records.abridged(found)}; make it a list of objects')
    return found


def _infons(record: Record) -> Record:
    return dict(optional(record, "infons", dict) or {})


def _placed(
    annotations: list[Annotation], pieces: list[_Piece], source: Source, line: int
) -> list[Annotation]:
    """Some files count bytes, so each piece's annotations are checked against that piece alone."""
    pieces = sorted(pieces) or [_Piece(0, 0, "")]
    offsets = [piece.offset for piece in pieces]
    groups: dict[int, list[Annotation]] = {}
    for annotation in annotations:
        index = max(0, bisect_right(offsets, min(annotation.spans, default=(0,))[0]) - 1)
        groups.setdefault(index, []).append(annotation)
    placed = []
    for index, group in groups.items():
        offset, start, text = pieces[index]
        placed += _shifted(recounted(source, text, _shifted(group, -offset), line), start)
    return placed


def _shifted(annotations: Iterable[Annotation], shift: int) -> list[Annotation]:
    return [
        each._replace(spans=tuple([(start + shift, end + shift) for start, end in each.spans]))
        for each in annotations
    ]


def _annotation(record: Any) -> Annotation:
    spans = []
    for location in required(record, "locations", list):
        start = as_integer(required(location, "offset", object))
        spans.append((start, start + as_integer(required(location, "length", object))))
    infons, score = _infons(record), None
    label = records.as_label(infons.pop("type", None) or UNTYPED_LABEL)
    if "score" in infons:
        with suppress(TypeError, ValueError):
            score = float(infons["score"])
            del infons["score"]
    details = _details(record, infons)
    return Annotation(label, tuple(spans), optional(record, "text", str), score, None, details)


def _link(record: Any) -> Relation:
    """One without nodes holds between concepts, which its infons name."""
    arguments = [
        Argument(str(node.get("role") or ""), str(id))
        for node in optional(record, "nodes", list) or ()
        for id in [required(node, "refid", object)]
    ]
    trigger = arguments.pop(0).id if arguments and arguments[0].role == "trigger" else None
    infons = _infons(record)
    label = infons.pop("type", None) or infons.pop("relation", None) or UNTYPED_RELATION
    details = _details(record, infons)
    return Relation(str(label), tuple(arguments), trigger=trigger, **details)


def _details(record: Record, infons: Record) -> Record:
    id = as_own_id(record.get("id"))
    details: Record = {"id": None if id in (None, "") else str(id)}
    for key in [key for key in infons if key.lower() in _CONCEPT_INFONS]:
        details["concepts"] = details.get("concepts", ()) + concepts_in(str(infons.pop(key) or ""))
    if "note" in infons:
        details["notes"] = tuple(str(infons.pop("note")).split("\n"))
    if infons:
        details["attributes"] = {k: True if v == "true" else v for k, v in infons.items()}
    return details

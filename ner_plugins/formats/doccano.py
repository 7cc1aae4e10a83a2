"""doccano's JSON lines for sequence labelling, with label triples or with entity objects.

doccano counts UTF-16 units, as its browser does, and quotes no text to check them against.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, optional, required
from ner_plugins.formats.offsets import UTF_16, has_wide_characters, translate
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target

_REMEDY = "if a Python script made the file, give --code-points"


def read(source: Source, code_points: bool = False) -> Iterator[Document]:
    return records.parsed_records(source, partial(_document, code_points=code_points))


def _document(record: Record, source: Source, line: int, code_points: bool) -> Document:
    text = required(record, "data" if "text" not in record and "data" in record else "text", str)
    # A project that also classifies its texts has the spans under "entities".
    keys = ["entities"] if "entities" in record else ["label", "labels", "annotations"]
    if not record.keys() & keys:
        records.refuse_other_annotations(record, '"label" or "entities"')
    annotations = [_annotation(each) for key in keys for each in optional(record, key, list) or ()]
    if not code_points and annotations and has_wide_characters(text):
        annotations = _from_utf_16(source, text, annotations, line)
    document = annotated_document(source, text, annotations, line)
    document.id = records.as_id(record.get("id"))
    return document


def _annotation(entry: Any) -> Annotation:
    if isinstance(entry, dict):
        entry = [required(entry, key, object) for key in ("start_offset", "end_offset", "label")]
    if not isinstance(entry, list) or len(entry) != 3:
        raise InputError(
            f"{records.abridged(entry)} is not [start, end, label]; export a sequence labelling "
            "project"
        )
    return Annotation(records.as_label(entry[2]), (records.as_span(entry[:2]),))


def _from_utf_16(
    source: Source, text: str, annotations: list[Annotation], line: int
) -> list[Annotation]:
    positions, translated = UTF_16.positions(text), []
    for label, spans, *_ in annotations:
        if (moved := translate(spans, positions)) is None:
            cause = f"the offsets {list(spans[0])} split a character or lie outside the text"
            raise InputError(f"{cause}; correct them or, {_REMEDY}")
        translated.append(Annotation(label, moved))
    if translated != annotations:
        message = f"offsets after an emoji were read as UTF-16 units, as doccano counts; {_REMEDY}"
        source.warn("documents with UTF-16 offsets", message, line)
    return translated


def write(documents: Iterable[Document], target: Target) -> None:
    records.write_records((_record(document, target) for document in documents), target)


def _record(document: Document, target: Target) -> Record:
    mentions = target.continuous(document)
    triples = [[mention.start, mention.end, mention.label] for mention in mentions]
    if has_wide_characters(document.text):
        units = list(UTF_16.positions(document.text))
        triples = [[units[each.start], units[each.end], each.label] for each in mentions]
    return {**records.with_id(document), "text": document.text, "label": triples}

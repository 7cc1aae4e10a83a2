"""doccano's JSON lines for sequence labelling, with label triples or with entity objects.

doccano counts UTF-16 units, as its browser does, and quotes no text to check them against.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from ner_plugins.core.document import NOTHING, Document, Relation
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.annotators import Copy, one_copy_each, require_annotator
from ner_plugins.formats.json_records import Record, as_own_id, optional, required
from ner_plugins.formats.links import arrow
from ner_plugins.formats.offsets import UTF_16, has_wide_characters, translate
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.record_kinds import check_unlabelled
from ner_plugins.formats.source import Source, data_files_of
from ner_plugins.formats.target import Target

_REMEDY = "if a Python script made the file, give --code-points"
_LABEL_KEYS = ("label", "labels", "annotations")


def read(
    source: Source, code_points: bool = False, annotator: str | None = None
) -> Iterator[Document]:
    """An export has a file for each member of the project, named after them, with every text."""
    parse = partial(_document, code_points=code_points)
    with data_files_of(source) as files:
        require_annotator(source, annotator, (file.plain_name.stem for file in files))
        if annotator is not None:
            files = [file for file in files if file.plain_name.stem == str(annotator)]
        if len(files) == 1:
            yield from records.parsed_records(files[0], parse)
            return
        texts: dict[Any, list[Copy]] = {}
        for file in files:
            for document in records.parsed_records(file, parse):
                key = len(texts) if document.id is None else (document.id, document.text)
                texts.setdefault(key, []).append(Copy(file.plain_name.stem, document))
    yield from one_copy_each(source, texts.values())


def _document(record: Record, source: Source, line: int, code_points: bool) -> Document:
    text_key = "data" if "text" not in record and "data" in record else "text"
    text = required(record, text_key, str)
    # A project that also classifies its texts has the spans under "entities".
    keys = ("entities",) if "entities" in record else _LABEL_KEYS
    annotations = [_annotation(each) for key in keys for each in optional(record, key, list) or ()]
    labelled = any(record.get(key) is not None for key in keys)
    if not labelled:
        check_unlabelled(record, "doccano", source, line)
    if not code_points and annotations and has_wide_characters(text):
        annotations = _from_utf_16(source, text, annotations, line)
    relations = [_relation(each) for each in optional(record, "relations", list) or ()]
    no_comments = () if record.get("Comments") else ("Comments",)
    return annotated_document(
        source,
        text,
        annotations if labelled else None,
        line,
        id=records.as_id(record.get("id")),
        relations=relations,
        fields=records.other_fields(record, ("id", text_key, "relations", *keys, *no_comments)),
    )


def _annotation(entry: Any) -> Annotation:
    details = NOTHING
    if isinstance(entry, dict):
        details = {"id": as_own_id(entry.get("id"))}
        entry = [required(entry, key, object) for key in ("start_offset", "end_offset", "label")]
    if not isinstance(entry, list) or len(entry) != 3:
        raise InputError(
            f"{records.abridged(entry)} is not [start, end, label]; export a sequence labelling "
            "project"
        )
    return Annotation(records.as_label(entry[2]), (records.as_span(entry[:2]),), details=details)


def _relation(entry: Any) -> Relation:
    source, target = (as_own_id(required(entry, key, object)) for key in ("from_id", "to_id"))
    # doccano numbers relations apart from spans, so their own ids would clash.
    return arrow(records.as_label(entry.get("type")), source, target)


def _from_utf_16(
    source: Source, text: str, annotations: list[Annotation], line: int
) -> list[Annotation]:
    positions, translated = UTF_16.positions(text), []
    for each in annotations:
        if (moved := translate(each.spans, positions)) is None:
            cause = f"the offsets {list(each.spans[0])} split a character or lie outside the text"
            raise InputError(f"{cause}; correct them or, {_REMEDY}")
        translated.append(each._replace(spans=moved))
    if translated != annotations:
        message = f"offsets after an emoji were read as UTF-16 units, as doccano counts; {_REMEDY}"
        source.warn("documents with UTF-16 offsets", message, line)
    return translated


def write(documents: Iterable[Document], target: Target) -> None:
    records.write_records((_record(document, target) for document in documents), target)


def _record(document: Document, target: Target) -> Record:
    mentions = target.continuous(document)
    if any(later.start < earlier.end for earlier, later in pairwise(mentions)):
        message = (
            f"{document.text[:40]!r} has overlapping mentions, which doccano drops on import; "
            'tick "Allow overlapping spans" when you create the project'
        )
        target.warn("documents with overlapping mentions", message)
    triples = [[mention.start, mention.end, mention.label] for mention in mentions]
    if has_wide_characters(document.text):
        units = list(UTF_16.positions(document.text))
        triples = [[units[each.start], units[each.end], each.label] for each in mentions]
    record = {**records.with_id(document), "text": document.text}
    if document.labelled:
        record["label"] = triples
    reserved = ("id", "entities", "relations", *_LABEL_KEYS)
    return records.with_fields(record, document.fields, reserved)

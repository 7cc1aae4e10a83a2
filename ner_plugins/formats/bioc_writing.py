"""Writing BioC. A document becomes a record of its JSON, from which `bioc` makes the XML."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from lxml import etree

from ner_plugins.core.document import Argument, Document, Mention, Relation
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.bioc import LABELLED, PASSAGES
from ner_plugins.formats.json_records import Record
from ner_plugins.formats.target import Target


def write(documents: Iterable[Document], target: Target) -> None:
    """JSON where the name says so, and otherwise XML."""
    is_json = ".json" in map(str.lower, target.path.suffixes)
    as_records = (_record(each, number, target) for number, each in enumerate(documents, 1))
    with target.opened() as file:
        if is_json:
            file.write('{"source": "", "date": "", "key": "", "infons": {}, "documents": [')
            for index, record in enumerate(as_records):
                file.write((",\n" if index else "\n") + records.encoded(record))
            file.write("\n]}\n")
        else:
            file.write(
                '<?xml version="1.0" encoding="UTF-8"?>\n<collection><source/><date/><key/>\n'
            )
            file.writelines(_as_xml(record, target) for record in as_records)
            file.write("</collection>\n")


def _as_xml(record: Record, target: Target) -> str:
    from bioc.biocjson.decoder import parse_doc
    from bioc.biocxml.encoder import encode_document

    try:
        return etree.tostring(encode_document(parse_doc(record)), encoding="unicode") + "\n"
    except ValueError:
        cause = f"document {record['id']} holds a character that XML bars"
        raise InputError(f"{cause}; remove it, or write BioC as .json", target.path) from None


def _record(document: Document, number: int, target: Target) -> Record:
    document = _with_ids(document)
    layout = _layout(document)
    fields = records.other_fields(dict(document.fields), [PASSAGES] if layout else [])
    unlabelled = {} if document.labelled else {LABELLED: False}
    layout = layout or [{"offset": 0, "infons": {}}]
    starts = [each["offset"] for each in layout]
    passages: list[Record] = [
        {"offset": start, "infons": _strings(each["infons"]), "text": document.text[start:end]}
        | {"sentences": [], "annotations": [], "relations": []}
        for each, start, end in zip(layout, starts, [*starts[1:], None], strict=True)
    ]
    for passage in passages[:-1]:  # The gap before the next passage is no part of this one.
        passage["text"] = passage["text"].rstrip(" ").removesuffix("\n")
    for mention in document.mentions:
        passages[max(0, bisect_right(starts, mention.start) - 1)]["annotations"].append(
            _described(mention, target)
            | {"text": mention.text_in(document.text)}
            | {"locations": [{"offset": a, "length": b - a} for a, b in mention.spans]}
        )
    return {
        "id": str(number if document.id is None else document.id),
        "infons": _strings(records.with_fields(unlabelled, fields, [LABELLED])),
        "passages": passages,
        "annotations": [],
        "relations": [
            _described(link, target) | {"nodes": _nodes(link)}
            for link in (*document.relations, *document.events)
        ],
    }


def _with_ids(document: Document) -> Document:
    """BioC wants an id on every annotation."""
    taken = {str(each.id) for each in document.mentions}
    fresh = (id for id in map("m{}".format, range(2 * len(document.mentions))) if id not in taken)
    mentions = [replace(m, id=next(fresh)) if m.id is None else m for m in document.mentions]
    return replace(document, mentions=mentions)


def _layout(document: Document) -> list[Record]:
    """The passages that the document was read with, if its field is that and still fits."""
    layout = document.fields.get(PASSAGES)
    if not isinstance(layout, list) or not all(
        isinstance(each, dict)
        and type(each.get("offset")) is int
        and isinstance(each.get("infons"), dict)
        for each in layout
    ):
        return []
    starts = [0, *(each["offset"] for each in layout), len(document.text)]
    return layout if starts == sorted(starts) and not document.text[: starts[1]].strip() else []


def _described(annotation: Mention | Relation, target: Target) -> Record:
    infons: Record = {"type": annotation.label}
    if annotation.concepts:
        infons["identifier"] = "|".join(concept.id for concept in annotation.concepts)
        names = sum(concept.name is not None for concept in annotation.concepts)
        target.findings.count_left_out({"names of concepts": names})
    if annotation.notes:
        infons["note"] = "\n".join(annotation.notes)
    if isinstance(annotation, Mention) and annotation.score is not None:
        infons["score"] = annotation.score
    id = "" if annotation.id is None else str(annotation.id)
    return {"id": id, "infons": _strings(records.with_fields(infons, annotation.attributes))}


def _nodes(link: Relation) -> list[Record]:
    trigger = [] if link.trigger is None else [Argument("trigger", link.trigger)]
    return [{"refid": str(id), "role": role} for role, id in [*trigger, *link.arguments]]


def _strings(infons: Mapping[str, Any]) -> dict[str, str]:
    return {key: records.as_text(value) for key, value in infons.items()}

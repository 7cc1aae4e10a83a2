"""Our own format: one document a line, with character offsets."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ner_plugins.core.document import (
    NOTHING,
    Argument,
    Concept,
    Document,
    Mention,
    Relation,
    Span,
)
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, as_own_id, optional, required
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.record_kinds import check_unlabelled
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import aligned, separator_for

_DOCUMENT_KEYS = frozenset(("id", "text", "mentions", "tokens", "sentences"))
_MENTION_KEYS = frozenset(("label", "spans", "text", "score"))
_LINK_KEYS = frozenset(("label", "arguments", "trigger"))
_CONCEPT_KEYS = {"id": (str,), "name": (str,), "score": (int, float)}


def read(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _stored_document)


def write(documents: Iterable[Document], target: Target) -> None:
    records.write_records(map(document_to_json, documents), target)


def document_from_json(record: Record) -> Document:
    """The document that a record describes, or an `InputError`."""
    if not isinstance(record, dict):
        raise InputError(f'{records.abridged(record)} is not an object; write {{"text": "..."}}')
    try:
        return _document(record, Source(Path("input")), None)
    except InputError as error:
        raise InputError(error.message) from None


def document_to_json(document: Document) -> Record:
    text, mentions = document.text, []
    for mention in document.mentions:
        spans = [list(span) for span in mention.spans]
        entry: Record = {"label": mention.label, "spans": spans, "text": mention.text_in(text)}
        if mention.score is not None:
            entry["score"] = mention.score
        if mention.id is not None or mention.has_details:
            entry = _with_details(entry, mention, _MENTION_KEYS)
        mentions.append(entry)
    record = records.with_id(document)
    record["text"] = text
    if mentions or document.labelled:
        record["mentions"] = mentions
    if document.relations:
        record["relations"] = list(map(_link_to_json, document.relations))
    if document.events:
        record["events"] = list(map(_link_to_json, document.events))
    if document.dropped:
        record["dropped"] = dict(document.dropped)
    if document.tokens is not None:
        record["tokens"] = [text[start:end] for start, end in document.tokens]
    if document.sentences is not None:
        record["sentences"] = [list(span) for span in document.sentences]
    return records.with_fields(record, document.fields, _DOCUMENT_KEYS)


def _link_to_json(link: Relation) -> Record:
    entry: Record = {"label": link.label}
    if link.trigger is not None:
        entry["trigger"] = link.trigger
    entry["arguments"] = [argument._asdict() for argument in link.arguments]
    return _with_details(entry, link, _LINK_KEYS)


def _with_details(entry: Record, annotation: Mention | Relation, keys: frozenset[str]) -> Record:
    if annotation.id is not None:
        entry = {"id": annotation.id, **entry}
    if annotation.attributes:
        entry["attributes"] = dict(annotation.attributes)
    if annotation.concepts:
        entry["concepts"] = [
            {key: value for key in _CONCEPT_KEYS if (value := getattr(concept, key)) is not None}
            for concept in annotation.concepts
        ]
    if annotation.notes:
        entry["notes"] = list(annotation.notes)
    return records.with_fields(entry, annotation.fields, keys)


def _stored_document(record: Record, source: Source, line: int) -> Document:
    if record.get("mentions") is None:
        check_unlabelled(record, "jsonl", source, line)
    return _document(record, source, line)


def _document(record: Record, source: Source, line: int | None) -> Document:
    text_key = "text" if "text" in record else "sentence"
    text = optional(record, text_key, str)
    words = optional(record, "tokens", list)
    if words is not None:
        words = records.as_words(words)
        text = separator_for(words).join(words) if text is None else text
    elif text is None:
        raise InputError(f'{records.abridged(record)} has no "text" or "tokens"; give one of them')
    parts: dict[str, Any] = {"id": records.as_id(record.get("id"))}
    if not _DOCUMENT_KEYS.issuperset(record):
        parts |= {key: links for key in ("relations", "events") if (links := _links(record, key))}
        parts["fields"] = records.other_fields(record, {*_DOCUMENT_KEYS, text_key, *parts})
    mentions = optional(record, "mentions", list)
    annotations = None if mentions is None else [_annotation(mention) for mention in mentions]
    document = annotated_document(source, text, annotations, line, **parts)
    if words is not None:
        document.tokens = aligned(words, text)
    if (sentences := optional(record, "sentences", list)) is not None:
        document.sentences = _sentences(sentences, len(text))
    return document


def _annotation(mention: Record) -> Annotation:
    details = NOTHING
    # The usual mention, checked without a call for each field.
    if type(mention) is dict:
        if not _MENTION_KEYS.issuperset(mention):
            details = _details(mention, _MENTION_KEYS)
        label, quotation, score = (
            mention.get("label"),
            mention.get("text", ""),
            mention.get("score"),
        )
        try:
            [[start, end]] = mention["spans"]
        except KeyError, TypeError, ValueError:
            start = end = None
        if (
            type(start) is type(end) is int
            and type(label) is type(quotation) is str
            and (score is None or type(score) is float)
            and (name := label.strip())
        ):
            return Annotation(name, ((start, end),), quotation, score, None, details)
    spans = tuple(map(records.as_span, required(mention, "spans", list)))
    return Annotation(
        records.as_label(required(mention, "label", str)),
        spans,
        optional(mention, "text", str),
        records.as_score(mention.get("score")),
        details=details,
    )


def _details(entry: Record, known: frozenset[str]) -> Record:
    """A key of ours whose value has another shape is the user's own, and passes through."""
    details: Record = {}
    if as_own_id(entry.get("id")) is not None:
        details["id"] = entry["id"]
    if isinstance(entry.get("attributes"), dict):
        details["attributes"] = entry["attributes"]
    if isinstance(concepts := entry.get("concepts"), list) and all(map(_is_concept, concepts)):
        details["concepts"] = tuple(Concept(**concept) for concept in concepts)
    if isinstance(notes := entry.get("notes"), list) and {str}.issuperset(map(type, notes)):
        details["notes"] = tuple(notes)
    details["fields"] = records.other_fields(entry, known.union(details))
    return details


def _is_concept(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and "id" in entry
        and all(type(value) in _CONCEPT_KEYS.get(key, ()) for key, value in entry.items())
    )


def _links(record: Record, key: str) -> list[Relation]:
    entries = record.get(key)
    if not isinstance(entries, list) or not all(map(_is_link, entries)):
        return []
    return [
        Relation(
            entry["label"],
            tuple(Argument(**argument) for argument in entry["arguments"]),
            trigger=entry.get("trigger"),
            **_details(entry, _LINK_KEYS),
        )
        for entry in entries
    ]


def _is_link(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and isinstance(entry.get("label"), str)
        and as_own_id(entry.get("trigger", "")) is not None
        and isinstance(entry.get("arguments"), list)
        and all(
            isinstance(each, dict)
            and each.keys() == {"role", "id"}
            and isinstance(each["role"], str)
            and as_own_id(each["id"]) is not None
            for each in entry["arguments"]
        )
    )


def _sentences(pairs: list[Span], length: int) -> list[Span]:
    sentences, reached = list(map(records.as_span, pairs)), 0
    for start, end in sentences:
        if not reached <= start <= end <= length:
            raise InputError(
                f"the sentence [{start}, {end}) overlaps the one before or lies outside the text "
                f'of {length} characters; sort and correct "sentences"'
            )
        reached = end
    return sentences

"""Our own format: one document a line, with character offsets."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ner_plugins.core.document import Document, Span
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, optional, required
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import aligned, separator_for


def read(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _stored_document)


def write(documents: Iterable[Document], target: Target) -> None:
    records.write_records(map(document_to_json, documents), target)


def document_from_json(record: Record) -> Document:
    """The document that a record describes, or an `InputError`."""
    if not isinstance(record, dict):
        raise InputError(f'{records.abridged(record)} is not an object; write {{"text": "..."}}')
    return _document(record, None, None)


def document_to_json(document: Document) -> Record:
    text, mentions = document.text, []
    for mention in document.mentions:
        spans = [list(span) for span in mention.spans]
        entry: Record = {"label": mention.label, "spans": spans, "text": mention.text_in(text)}
        if mention.score is not None:
            entry["score"] = mention.score
        mentions.append(entry)
    record = records.with_id(document)
    record["text"] = text
    if mentions or document.labelled:
        record["mentions"] = mentions
    if document.tokens is not None:
        record["tokens"] = [text[start:end] for start, end in document.tokens]
    if document.sentences is not None:
        record["sentences"] = [list(span) for span in document.sentences]
    return record


def _stored_document(record: Record, source: Source, line: int) -> Document:
    if record.get("mentions") is None:
        records.refuse_other_annotations(record, '"mentions"')
    return _document(record, source, line)


def _document(record: Record, source: Source | None, line: int | None) -> Document:
    text = optional(record, "text" if "text" in record else "sentence", str)
    words = optional(record, "tokens", list)
    if words is not None:
        words = records.as_words(words)
        text = separator_for(words).join(words) if text is None else text
    elif text is None:
        raise InputError(f'{records.abridged(record)} has no "text" or "tokens"; give one of them')
    if mentions := optional(record, "mentions", list):
        annotations = [_annotation(mention) for mention in mentions]
        try:
            document = annotated_document(source or Source(Path("input")), text, annotations, line)
        except InputError as error:
            raise InputError(error.message) from None
    else:
        document = Document(text, mentions)
    document.id = records.as_id(record.get("id"))
    if words is not None:
        document.tokens = aligned(words, text)
    if (sentences := optional(record, "sentences", list)) is not None:
        document.sentences = _sentences(sentences, len(text))
    return document


def _annotation(mention: Record) -> Annotation:
    # The usual mention, checked without a call for each field.
    if type(mention) is dict:
        label, quotation, score = (
            mention.get("label"),
            mention.get("text", ""),
            mention.get("score"),
        )
        try:
            [[start, end]] = mention["spans"]
        except (KeyError, TypeError, ValueError):
            start = end = None
        if (
            type(start) is type(end) is int
            and type(label) is type(quotation) is str
            and (score is None or type(score) is float)
            and (name := label.strip())
        ):
            return Annotation(name, ((start, end),), quotation, score)
    spans = tuple(map(records.as_span, required(mention, "spans", list)))
    return Annotation(
        records.as_label(required(mention, "label", str)),
        spans,
        optional(mention, "text", str),
        records.as_score(mention.get("score")),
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

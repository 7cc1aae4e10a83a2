"""The JSON records of tools and benchmarks that need only a few lines each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ner_plugins.core.document import Document, Span
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import (
    Record,
    as_integer,
    as_label,
    as_span,
    optional,
    other_fields,
    required,
)
from ner_plugins.formats.links import arrow
from ner_plugins.formats.quotations import Annotation, annotated_document
from ner_plugins.formats.record_kinds import check_unlabelled
from ner_plugins.formats.source import Source
from ner_plugins.formats.tokenized import Sentence, joined_document, span_of_tokens


def read_spacy_json(source: Source) -> Iterator[Document]:
    for line, record in records.read_records(source):
        # The NER Annotator for spaCy wraps the pairs in one object, and has null for a skipped one.
        is_wrapped = "classes" in record and isinstance(record.get("annotations"), list)
        for each in filter(None, record["annotations"]) if is_wrapped else [record]:
            try:
                yield _spacy(
                    records.from_pair(each, source, line) if is_wrapped else each, source, line
                )
            except InputError as error:
                raise error.at(source.path, line) from None


def read_gliner(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _gliner)


def read_dygie(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _dygie)


def read_spert(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _spert)


def read_cluener(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _cluener)


def read_cmeee(source: Source) -> Iterator[Document]:
    return records.parsed_records(source, _cmeee)


def _spacy(record: Record, source: Source, line: int) -> Document:
    """Character offsets, as triples or as the objects of `Doc.to_json`."""
    key = "ents" if "ents" in record else "entities"
    annotations = []
    for entity in _entries(record, key, "spacy-json", source, line):
        if isinstance(entity, dict):
            annotations.append(span_object(entity, "label" if "label" in entity else "type"))
        else:
            start, end, label = _row(entity, "start", "end", "label")
            annotations.append(Annotation(as_label(label), (as_span((start, end)),)))
    return _in_text(record, key, annotations, source, line)


def span_object(entity: Record, label_key: str = "label", known: Sequence[str] = ()) -> Annotation:
    span = as_span([required(entity, key, object) for key in ("start", "end")])
    fields = other_fields(entity, ("start", "end", "text", "score", label_key, *known))
    return Annotation(
        as_label(required(entity, label_key, str)),
        (span,),
        optional(entity, "text", str),
        records.as_score(entity.get("score")),
        details={"fields": fields} if fields else fields,
    )


def _cluener(record: Record, source: Source, line: int) -> Document:
    """{label: {quotation: [[first, last], ...]}}, in characters."""
    labels = optional(record, "label", dict)
    if labels is None:
        check_unlabelled(record, "cluener", source, line)
    annotations = [
        Annotation(as_label(label), ((first, last + 1),), quotation)
        for label in labels or ()
        for quotation in required(labels, label, dict)
        for first, last in map(as_span, required(labels[label], quotation, list))
    ]
    return _in_text(record, "label", annotations, source, line)


def _cmeee(record: Record, source: Source, line: int) -> Document:
    """The first edition includes a mention's end and the second does not; its text shows which."""
    annotations = []
    for entity in _entries(record, "entities", "cmeee", source, line):
        start, end = as_span([required(entity, key, object) for key in ("start_idx", "end_idx")])
        quotation = required(entity, "entity", str)
        end += end - start != len(quotation)
        label = as_label(required(entity, "type", str))
        annotations.append(Annotation(label, ((start, end),), quotation))
    return _in_text(record, "entities", annotations, source, line)


def _gliner(record: Record, source: Source, line: int) -> Document:
    """[first, last, label], in tokens."""
    plain = _of_tokens([required(record, "tokenized_text", list)], source)
    rows = _entries(record, "ner", "gliner", source, line)
    annotations = [_inclusive(plain, row) for row in rows]
    return _on_tokens(plain, record, ("ner", "tokenized_text"), annotations, source, line)


def _spert(record: Record, source: Source, line: int) -> Document:
    """Token positions without the end. A relation counts along the list of entities."""
    plain = _of_tokens([required(record, "tokens", list)], source)
    annotations = []
    for number, entity in enumerate(_entries(record, "entities", "spert", source, line)):
        label, [(first, stop)], *_ = span_object(entity, "type")
        span = span_of_tokens(plain.tokens or (), label, first, stop)
        annotations.append(Annotation(label, (span,), details={"id": number}))
    plain.relations = tuple(
        arrow(
            as_label(required(each, "type", str)),
            *(as_integer(required(each, key, object)) for key in ("head", "tail")),
        )
        for each in optional(record, "relations", list) or ()
    )
    plain.id = records.as_id(record.get("orig_id"))
    keys = ("entities", "tokens", "relations", "orig_id")
    return _on_tokens(plain, record, keys, annotations, source, line)


def _dygie(record: Record, source: Source, line: int) -> Document:
    """A list for each sentence of [first, last, label], counted through the whole document."""
    plain = _of_tokens(required(record, "sentences", list), source)
    annotations, numbers = [], {}
    for number, row in enumerate(_flat(_entries(record, "ner", "dygie", source, line))):
        annotations.append(_inclusive(plain, row)._replace(details={"id": number}))
        numbers[as_span(row[:2])] = number
    relations = []
    for row in _flat(optional(record, "relations", list) or []):
        *positions, label = _row(row, "first", "last", "first", "last", "label")
        ends = (numbers.get(as_span(pair), "") for pair in (positions[:2], positions[2:]))
        relations.append(arrow(as_label(label), *ends))
    plain.relations, plain.id = tuple(relations), records.as_id(record.get("doc_key"))
    keys = ("ner", "sentences", "relations", "doc_key")
    return _on_tokens(plain, record, keys, annotations, source, line)


def _entries(record: Record, key: str, format: str, source: Source, line: int) -> list[Any]:
    if (entries := optional(record, key, list)) is None:
        check_unlabelled(record, format, source, line)
    return entries or []


def _row(value: Any, *names: str) -> list[Any]:
    if not isinstance(value, list) or len(value) != len(names):
        raise InputError(f"{records.abridged(value)} is not [{', '.join(names)}]; correct it")
    return value


def _flat(sentences: list[Any]) -> list[Any]:
    return [row for each in sentences for row in (each if isinstance(each, list) else [each])]


def _inclusive(plain: Document, row: Any) -> Annotation:
    first, last, label = _row(row, "first", "last", "label")
    label, stop = as_label(label), as_integer(last) + 1
    span: Span = span_of_tokens(plain.tokens or (), label, as_integer(first), stop)
    return Annotation(label, (span,))


def _of_tokens(sentences: list[Any], source: Source) -> Document:
    """The text that the tokens make."""
    lists = (each if isinstance(each, list) else [None] for each in sentences)
    return joined_document(source, [Sentence(records.as_words(words), ()) for words in lists])


def _in_text(
    record: Record, key: str, annotations: list[Annotation], source: Source, line: int
) -> Document:
    return annotated_document(
        source,
        required(record, "text", str),
        None if record.get(key) is None else annotations,
        line,
        id=records.as_id(record.get("id")),
        fields=other_fields(record, ("id", "text", key)),
    )


def _on_tokens(
    plain: Document,
    record: Record,
    keys: Sequence[str],
    annotations: list[Annotation],
    source: Source,
    line: int,
) -> Document:
    """`keys` are those that the layout reads, and the first of them holds the mentions."""
    if plain.id is None:
        plain, keys = replace(plain, id=records.as_id(record.get("id"))), (*keys, "id")
    return annotated_document(
        source,
        plain.text,
        None if record.get(keys[0]) is None else annotations,
        line,
        id=plain.id,
        tokens=plain.tokens,
        sentences=plain.sentences,
        relations=plain.relations,
        fields=other_fields(record, keys),
    )

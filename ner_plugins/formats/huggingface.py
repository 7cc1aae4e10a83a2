"""Records for token classification with Hugging Face: a sentence's tokens, and a tag for each."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import Run, encode_tags
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, required
from ner_plugins.formats.record_kinds import TAG_KEYS, check_unlabelled, tokens_key
from ner_plugins.formats.source import Source
from ner_plugins.formats.tag_columns import TagColumn, layers_of, sampled
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import Sentence, grouped_documents, split_document

_Row = tuple[str | int | None, Sentence, list[str] | None]


def read(source: Source, tag_names: Sequence[str] | None = None) -> Iterator[Document]:
    """`tag_names` explains tags that are numbers, as the dataset's `ClassLabel` does."""
    names = tag_names.split(",") if isinstance(tag_names, str) else tag_names
    head, rows = sampled(records.parsed_records(source, partial(_row, names=names)))
    column = TagColumn.of(source, [tags for _, _, tags in head if tags], surely_tags=True)

    def tagged(sentence: Sentence, tags: list[str] | None) -> Sentence:
        if tags is None:
            return sentence
        return sentence._replace(mentions=column.read(source, tags, [sentence.line] * len(tags)))

    return grouped_documents(source, ((id, tagged(sentence, tags)) for id, sentence, tags in rows))


def _row(record: Record, source: Source, line: int, names: Sequence[str] | None) -> _Row:
    words = records.as_words(required(record, tokens_key(record), list))
    key = next((key for key in TAG_KEYS if isinstance(record.get(key), list)), TAG_KEYS[0])
    sentence = Sentence(
        words, None, line, records.other_fields(record, ("id", tokens_key(record), key))
    )
    if (tags := records.optional(record, key, list)) is None:
        check_unlabelled(record, "huggingface", source, line)
    elif len(tags) != len(words):
        raise InputError(f'"{key}" has {len(tags)} tags for {len(words)} tokens; give each one')
    elif not {str}.issuperset(map(type, tags)) or (tags and tags[0].isdecimal()):
        tags = _named(tags, names)
    return records.as_id(record.get("id")), sentence, tags


def _named(numbers: list[Any], names: Sequence[str] | None) -> list[str]:
    if names is None:
        raise InputError(
            f"the tags {records.abridged(numbers)} are not names; list what the numbers stand for, "
            "from 0, as in --tag-names O,B-PER,I-PER (see the dataset's features)"
        )
    if not {int}.issuperset(map(type, numbers)):
        numbers = list(map(records.as_integer, numbers))
    for number in min(numbers), max(numbers):
        if not 0 <= number < len(names):
            raise InputError(f"the tag {number} is none of the {len(names)} of --tag-names; add it")
    return [names[number] for number in numbers]


def write(
    documents: Iterable[Document], target: Target, scheme: str = "BIO", tokens: str = "words"
) -> None:
    rows = (row for each in documents for row in _records(each, target, scheme, tokens))
    records.write_records(rows, target)


def _records(document: Document, target: Target, scheme: str, tokens: str) -> Iterator[Record]:
    sentences = list(split_document(document, target.continuous(document), target, tokens))
    for words, mentions, *_ in sentences or [Sentence([], [])]:
        outer, *inner = layers_of([Run(label, *runs[0]) for label, runs in mentions or ()])
        for label, first, stop in (run for layer in inner for run in layer):
            reason = "it overlaps another, and a token has one tag"
            target.leave_out(label, " ".join(words[first:stop]), reason)
        # A dataset's column has one type.
        record: Record = {} if document.id is None else {"id": str(document.id)}
        record["tokens"] = list(words)
        record["ner_tags"] = encode_tags(outer, len(words), scheme) if document.labelled else None
        yield records.with_fields(record, document.fields, ("id",))

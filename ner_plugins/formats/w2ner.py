"""W2NER's JSON: an array of sentences, each mention a list of token positions."""

from collections.abc import Iterable, Iterator

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats import json_records as records
from ner_plugins.formats.json_records import Record, required
from ner_plugins.formats.record_kinds import check_unlabelled
from ner_plugins.formats.source import Source
from ner_plugins.formats.target import Target
from ner_plugins.formats.tokenized import Sentence, grouped_documents, runs_of, split_document


def read(source: Source) -> Iterator[Document]:
    return grouped_documents(source, records.parsed_records(source, _sentence))


def _sentence(record: Record, source: Source, line: int) -> tuple[str | int | None, Sentence]:
    words = records.as_words(required(record, "sentence", list))
    entities, mentions = records.optional(record, "ner", list), []
    if entities is None:
        check_unlabelled(record, "w2ner", source, line)
    for entity in entities or ():
        label = records.as_label(required(entity, "type", str))
        runs = runs_of(map(records.as_integer, required(entity, "index", list)))
        if not runs:
            raise InputError(f'a {label!r} mention has an empty "index"; list its tokens')
        mentions.append((label, runs))
    # W2NER's "word" is a segmentation of the tokens, for its own use.
    fields = records.other_fields(record, ("id", "sentence", "ner", "word"))
    sentence = Sentence(words, None if entities is None else mentions, line, fields)
    return records.as_id(record.get("id")), sentence


def write(documents: Iterable[Document], target: Target, tokens: str = "words") -> None:
    sentences = (record for each in documents for record in _records(each, target, tokens))
    records.write_records(sentences, target, array=True)


def _records(document: Document, target: Target, tokens: str) -> Iterator[Record]:
    # W2NER passes over an empty sentence and over the id, which ties a document together.
    sentences = list(split_document(document, document.mentions, target, tokens))
    for words, mentions, *_ in sentences or [Sentence([], [])]:
        entities = [
            {"index": [position for run in runs for position in range(*run)], "type": label}
            for label, runs in mentions or ()
        ]
        yield {**records.with_id(document), "sentence": list(words), "ner": entities}

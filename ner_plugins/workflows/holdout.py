"""Holding out validation data, so that no text is on both sides."""

import random
from collections.abc import Iterator

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.passages import passages_of
from ner_plugins.core.tokens import split_words
from ner_plugins.evaluation.pairing import visible

_ONE_IN = 10


def split(documents: list[Document]) -> tuple[list[Document], list[Document], str]:
    """Training and validation documents, and what they are: sentences, if documents are few."""
    unit = "documents"
    if len(_texts(documents, annotated=True)) < _ONE_IN:
        documents, unit = [s for document in documents for s in _sentences(document)], "sentences"
    annotated = _texts(documents, annotated=True)
    if len(annotated) < 2:
        raise InputError("only one sentence has mentions; annotate more, or give --dev")
    plain = _texts(documents, annotated=False) - annotated
    draw = random.Random(0).sample
    held = {
        *draw(sorted(annotated), max(1, len(annotated) // _ONE_IN)),
        *draw(sorted(plain), len(plain) // _ONE_IN),
    }
    train = [document for document in documents if visible(document.text) not in held]
    return train, [document for document in documents if visible(document.text) in held], unit


def _texts(documents: list[Document], annotated: bool) -> set[str]:
    return {visible(each.text) for each in documents if bool(each.mentions) == annotated}


def _sentences(document: Document) -> Iterator[Document]:
    for number, passage in enumerate(passages_of(document, split_words), 1):
        sentence, start = passage.excerpt(passage.gold), passage.sentence_offsets[0]
        sentence.id = None if document.id is None else f"{document.id}.{number}"
        if document.tokens is not None:
            spans = zip(passage.tokens.starts, passage.tokens.ends, strict=True)
            sentence.tokens = [(first - start, stop - start) for first, stop in spans]
        if document.sentences is not None:
            sentence.sentences = [(0, len(sentence.text))]
        yield sentence

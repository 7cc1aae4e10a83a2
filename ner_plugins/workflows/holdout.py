"""Holding out validation data, so that no text is on both sides."""

import random
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.evaluation.pairing import visible

_ONE_IN = 10


class Split(NamedTuple):
    train: list[Document]
    held_out: list[Document]
    unit: str  # "documents", or "sentences" where documents are few


def split(documents: list[Document]) -> Split:
    """Training keeps an example of every label, so very little data may leave none to hold out."""
    unit = "documents"
    if len(_labels_by_text(documents)) < _ONE_IN:
        documents, unit = [s for document in documents for s in _sentences(document)], "sentences"
    labels_of, draw = _labels_by_text(documents), random.Random(0).sample
    texts_left = Counter(label for labels in labels_of.values() for label in labels)
    held: set[str] = set()
    for text in draw(sorted(labels_of), len(labels_of)):
        if len(held) == max(1, len(labels_of) // _ONE_IN):
            break
        if all(texts_left[label] > 1 for label in labels_of[text]):
            texts_left.subtract(labels_of[text])
            held.add(text)
    if held:
        plain = sorted({visible(each.text) for each in documents} - labels_of.keys())
        held.update(draw(plain, len(plain) // _ONE_IN))
    train = [document for document in documents if visible(document.text) not in held]
    return Split(train, [each for each in documents if visible(each.text) in held], unit)


def _labels_by_text(documents: list[Document]) -> dict[str, set[str]]:
    """Of the texts that have mentions."""
    labels: defaultdict[str, set[str]] = defaultdict(set)
    for document in documents:
        if document.mentions:
            labels[visible(document.text)].update(each.label for each in document.mentions)
    return labels


def _sentences(document: Document) -> Iterator[Document]:
    for number, passage in enumerate(Segmenter()(document).passages(), 1):
        sentence, start = passage.excerpt(passage.gold), passage.sentence_offsets[0]
        sentence.id = None if document.id is None else f"{document.id}.{number}"
        length = len(sentence.text)
        if (tokens := document.tokens) is not None:
            first, stop = (
                bisect_left(tokens, edge, key=lambda token: token[0])
                for edge in (start, start + length)
            )
            sentence.tokens = [(a - start, min(b - start, length)) for a, b in tokens[first:stop]]
        if document.sentences is not None:
            sentence.sentences = [(0, length)]
        yield sentence

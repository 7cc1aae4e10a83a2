"""Sentences that go through a network together."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

Words = Sequence[str]


class TokenBatch:
    """Token t of the sentences, one after another, is the word `words[word_of[t]]`."""

    def __init__(self, sentences: Sequence[Words]) -> None:
        self.sentences = sentences
        self.lengths = list(map(len, sentences))
        self.words, self.word_of = distinct(chain.from_iterable(sentences))


def distinct(words: Iterable[str]) -> tuple[list[str], np.ndarray]:
    """The distinct words, and each word's place among them."""
    places: dict[str, int] = {}
    inverse = [places.setdefault(word, len(places)) for word in words]
    return list(places), np.array(inverse, dtype=np.int64)


def mask_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Where rows of these lengths lie in a padded rectangle."""
    sizes = np.asarray(lengths)
    return np.arange(sizes.max()) < sizes[:, None]


def padded(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    rectangle = np.zeros(mask.shape, dtype=np.int64)
    rectangle[mask] = values
    return rectangle

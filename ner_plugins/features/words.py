"""The features that look at words and their spellings. Each turns a batch into named arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from operator import add

import numpy as np

from ner_plugins.features.lexicon import zero_digits
from ner_plugins.features.token_batch import TokenBatch, Words, distinct, mask_of, padded
from ner_plugins.features.word_table import UNKNOWN, look_up, look_up_characters

Arrays = dict[str, np.ndarray]

# A table of padding and the unknown word alone has this many columns.
_EMPTY_TABLE = 3


def word_form(word: str, lowercase: bool) -> str:
    word = word.lower() if lowercase else word
    return word if word.isalpha() else zero_digits(word)


def bigrams_of(words: Words) -> Iterable[str]:
    return map(add, words, chain(words[1:], " "), strict=False)


def spelling(word: str, max_characters: int) -> str:
    """The word between two boundary marks. Of one that is too long, both ends are kept."""
    if len(word) > max_characters:
        word = word[: max_characters // 2] + word[-(max_characters // 2) :]
    return f" {word} "


@dataclass(frozen=True)
class WordIds:
    """For each distinct word, the two ids of `WordEmbedding`: of its form in training, and of its
    pretrained vector. With `bigrams` they are for each token, taken together with the next."""

    trained: np.ndarray
    known: np.ndarray
    lowercase: bool
    bigrams: bool

    def __call__(self, batch: TokenBatch) -> Arrays:
        if not self.bigrams:
            return self._ids(batch.words)
        pairs, pair_of = distinct(chain.from_iterable(map(bigrams_of, batch.sentences)))
        return {name: ids[pair_of] for name, ids in self._ids(pairs).items()}

    def _ids(self, words: list[str]) -> Arrays:
        tokens = look_up(self.trained, [word_form(word, self.lowercase) for word in words])
        if self.known.shape[1] <= _EMPTY_TABLE:
            return {"tokens": tokens, "known": np.full_like(tokens, UNKNOWN)}
        both = look_up(self.known, [*words, *map(str.lower, words)])
        as_written, lowered = both[: len(words)], both[len(words) :]
        return {"tokens": tokens, "known": np.where(as_written > UNKNOWN, as_written, lowered)}


@dataclass(frozen=True)
class Spellings:
    """The characters of each distinct word, padded with zeros."""

    characters: np.ndarray
    max_characters: int

    def __call__(self, batch: TokenBatch) -> Arrays:
        spellings = [spelling(word, self.max_characters) for word in batch.words]
        ids = look_up_characters(self.characters, "".join(spellings))
        return {"characters": padded(ids, mask_of(list(map(len, spellings))))}

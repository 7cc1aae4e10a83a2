"""Finding every lexicon word in a batch of sentences."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import ahocorasick
import numpy as np

_ZEROS = str.maketrans("123456789０１２３４５６７８９", "0" * 19)


def zero_digits(text: str) -> str:
    return text.translate(_ZEROS)


def _key(text: str) -> bytes:
    """The automaton scans a node's children one by one, so it walks bytes, which have far fewer
    kinds than Chinese characters."""
    return zero_digits(text).encode("utf-8", "surrogatepass")


class Matches(NamedTuple):
    """Parallel arrays. `first` and `last` count tokens through the whole batch, inclusive."""

    words: np.ndarray
    first: np.ndarray
    last: np.ndarray

    def outermost(self) -> np.ndarray:
        """The words of the matches that lie within no longer one."""
        order = np.lexsort((-self.last, self.first))
        reached = np.maximum.accumulate(np.append(-1, self.last[order]))[:-1]
        return self.words[order][self.last[order] > reached]


class Lexicon:
    """Matches words on token edges, with all digits alike. A one-character word is kept only with
    `single_characters`, and only where no longer match covers it."""

    def __init__(self, words: Iterable[str], single_characters: bool = False) -> None:
        self.words: list[str] = []
        self._single_characters = single_characters
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_INTS)
        for word in words:
            key = _key(word).decode("latin-1")
            if len(word) >= (1 if single_characters else 2) and key not in self._automaton:
                self._automaton.add_word(key, len(self.words))
                self.words.append(word)
        self._automaton.make_automaton()
        self._lengths = np.array([len(word) for word in self.words], dtype=np.int64)

    def match(self, sentences: Sequence[Sequence[str]]) -> Matches:
        text = "".join([s if isinstance(s, str) else "".join(s) for s in sentences])
        encoded = _key(text)
        found = self._automaton.iter(encoded.decode("latin-1")) if self.words else ()
        last, words = np.fromiter(chain.from_iterable(found), dtype=np.int64).reshape(-1, 2).T
        opens_character = np.frombuffer(encoded, dtype=np.uint8) >> 6 != 0b10
        last = opens_character.cumsum()[last] - 1
        first = last - self._lengths[words] + 1
        sentence_of = np.repeat(np.arange(len(sentences)), [len(s) for s in sentences])
        keep = np.ones(len(words), dtype=bool)
        if len(text) != len(sentence_of):
            sizes = [len(token) for sentence in sentences for token in sentence]
            token_of = np.pad(np.repeat(np.arange(len(sizes)), sizes), 1, constant_values=-1)
            keep = (token_of[first] != token_of[first + 1]) & (
                token_of[last + 1] != token_of[last + 2]
            )
            first, last = token_of[first + 1], token_of[last + 1]
        keep &= sentence_of[first] == sentence_of[last]
        if self._single_characters:
            is_long = self._lengths[words] > 1
            depth = np.zeros(len(sentence_of) + 1, dtype=np.int64)
            np.add.at(depth, first[keep & is_long], 1)
            np.add.at(depth, last[keep & is_long] + 1, -1)
            keep &= is_long | (depth.cumsum()[first] == 0)
        return Matches(words[keep], first[keep], last[keep])

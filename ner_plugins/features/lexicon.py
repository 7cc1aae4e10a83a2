"""Finding every lexicon word in a batch of sentences, from hashes alone.

The hash of the characters c_1 … c_k is Σ (c_i + 1) · BASE^i modulo 2^64. One running sum over a
text therefore gives the hash of any stretch of it. A lexicon holds the sorted hashes of its words
and of their prefixes, and a stretch grows token by token for as long as its hash is among them.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

_DIGIT = re.compile("[1-9０-９]")
_SPACE = re.compile(r"\s")

# Stored lexicons depend on this number. It is odd, so it has an inverse.
_BASE = 0x9E3779B97F4A7C15
_BASE_AND_INVERSE = np.array([[_BASE], [pow(_BASE, -1, 2**64)]], dtype=np.uint64)
_ONLY_A_PREFIX = -1

# A round of look-ups has a fixed cost, so a few stretches grow by several tokens at once.
_LOOKUPS_IN_A_ROUND = 256
_MOST_GROWTH = 6


def zero_digits(text: str) -> str:
    return _DIGIT.sub("0", text)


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
    """Matches words on token edges, with all digits alike and white space ignored. A one-character
    word is kept only with `single_characters`, and only where no longer match covers it.

    Build one with `Lexicon.of(words)`, and open it again with `Lexicon(**lexicon.arrays())`.
    """

    def __init__(
        self,
        hashes: np.ndarray,
        words: np.ndarray,
        bucket_starts: np.ndarray,
        single_characters: np.ndarray,
    ) -> None:
        self._hashes, self._words = np.asarray(hashes), np.asarray(words)
        self._bucket_starts = np.asarray(bucket_starts)
        self._single_characters = bool(single_characters.any())

    @classmethod
    def of(cls, words: Iterable[str], single_characters: bool = False) -> Lexicon:
        """A match names its word by position in `words`; of words that are alike, the first."""
        keys = list(map(_without_spaces, words))
        sizes = np.fromiter(map(len, keys), np.int64, len(keys))
        ends = sizes.cumsum()
        starts = np.repeat(ends - sizes, sizes)
        prefixes = _RollingHash("".join(keys)).between(starts, np.arange(len(starts)) + 1)
        hashes, rows = np.unique(prefixes, return_inverse=True)
        kept = np.flatnonzero(sizes >= (1 if single_characters else 2))
        word_rows, earliest = np.unique(rows[ends[kept] - 1], return_index=True)
        positions = np.full(len(hashes), _ONLY_A_PREFIX, dtype=np.int32)
        positions[word_rows] = kept[earliest]
        buckets = 2 ** max(len(hashes).bit_length(), 1)
        bucket_sizes = np.bincount(_bucket_of(hashes, buckets), minlength=buckets)
        bucket_starts = (bucket_sizes.cumsum() - bucket_sizes).astype(np.int32)
        return cls(hashes, positions, bucket_starts, np.array([single_characters]))

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            "hashes": self._hashes,
            "words": self._words,
            "bucket_starts": self._bucket_starts,
            "single_characters": np.array([self._single_characters]),
        }

    def match(self, sentences: Sequence[Sequence[str]]) -> Matches:
        """The matches in order of their last token, and then of their first."""
        lengths = np.array([len(sentence) for sentence in sentences], dtype=np.int64)
        sentence_stops = lengths.cumsum().repeat(lengths)
        tokens = len(sentence_stops)
        if not tokens or not len(self._hashes):
            return Matches(*np.empty((3, 0), dtype=np.int64))
        text, edges = _joined(sentences, tokens)
        fewest_tokens = 2 if len(text) == tokens and not self._single_characters else 1
        words, first, stop = self._grow(_RollingHash(text), edges, sentence_stops, fewest_tokens)
        order = (stop * tokens + first).argsort(kind="stable")
        if self._single_characters:
            is_long = edges[stop] - edges[first] > 1
            opened = np.bincount(first[is_long], minlength=tokens + 1)
            closed = np.bincount(stop[is_long], minlength=tokens + 1)
            is_covered = (opened - closed).cumsum() > 0
            order = order[(is_long | ~is_covered[first])[order]]
        return Matches(words[order], first[order], stop[order] - 1)

    def _grow(
        self, text: _RollingHash, edges: np.ndarray, sentence_stops: np.ndarray, width: int
    ) -> np.ndarray:
        """Rows of the word, first token and stop of every match of at least `width` tokens."""
        found, firsts = [], np.arange(len(sentence_stops))
        while len(firsts):
            growth = min(1 + _LOOKUPS_IN_A_ROUND // len(firsts), _MOST_GROWTH)
            stops = firsts + np.arange(width, width + growth)[:, None]
            hashes = text.between(edges[firsts], edges.take(stops, mode="clip"))
            rows = self._search(hashes)
            is_prefix = self._hashes.take(rows, mode="clip") == hashes
            is_prefix &= stops <= sentence_stops[firsts]
            words = self._words.take(rows, mode="clip")
            at = (is_prefix & (words != _ONLY_A_PREFIX)).ravel().nonzero()[0]
            found.append([words.take(at), firsts.take(at, mode="wrap"), stops.take(at)])
            firsts, width = firsts.compress(is_prefix[-1]), width + growth
        return np.concatenate(found, axis=1)

    def _search(self, hashes: np.ndarray) -> np.ndarray:
        """As `searchsorted`, but most hashes are settled by the first two rows of their bucket."""
        rows = self._bucket_starts.take(_bucket_of(hashes, len(self._bucket_starts)))
        rows += self._hashes.take(rows, mode="clip") < hashes
        further = self._hashes.take(rows, mode="clip") < hashes
        rows[further] = self._hashes.searchsorted(hashes[further])
        return rows


class _RollingHash:
    def __init__(self, text: str) -> None:
        codes = np.frombuffer(zero_digits(text).encode("utf-32-le", "surrogatepass"), dtype="<u4")
        factors = _BASE_AND_INVERSE.repeat(len(codes) + 1, axis=1)
        factors[:, 0] = 1
        powers, self._inverse_powers = factors.cumprod(axis=1)
        self._sums = np.zeros(len(codes) + 1, dtype=np.uint64)
        ((codes + 1) * powers[1:]).cumsum(out=self._sums[1:])

    def between(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return (self._sums[ends] - self._sums[starts]) * self._inverse_powers[starts]


def _bucket_of(hashes: np.ndarray, buckets: int) -> np.ndarray:
    """The leading bits; `buckets` is a power of two."""
    return (hashes >> np.uint64(65 - buckets.bit_length())).view(np.int64)


def _without_spaces(text: str) -> str:
    return "".join(text.split())


def _joined(sentences: Sequence[Sequence[str]], tokens: int) -> tuple[str, np.ndarray]:
    """All tokens as one text, and where each begins in it, followed by the text's length."""
    text = "".join([s if isinstance(s, str) else "".join(s) for s in sentences])
    if len(text) == tokens:
        return text, np.arange(tokens + 1)
    units = list(chain.from_iterable(sentences))
    if _SPACE.search(text):
        # A blank token stays one space, which no word has.
        units = [_without_spaces(unit) or " " for unit in units]
        text = "".join(units)
    return text, np.fromiter(chain([0], map(len, units)), np.int64, tokens + 1).cumsum()

"""The names that are spelt most like a text, by the cosine of their letter triples under IDF.

A text calls up the shortest names that share a word or a pair of stems with it, and the most
promising of those that share its rarest triples. Only these are compared with it, so the work for
a text is bounded, however many names there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ner_plugins.details.letter_grams import Grams, grams_of, word_keys_of
from ner_plugins.details.ragged import best_of_each, distinct, find, opens_run, spread, starts_of
from ner_plugins.features.word_table import hashes_of

# How many names are kept for a triple and for a word key.
_KEPT_BY_GRAM, _KEPT_BY_WORD = 100, 40
# How many a text's triples may call up in all, and how many of those are compared.
_CALLED_BY_GRAMS, _COMPARED_BY_GRAMS = 1000, 15
_COMPARED_BY_WORD, _COMPARED_EXACT = 12, 40
_WEIGHT_BITS = 12

# For each name, whether it may be considered.
Suits = np.ndarray


class Matches(NamedTuple):
    owners: np.ndarray
    names: np.ndarray
    cosines: np.ndarray
    is_exact: np.ndarray


@dataclass(frozen=True)
class Postings:
    """The shortest names that have `keys[k]` are the `names` from `starts[k]` on."""

    keys: np.ndarray
    starts: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, grams: Grams, shortest_first: np.ndarray, kept: int) -> Postings:
        packed = grams.keys.astype(np.int64) << 32 | shortest_first.argsort()[grams.owners]
        packed.sort()
        firsts = np.flatnonzero(opens_run(packed >> 32))
        sizes = np.diff(firsts, append=len(packed)).clip(0, kept)
        names = shortest_first[packed[spread(firsts, firsts + sizes)[1]] & 0xFFFFFFFF]
        keys, starts = packed[firsts] >> 32, np.concatenate([[0], sizes.cumsum()])
        return cls(*(each.astype(np.int32) for each in (keys, starts, names)))


@dataclass(frozen=True)
class NameIndex:
    """A triple's number is its place in `by_gram.keys`. Name n has the `grams` from
    `gram_starts[n]` on."""

    by_gram: Postings
    by_word: Postings
    squared_weights: np.ndarray
    gram_starts: np.ndarray
    grams: np.ndarray
    norms: np.ndarray
    hashes: np.ndarray
    names_by_hash: np.ndarray

    @classmethod
    def of(cls, names: Sequence[str]) -> NameIndex:
        """`names` are plain."""
        owners, own_keys = grams_of(names)
        keys = distinct(own_keys)
        grams = keys.searchsorted(own_keys)
        counts = np.bincount(grams, minlength=len(keys))
        squares = _squared_idf(counts, len(names))
        norms = np.sqrt(np.bincount(owners, squares[grams], len(names))).clip(1)
        by_norm = norms.argsort(kind="stable")
        hashes = hashes_of(name.casefold() for name in names)
        by_hash = hashes.argsort(kind="stable")
        return cls(
            by_gram=Postings.of(Grams(owners, own_keys), by_norm, _KEPT_BY_GRAM),
            by_word=Postings.of(word_keys_of(names), by_norm, _KEPT_BY_WORD),
            squared_weights=squares.astype(np.float32),
            gram_starts=starts_of(owners, len(names)),
            grams=grams.astype(np.int32),
            norms=norms.astype(np.float32),
            hashes=hashes[by_hash],
            names_by_hash=by_hash.astype(np.int32),
        )

    def search(self, texts: Sequence[str], suits: Suits) -> Matches:
        """For a few hundred plain texts at a time. The matches are sorted by owner."""
        owners, keys = grams_of(texts)
        is_known, grams = find(self.by_gram.keys, keys)
        squares = np.full(len(keys), _squared_idf(np.zeros(()), len(self.norms)))
        squares[is_known] = self.squared_weights[grams]
        norms = np.sqrt(np.bincount(owners, squares, len(texts))).clip(1)
        owners = owners[is_known]
        exact = self._exact(texts, suits)
        called = self._by_words(texts, suits), self._by_grams(owners, grams, norms, suits)
        pairs = distinct(np.concatenate([exact, *called]))
        of, names = pairs >> 32, pairs & 0xFFFFFFFF
        cosines = self._products(owners, grams, of, names) / (norms[of] * self.norms[names])
        is_exact = find(np.sort(exact), pairs)[0]
        return Matches(of, names, np.where(is_exact, 1, cosines), is_exact)

    def _exact(self, texts: Sequence[str], suits: Suits) -> np.ndarray:
        hashes = hashes_of(text.casefold() for text in texts)
        firsts, stops = (self.hashes.searchsorted(hashes, side) for side in ("left", "right"))
        of, places = spread(firsts, np.minimum(stops, firsts + _COMPARED_EXACT))
        names = self.names_by_hash[places]
        return (of << 32 | names)[suits[names]]

    def _by_words(self, texts: Sequence[str], suits: Suits) -> np.ndarray:
        owners, keys = word_keys_of(texts)
        is_known, rows = find(self.by_word.keys, keys)
        entries, places = spread(self.by_word.starts[rows], self.by_word.starts[rows + 1])
        names = self.by_word.names[places]
        entries, names = entries[suits[names]], names[suits[names]]
        is_early = np.arange(len(entries)) - starts_of(entries, 0)[entries] < _COMPARED_BY_WORD
        return (owners[is_known][entries] << 32 | names)[is_early]

    def _by_grams(
        self, owners: np.ndarray, grams: np.ndarray, norms: np.ndarray, suits: Suits
    ) -> np.ndarray:
        rarest_first = np.lexsort((-self.squared_weights[grams], owners))
        grams = grams[rarest_first]
        firsts = self.by_gram.starts[grams]
        sizes = self.by_gram.starts[grams + 1] - firsts
        before = sizes.cumsum() - sizes
        room = _CALLED_BY_GRAMS - (before - before[owners.searchsorted(owners)])
        entries, places = spread(firsts, firsts + room.clip(0, sizes))
        # Text, name and weight share one integer, so that a plain sort groups them.
        heads = owners << 32 + _WEIGHT_BITS | (4 * self.squared_weights[grams]).astype(int)
        packed = heads[entries] | self.by_gram.names[places].astype(np.int64) << _WEIGHT_BITS
        packed.sort()
        pairs = packed >> _WEIGHT_BITS
        opening = np.flatnonzero(opens_run(pairs))
        shared = np.add.reduceat(packed & ((1 << _WEIGHT_BITS) - 1), opening) / 4
        pairs = pairs[opening]
        of, names = pairs >> 32, pairs & 0xFFFFFFFF
        promise = shared / (norms[of] * self.norms[names]) * suits[names]
        best = best_of_each(of, promise, _COMPARED_BY_GRAMS)
        return pairs[best[promise[best] > 0]]

    def _products(
        self, owners: np.ndarray, grams: np.ndarray, of: np.ndarray, names: np.ndarray
    ) -> np.ndarray:
        """The dot product of each text in `of` with its name."""
        if not len(grams):
            return np.zeros(len(of))
        used = distinct(grams)
        column_of = np.zeros(len(self.squared_weights), np.int32)
        column_of[used] = np.arange(1, len(used) + 1)
        table = np.zeros((max(owners[-1], of.max(initial=0)) + 1, len(used) + 1), np.float32)
        table[owners, column_of[grams]] = self.squared_weights[grams]
        pairs, places = spread(self.gram_starts[names], self.gram_starts[names + 1])
        return np.bincount(pairs, table[of[pairs], column_of[self.grams[places]]], len(of))


def _squared_idf(counts: np.ndarray, names: int) -> np.ndarray:
    return (np.log((1 + names) / (1 + counts)) + 1) ** 2

"""Finding a list's names in sentences, token by token and whatever their case.

A run of tokens has the hash h(t_1 … t_k) = h(t_1 … t_{k-1}) · BASE + h(t_k), modulo 2^64. A table
has the hashes of the names and of their beginnings, and a run grows while its hash is among them.
Unlike a `Lexicon` it tells digits apart, and needs a row for each token, not for each character.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ner_plugins.core.document import Document
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.features.token_batch import TokenBatch, Words
from ner_plugins.features.word_table import hashes_of

if TYPE_CHECKING:
    from ner_plugins.resources.terms import Term

# Stored tables depend on this number.
_BASE = np.uint64(0x9E3779B97F4A7C15)
_ONLY_A_BEGINNING = -1
_HASH, _GROUP = "<u8", "<i4"


class TermMatch(NamedTuple):
    sentence: int
    positions: tuple[int, ...]
    group: str
    name_hash: int


def group_of(term: Term) -> str:
    return term.label or term.branch or ""


def words_of(names: Sequence[str], segmenter: Segmenter) -> list[Words]:
    return [segmenter.tokens(Document(name)).words for name in names]


def name_hashes(names: Sequence[Words]) -> np.ndarray:
    """That of a name with no tokens is zero."""
    hashes = np.zeros(len(names), np.uint64)
    for unfinished, beginnings in _beginnings(names):
        hashes[unfinished] = beginnings
    return hashes


class TermTable:
    """Build one with `TermTable.of`, and open it again with `TermTable(**table.stored)`."""

    def __init__(self, hashes: str, group_ids: str, groups: list[str]) -> None:
        self.stored: dict[str, Any] = {"hashes": hashes, "group_ids": group_ids, "groups": groups}
        self._hashes = np.frombuffer(b64decode(hashes), _HASH)
        self._group_ids, self._groups = np.frombuffer(b64decode(group_ids), _GROUP), groups

    @classmethod
    def of(cls, names: Sequence[Words], groups: Sequence[str]) -> TermTable:
        """A name that is given twice has its first group."""
        distinct, ids = np.unique(np.array(groups, object), return_inverse=True)
        every = np.concatenate([name_hashes(names), *(each for _, each in _beginnings(names))])
        hashes, firsts = np.unique(every, return_index=True)
        group_ids = np.append(ids, _ONLY_A_BEGINNING)[np.minimum(firsts, len(names))]
        arrays = hashes.astype(_HASH), group_ids.astype(_GROUP)
        hashes_text, ids_text = (b64encode(each.tobytes()).decode() for each in arrays)
        return cls(hashes_text, ids_text, distinct.tolist())

    def match(self, sentences: Sequence[Words]) -> list[TermMatch]:
        """From left to right, the longest match that overlaps no earlier one."""
        tokens, lengths = _token_hashes(sentences)
        stops, sentence_of = lengths.cumsum(), np.arange(len(lengths)).repeat(lengths)
        longest, rows = np.zeros((2, len(tokens)), np.int64)
        firsts = np.arange(len(tokens) if len(self._hashes) else 0)
        hashes, width = tokens[firsts], 1
        while len(firsts):
            found = np.minimum(self._hashes.searchsorted(hashes), len(self._hashes) - 1)
            is_known = self._hashes[found] == hashes
            is_name = is_known & (self._group_ids[found] != _ONLY_A_BEGINNING)
            longest[firsts[is_name]], rows[firsts[is_name]] = width, found[is_name]
            grows = is_known & (firsts + width < stops[sentence_of[firsts]])
            firsts = firsts[grows]
            hashes, width = hashes[grows] * _BASE + tokens[firsts + width], width + 1
        matches, reached = [], 0
        for first in np.flatnonzero(longest).tolist():
            if first >= reached:
                reached, sentence, row = first + longest[first], sentence_of[first], rows[first]
                start = stops[sentence] - lengths[sentence]
                positions = tuple(range(first - start, reached - start))
                group = self._groups[self._group_ids[row]]
                matches.append(TermMatch(int(sentence), positions, group, int(self._hashes[row])))
        return matches


def _token_hashes(sentences: Sequence[Words]) -> tuple[np.ndarray, np.ndarray]:
    """Of all the tokens, one after another, with the sentences' lengths."""
    batch = TokenBatch(sentences)
    hashes = hashes_of(map(str.casefold, batch.words))
    return hashes[batch.word_of], np.array(batch.lengths, np.int64)


def _beginnings(names: Sequence[Words]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each width in turn: the names that are so long, and the hashes of their beginnings."""
    tokens, lengths = _token_hashes(names)
    starts, unfinished = lengths.cumsum() - lengths, np.arange(len(names))
    hashes = np.zeros(len(names), np.uint64)
    for width in range(lengths.max(initial=0)):
        goes_on = lengths[unfinished] > width
        unfinished = unfinished[goes_on]
        hashes = hashes[goes_on] * _BASE + tokens[starts[unfinished] + width]
        yield unfinished, hashes

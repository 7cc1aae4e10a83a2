"""A mention in its context, as hashed words and, with an encoder, as vectors."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ner_plugins.core.contexts import in_context
from ner_plugins.core.document import Mention
from ner_plugins.core.passages import Piece, SegmentedText
from ner_plugins.details.letter_grams import mixed
from ner_plugins.details.meanings import Encoder
from ner_plugins.details.ragged import spread
from ner_plugins.features.text_pieces import with_vectors
from ner_plugins.features.token_batch import distinct
from ner_plugins.features.word_table import hashes_of

# Stored models depend on these. Words are read so far from the mention, within its sentence, and
# each step away leaves this share of a word's value.
_BEFORE, _AFTER, _FADING = 30, 8, 0.9
_VECTORS_BEFORE = 3
_ROLES = ("inside", "between", "before", "after", "just before", "just after")
_SALTS = dict(zip(_ROLES, hashes_of(_ROLES), strict=True))

Placed = tuple[SegmentedText, Sequence[Mention]]


class WordFeatures(NamedTuple):
    owners: np.ndarray
    keys: np.ndarray
    values: np.ndarray


def word_features(placed: Sequence[Placed]) -> WordFeatures:
    """Single words by their role, neighbouring pairs of them, and the label."""
    words, word_of = distinct(chain.from_iterable(text.tokens.words for text, _ in placed))
    hashes = np.append(hashes_of(word.lower() for word in words)[word_of], np.uint64(0))
    fragments, cuts = _fragments_and_cuts(placed)
    owner_of, firsts, stops = fragments.T
    opens = np.diff(owner_of, prepend=-1) > 0
    first, stop = firsts[opens], stops[np.roll(opens, -1)]
    start = np.maximum(cuts[cuts.searchsorted(first, "right") - 1], first - _BEFORE)
    end = np.minimum(cuts[cuts.searchsorted(stop)], stop + _AFTER)
    labels = hashes_of(mention.label for _, mentions in placed for mention in mentions)
    parts = [(np.arange(len(labels)), labels, np.ones(len(labels)))]

    def add(role: str, owners: np.ndarray, keys: np.ndarray, values: np.ndarray | float) -> None:
        parts.append((owners, keys ^ _SALTS[role], np.broadcast_to(values, owners.shape)))

    entries, places = spread(firsts, stops)
    add("inside", owner_of[entries], hashes[places], 0.5)
    gap_starts = np.minimum(np.roll(stops, 1), firsts)[~opens]
    entries, places = spread(gap_starts, firsts[~opens])
    add("between", owner_of[~opens][entries], hashes[places], 1.0)
    for role, low, high, nearest in (
        ("before", start, first, first - 1),
        ("after", stop, end, stop),
    ):
        owners, places = spread(low, high)
        distances = np.abs(places - nearest[owners])
        keys, values = hashes[places], (_FADING ** np.arange(_BEFORE))[distances]
        add(role, owners, keys, values)
        add(f"just {role}", owners[distances == 0], keys[distances == 0], 0.5)
        pairs = np.flatnonzero(owners[:-1] == owners[1:])
        add(role, owners[pairs], mixed(keys[pairs]) + keys[pairs + 1], values[pairs] / 2)
    return WordFeatures(*map(np.concatenate, zip(*parts, strict=True)))


def context_vectors(placed: Sequence[Placed], encoder: Encoder) -> Iterator[np.ndarray]:
    """For each mention: the mean of its tokens' vectors, and then that of the few before it."""
    sentences, insides, counts_before = [], [], []
    for text, mentions in placed:
        pieces = []
        for mention in mentions:
            inside = [p for fragment in _on_tokens(text, mention) for p in range(*fragment)]
            inside = inside or [0]  # A mention of blanks has no token.
            start = max(inside[0] - _VECTORS_BEFORE, 0)
            pieces.append(
                Piece(text.tokens.cut(start, inside[-1] + 1), frozenset(), range(0), start)
            )
            insides.append([position - start for position in inside])
            counts_before.append(inside[0] - start)
        sentences += [piece.tokens.words for piece in in_context(text, pieces)]
    read = chain.from_iterable(with_vectors(sentences, encoder))
    for words, inside, before in zip(read, insides, counts_before, strict=True):
        vectors = words.vectors.astype(np.float32)
        yield np.concatenate([vectors[inside].mean(0), vectors[:before].sum(0) / max(before, 1)])


def _fragments_and_cuts(placed: Sequence[Placed]) -> tuple[np.ndarray, np.ndarray]:
    """Over the tokens of all the texts: each fragment's mention, first token and stop, and the
    places where sentences begin and end."""
    fragments: list[int] = []
    cuts, offset, number = [0], 0, 0
    for text, mentions in placed:
        for mention in mentions:
            for first, stop in _on_tokens(text, mention):
                fragments += (number, offset + first, offset + stop)
            number += 1
        cuts += [offset + cut for cut in text.cuts]
        offset += len(text.tokens)
    return np.array(fragments).reshape(-1, 3), np.array(cuts)


def _on_tokens(text: SegmentedText, mention: Mention) -> list[tuple[int, int]]:
    starts, ends = text.tokens.starts, text.tokens.ends
    return [(bisect_right(ends, start), bisect_left(starts, end)) for start, end in mention.spans]

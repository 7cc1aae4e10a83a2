"""A frozen transformer's vector for each token, from the text as written and in its context."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple, cast

import numpy as np

from ner_plugins.core.contexts import Excerpt, WordsInContext
from ner_plugins.features.batching import batches_of
from ner_plugins.features.token_batch import TokenBatch, Words
from ner_plugins.features.word_pieces import PieceReader, Read
from ner_plugins.features.words import Arrays

# A token is read only so far, so that none can fill a window.
_MAX_CHARACTERS = 40
# The vectors of about this many tokens are held at once.
_RUN_TOKENS = 8000
# A little more than a batch of documents has.
_REMEMBERED_TOKENS = 60_000

_remembered: ContextVar[dict[Excerpt, np.ndarray] | None] = ContextVar("remembered", default=None)


class WordsWithVectors(list[str]):
    def __init__(self, words: Words, vectors: np.ndarray) -> None:
        super().__init__(words)
        self.vectors = vectors


class _Encoding(NamedTuple):
    """Token t overlaps the pieces from `firsts[t]` to `stops[t]`."""

    ids: list[int]
    firsts: np.ndarray
    stops: np.ndarray


@dataclass(frozen=True)
class TextPieces(PieceReader):
    """A piece may span several tokens, as "b12" does, and then counts for each."""

    def __call__(self, batch: TokenBatch) -> Arrays:
        """The sentences come from `with_vectors`."""
        sentences = cast(Sequence[WordsWithVectors], batch.sentences)
        return {"vectors": np.concatenate([each.vectors for each in sentences])}

    def vectors(self, excerpts: Sequence[Excerpt], read: Read) -> list[np.ndarray]:
        """For each excerpt, each token's mean of its pieces, or zeros if it has none."""
        encodings = list(map(self._encoding, excerpts))
        # The tokenizer may drop all of a text, which still needs a row of the right width.
        outputs = self.outputs([each.ids or [self.unknown] for each in encodings], read)
        return list(map(_token_means, outputs, encodings, strict=True))

    def ignores_case(self) -> bool:
        normaliser = self.splitter.normalizer
        return bool(normaliser) and normaliser.normalize_str("A") == normaliser.normalize_str("a")

    def _encoding(self, excerpt: Excerpt) -> _Encoding:
        words = [word[:_MAX_CHARACTERS] for word in excerpt.words]
        encoding = self._encode(words, excerpt.spaced)
        if self.unknown not in encoding.ids:
            return encoding
        # Chinese BERT is cased, yet knows no capital letter.
        lowered = [
            word.lower() if self.unknown in encoding.ids[first:stop] else word
            for word, first, stop in zip(words, encoding.firsts, encoding.stops, strict=True)
        ]
        return self._encode(lowered, excerpt.spaced)

    def _encode(self, words: Words, spaced: Sequence[bool]) -> _Encoding:
        parts = [" " * is_spaced + word for word, is_spaced in zip(words, spaced, strict=True)]
        ends = np.array(list(accumulate(map(len, parts))))
        pieces = self.split("".join(parts))
        piece_starts, piece_ends = np.array(pieces.offsets).reshape(-1, 2).T
        firsts = piece_ends.searchsorted(ends - list(map(len, words)), "right")
        return _Encoding(pieces.ids, firsts, piece_starts.searchsorted(ends))


def _token_means(outputs: np.ndarray, encoding: _Encoding) -> np.ndarray:
    sizes = encoding.stops - encoding.firsts
    sums = np.zeros((len(sizes), *outputs.shape[1:]), np.float32)
    for offset in range(sizes.max()):
        tokens = np.flatnonzero(sizes > offset)
        sums[tokens] += outputs[encoding.firsts[tokens] + offset]
    return sums / np.maximum(sizes, 1).astype(np.float32)[:, None]


def excerpts_of(sentences: Sequence[WordsInContext]) -> list[Excerpt]:
    return list(dict.fromkeys(place.excerpt for each in sentences for place in each.places))


@contextmanager
def remembering_vectors() -> Iterator[None]:
    """Within, `with_vectors` serves one transformer, and seldom reads an excerpt a second time."""
    earlier = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(earlier)


def with_vectors(
    sentences: Sequence[Words], vectors_of: Callable[[list[Excerpt]], list[np.ndarray]]
) -> Iterator[list[WordsWithVectors]]:
    """The sentences, which are `WordsInContext`, in runs. Neighbours share their excerpts, so this
    comes before any sorting by length."""
    placed = cast(Sequence[WordsInContext], sentences)
    for run in batches_of(placed, lambda words: words, _RUN_TOKENS):
        excerpts = excerpts_of(run)
        remembered = _remembered.get()
        read = {each: remembered[each] for each in excerpts if remembered and each in remembered}
        if unread := [each for each in excerpts if each not in read]:
            read.update(zip(unread, vectors_of(unread), strict=True))
        if remembered is not None and sum(map(len, remembered.values())) < _REMEMBERED_TOKENS:
            remembered.update(read)
        yield [
            WordsWithVectors(words, np.concatenate([read[e][a:b] for e, a, b in words.places]))
            for words in run
        ]

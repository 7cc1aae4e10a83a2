"""A transformer's pieces for a batch of tokens, in windows that it can read."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from ner_plugins.archives.description import WordPieces
from ner_plugins.core.passages import overlapping_windows
from ner_plugins.features.batching import like_lengths
from ner_plugins.features.token_batch import TokenBatch, mask_of
from ner_plugins.features.words import Arrays

# A token's vector comes from its first pieces, so that no token can fill a window.
MAX_PIECES = 16
# The pieces of one pass through the network.
_PASS_PIECES = 1024
# Excerpts are long, so even a part of one costs more than another pass.
_PADDING_ROWS = 0.3

# The network: from rows of pieces and their mask to a vector for each piece.
Read = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class PieceReader(WordPieces):
    """What the two ways of reading share."""

    @cached_property
    def splitter(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_str(json.dumps(self.tokenizer))

    def split(self, text: str) -> Any:
        whole = text.encode("utf-8", "replace").decode("utf-8")
        return self.splitter.encode(whole, add_special_tokens=False)

    def windows(self, ids: list[int]) -> Iterator[tuple[list[int], slice]]:
        """Each window's pieces between their marks, and those that it does not leave to another."""
        before = len(self.opening)
        room = self.limit - before - len(self.closing)
        for start, stop, owned in overlapping_windows(0, len(ids), room):
            marked = [*self.opening, *ids[start:stop], *self.closing]
            yield marked, slice(before + owned.start, before + owned.stop)

    def rectangle(self, rows: Sequence[list[int]]) -> tuple[np.ndarray, np.ndarray]:
        """The padded pieces, and their mask."""
        mask = mask_of(list(map(len, rows)))
        pieces = np.full(mask.shape, self.padding)
        pieces[mask] = list(chain.from_iterable(rows))
        return pieces, mask.astype(np.int64)

    def outputs(self, texts: Sequence[list[int]], read: Read) -> list[np.ndarray]:
        """For each text, a vector for each of its pieces."""
        by_text = [list(self.windows(ids)) for ids in texts]
        marked, owned = zip(*chain.from_iterable(by_text), strict=True)
        kept: dict[int, np.ndarray] = {}
        for rows in like_lengths(list(map(len, marked)), _PADDING_ROWS, _PASS_PIECES):
            outputs = read(*self.rectangle([marked[row] for row in rows]))
            kept |= {row: output[owned[row]] for row, output in zip(rows, outputs, strict=True)}
        in_order = map(kept.pop, range(len(marked)))
        return [np.concatenate(list(islice(in_order, len(windows)))) for windows in by_text]


@dataclass(frozen=True)
class PieceWindows(PieceReader):
    """Each sentence is read alone, and each of its tokens is split as a word of its own."""

    def __call__(self, batch: TokenBatch) -> Arrays:
        """`pieces` has a row for each window, of `lengths` pieces. `owners` gives the token that
        each piece counts for, or -1, and `sizes` each token's number of pieces."""
        sentences, sizes = self._sentences(batch)
        marked, owned = zip(*chain.from_iterable(map(self.windows, sentences)), strict=True)
        pieces, mask = self.rectangle(marked)
        is_owned = np.zeros(pieces.shape, bool)
        for row, columns in enumerate(owned):
            is_owned[row, columns] = True
        owners = np.full_like(pieces, -1)
        owners[is_owned] = np.arange(len(sizes)).repeat(sizes)
        return {"pieces": pieces, "lengths": mask.sum(1), "owners": owners, "sizes": sizes}

    def vectors(self, batch: TokenBatch, read: Read) -> np.ndarray:
        """Each token's is the mean of its pieces'."""
        sentences, sizes = self._sentences(batch)
        vectors = np.concatenate(self.outputs(sentences, read))
        return np.add.reduceat(vectors, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32)

    def _sentences(self, batch: TokenBatch) -> tuple[list[list[int]], np.ndarray]:
        """Each sentence's pieces, and each token's number of them."""
        split = {word: self._split(word) for word in batch.words}
        sentences = [[id for word in words for id in split[word]] for words in batch.sentences]
        return sentences, np.array(list(map(len, split.values())))[batch.word_of]

    def _split(self, word: str) -> list[int]:
        pieces = self._encode(word)
        # Chinese BERT is cased, yet knows no capital letter.
        if self.unknown in pieces and self.unknown not in (lower := self._encode(word.lower())):
            pieces = lower
        return pieces[:MAX_PIECES] or [self.unknown]

    def _encode(self, word: str) -> list[int]:
        return self.split(f" {word}").ids

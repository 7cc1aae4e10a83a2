"""A transformer's pieces for a batch of tokens, in windows that it can read."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ner_plugins.archives.description import WordPieces
from ner_plugins.core.passages import overlapping_windows
from ner_plugins.features.token_batch import TokenBatch
from ner_plugins.features.words import Arrays

# A token's vector comes from its first pieces, so that no token can fill a window.
MAX_PIECES = 16


@dataclass(frozen=True)
class PieceWindows(WordPieces):
    """`pieces` has a row for each window, of `lengths` pieces. `owners` gives the token that each
    piece counts for, or -1, and `sizes` each token's number of pieces."""

    def __call__(self, batch: TokenBatch) -> Arrays:
        split = [self._split(word) for word in batch.words]
        sizes = np.array(list(map(len, split)))[batch.word_of]
        room, windows, first = self.limit - len(self.opening) - len(self.closing), [], 0
        for length in batch.lengths:
            tokens = np.arange(first, first := first + length)
            ids = [piece for word in batch.word_of[tokens].tolist() for piece in split[word]]
            token_of = tokens.repeat(sizes[tokens])
            for start, stop, owned in overlapping_windows(0, len(ids), room):
                marked = [*self.opening, *ids[start:stop], *self.closing]
                owned_by = token_of[start + owned.start : start + owned.stop]
                windows.append((marked, len(self.opening) + owned.start, owned_by))
        lengths = np.array([len(marked) for marked, _, _ in windows])
        pieces = np.full((len(windows), lengths.max()), self.padding)
        owners = np.full_like(pieces, -1)
        for row, (marked, first, owned_by) in enumerate(windows):
            pieces[row, : len(marked)] = marked
            owners[row, first : first + len(owned_by)] = owned_by
        return {"pieces": pieces, "lengths": lengths, "owners": owners, "sizes": sizes}

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_str(json.dumps(self.tokenizer))

    def _split(self, word: str) -> list[int]:
        pieces = self._encode(word)
        # Chinese BERT is cased, yet knows no capital letter.
        if self.unknown in pieces and self.unknown not in (lower := self._encode(word.lower())):
            pieces = lower
        return pieces[:MAX_PIECES] or [self.unknown]

    def _encode(self, word: str) -> list[int]:
        whole = word.encode("utf-8", "replace").decode("utf-8")
        return self._tokenizer.encode(f" {whole}", add_special_tokens=False).ids

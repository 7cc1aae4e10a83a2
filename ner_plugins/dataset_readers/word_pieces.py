"""The indexer for the `transformer` embedder, whose tokenizer it takes from the vocabulary."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import Optional

import numpy as np
import torch
from allennlp.data import TokenIndexer, Vocabulary
from tokenizers import Tokenizer

from ner_plugins.core.passages import overlapping_windows
from ner_plugins.dataset_readers.indexers import BatchIndexer, Counter, Tensors, Words
from ner_plugins.modules.bundles import bundled
from ner_plugins.modules.embedders.transformer import TRANSFORMER

# A token's vector comes from its first pieces, so that no token can fill a window.
MAX_PIECES = 16


class _Splitter:
    def __init__(self, vocab: Vocabulary) -> None:
        self.vocab = vocab
        stored = bundled(vocab, TRANSFORMER, "a model's name or folder")
        self._tokenizer = Tokenizer.from_str(json.dumps(stored["tokenizer"]))
        self.opening, self.closing = stored["opening"], stored["closing"]
        self._unknown, self.padding = stored["unknown"], stored["padding"]
        self.room = stored["limit"] - len(self.opening) - len(self.closing)

    def split(self, word: str) -> list[int]:
        pieces = self._encode(word)
        # Chinese BERT is cased, yet knows no capital letter.
        if self._unknown in pieces and self._unknown not in (lower := self._encode(word.lower())):
            pieces = lower
        return pieces[:MAX_PIECES] or [self._unknown]

    def _encode(self, word: str) -> list[int]:
        whole = word.encode("utf-8", "replace").decode("utf-8")
        return self._tokenizer.encode(f" {whole}", add_special_tokens=False).ids


@TokenIndexer.register("word_pieces")
class WordPieceIndexer(BatchIndexer):
    def __init__(self) -> None:
        super().__init__()
        self._splitter: Optional[_Splitter] = None

    def count_words(self, words: Words, counter: Counter) -> None:
        """The transformer's own vocabulary is fixed."""

    def index_batch(self, batch: Sequence[Words], mask: np.ndarray, vocab: Vocabulary) -> Tensors:
        if self._splitter is None or self._splitter.vocab is not vocab:
            self._splitter = _Splitter(vocab)
        splitter = self._splitter
        split = {word: splitter.split(word) for word in set(chain.from_iterable(batch))}
        sizes = np.zeros(mask.shape, dtype=np.int64)
        sizes[mask] = [len(split[word]) for words in batch for word in words]
        places = np.arange(sizes.size).reshape(sizes.shape)
        windows = []
        for words, row, counts in zip(batch, places, sizes, strict=True):
            ids, tokens = [piece for word in words for piece in split[word]], row.repeat(counts)
            for start, stop, owned in overlapping_windows(0, len(ids), splitter.room):
                marked = [*splitter.opening, *ids[start:stop], *splitter.closing]
                owned_by = tokens[start + owned.start : start + owned.stop]
                windows.append((marked, len(splitter.opening) + owned.start, owned_by))
        lengths = np.array([len(marked) for marked, _, _ in windows])
        pieces = np.full((len(windows), lengths.max()), splitter.padding)
        owners = np.full_like(pieces, -1)
        for index, (marked, first, owned_by) in enumerate(windows):
            pieces[index, : len(marked)] = marked
            owners[index, first : first + len(owned_by)] = owned_by
        arrays = {"pieces": pieces, "lengths": lengths, "owners": owners, "sizes": sizes}
        return {name: torch.from_numpy(values) for name, values in arrays.items()}

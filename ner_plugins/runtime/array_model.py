"""A model as features, a network of named functions from arrays to arrays, and a head.

    embed(word_of, *features)                   one or two tables of token vectors
    encode(rows, *steps, *head inputs, *tables)  what the head decodes, for a group of sentences

Where every feature depends on the word alone, the tables have a row for each distinct word, and
otherwise for each token. `rows` gives each token's. With two tables, the forward LSTM reads the
first and the backward one the second. For many sentences at once, a network of the first kind also
has the functions of `word_recurrence.py`, and `encode_rest`, which goes on from their outputs.
"""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import accumulate, pairwise

import numpy as np

from ner_plugins.core.tokens import Predictions
from ner_plugins.decoding.parser_decoder import Network
from ner_plugins.features.batching import runs_within
from ner_plugins.features.lexicon_words import LexiconWords
from ner_plugins.features.steps import steps_of
from ner_plugins.features.text_pieces import TextPieces, with_vectors
from ner_plugins.features.token_batch import TokenBatch, Words
from ner_plugins.features.word_pieces import PieceWindows
from ner_plugins.features.words import Arrays, Spellings, WordIds
from ner_plugins.runtime.heads import Head
from ner_plugins.runtime.onnx_network import TRANSFORMER
from ner_plugins.runtime.word_recurrence import first_layer

Feature = Callable[[TokenBatch], Arrays]
FEATURES: dict[str, type] = {
    "words": WordIds,
    "spellings": Spellings,
    "lexicon": LexiconWords,
    "word_pieces": PieceWindows,
    "text_pieces": TextPieces,
}

# Enough tokens for words to repeat, and few enough to bound memory.
_BATCH_TOKENS = 20_000
# What one call of `encode` works on should stay in the processor's cache.
_GROUP_TOKENS = 512
_SHORT_SENTENCE = 64
# With fewer, a call for each step costs more than it saves.
FEWEST_STEPPED_SENTENCES = 100


def is_by_word(feature: Feature) -> bool:
    return isinstance(feature, Spellings) or (isinstance(feature, WordIds) and not feature.bigrams)


def _batches(sentences: Sequence[Words]) -> list[slice]:
    """Runs of about equal size, which is at most about `_BATCH_TOKENS`."""
    ends = np.cumsum(list(map(len, sentences)))
    count = -(-int(ends[-1]) // _BATCH_TOKENS)
    stops = np.unique(ends.searchsorted(ends[-1] * np.arange(1, count + 1) // count) + 1).tolist()
    return [slice(first, stop) for first, stop in pairwise([0, *stops])]


class ArrayModel:
    def __init__(
        self,
        features: Mapping[str, Feature],
        network: Network,
        head: Head,
        steps_by_word: bool,
        threads: int = 1,
    ) -> None:
        self._features, self._network, self._head = list(features.values()), network, head
        self._is_by_word, self._threads = all(map(is_by_word, self._features)), threads
        self._steps_by_word = steps_by_word
        self._layout_of_one = lru_cache(_SHORT_SENTENCE)(lambda length: self._layout([length]))
        text = next((each for each in self._features if isinstance(each, TextPieces)), None)
        self.reads_context = text is not None
        self.frozen_encoder = partial(text.vectors, read=self._read_pieces) if text else None

    def __call__(self, sentences: Sequence[Words]) -> list[Predictions]:
        if self.frozen_encoder is None:
            return self._predict_by_length(sentences)
        runs = with_vectors(sentences, self.frozen_encoder)
        return [predicted for run in runs for predicted in self._predict_by_length(run)]

    def _predict_by_length(self, sentences: Sequence[Words]) -> list[Predictions]:
        if len(sentences) < 2:
            return self._predict(sentences, map) if sentences else []
        order = sorted(range(len(sentences)), key=lambda index: -len(sentences[index]))
        ordered = [sentences[index] for index in order]
        predictions: list[Predictions] = [[] for _ in sentences]
        with ThreadPoolExecutor(self._threads) as pool:
            for run in _batches(ordered):
                found = self._predict(ordered[run], pool.map if self._threads > 1 else map)
                for index, predicted in zip(order[run], found, strict=True):
                    predictions[index] = predicted
        return predictions

    def _predict(self, sentences: Sequence[Words], each: Callable) -> list[Predictions]:
        """The sentences come longest first."""
        batch = TokenBatch(sentences)
        arrays = [array for feature in self._features for array in self._arrays(feature, batch)]
        tables = self._network("embed", batch.word_of, *arrays)
        rows = batch.word_of if self._is_by_word else np.arange(len(batch.word_of))
        lengths, offsets = batch.lengths, [0, *accumulate(batch.lengths)]

        states = None
        if self._steps_by_word and len(sentences) >= FEWEST_STEPPED_SENTENCES:
            states = first_layer(self._network, tables[0], batch.word_of, lengths, each)

        def encode(group: slice) -> np.ndarray:
            is_short = group.stop - group.start == 1 and lengths[group.start] <= _SHORT_SENTENCE
            layout = (
                self._layout_of_one(*lengths[group]) if is_short else self._layout(lengths[group])
            )
            tokens = slice(offsets[group.start], offsets[group.stop])
            if states is not None:
                return self._network("encode_rest", states[tokens], *layout)[0]
            return self._network("encode", rows[tokens], *layout, *tables)[0]

        groups = runs_within(lengths, _GROUP_TOKENS)
        encoded = np.concatenate(list(each(encode, groups))) if groups[1:] else encode(groups[0])
        return self._head.decode(self._network, encoded, sentences)

    def _layout(self, lengths: Sequence[int]) -> list[np.ndarray]:
        return [*steps_of(lengths), *self._head.inputs(lengths)]

    def _arrays(self, feature: Feature, batch: TokenBatch) -> list[np.ndarray]:
        if isinstance(feature, PieceWindows):
            return [feature.vectors(batch, self._read_pieces)]
        return list(feature(batch).values())

    def _read_pieces(self, pieces: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self._network(TRANSFORMER, pieces, mask)[0]

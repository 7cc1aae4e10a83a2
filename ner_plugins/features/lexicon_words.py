"""The lexicon's words in a batch, as a feature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ner_plugins.features.lexicon import Lexicon
from ner_plugins.features.token_batch import TokenBatch
from ner_plugins.features.words import Arrays


@dataclass(frozen=True)
class LexiconWords:
    """Each match's two ids for `WordEmbedding`, and its first and last token, counted through the
    whole batch. Word w of the lexicon has the ids `trained[w]` and `first_known + w`."""

    lexicon: Arrays
    trained: np.ndarray
    first_known: int

    def __call__(self, batch: TokenBatch) -> Arrays:
        words, first, last = self._matcher.match(batch.sentences)
        tokens = self.trained[words].astype(np.int64)
        return {"tokens": tokens, "known": self.first_known + words, "first": first, "last": last}

    @cached_property
    def _matcher(self) -> Lexicon:
        return Lexicon(**self.lexicon)

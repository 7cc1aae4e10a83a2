"""Logistic regression from a mention's letter triples to the codes that training had.

A gram has a weight only for the codes that it was seen with, which keeps the model small.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ner_plugins.details.letter_grams import Grams, grams_of
from ner_plugins.details.ragged import find, spread


class Wording(NamedTuple):
    """All that a mention's codes depend on. The text is plain, with its fragments joined."""

    label: str
    text: str


def features_of(wordings: Sequence[Wording]) -> tuple[Grams, np.ndarray]:
    """The grams, and the one value that all those of a wording have."""
    texts = [each.text for each in wordings]
    lowered, labels = [f"\n{text.lower()}" for text in texts], [f"\t{w.label}" for w in wordings]
    grams = grams_of(texts, texts, lowered, labels)
    return grams, np.bincount(grams.owners) ** -0.5


@dataclass(frozen=True)
class CodeClassifier:
    """The gram `keys[g]` has the `weights` from `starts[g]` on, for those `codes`. Of the `width`
    outcomes, the last is to have no code."""

    keys: np.ndarray
    starts: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    width: int

    def logits(self, wordings: Sequence[Wording]) -> np.ndarray:
        (owners, keys), values = features_of(wordings)
        is_known, grams = find(self.keys, keys)
        entries, places = spread(self.starts[grams], self.starts[grams + 1])
        cells = (owners[is_known] * self.width)[entries] + self.codes[places]
        sums = np.bincount(cells, self.weights[places], len(wordings) * self.width).astype(
            np.float32
        )
        return sums.reshape(-1, self.width) * values[:, None].astype(np.float32)

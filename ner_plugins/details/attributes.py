"""Giving mentions their attributes, by logistic regression on their surroundings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ner_plugins.details.meanings import Encoder
from ner_plugins.details.ragged import find
from ner_plugins.details.surroundings import Placed, context_vectors, word_features


@dataclass(frozen=True)
class Attribute:
    """A value of None is the attribute's absence. `places` has, for each label that may have the
    attribute, the places in `values` of those that it had in training."""

    name: str
    values: list[Any]
    places: dict[str, list[int]]


@dataclass(frozen=True)
class AttributeClassifier:
    """The weights have a column for each value of each attribute, one after another."""

    attributes: list[Attribute]
    keys: np.ndarray
    word_weights: np.ndarray
    vector_weights: np.ndarray | None
    biases: np.ndarray

    def __call__(self, placed: Sequence[Placed], encoder: Encoder | None) -> list[dict[str, Any]]:
        """The attributes of each mention, in order. Every text has tokens."""
        labels = np.array([mention.label for _, own in placed for mention in own], object)
        found: list[dict[str, Any]] = [{} for _ in labels]
        logits, first = self._logits(placed, len(labels), encoder), 0
        for attribute in self.attributes:
            for label, places in attribute.places.items():
                rows = np.flatnonzero(labels == label)
                best = logits[np.ix_(rows, np.add(places, first))].argmax(1)
                for row, choice in zip(rows.tolist(), best.tolist(), strict=True):
                    if (value := attribute.values[places[choice]]) is not None:
                        found[row][attribute.name] = value
            first += len(attribute.values)
        return found

    def _logits(self, placed: Sequence[Placed], count: int, encoder: Encoder | None) -> np.ndarray:
        owners, keys, values = word_features(placed)
        is_known, rows = find(self.keys, keys)
        owners, terms = owners[is_known], self.word_weights[rows].T * values[is_known]
        logits = np.stack([np.bincount(owners, each, count) for each in terms], 1) + self.biases
        if self.vector_weights is not None and encoder is not None:
            logits += [each @ self.vector_weights for each in context_vectors(placed, encoder)]
        return logits

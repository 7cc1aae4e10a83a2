"""Learning an `AttributeClassifier` from mentions that have attributes. This loads scikit-learn."""

import logging
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from ner_plugins.core.passages import SegmentedText
from ner_plugins.details.attributes import Attribute, AttributeClassifier
from ner_plugins.details.meanings import Encoder
from ner_plugins.details.ragged import distinct
from ner_plugins.details.surroundings import context_vectors, word_features
from ner_plugins.evaluation.details import learnable_values, value_of

logger = logging.getLogger(__name__)

# The strength of the L2 penalty, and the scale of an encoder's vectors beside the words.
_PENALTY, _VECTOR_SCALE, _STEPS = 1 / 30, 0.05, 100
_LEAST_WEIGHT = 0.01


def learn_attributes(
    texts: Iterable[SegmentedText], encoder: Encoder | None = None
) -> AttributeClassifier | None:
    """None if the mentions have no attribute that can be learnt."""
    placed = [(text, text.document.mentions) for text in texts if text.tokens]
    mentions = [mention for _, own in placed for mention in own]
    learnable, left_out = learnable_values(mentions)
    for message in left_out:
        logger.warning(f"warning: {message}")
    if not learnable:
        return None
    owners, own_keys, values = word_features(placed)
    keys = distinct(own_keys)
    features = csr_matrix((values.astype(np.float32), (owners, keys.searchsorted(own_keys))))
    if encoder:
        vectors = np.stack(list(context_vectors(placed, encoder))) * np.float32(_VECTOR_SCALE)
        features = hstack([features, csr_matrix(vectors)], "csr")
    attributes, columns = [], []
    for name, known in learnable.items():
        given = [(mention.label, value_of(mention, name)) for mention in mentions]
        labels = {label for label, value in given if value in known}
        choices = [None, *known]
        rows = [
            row for row, (label, value) in enumerate(given) if label in labels and value in choices
        ]
        targets = [choices.index(given[row][1]) for row in rows]
        places: defaultdict[str, set[int]] = defaultdict(set)
        for row, target in zip(rows, targets, strict=True):
            places[given[row][0]].add(target)
        attributes.append(Attribute(name, choices, {k: sorted(places[k]) for k in sorted(places)}))
        columns.append(_fitted(features[rows], targets, len(choices)))
    weights = np.concatenate(columns, 1)
    word_weights, vector_weights = weights[: len(keys)], weights[len(keys) : -1] * _VECTOR_SCALE
    kept = np.abs(word_weights).max(1) >= _LEAST_WEIGHT
    return AttributeClassifier(
        attributes, keys[kept], word_weights[kept], vector_weights if encoder else None, weights[-1]
    )


def _fitted(features: csr_matrix, targets: Sequence[int], choices: int) -> np.ndarray:
    """A column of weights for each choice, with its bias last."""
    weights = np.zeros((features.shape[1] + 1, choices), np.float32)
    if len(set(targets)) > 1:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            model = LogisticRegression(alpha=_PENALTY, max_iter=_STEPS).fit(features, targets)
        # Of two classes, only the second has weights.
        weights[:, model.classes_[-len(model.coef_) :]] = np.c_[model.coef_, model.intercept_].T
    return weights

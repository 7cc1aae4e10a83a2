"""Scores that mean what they say: of the mentions that score 0.8, eight in ten are right.

    calibrated = sigmoid(slope · logit(raw) + offset)

This is Platt's scaling. It keeps the order of the mentions, so a threshold can be put on either.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ner_plugins.evaluation.pairing import Pair

_LEAST_DOUBT = 1e-6
# How strongly a fit is drawn to leaving the scores alone. A few dozen mentions outweigh it.
_PRIOR_WEIGHT = 1.0
_LEAST_SLOPE = 0.05
_BINS = 10


@dataclass(frozen=True)
class Calibration:
    slope: float
    offset: float

    def __call__(self, raw: float) -> float:
        return _sigmoid(self.slope * _logit(raw) + self.offset)

    def raw(self, calibrated: float) -> float:
        """The inverse, kept off 0 and 1."""
        logit = (_logit(calibrated) - self.offset) / self.slope
        return _sigmoid(min(max(logit, _logit(0)), _logit(1)))


def fitted_calibration(pairs: Sequence[Pair]) -> Calibration:
    """The likeliest for these predictions, which must be of text that the model never saw."""
    from scipy.optimize import minimize

    scores, is_right = _outcomes(pairs)
    logits, signs = np.array(list(map(_logit, scores))), 2.0 * is_right - 1

    def loss(values: np.ndarray) -> float:
        slope, offset = values
        surprise = np.logaddexp(0, -signs * (slope * logits + offset)).sum()
        return surprise + _PRIOR_WEIGHT * ((slope - 1) ** 2 + offset**2)

    return Calibration(
        *minimize(loss, [1, 0], bounds=[(_LEAST_SLOPE, None), (None, None)]).x.tolist()
    )


def best_raw_threshold(pairs: Sequence[Pair], calibration: Calibration) -> float:
    """One more mention raises F1 if its chance of being right is over half of F1. This varies far
    less from sample to sample than the top of the curve does."""
    scores, is_right = _outcomes(pairs)
    correct = is_right[np.argsort(-scores)].cumsum()
    gold = sum(len(document.mentions) for document, _ in pairs)
    f1 = 2 * correct / (gold + np.arange(1, len(scores) + 1))
    return calibration.raw(f1.max(initial=0) / 2)


def calibration_error(pairs: Sequence[Pair]) -> float:
    """The expected gap between score and precision, over ten equally wide bins of scores."""
    scores, is_right = _outcomes(pairs)
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores - is_right)).sum() / len(scores))


def _outcomes(pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
    scores: list[float | None] = []
    is_right: list[bool] = []
    for gold, predicted in pairs:
        scores += [mention.score for mention in predicted]
        is_right += map(set(gold.mentions).__contains__, predicted)
    return np.array(scores, float), np.array(is_right, bool)


def _logit(score: float) -> float:
    score = min(max(score, _LEAST_DOUBT), 1 - _LEAST_DOUBT)
    return math.log(score / (1 - score))


def _sigmoid(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2

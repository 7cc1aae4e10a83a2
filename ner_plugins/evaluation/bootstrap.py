"""A percentile bootstrap interval for micro F1."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy

from ner_plugins.core.sentences import by_sentence, sentence_starts
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.evaluation.scoring import Counts

CONFIDENCE = 0.95
RESAMPLES = 2000

# Sentences of one document are alike, so whole documents are drawn where there are enough.
_ENOUGH_DOCUMENTS = 20


class Interval(NamedTuple):
    low: float
    high: float
    unit: str
    units: int


def f1_interval(pairs: Sequence[Pair], seed: int = 0) -> Interval | None:
    """None where there are not even two sentences to draw from."""
    unit, units = "documents", [(gold.mentions, predicted) for gold, predicted in pairs]
    if len(units) < _ENOUGH_DOCUMENTS:
        unit, units = "sentences", []
        for gold, predicted in pairs:
            starts = sentence_starts(gold)
            sides = by_sentence(gold.mentions, starts), by_sentence(predicted, starts)
            units += zip(*sides, strict=True)
    if len(units) < 2:
        return None
    # Units with equal counts are interchangeable, so a resample is one multinomial draw.
    kinds = Counter(
        (len(set(wanted).intersection(found)), len(found), len(wanted)) for wanted, found in units
    )
    shares = numpy.array(list(kinds.values())) / len(units)
    draws = numpy.random.default_rng(seed).multinomial(len(units), shares, RESAMPLES)
    scores = [Counts(*totals).f1 for totals in (draws @ numpy.array(list(kinds))).tolist()]
    low, high = numpy.quantile(scores, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return Interval(low, high, unit, len(units))

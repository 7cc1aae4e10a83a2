"""The percentile bootstrap, for one system's micro F1 and for the difference between two."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy

from ner_plugins.core.document import Mention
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


class _Resamples(NamedTuple):
    f1: numpy.ndarray  # a row for each system, and a column for each resample
    unit: str
    units: int

    def interval_of(self, values: numpy.ndarray) -> Interval:
        low, high = numpy.quantile(values, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
        return Interval(low, high, self.unit, self.units)


def f1_interval(pairs: Sequence[Pair], seed: int = 0) -> Interval | None:
    """None where there are not even two sentences to draw from."""
    resamples = _resampled([pairs], seed)
    return resamples.interval_of(resamples.f1[0]) if resamples else None


def f1_difference(
    pairs: Sequence[Pair], others: Sequence[Pair], seed: int = 0
) -> tuple[Interval, float] | None:
    """The interval of the first system's F1 less the other's, on the same gold, and the two-sided
    p-value of no difference. Each resample scores both systems on the same draw."""
    if not (resamples := _resampled([pairs, others], seed)):
        return None
    differences = resamples.f1[0] - resamples.f1[1]
    rarer_side = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    # One is added, since no number of resamples can show a probability of zero.
    return resamples.interval_of(differences), min(1.0, 2 * (rarer_side + 1) / (RESAMPLES + 1))


def _resampled(systems: Sequence[Sequence[Pair]], seed: int) -> _Resamples | None:
    unit = "documents" if len(systems[0]) >= _ENOUGH_DOCUMENTS else "sentences"
    # Units with equal counts are interchangeable, so a resample is one multinomial draw.
    kinds = Counter(zip(*(_counts_by_unit(pairs, unit) for pairs in systems), strict=True))
    if (units := kinds.total()) < 2:
        return None
    shares = numpy.array(list(kinds.values())) / units
    draws = numpy.random.default_rng(seed).multinomial(units, shares, RESAMPLES)
    totals = [draws @ numpy.array(counts) for counts in zip(*kinds, strict=True)]
    scores = [[Counts(*resample).f1 for resample in system.tolist()] for system in totals]
    return _Resamples(numpy.array(scores), unit, units)


def _counts_by_unit(pairs: Sequence[Pair], unit: str) -> Iterator[tuple[int, int, int]]:
    for gold, predicted in pairs:
        if unit == "documents":
            yield _counts(gold.mentions, predicted)
        else:
            starts = sentence_starts(gold)
            sides = by_sentence(gold.mentions, starts), by_sentence(predicted, starts)
            yield from map(_counts, *sides, strict=True)


def _counts(gold: Sequence[Mention], predicted: Sequence[Mention]) -> tuple[int, int, int]:
    return len(set(gold).intersection(predicted)), len(predicted), len(gold)

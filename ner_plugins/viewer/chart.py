"""Where the lines of precision, recall and F1 by threshold lie in their picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil, floor

Point = Mapping[str, float]


@dataclass(frozen=True)
class Chart:
    """Both axes run between whole tenths, so that every tick has a round number."""

    points: Sequence[Point]
    width = 300
    height = 130
    measures = {"precision": "precision", "recall": "recall", "f1": "F1"}

    @property
    def threshold_ticks(self) -> list[float]:
        return _tenths_around([point["threshold"] for point in self.points])

    @property
    def score_ticks(self) -> list[float]:
        return _tenths_around([point[name] for point in self.points for name in self.measures])

    def x(self, threshold: float) -> float:
        return round(self.width * _share(threshold, self.threshold_ticks), 1)

    def y(self, score: float) -> float:
        return round(self.height * (1 - _share(score, self.score_ticks)), 1)

    def line(self, measure: str) -> str:
        return " ".join(f"{self.x(p['threshold'])},{self.y(p[measure])}" for p in self.points)


def _tenths_around(values: Sequence[float]) -> list[float]:
    """At least two."""
    first = min(floor(10 * min(values)), 9)
    last = max(ceil(10 * max(values)), first + 1)
    return [tenth / 10 for tenth in range(first, last + 1)]


def _share(value: float, ticks: Sequence[float]) -> float:
    return (value - ticks[0]) / (ticks[-1] - ticks[0])

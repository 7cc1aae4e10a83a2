"""Scoring the codes and attributes of mentions, and telling which attributes can be learnt."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ner_plugins.core.document import Mention, terminology_of
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.evaluation.scoring import Counts

CODES, ATTRIBUTES = "codes", "attributes"
NO_PREFIX = "(no prefix)"
# An attribute with more values is free text, which a model could neither learn nor safely hold.
MAX_VALUES = 30
_LEAST_EXAMPLES = 2

# A kind, which is `CODES` or `ATTRIBUTES`, and the name of a terminology or an attribute.
Subject = tuple[str, str]


@dataclass
class DetailCounts:
    """`end_to_end` counts pairs of a mention and a value. The others count mentions found right."""

    end_to_end: Counts = field(default_factory=Counts)
    judged: int = 0
    right: int = 0

    def __add__(self, other: DetailCounts) -> DetailCounts:
        pairs = self.end_to_end + other.end_to_end
        return DetailCounts(pairs, self.judged + other.judged, self.right + other.right)

    @property
    def accuracy(self) -> float:
        return self.right / self.judged if self.judged else 0.0


class DetailScorer:
    """A code is judged where the gold mention has one in its terminology, and is right if it is
    among the gold's. An attribute is judged on every mention of a label that ever has it."""

    def __init__(self) -> None:
        self._counts: defaultdict[Subject, DetailCounts] = defaultdict(DetailCounts)
        self._found_right: Counter[str] = Counter()
        self._labels: defaultdict[str, set[str]] = defaultdict(set)
        self._wrong: Counter[str] = Counter()

    def add(self, gold: Iterable[Mention], predicted: Iterable[Mention]) -> None:
        """The mentions of one sentence or one document."""
        wanted = {mention: self._values(mention) for mention in gold}
        for values in wanted.values():
            for subject, own in values.items():
                self._counts[subject].end_to_end.gold += len(own)
        for mention in set(predicted):
            given = self._values(mention)
            for subject, own in given.items():
                self._counts[subject].end_to_end.predicted += len(own)
            if mention in wanted:
                self._found_right[mention.label] += 1
                self._compare(wanted[mention], given)

    def merge(self, other: DetailScorer) -> None:
        for subject, counts in other._counts.items():
            self._counts[subject] += counts
        for name, labels in other._labels.items():
            self._labels[name] |= labels
        self._found_right += other._found_right
        self._wrong += other._wrong

    def counts(self) -> dict[Subject, DetailCounts]:
        """Of each terminology and attribute that the gold has, the codes first."""
        for name, labels in self._labels.items():
            counts = self._counts[ATTRIBUTES, name]
            counts.judged = sum(self._found_right[label] for label in labels)
            counts.right = counts.judged - self._wrong[name]
        subjects = sorted(self._counts, key=lambda subject: (subject[0] != CODES, subject))
        return {each: self._counts[each] for each in subjects if self._counts[each].end_to_end.gold}

    def metrics(self) -> dict[str, float]:
        totals: defaultdict[str, DetailCounts] = defaultdict(DetailCounts)
        for (kind, _), counts in self.counts().items():
            totals[kind] += counts
        metrics: dict[str, float] = {}
        for kind, total in totals.items():
            metrics |= {f"accuracy_{kind}": total.accuracy, f"f1_{kind}": total.end_to_end.f1}
        return metrics

    def _values(self, mention: Mention) -> dict[Subject, list[Any]]:
        values: dict[Subject, list[Any]] = {}
        for code in dict.fromkeys(concept.id for concept in mention.concepts):
            values.setdefault((CODES, terminology_of(code) or NO_PREFIX), []).append(code)
        for name in mention.attributes:
            if (value := value_of(mention, name)) is not None:
                values[ATTRIBUTES, name] = [str(value)]  # brat keeps 3 as "3".
                self._labels[name].add(mention.label)
        return values

    def _compare(self, wanted: dict[Subject, list[Any]], given: dict[Subject, list[Any]]) -> None:
        for subject in wanted.keys() | given.keys():
            gold, own, counts = (
                wanted.get(subject, []),
                given.get(subject, []),
                self._counts[subject],
            )
            counts.end_to_end.correct += sum(value in gold for value in own)
            if subject[0] == ATTRIBUTES:
                self._wrong[subject[1]] += gold != own
            elif gold:
                counts.judged += 1
                counts.right += bool(own) and own[0] in gold


def scored_details(pairs: Iterable[Pair]) -> DetailScorer:
    scorer = DetailScorer()
    for gold, predicted in pairs:
        scorer.add(gold.mentions, predicted)
    return scorer


def value_of(mention: Mention, name: str) -> Any:
    """None where the attribute is absent, false or empty."""
    value = mention.attributes.get(name)
    return None if value is False or value == "" else value


def learnable_values(mentions: Iterable[Mention]) -> tuple[dict[str, list[Any]], list[str]]:
    """The values of each attribute that a model can learn, and a line on each thing left out."""
    counts: defaultdict[str, Counter[Any]] = defaultdict(Counter)
    unfit = set()
    for mention in mentions:
        for name in mention.attributes:
            if isinstance(value := value_of(mention, name), str | int | float):
                counts[name][value] += 1
            elif value is not None:
                unfit.add(name)
    learnable, left_out = {}, []
    for name in sorted(counts.keys() | unfit):
        common = [value for value, count in counts[name].items() if count >= _LEAST_EXAMPLES]
        rare = len(counts[name]) - len(common)
        if name in unfit:
            left_out.append(f"the attribute {name!r} holds lists or objects, so it is not learnt")
        elif len(counts[name]) > MAX_VALUES:
            left_out.append(
                f"the attribute {name!r} has over {MAX_VALUES} values, so it is not learnt"
            )
        elif rare >= counts[name].total() / 2:
            left_out.append(
                f"the values of the attribute {name!r} seldom recur, so it is not learnt"
            )
        else:
            learnable[name] = sorted(common, key=str)
            if rare:
                left_out.append(f"{name!r} is learnt without its values that occur once ({rare})")
    return learnable, left_out

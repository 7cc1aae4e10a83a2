"""The one scorer: exact match on label and character offsets, micro-averaged."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ner_plugins.core.document import Document, Mention
from ner_plugins.core.sentences import by_sentence, sentence_starts

SHAPES = ("discontinuous", "discontinuous_sentences", "nested")


@dataclass(slots=True)
class Counts:
    correct: int = 0
    predicted: int = 0
    gold: int = 0

    def add(self, gold: set[Mention], predicted: set[Mention]) -> None:
        self.correct += len(gold & predicted)
        self.predicted += len(predicted)
        self.gold += len(gold)

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.correct + other.correct, self.predicted + other.predicted, self.gold + other.gold
        )

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.gold + self.predicted) if self.correct else 0.0


class Scorer:
    """Counts per label and per shape. Scorers merge, so batches and workers add up."""

    def __init__(self) -> None:
        self.labels: defaultdict[str, Counts] = defaultdict(Counts)
        self.shapes = {shape: Counts() for shape in SHAPES}

    @property
    def overall(self) -> Counts:
        return sum(self.labels.values(), Counts())

    def add_document(self, gold: Document, predicted: Iterable[Mention]) -> None:
        starts = sentence_starts(gold)
        sides = by_sentence(gold.mentions, starts), by_sentence(predicted, starts)
        for gold_mentions, predicted_mentions in zip(*sides, strict=True):
            self.add_sentence(gold_mentions, predicted_mentions)

    def add_sentence(self, gold: Iterable[Mention], predicted: Iterable[Mention]) -> None:
        gold, predicted = set(gold), set(predicted)
        if not gold and not predicted:
            return
        for mention in gold:
            self.labels[mention.label].gold += 1
        for mention in predicted:
            counts = self.labels[mention.label]
            counts.predicted += 1
            counts.correct += mention in gold
        discontinuous_gold = {mention for mention in gold if mention.is_discontinuous}
        self.shapes["discontinuous"].add(
            discontinuous_gold, {mention for mention in predicted if mention.is_discontinuous}
        )
        if discontinuous_gold:
            self.shapes["discontinuous_sentences"].add(gold, predicted)
        self.shapes["nested"].add(overlapping(gold), overlapping(predicted))

    def merge(self, other: Scorer) -> None:
        for label, counts in other.labels.items():
            self.labels[label] += counts
        for shape, counts in other.shapes.items():
            self.shapes[shape] += counts

    def metrics(self, per_label: bool = False) -> dict[str, float]:
        overall = self.overall
        metrics = {"precision": overall.precision, "recall": overall.recall, "f1": overall.f1}
        metrics |= {f"f1_{shape}": counts.f1 for shape, counts in self.shapes.items()}
        if per_label:
            for label, counts in sorted(self.labels.items()):
                metrics[f"precision-{label}"] = counts.precision
                metrics[f"recall-{label}"] = counts.recall
                metrics[f"f1-{label}"] = counts.f1
        return metrics


def overlapping(mentions: Collection[Mention]) -> set[Mention]:
    """The mentions that share a character with another."""
    found: set[Mention] = set()
    if len(mentions) < 2:
        return found
    fragments = [(span, mention) for mention in mentions for span in mention.spans]
    fragments.sort(key=lambda fragment: fragment[0])
    reach, reaching = 0, fragments[0][1]
    for (start, end), mention in fragments:
        if start < reach:
            found.update((mention, reaching))
        if end > reach:
            reach, reaching = end, mention
    return found

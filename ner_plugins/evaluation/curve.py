"""Precision and recall by threshold: the counts that remain when low scores are left out."""

from bisect import bisect_right
from collections.abc import Sequence

from ner_plugins.evaluation.matching import Match, exact
from ner_plugins.evaluation.pairing import Pair
from ner_plugins.evaluation.scoring import Counts

THRESHOLDS = [*(step / 20 for step in range(20)), 0.99]


def has_scores(pairs: Sequence[Pair]) -> bool:
    """Whether there are predictions, and each has a score from 0 to 1."""
    scores = [mention.score for _, predicted in pairs for mention in predicted]
    return bool(scores) and all(score is not None and 0 <= score <= 1 for score in scores)


def counts_by_threshold(pairs: Sequence[Pair], match: Match = exact) -> dict[float, Counts]:
    """From the highest threshold that keeps every prediction to the highest that keeps any.
    Below that, the predictions cannot tell what the model would have found."""
    gains = [Counts() for _ in THRESHOLDS]
    for gold, predicted in pairs:
        steps = [bisect_right(THRESHOLDS, mention.score or 0) - 1 for mention in predicted]
        wanted, correct_above = set(gold.mentions), 0
        for step in sorted(set(steps), reverse=True):
            kept = [each for each, own in zip(predicted, steps, strict=True) if own >= step]
            correct = len(wanted.intersection(match(gold.mentions, kept)))
            gains[step] += Counts(correct - correct_above, steps.count(step))
            correct_above = correct
    filled = [step for step, gain in enumerate(gains) if gain.predicted]
    nothing = Counts(gold=sum(len(gold.mentions) for gold, _ in pairs))
    return {
        THRESHOLDS[step]: sum(gains[step:], nothing) for step in range(filled[0], filled[-1] + 1)
    }

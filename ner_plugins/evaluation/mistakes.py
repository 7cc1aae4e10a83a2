"""Sorting what a model got wrong. Each unmatched mention is part of exactly one mistake."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ner_plugins.core.document import Mention, Span

MISSED, SPURIOUS, WRONG_LABEL, WRONG_BOUNDARY = KINDS = (
    "missed",
    "spurious",
    "wrong_label",
    "wrong_boundary",
)


class Mistake(NamedTuple):
    kind: str
    gold: Mention | None
    predicted: Mention | None


def find_mistakes(gold: Iterable[Mention], predicted: Iterable[Mention]) -> list[Mistake]:
    """A wrong label has the right offsets; a wrong boundary has the right label and overlaps."""
    missed, spurious = dict.fromkeys(gold), dict.fromkeys(predicted)
    for correct in missed.keys() & spurious.keys():
        del missed[correct], spurious[correct]
    mistakes = []
    for kind, candidates in ((WRONG_LABEL, _same_offsets), (WRONG_BOUNDARY, overlapping_pairs)):
        if not missed or not spurious:
            break
        for wanted, found in candidates(missed, spurious):
            if wanted in missed and found in spurious:
                del missed[wanted], spurious[found]
                mistakes.append(Mistake(kind, wanted, found))
    mistakes += [Mistake(MISSED, mention, None) for mention in missed]
    return mistakes + [Mistake(SPURIOUS, None, mention) for mention in spurious]


def _same_offsets(
    gold: Iterable[Mention], predicted: Iterable[Mention]
) -> list[tuple[Mention, Mention]]:
    at: defaultdict[tuple[Span, ...], list[Mention]] = defaultdict(list)
    for mention in predicted:
        at[mention.spans].append(mention)
    return [(wanted, found) for wanted in gold for found in at.get(wanted.spans, ())]


def overlapping_pairs(
    gold: Iterable[Mention], predicted: Iterable[Mention]
) -> list[tuple[Mention, Mention]]:
    """Pairs with one label, those that share the most characters first."""
    fragments = [
        (start, end, is_gold, mention)
        for is_gold, mentions in ((True, gold), (False, predicted))
        for mention in mentions
        for start, end in mention.spans
    ]
    fragments.sort(key=lambda fragment: fragment[0])
    shared: Counter[tuple[Mention, Mention]] = Counter()
    unfinished: list[tuple[int, int, bool, Mention]] = []
    for fragment in fragments:
        start, end, is_gold, mention = fragment
        unfinished = [each for each in unfinished if each[1] > start]
        for _, other_end, other_is_gold, other in unfinished:
            if other_is_gold != is_gold and other.label == mention.label:
                pair = (mention, other) if is_gold else (other, mention)
                shared[pair] += min(end, other_end) - start
        unfinished.append(fragment)
    return [pair for pair, _ in shared.most_common()]

"""Which predictions count as correct. Each gold mention makes at most one of them so."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ner_plugins.core.document import Mention
from ner_plugins.evaluation.mistakes import overlapping_pairs

# Given gold and predictions, the predictions, with each correct one put on its gold's offsets.
# All that follows can then compare mentions for equality.
Match = Callable[[Sequence[Mention], list[Mention]], list[Mention]]


def exact(gold: Sequence[Mention], predicted: list[Mention]) -> list[Mention]:
    return predicted


def overlap(gold: Sequence[Mention], predicted: list[Mention]) -> list[Mention]:
    """Equal mentions match. Of the rest, as many as possible pair up with one that has their
    label and shares a character with them."""
    equal = set(gold).intersection(predicted)
    missed, spurious = ([each for each in side if each not in equal] for side in (gold, predicted))
    if not missed or not spurious:
        return predicted
    candidates = defaultdict(list)
    for wanted, found in overlapping_pairs(missed, spurious):
        candidates[found].append(wanted)
    gold_of = _largest_matching(candidates)
    return [replace(m, spans=gold_of[m].spans) if m in gold_of else m for m in predicted]


MATCHES: dict[str, Match] = {"exact": exact, "overlap": overlap}


def _largest_matching(candidates: Mapping[Mention, list[Mention]]) -> dict[Mention, Mention]:
    """By augmenting paths: a prediction may take the gold of another that can move on."""
    gold_of: dict[Mention, Mention] = {}
    holder_of: dict[Mention, Mention] = {}
    for newcomer in candidates:
        wanted_by: dict[Mention, Mention] = {}
        waiting, free = deque([newcomer]), None
        while waiting and free is None:
            found = waiting.popleft()
            for wanted in candidates[found]:
                if wanted not in wanted_by:
                    wanted_by[wanted] = found
                    if wanted not in holder_of:
                        free = wanted
                        break
                    waiting.append(holder_of[wanted])
        while free is not None:
            found = holder_of[free] = wanted_by[free]
            released = gold_of.get(found)
            gold_of[found], free = free, released
    return gold_of

"""Mentions as marked cells of a (first token, last token) grid, and back, free of tensors.

A label has up to four channels. An unbroken mention marks one WHOLE cell. A discontinuous one marks
a FRAGMENT cell for each of its runs, a GAP from each run's last token to the next run's first, and
an ENVELOPE from its first token to its last.

"neck and hip pain": WHOLE (2, 3); FRAGMENT (0, 0) and (3, 3), GAP (0, 3), ENVELOPE (0, 3).
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from math import inf, tanh
from typing import NamedTuple

from ner_plugins.core.tokens import Predictions, TokenMention

WHOLE, FRAGMENT, GAP, ENVELOPE = CHANNELS = range(4)

OVERLAPS = ("same tokens", "nested", "nested alike", "crossing", "sharing")

# The widest mention that a grid takes unless told otherwise, in tokens.
MAX_WIDTH = 64
# The most partial chains of fragments that are tried within one envelope.
MAX_CHAINS = 64
# An overlap that fewer training mentions than this share have is rare, and takes a surer score.
RARE_SHARE, SURE_SCORE = 0.02, 0.75


class Cell(NamedTuple):
    label: str
    channel: int
    first: int
    last: int


def width_of(mention: TokenMention) -> int:
    return mention.positions[-1] - mention.positions[0] + 1


def is_unbroken(mention: TokenMention) -> bool:
    return width_of(mention) == len(mention.positions)


def cells_of(mention: TokenMention) -> list[Cell]:
    label, positions = mention
    if is_unbroken(mention):
        return [Cell(label, WHOLE, positions[0], positions[-1])]
    gaps = [(last, first) for last, first in pairwise(positions) if first > last + 1]
    firsts = [positions[0], *(first for _, first in gaps)]
    lasts = [*(last for last, _ in gaps), positions[-1]]
    return [
        Cell(label, ENVELOPE, positions[0], positions[-1]),
        *(Cell(label, GAP, *gap) for gap in gaps),
        *(Cell(label, FRAGMENT, *run) for run in zip(firsts, lasts, strict=True)),
    ]


def probability(logit: float) -> float:
    return (1 + tanh(logit / 2)) / 2


# For FRAGMENT or GAP and a first token: the last token and the score of each such cell.
Links = Callable[[int, int], list[tuple[int, float]]]
Chain = tuple[tuple[int, ...], float]


def mentions_of(cells: Iterable[tuple[Cell, float]]) -> Predictions:
    """Every mention whose cells are all given, with the score of its weakest."""
    predictions: Predictions = []
    envelopes = []
    parts: defaultdict[tuple[str, int, int], list[tuple[int, float]]] = defaultdict(list)

    def links(label: str, channel: int, first: int) -> list[tuple[int, float]]:
        return parts[label, channel, first]

    for cell, score in cells:
        label, channel, first, last = cell
        if channel == WHOLE:
            predictions.append((TokenMention(label, tuple(range(first, last + 1))), score))
        elif channel == ENVELOPE:
            envelopes.append((cell, score))
        else:
            parts[label, channel, first].append((last, score))
    for (label, _, first, last), score in envelopes:
        chains = broken_chains(partial(links, label), first, last)
        predictions += [(TokenMention(label, at), min(score, weakest)) for at, weakest in chains]
    return predictions


def broken_chains(links: Links, first: int, last: int) -> list[Chain]:
    """The ways to fill an envelope with two fragments or more, each with its weakest score."""
    chains = islice(_chains(links, (), first, last, inf), MAX_CHAINS)
    return [(at, weakest) for at, weakest in chains if at[-1] == last and len(at) <= last - first]


def _chains(
    links: Links, before: tuple[int, ...], first: int, limit: int, score: float
) -> Iterator[Chain]:
    """Each way to go on from `first` by fragments and gaps in turn, up to `limit`."""
    for last, fragment_score in links(FRAGMENT, first):
        if last <= limit:
            positions, weakest = (*before, *range(first, last + 1)), min(score, fragment_score)
            yield positions, weakest
            has_room = last + 1 < limit
            for after, gap_score in links(GAP, last) if has_room else ():
                if last + 1 < after <= limit:
                    yield from _chains(links, positions, after, limit, min(weakest, gap_score))


def overlap_kind(one: TokenMention, other: TokenMention) -> str:
    """How two mentions that share a token lie: one of `OVERLAPS`."""
    left, right = set(one.positions), set(other.positions)
    if left == right:
        return "same tokens"
    if left < right or right < left:
        return "nested alike" if one.label == other.label else "nested"
    return "crossing" if is_unbroken(one) and is_unbroken(other) else "sharing"


class _Placed:
    """Mentions by token, to find those that a new one overlaps."""

    def __init__(self) -> None:
        self._at: defaultdict[int, list[TokenMention]] = defaultdict(list)

    def overlaps(self, mention: TokenMention) -> set[str]:
        others = {other for position in mention.positions for other in self._at[position]}
        return {overlap_kind(mention, other) for other in others}

    def add(self, mention: TokenMention) -> None:
        for position in mention.positions:
            self._at[position].append(mention)


@dataclass
class MentionCounts:
    """What the training mentions were like. `overlaps` counts them by the kinds in `OVERLAPS`."""

    total: int = 0
    widest: int = 1
    discontinuous: int = 0
    discontinuous_labels: list[str] = field(default_factory=list)
    overlaps: dict[str, int] = field(default_factory=dict)

    def add(self, sentence: Iterable[TokenMention]) -> None:
        placed = _Placed()
        for mention in sentence:
            self.total += 1
            self.widest = max(self.widest, width_of(mention))
            for kind in sorted(placed.overlaps(mention)):
                self.overlaps[kind] = self.overlaps.get(kind, 0) + 1
            if not is_unbroken(mention):
                self.discontinuous += 1
                self.discontinuous_labels = sorted({*self.discontinuous_labels, mention.label})
            placed.add(mention)

    def merge(self, other: MentionCounts) -> None:
        self.total += other.total
        self.widest = max(self.widest, other.widest)
        self.discontinuous += other.discontinuous
        self.discontinuous_labels = sorted(
            {*self.discontinuous_labels, *other.discontinuous_labels}
        )
        self.overlaps = dict(Counter(self.overlaps) + Counter(other.overlaps))

    def plausible(self, predictions: Predictions, sharing_is_common: bool = False) -> Predictions:
        """The predictions, less those that overlap a better one as training's never did."""
        positions = [position for mention, _ in predictions for position in mention.positions]
        if len(positions) == len(set(positions)):
            return predictions
        kept, placed = [], _Placed()
        for mention, score in sorted(predictions, key=lambda prediction: -prediction[1]):
            kinds = placed.overlaps(mention) - ({"sharing"} if sharing_is_common else set())
            if all(self._allows(kind, score) for kind in kinds):
                kept.append((mention, score))
                placed.add(mention)
        return kept

    def _allows(self, kind: str, score: float) -> bool:
        seen = self.overlaps.get(kind, 0)
        return seen > 0 and (seen >= RARE_SHARE * self.total or score >= SURE_SCORE)

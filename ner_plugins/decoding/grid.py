"""Mentions as marked cells of a (first token, last token) grid, and back, free of tensors.

Each label has four channels. An unbroken mention marks one WHOLE cell. A discontinuous one marks
a FRAGMENT cell for each of its runs, a GAP from each run's last token to the next run's first, and
an ENVELOPE from its first token to its last.

"neck and hip pain": WHOLE (2, 3); FRAGMENT (0, 0) and (3, 3), GAP (0, 3), ENVELOPE (0, 3).
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import NamedTuple

from ner_plugins.core.tokens import Finds, TokenMention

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


_Links = Mapping[tuple[str, int, int], list[tuple[int, float]]]


def mentions_of(cells: Iterable[tuple[Cell, float]]) -> Finds:
    """Every mention whose cells are all given, with the score of its weakest."""
    finds: Finds = []
    envelopes = []
    links: _Links = defaultdict(list)
    for cell, score in cells:
        label, channel, first, last = cell
        if channel == WHOLE:
            finds.append((TokenMention(label, tuple(range(first, last + 1))), score))
        elif channel == ENVELOPE:
            envelopes.append((cell, score))
        else:
            links[label, channel, first].append((last, score))
    for (label, _, first, last), score in envelopes:
        chains = islice(_chains(links, label, (), first, last, score), MAX_CHAINS)
        ended = ((TokenMention(label, at), weakest) for at, weakest in chains if at[-1] == last)
        finds += [find for find in ended if not is_unbroken(find[0])]
    return finds


def _chains(
    links: _Links, label: str, before: tuple[int, ...], first: int, limit: int, score: float
) -> Iterator[tuple[tuple[int, ...], float]]:
    """Each way to go on from `first` by fragments and gaps in turn, up to `limit`."""
    for last, fragment_score in links[label, FRAGMENT, first]:
        if last <= limit:
            positions, weakest = (*before, *range(first, last + 1)), min(score, fragment_score)
            yield positions, weakest
            for after, gap_score in links[label, GAP, last]:
                if last + 1 < after <= limit:
                    yield from _chains(
                        links, label, positions, after, limit, min(weakest, gap_score)
                    )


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


def shapes_of(mentions: Iterable[TokenMention]) -> Iterator[str]:
    """What a grid wants counted of a training sentence; `Shapes` reads the counts."""
    placed = _Placed()
    for mention in mentions:
        yield from (f"width {width_of(mention)}", "mention", *sorted(placed.overlaps(mention)))
        if not is_unbroken(mention):
            yield "discontinuous"
        placed.add(mention)


class Shapes:
    """What the training mentions were like."""

    def __init__(self, counts: Counter[str]) -> None:
        self._counts = counts
        widths = [int(key.split()[1]) for key in counts if key.startswith("width ")]
        self.widest = max(widths, default=1)
        self.has_discontinuous = counts["discontinuous"] > 0

    def plausible(self, finds: Finds) -> Finds:
        """The finds, best first, less those that overlap a better one as training's never did."""
        if len(finds) < 2:
            return finds
        kept, placed = [], _Placed()
        for mention, score in sorted(finds, key=lambda find: -find[1]):
            if all(self._allows(kind, score) for kind in placed.overlaps(mention)):
                kept.append((mention, score))
                placed.add(mention)
        return kept

    def _allows(self, kind: str, score: float) -> bool:
        seen = self._counts[kind]
        return seen > 0 and (seen >= RARE_SHARE * self._counts["mention"] or score >= SURE_SCORE)

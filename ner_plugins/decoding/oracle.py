"""From mentions to actions: the inverse of `transitions.replay`.

Mentions whose extents do not overlap cannot hinder each other, so each cluster is solved alone,
by a depth-first search that completes and merges as early as it can. Where a cluster has no
derivation (crossed coordinations, two labels on one span), its largest subset with one is taken.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from math import comb
from typing import NamedTuple

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.transitions import (
    CAN_MERGE,
    COMPLETE,
    MERGES,
    OUT,
    SHIFT,
    Action,
    State,
    item_of,
)

# Bounds on the effort for one cluster. Past the second, mentions are added greedily.
MAX_DEAD_ENDS = 2000
MAX_SUBSETS = 1000


class Derivation(NamedTuple):
    actions: tuple[Action, ...]
    expressed: frozenset[TokenMention]


@lru_cache(maxsize=1 << 16)
def derive(mentions: frozenset[TokenMention], length: int) -> Derivation:
    """Actions for a sentence of `length` tokens that emit as many of `mentions` as they can."""
    actions: list[Action] = []
    expressed: list[TokenMention] = []
    read = 0
    for cluster, first, stop in _clusters(mentions):
        by_item = {item_of(p - first for p in mention.positions): mention for mention in cluster}
        moves = _largest_derivation(list(by_item), stop - first)
        actions += [Action(OUT)] * (first - read)
        for move, item in moves:
            if move == COMPLETE:
                expressed.append(by_item[item])
            actions.append(Action(move, by_item[item].label if move == COMPLETE else None))
        read = stop
    actions += [Action(OUT)] * (length - read)
    return Derivation(tuple(actions), frozenset(expressed))


def _clusters(mentions: frozenset[TokenMention]) -> Iterator[tuple[list[TokenMention], int, int]]:
    cluster: list[TokenMention] = []
    stop = 0
    for mention in sorted(mentions, key=lambda mention: (mention.positions, mention.label)):
        if cluster and mention.positions[0] >= stop:
            yield cluster, cluster[0].positions[0], stop
            cluster = []
        cluster.append(mention)
        stop = max(stop, mention.positions[-1] + 1)
    if cluster:
        yield cluster, cluster[0].positions[0], stop


# Each move, with the item that it emits or 0.
_Moves = list[tuple[int, int]]


def _largest_derivation(items: list[int], length: int) -> _Moves:
    tried = 0
    for size in range(len(items), 0, -1):
        tried += comb(len(items), size)
        if tried > MAX_SUBSETS:
            break
        for subset in combinations(items, size):
            if moves := _search(frozenset(subset), length):
                return moves
    kept: frozenset[int] = frozenset()
    best = [(OUT, 0)] * length
    for item in items:
        if moves := _search(kept | {item}, length):
            kept, best = kept | {item}, moves
    return best


def _search(items: frozenset[int], length: int) -> _Moves | None:
    moves: _Moves = []
    frontier = [_successors(State(length), items)]
    seen: set[tuple[State, frozenset[int]]] = set()
    while frontier and len(seen) - len(moves) < MAX_DEAD_ENDS:
        for move, emitted, state, wanted in frontier[-1]:
            if (state, wanted) not in seen and _is_promising(state, wanted):
                seen.add((state, wanted))
                moves.append((move, emitted))
                if not state.allowed():
                    return moves
                frontier.append(_successors(state, wanted))
                break
        else:
            frontier.pop()
            del moves[-1:]
    return None


def _successors(
    state: State, wanted: frozenset[int]
) -> Iterator[tuple[int, int, State, frozenset[int]]]:
    if state.stack and state.stack[-1] in wanted:
        yield COMPLETE, state.stack[-1], state.after(COMPLETE), wanted - {state.stack[-1]}
    if state.allowed() & CAN_MERGE:
        for move in MERGES:
            yield move, 0, state.after(move), wanted
    if state.position < state.length:
        move = SHIFT if any(item >> state.position & 1 for item in wanted) else OUT
        yield move, 0, state.after(move), wanted


def _is_promising(state: State, wanted: frozenset[int]) -> bool:
    """Every stack item is part of a wanted mention, and every wanted mention has its read tokens
    in such parts."""
    read = (1 << state.position) - 1
    useful = set()
    for mention in wanted:
        covered = 0
        for item in state.stack:
            if item | mention == mention:
                covered |= item
                useful.add(item)
        if covered != mention & read:
            return False
    return useful.issuperset(state.stack)

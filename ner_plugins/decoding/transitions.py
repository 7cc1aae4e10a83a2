"""The stack and buffer transition system of Dai et al. (ACL 2020), free of tensors.

The buffer holds the unread tokens. Stack items are sets of tokens: R on top, L beneath it.

    SHIFT           push the next token          REDUCE          L, R -> L∪R
    OUT             skip the next token          LEFT_REDUCE     L, R -> L, L∪R
    COMPLETE + y    pop R and emit it as y       RIGHT_REDUCE    L, R -> R, L∪R

"neck and hip pain": SHIFT, OUT, SHIFT, SHIFT, RIGHT_REDUCE, COMPLETE (hip pain), REDUCE,
COMPLETE (neck pain).

Any sequence of valid actions over n tokens ends within 4n steps: n read a token, at most n
shrink the stack, and each keeping reduce must be followed by one of those 2n.
"""

from collections.abc import Iterable
from typing import NamedTuple

from ner_plugins.core.tokens import TokenMention

# A network gives COMPLETE one output for each label, so it comes last.
OUT, SHIFT, REDUCE, LEFT_REDUCE, RIGHT_REDUCE, COMPLETE = range(6)
MOVES = range(6)
_MOVE_NAMES = ("OUT", "SHIFT", "REDUCE", "LEFT_REDUCE", "RIGHT_REDUCE", "COMPLETE")
MERGES = (REDUCE, LEFT_REDUCE, RIGHT_REDUCE)

# What a state allows, as bit flags; `NEEDS[move]` is the flag that a move needs.
CAN_READ, CAN_MERGE, CAN_COMPLETE = 1, 2, 4
FLAG_SETS = range(8)
NEEDS = (CAN_READ, CAN_READ, CAN_MERGE, CAN_MERGE, CAN_MERGE, CAN_COMPLETE)


class Action(NamedTuple):
    move: int
    label: str | None = None

    @property
    def name(self) -> str:
        """Such as SHIFT or COMPLETE-Drug."""
        move = _MOVE_NAMES[self.move]
        return move if self.label is None else f"{move}-{self.label}"


def actions_of(labels: Iterable[str]) -> list[Action]:
    """In the order of a network's outputs, where a move without a label has its own number."""
    return [*map(Action, range(COMPLETE)), *(Action(COMPLETE, label) for label in labels)]


class State(NamedTuple):
    """An item is a bit set of token positions. `kept` says that the last move kept a part."""

    length: int
    position: int = 0
    stack: tuple[int, ...] = ()
    kept: bool = False

    def allowed(self) -> int:
        """Flags for the valid moves; 0 when parsing has ended."""
        length, position, stack, kept = self
        flags = CAN_READ if position < length else 0
        if stack:
            flags |= CAN_COMPLETE
            # Merging a set with its own subset would build nothing new.
            if len(stack) > 1 and not kept and (stack[-1] | stack[-2]) not in stack[-2:]:
                flags |= CAN_MERGE
        return flags

    def after(self, move: int) -> State:
        length, position, stack, _ = self
        if move == OUT:
            return State(length, position + 1, stack)
        if move == SHIFT:
            return State(length, position + 1, (*stack, 1 << position))
        if move == COMPLETE:
            return State(length, position, stack[:-1])
        merged = stack[-2] | stack[-1]
        return State(length, position, (*beneath_merge(stack, move), merged), move != REDUCE)


def beneath_merge(stack: tuple[int, ...], move: int) -> tuple[int, ...]:
    """What stays on a stack under the item that a merging move builds."""
    if move == LEFT_REDUCE:
        return stack[:-1]
    return (*stack[:-2], stack[-1]) if move == RIGHT_REDUCE else stack[:-2]


def item_of(positions: Iterable[int]) -> int:
    return sum(1 << position for position in positions)


def positions_of(item: int) -> tuple[int, ...]:
    positions = []
    while item:
        lowest = item & -item
        positions.append(lowest.bit_length() - 1)
        item ^= lowest
    return tuple(positions)


def replay(actions: Iterable[Action], length: int) -> set[TokenMention]:
    """The mentions that a whole, valid sequence of actions emits."""
    state, mentions = State(length), set()
    for step, (move, label) in enumerate(actions):
        if not state.allowed() & NEEDS[move]:
            raise ValueError(f"move {move} at step {step} is not valid in {state}")
        if label is not None:
            mentions.add(TokenMention(label, positions_of(state.stack[-1])))
        state = state.after(move)
    if state.allowed():
        raise ValueError(f"the actions stop before the end, in {state}")
    return mentions

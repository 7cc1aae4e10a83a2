"""What the network sees of a parse: the top of its stack, its buffer and its valid actions.

A pop changes no vector, so all the stacks of a batch form one growing list of entries, and a stack
is a tuple of entry numbers. Tokens are counted through the whole batch, and one more row after the
last token stands for the end of every buffer.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ner_plugins.decoding.transitions import (
    COMPLETE,
    FLAG_SETS,
    NEEDS,
    OUT,
    SHIFT,
    Action,
    State,
    beneath_merge,
)

ATTENTIONS = ("buffer", "sentence", "none")
# The network sees this many entries of a stack.
SLOTS = 3

Stack = tuple[int, ...]

# A mask is added to scores before their softmax.
_SHOWN, _HIDDEN = np.float32(0), np.float32(-np.inf)


class Entries:
    """What each entry was made from: a token, or two parts. Entry 0 is the empty stack."""

    def __init__(self) -> None:
        self.tokens = [0]
        self.parts: list[Stack] = [()]
        self.beneath = [0]

    def __len__(self) -> int:
        return len(self.beneath)

    def after(self, stack: Stack, move: int, token: int) -> Stack:
        if move == OUT:
            return stack
        if move == COMPLETE:
            return stack[:-1]
        rest = stack if move == SHIFT else beneath_merge(stack, move)
        self.tokens.append(token)
        self.parts.append(() if move == SHIFT else stack[-2:])
        self.beneath.append(rest[-1] if rest else 0)
        return (*rest, len(self.beneath) - 1)


@dataclass(slots=True)
class Parse:
    """One sentence on its way through the transition system."""

    state: State
    first_token: int
    stack: Stack = ()

    def top_three(self) -> Stack:
        """From the top down; a shorter stack repeats its deepest entry."""
        stack = self.stack
        if len(stack) >= SLOTS:
            return stack[-1], stack[-2], stack[-3]
        return (stack[-1], stack[0], stack[0]) if stack else (0, 0, 0)

    def apply(self, move: int, entries: Entries) -> None:
        self.stack = entries.after(self.stack, move, self.first_token + self.state.position)
        self.state = self.state.after(move)


class Buffers(NamedTuple):
    """For some sentences, each at some steps. Each of the three arrays has a row for a sentence."""

    first_tokens: np.ndarray  # (sentences, 1)
    stops: np.ndarray  # (sentences, 1): the token after the sentence's last
    next_tokens: np.ndarray  # (sentences, steps), never less than at the first step
    end_row: int

    def next_rows(self) -> np.ndarray:
        return np.where(self.next_tokens < self.stops, self.next_tokens, self.end_row)

    def attended(self, attention: str) -> tuple[np.ndarray, np.ndarray]:
        """The (sentences, places) rows to attend to, and a mask of those that each step sees."""
        starts = self.next_tokens[:, :1] if attention == "buffer" else self.first_tokens
        tokens = starts + np.arange((self.stops - starts).max() + 1)
        is_token = tokens < self.stops
        if attention == "buffer":
            is_ahead = tokens[:, None] >= np.minimum(self.next_tokens, self.stops)[:, :, None]
            seen = is_ahead & (tokens <= self.stops)[:, None]
        else:
            seen = is_token[:, None]
        return np.where(is_token, tokens, self.end_row), np.where(seen, _SHOWN, _HIDDEN)


def action_masks(actions: Sequence[Action]) -> np.ndarray:
    """A row for each value of `State.allowed()`. Row 0 serves padding, and hides nothing."""
    valid = [[not flags or flags & NEEDS[move] for move, _ in actions] for flags in FLAG_SETS]
    return np.where(valid, _SHOWN, _HIDDEN)

"""The parser's stack: a vector for each item, and an LSTM state for each push.

    leaf:    c = W₁x,  h = σ(W₂x) ⊙ tanh c
    merge:   z = [h_L; h_R],  c = σ(W_i z) ⊙ tanh(W_u z) + σ(W_l z) ⊙ c_L + σ(W_r z) ⊙ c_R,
             h = tanh c
    push:    an LSTM step from the state beneath, reading the item's h

Items and states are rows [h; c]. A pop changes nothing, so all the stacks of a batch form one
growing list of entries, and a stack is a tuple of entry numbers.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch

from ner_plugins.decoding.transitions import COMPLETE, OUT, SHIFT, beneath_merge

Stack = tuple[int, ...]


class Entries:
    """What each entry was made from. Entry 0 is the empty stack."""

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


def top_three(stack: Stack) -> Stack:
    """From the top down; a shorter stack repeats its deepest entry."""
    if len(stack) >= 3:
        return stack[-1], stack[-2], stack[-3]
    return (stack[-1], stack[0], stack[0]) if stack else (0, 0, 0)


def take(table: torch.Tensor, rows: Sequence[int]) -> torch.Tensor:
    return table.index_select(0, torch.tensor(rows, dtype=torch.long, device=table.device))


class StackLstm(torch.nn.Module):
    def __init__(self, input_dim: int, dim: int) -> None:
        super().__init__()
        self.dim = dim
        self.leaf_map = torch.nn.Linear(input_dim, 2 * dim)
        self.merge_map = torch.nn.Linear(2 * dim, 4 * dim)
        self.cell = torch.nn.LSTMCell(dim, dim)
        self.empty = torch.nn.Parameter(torch.zeros(1, 2 * dim))

    def leaf(self, tokens: torch.Tensor) -> torch.Tensor:
        c, gate = self.leaf_map(tokens).chunk(2, 1)
        return torch.cat([gate.sigmoid() * c.tanh(), c], 1)

    def merge(self, parts: torch.Tensor) -> torch.Tensor:
        """`parts` holds left and right items in turn."""
        h, c = parts.view(-1, 2, 2 * self.dim).chunk(2, 2)
        update, gates = self.merge_map(h.flatten(1)).split([self.dim, 3 * self.dim], 1)
        terms = torch.cat([update.tanh()[:, None], c], 1)
        c = (gates.sigmoid().view_as(terms) * terms).sum(1)
        return torch.cat([c.tanh(), c], 1)

    def push(self, items: torch.Tensor, beneath: torch.Tensor) -> torch.Tensor:
        return torch.cat(self.cell(items[:, : self.dim], beneath.chunk(2, 1)), 1)

    def forward(self, tokens: torch.Tensor, entries: Entries) -> torch.Tensor:
        """The output h of every entry, when all are known beforehand. Entries that do not depend
        on each other are computed together, so the steps are as few as the deepest tree's."""
        leaves = [entry for entry, parts in enumerate(entries.parts) if not parts]
        items = _by_level(
            self.leaf(take(tokens, [entries.tokens[entry] for entry in leaves])),
            entries.parts,
            lambda _, parts: self.merge(parts),
        )
        states = _by_level(
            self.empty,
            [(), *((beneath,) for beneath in entries.beneath[1:])],
            lambda level, beneath: self.push(take(items, level), beneath),
        )
        return states[:, : self.dim]

    def extend(
        self,
        tokens: torch.Tensor,
        entries: Entries,
        first: int,
        items: torch.Tensor,
        states: torch.Tensor,
    ) -> None:
        """Fill in the rows of the entries from `first` on, which depend on earlier ones only."""
        new = range(first, len(entries))
        if leaves := [entry for entry in new if not entries.parts[entry]]:
            items[leaves] = self.leaf(take(tokens, [entries.tokens[entry] for entry in leaves]))
        if merges := [entry for entry in new if entries.parts[entry]]:
            items[merges] = self.merge(take(items, [p for e in merges for p in entries.parts[e]]))
        rows = slice(first, len(entries))
        states[rows] = self.push(items[rows], take(states, entries.beneath[rows]))


def _by_level(
    table: torch.Tensor,
    needs: Sequence[Stack],
    compute: Callable[[list[int], torch.Tensor], torch.Tensor],
) -> torch.Tensor:
    """A row for each entry. `table` has those that need none; `compute` makes a level of the
    others from the rows that they need."""
    depths: list[int] = []
    levels: defaultdict[int, list[int]] = defaultdict(list)
    for entry, needed in enumerate(needs):
        depths.append(1 + max([depths[other] for other in needed], default=-1))
        levels[depths[-1]].append(entry)
    row_of = {entry: row for row, entry in enumerate(e for level in levels.values() for e in level)}
    # Even an empty first level runs: distributed training wants a gradient for every weight.
    for depth in range(1, max(len(levels), 2)):
        inputs = take(table, [row_of[other] for entry in levels[depth] for other in needs[entry]])
        table = torch.cat([table, compute(levels[depth], inputs)])
    return take(table, [row_of[entry] for entry in range(len(needs))])

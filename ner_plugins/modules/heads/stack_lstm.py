"""The parser's stack: a vector for each item, and an LSTM state for each push.

    leaf:    c = W₁x,  h = σ(W₂x) ⊙ tanh c
    merge:   z = [h_L; h_R],  c = σ(W_i z) ⊙ tanh(W_u z) + σ(W_l z) ⊙ c_L + σ(W_r z) ⊙ c_R,
             h = tanh c
    push:    an LSTM step from the state beneath, reading the item's h

Items and states are rows [h; c].
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch

from ner_plugins.decoding.parses import Entries, Stack


def take(table: torch.Tensor, rows: Sequence[int] | np.ndarray) -> torch.Tensor:
    indices = torch.as_tensor(rows, dtype=torch.long, device=table.device)
    return table.index_select(0, indices.flatten()).view(*indices.shape, *table.shape[1:])


class StackLstm(torch.nn.Module):
    def __init__(self, input_dim: int, dim: int) -> None:
        super().__init__()
        self.dim = dim
        self.leaf_map = torch.nn.Linear(input_dim, 2 * dim)
        self.merge_map = torch.nn.Linear(2 * dim, 4 * dim)
        self.cell = torch.nn.LSTMCell(dim, dim)
        self.empty = torch.nn.Parameter(torch.zeros(1, 2 * dim))

    def leaf(self, tokens: torch.Tensor) -> torch.Tensor:
        c, gate = self._halves(self.leaf_map(tokens))
        return torch.cat([gate.sigmoid() * c.tanh(), c], 1)

    def merge(self, parts: torch.Tensor) -> torch.Tensor:
        """`parts` holds left and right items in turn."""
        dim = self.dim
        h_left, c_left, h_right, c_right = parts.view(-1, 4 * dim).split([dim] * 4, 1)
        update, gates = self.merge_map(torch.cat([h_left, h_right], 1)).split([dim, 3 * dim], 1)
        terms = gates.sigmoid() * torch.cat([update.tanh(), c_left, c_right], 1)
        c = terms.view(-1, 3, dim).sum(1)
        return torch.cat([c.tanh(), c], 1)

    def push(self, items: torch.Tensor, beneath: torch.Tensor) -> torch.Tensor:
        return torch.cat(self.cell(items[:, : self.dim], self._halves(beneath)), 1)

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

    def _halves(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        # Sizes that are written out export as one node, where `chunk` would take a dozen.
        first, second = rows.split([self.dim, self.dim], 1)
        return first, second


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

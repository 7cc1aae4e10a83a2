"""Copying one model's weights into another that has more labels or words, row by named row."""

from collections.abc import Hashable, Mapping, Sequence
from operator import le

import numpy as np
import torch

# For a weight, the names along each of its leading axes.
RowNames = Mapping[str, Sequence[Sequence[Hashable]]]

# The bias of a new label's output, which finds nothing until it has learnt.
_UNLIKELY = -6.0


def copy_by_name(
    earlier: torch.nn.Module, earlier_names: RowNames, model: torch.nn.Module, names: RowNames
) -> None:
    """Weights with no names are tables that only ever grow at the end."""
    own, state = model.state_dict(), earlier.state_dict()
    for key in state.keys() & own.keys():
        weight = state[key]
        if key in names:
            shared = [_shared(*axis) for axis in zip(earlier_names[key], names[key], strict=True)]
            old_rows, new_rows = (np.ix_(*rows) for rows in zip(*shared, strict=True))
            state[key] = torch.full_like(own[key], _UNLIKELY if key.endswith("bias") else 0)
            state[key][new_rows] = weight[old_rows]
        elif all(map(le, weight.shape, own[key].shape, strict=False)):
            own[key][tuple(map(slice, weight.shape))] = weight
            state[key] = own[key]
    model.load_state_dict(state)


def _shared(old: Sequence[Hashable], new: Sequence[Hashable]) -> tuple[list[int], list[int]]:
    """The old and the new rows of the names that both have."""
    row_of = {name: row for row, name in enumerate(new)}
    old_rows = [row for row, name in enumerate(old) if name in row_of]
    return old_rows, [row_of[old[row]] for row in old_rows]

"""A slim network over every span of up to `width` tokens.

    scores(i, j) = O · ReLU(A x_i + B x_j + U x_i ⊙ V x_j + e_{j-i} + S Σ_{k=i..j} x_k) + b

The last term is optional. As a difference of running sums it joins A's and B's, at no cost a cell.
"""

from typing import Any

import numpy as np
import torch

from ner_plugins.decoding.cells import CellLayout
from ner_plugins.kernels import grid as grid_kernels
from ner_plugins.modules.encoders.bilstm import Steps

# Few cells are marked, so training starts from a low probability.
_FIRST_BIAS = -6.0
# A sum grows with the span, so its map learns more slowly than the others.
_SUM_SCALE = 0.3


class SpanCells(torch.nn.Module):
    def __init__(
        self, input_dim: int, dim: int, width: int, channels: int, sums: bool = False
    ) -> None:
        super().__init__()
        self.max_width = width
        self.maps = torch.nn.Linear(input_dim, 4 * dim)
        self.widths = torch.nn.Parameter(torch.zeros(width, dim))
        self.output = torch.nn.Linear(dim, channels)
        torch.nn.init.constant_(self.output.bias, _FIRST_BIAS)
        self.sums = torch.nn.Parameter(torch.zeros(input_dim, dim)) if sums else None

    def forward(self, tokens: torch.Tensor, layout: CellLayout) -> torch.Tensor:
        """(cells, channels) logits."""
        steps = Steps.of(np.diff(layout.sentence_starts).tolist(), tokens.device)
        if tokens.device.type != "cpu":
            spans = (torch.from_numpy(each).to(tokens.device) for each in layout.all_spans())
            return self.with_torch(tokens, steps, *spans)
        maps = torch.stack(self._mapped(tokens, steps), 1)
        weights = maps, self._width_vectors(), self.output.weight
        return _CompiledCells.apply(layout.cell_counts, *weights) + self.output.bias

    def with_torch(
        self, tokens: torch.Tensor, steps: Steps, i: torch.Tensor, j: torch.Tensor
    ) -> torch.Tensor:
        """The logits of the cells from tokens `i` to tokens `j`."""
        a, b, u, v = self._mapped(tokens, steps)
        return self.output((a[i] + b[j] + u[i] * v[j] + self._width_vectors()[j - i]).relu())

    def _mapped(self, tokens: torch.Tensor, steps: Steps) -> list[torch.Tensor]:
        a, b, u, v = self.maps(tokens).float().split([self.output.in_features] * 4, 1)
        if self.sums is None:
            return [a, b, u, v]
        terms = (tokens @ (_SUM_SCALE * self.sums)).float()
        # Summed within each sentence, so that its batch cannot change the rounding.
        through = terms[steps.forward_tokens].cumsum(0).flatten(0, 1)[steps.forward_places]
        return [a + (terms - through), b + through, u, v]

    def _width_vectors(self) -> torch.Tensor:
        """Each is a step from the one before, a smaller one as widths grow rare."""
        steps = torch.arange(1, self.max_width + 1, device=self.widths.device)
        return (self.widths / steps[:, None]).cumsum(0)


class _CompiledCells(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, cell_counts: np.ndarray, *tensors: torch.Tensor) -> torch.Tensor:
        ctx.arrays = *(tensor.detach().numpy() for tensor in tensors), cell_counts
        return torch.from_numpy(grid_kernels.forward(*ctx.arrays))

    @staticmethod
    def backward(ctx: Any, *outer: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        gradients = grid_kernels.backward(outer[0].contiguous().numpy(), *ctx.arrays)
        return None, *map(torch.from_numpy, gradients)

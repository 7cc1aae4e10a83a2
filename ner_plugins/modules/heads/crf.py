"""A linear-chain CRF in which only legal tag sequences have any probability.

P(y) ∝ exp(Σ_t emissions[t, y_t] + Σ_t transitions[y_t-1, y_t])
"""

from typing import Any

import numpy as np
import torch

from ner_plugins.kernels import crf as crf_kernels
from ner_plugins.modules.heads import crf_batched


class Crf(torch.nn.Module):
    """Emissions are those of all sentences, one after another, and no sentence is empty."""

    forbidden: torch.Tensor

    def __init__(self, may_start: np.ndarray, may_follow: np.ndarray, may_end: np.ndarray) -> None:
        super().__init__()
        # The extra last tag is the sentence's edge.
        allowed = np.block(
            [[may_follow, may_end[:, None]], [may_start[None], np.ones((1, 1), bool)]]
        )
        self.register_buffer("forbidden", torch.from_numpy(~allowed), persistent=False)
        self.transitions = torch.nn.Parameter(torch.zeros(allowed.shape))

    def loss(self, emissions: torch.Tensor, lengths: list[int], gold: np.ndarray) -> torch.Tensor:
        """-log P(gold), summed over the sentences."""
        if emissions.device.type != "cpu":
            return crf_batched.loss(emissions, self.constrained(), lengths, gold)
        return _CompiledLoss.apply(emissions, self.constrained(), lengths, gold)

    def constrained(self) -> torch.Tensor:
        return self.transitions.masked_fill(self.forbidden, -torch.inf)


class _CompiledLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        emissions: torch.Tensor,
        transitions: torch.Tensor,
        lengths: list[int],
        gold: np.ndarray,
    ) -> torch.Tensor:
        scores = emissions.detach().float().contiguous().numpy()
        arrays = scores, transitions.detach().double().numpy(), np.array(lengths)
        loss, *ctx.gradients = crf_kernels.loss_and_gradients(*arrays, gold)
        return emissions.new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, *outer: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        d_emissions, d_transitions = (outer[0] * torch.from_numpy(g) for g in ctx.gradients)
        return d_emissions, d_transitions, None, None

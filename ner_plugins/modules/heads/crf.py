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

    @torch.no_grad()
    def decode(
        self, emissions: torch.Tensor, lengths: list[int]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The best tags, and two arrays such that `entering[s] + leaving[e]` is the log of the
        summed probability of all paths that have those tags from s to e, within a sentence."""
        if emissions.device.type != "cpu":
            return crf_batched.decode(emissions, self.constrained(), lengths)
        return crf_kernels.decode(*_arrays(emissions, self.constrained(), lengths))

    def constrained(self) -> torch.Tensor:
        return self.transitions.masked_fill(self.forbidden, -torch.inf)


def _arrays(
    emissions: torch.Tensor, transitions: torch.Tensor, lengths: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scores = emissions.detach().float().contiguous().numpy()
    return scores, transitions.detach().double().numpy(), np.array(lengths)


class _CompiledLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        emissions: torch.Tensor,
        transitions: torch.Tensor,
        lengths: list[int],
        gold: np.ndarray,
    ) -> torch.Tensor:
        arrays = _arrays(emissions, transitions, lengths)
        loss, *ctx.gradients = crf_kernels.loss_and_gradients(*arrays, gold)
        return emissions.new_tensor(loss)

    @staticmethod
    def backward(ctx: Any, *outer: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        d_emissions, d_transitions = (outer[0] * torch.from_numpy(g) for g in ctx.gradients)
        return d_emissions, d_transitions, None, None

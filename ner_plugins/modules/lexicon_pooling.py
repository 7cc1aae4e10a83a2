"""WC-LSTM's four ways to turn the words w_1..w_k at one character into one vector.

    shortest, longest:  that word's embedding
    average:            (1/k) Σ e_j
    attention:          Σ softmax_j(vᵀ tanh(W e_j)) e_j

A character with no word gets a learnt vector.
"""

import torch

from ner_plugins.core.errors import require_choice

STRATEGIES = ("shortest", "longest", "average", "attention")


class LexiconPooling(torch.nn.Module):
    def __init__(self, dim: int, strategy: str) -> None:
        super().__init__()
        require_choice("lexicon strategy", strategy, STRATEGIES)
        self._strategy = strategy
        self.no_word = torch.nn.Parameter(0.1 * torch.randn(dim))
        if strategy == "attention":
            self.attention = torch.nn.Sequential(
                torch.nn.Linear(dim, dim, bias=False),
                torch.nn.Tanh(),
                torch.nn.Linear(dim, 1, bias=False),
            )

    def forward(
        self, words: torch.Tensor, first: torch.Tensor, last: torch.Tensor, shape: torch.Size
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The pooled words that end, and that start, at each place of a batch of `shape`.
        `first` and `last` are each word's places in the flattened batch."""
        if self._strategy == "attention":
            scores = self.attention(words)[:, 0]
        else:
            sign = {"shortest": -1, "longest": 1, "average": 0}[self._strategy]
            scores = (sign * (last - first)).to(words.dtype)
        return self._pool(words, scores, last, shape), self._pool(words, scores, first, shape)

    def _pool(
        self, words: torch.Tensor, scores: torch.Tensor, places: torch.Tensor, shape: torch.Size
    ) -> torch.Tensor:
        zeros = words.new_zeros(shape.numel())
        best = zeros.scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
        margins = scores - best[places]
        weights = margins.exp() if self._strategy == "attention" else (margins == 0).to(words.dtype)
        totals = zeros.index_add(0, places, weights)
        weighted = words * (weights / totals.index_select(0, places))[:, None]
        pooled = ((totals == 0)[:, None] * self.no_word).index_add(0, places, weighted)
        return pooled.view(*shape, -1)

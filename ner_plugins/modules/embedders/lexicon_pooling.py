"""Ways to turn the lexicon words at a character into vectors.

WC-LSTM pools the words w_1..w_k that end there, and apart from them those that start there:

    shortest, longest:  that word's embedding
    average:            (1/k) Σ e_j
    attention:          Σ softmax_j(vᵀ tanh(W e_j)) e_j

SoftLexicon (Ma et al., ACL 2020) has four sets, of the words in which the character is first,
inside, last and alone. With z a word's count and Z the sum of z over all four:

    soft:               (4/Z) Σ z_j e_j  for each set

An empty set stands for one learnt word, whose count is 1.
"""

import math
from typing import Any

import torch

from ner_plugins.core.errors import require_choice

STRATEGIES = ("shortest", "longest", "average", "attention", "soft")
_BEGIN, _MIDDLE, _END, _SINGLE = _SETS = range(4)
# Four to this power still fits a float64.
_LONGEST = 500


class LexiconPooling(torch.nn.Module):
    set_of: torch.Tensor

    def __init__(self, dim: int, strategy: str) -> None:
        super().__init__()
        require_choice("lexicon strategy", strategy, STRATEGIES)
        self._strategy = strategy
        self.sides = 1 if strategy == "soft" else 2
        self.side_dim = len(_SETS) * dim if strategy == "soft" else dim
        # By whether a character is its word's first, and then whether it is its last.
        sets = torch.tensor([_MIDDLE, _END, _BEGIN, _SINGLE])
        self.register_buffer("set_of", sets, persistent=False)
        self.no_word = torch.nn.Parameter(0.1 * torch.randn(dim))
        if strategy == "attention":
            self.attention = torch.nn.Sequential(
                torch.nn.Linear(dim, dim, bias=False),
                torch.nn.Tanh(),
                torch.nn.Linear(dim, 1, bias=False),
            )

    def forward(
        self,
        words: torch.Tensor,
        counts: torch.Tensor,
        first: torch.Tensor,
        last: torch.Tensor,
        size: int,
    ) -> list[torch.Tensor]:
        """For each of `size` places, the pooled words that end and that start there, or the four
        sets as one side. `first` and `last` are each word's places."""
        if self._strategy == "soft":
            return [self._soft(words, counts, first, last, size)]
        # Only ratios of these count. In float64 they need no common factor taken out.
        if self._strategy == "attention":
            strengths = self.attention(words)[:, 0].double().exp()
        elif self._strategy == "average":
            strengths = torch.ones_like(counts)
        else:
            exponents = last - first if self._strategy == "longest" else first - last
            strengths = (math.log(4) * exponents.clamp(-_LONGEST, _LONGEST).double()).exp()
        return [self._pool(words, strengths, places, size) for places in (last, first)]

    def _pool(
        self, words: torch.Tensor, strengths: torch.Tensor, places: torch.Tensor, size: int
    ) -> torch.Tensor:
        totals = strengths.new_zeros(size).index_add(0, places, strengths)
        shares = (strengths / totals.index_select(0, places)).to(words.dtype)
        if self._strategy in ("shortest", "longest"):
            # Words at one place differ in length, so the strongest has over three quarters.
            shares = shares.round()
        is_empty = (totals == 0).to(words.dtype)
        return (is_empty[:, None] * self.no_word).index_add(0, places, words * shares[:, None])

    def _soft(
        self,
        words: torch.Tensor,
        counts: torch.Tensor,
        first: torch.Tensor,
        last: torch.Tensor,
        size: int,
    ) -> torch.Tensor:
        longest: Any = torch.cat([last - first, first.new_zeros(1)]).max()
        covered = first[:, None] + torch.arange(longest + 1, device=first.device)
        word, offset = (covered <= last[:, None]).nonzero().unbind(1)
        places = first[word] + offset
        is_first, is_last = (offset == 0).long(), (places == last[word]).long()
        sets = self.set_of[2 * is_first + is_last]
        slots = places * len(_SETS) + sets
        totals = words.new_zeros(size * len(_SETS)).index_add(0, slots, counts[word])
        weighted = (words * counts[:, None]).index_select(0, word)
        is_empty = (totals == 0).to(words.dtype)
        sums = (is_empty[:, None] * self.no_word).index_add(0, slots, weighted)
        scale = len(_SETS) / totals.clamp(min=1).view(-1, len(_SETS)).sum(1, keepdim=True)
        return sums.view(-1, self.side_dim) * scale

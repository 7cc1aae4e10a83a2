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

import torch

from ner_plugins.core.errors import require_choice

STRATEGIES = ("shortest", "longest", "average", "attention", "soft")
_BEGIN, _MIDDLE, _END, _SINGLE = _SETS = range(4)


class LexiconPooling(torch.nn.Module):
    def __init__(self, dim: int, strategy: str) -> None:
        super().__init__()
        require_choice("lexicon strategy", strategy, STRATEGIES)
        self._strategy = strategy
        self.sides = 1 if strategy == "soft" else 2
        self.side_dim = len(_SETS) * dim if strategy == "soft" else dim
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
        if self._strategy == "attention":
            scores = self.attention(words)[:, 0].to(words.dtype)
        else:
            sign = {"shortest": -1, "longest": 1, "average": 0}[self._strategy]
            scores = (sign * (last - first)).to(words.dtype)
        return [self._pool(words, scores, places, size) for places in (last, first)]

    def _pool(
        self, words: torch.Tensor, scores: torch.Tensor, places: torch.Tensor, size: int
    ) -> torch.Tensor:
        zeros = words.new_zeros(size)
        best = zeros.scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
        margins = scores - best[places]
        weights = margins.exp() if self._strategy == "attention" else (margins == 0).to(words.dtype)
        totals = zeros.index_add(0, places, weights)
        weighted = words * (weights / totals.index_select(0, places))[:, None]
        return ((totals == 0)[:, None] * self.no_word).index_add(0, places, weighted)

    def _soft(
        self,
        words: torch.Tensor,
        counts: torch.Tensor,
        first: torch.Tensor,
        last: torch.Tensor,
        size: int,
    ) -> torch.Tensor:
        lengths = last - first + 1
        word = torch.repeat_interleave(lengths)
        places = torch.arange(len(word), device=word.device) + (last + 1 - lengths.cumsum(0))[word]
        sets = torch.full_like(word, _MIDDLE)
        sets[places == first[word]], sets[places == last[word]] = _BEGIN, _END
        sets[lengths[word] == 1] = _SINGLE
        slots = places * len(_SETS) + sets
        totals = words.new_zeros(size * len(_SETS)).index_add(0, slots, counts[word])
        weighted = (words * counts[:, None]).index_select(0, word)
        sums = ((totals == 0)[:, None] * self.no_word).index_add(0, slots, weighted)
        return sums.view(size, -1) * len(_SETS) / totals.clamp(min=1).view(size, -1).sum(1)[:, None]

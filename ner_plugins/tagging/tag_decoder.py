"""A softmax over tags that also reads the tags before it (Wu, Zhang and Zong, 2016).

    p(y_t | ·) = softmax(W₂ tanh(W₁ [x_t; E(y_t-k); …; E(y_t-1)] + b₁) + b₂)

W₁ is applied in two parts, so that the search repeats only the one that depends on tags.
"""

import torch

from ner_plugins.core.errors import InputError
from ner_plugins.modules.dropout import Dropout


class TagDecoder(torch.nn.Module):
    """Tags are numbered from 0, and `num_tags` stands for the places before the sentence.
    `tag_vectors` is E without that start tag; it is None when there is no history."""

    def __init__(
        self,
        input_dim: int,
        num_tags: int,
        hidden_dim: int | None,
        history: int,
        tag_dim: int,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        if history < 0 or (history and not hidden_dim):
            raise InputError(
                f"a history of {history} tags does not go with a hidden_dim of {hidden_dim}; "
                "give a history of 0, or a positive one and a hidden layer"
            )
        self.num_tags, self.history = num_tags, history
        self.from_input = torch.nn.Linear(input_dim, hidden_dim) if hidden_dim else None
        self.output = torch.nn.Linear(hidden_dim or input_dim, num_tags)
        self.dropout = Dropout(dropout)
        if history and hidden_dim:
            self.start = torch.nn.Parameter(torch.zeros(1, tag_dim))
            weight = torch.randn(history, tag_dim, hidden_dim) * (history * tag_dim) ** -0.5
            self.from_tags = torch.nn.Parameter(weight)

    def context(self, inputs: torch.Tensor) -> torch.Tensor:
        """The part of the hidden layer that owes nothing to tags."""
        return inputs if self.from_input is None else self.from_input(inputs)

    def forward(
        self, context: torch.Tensor, tags: torch.Tensor, tag_vectors: torch.Tensor | None
    ) -> torch.Tensor:
        """Logits (batch, token, tag), where each token follows the given tags."""
        if tag_vectors is not None:
            padded = torch.nn.functional.pad(tags, (self.history, 0), value=self.num_tags)
            before = padded.unfold(1, self.history, 1)[:, :-1]
            embedded = torch.nn.functional.embedding(before, torch.cat([tag_vectors, self.start]))
            context = context + embedded.flatten(2) @ self.from_tags.flatten(0, 1)
        return self._logits(context)

    @torch.no_grad()
    def search(
        self,
        context: torch.Tensor,
        mask: torch.Tensor,
        tag_vectors: torch.Tensor | None,
        beam_size: int,
    ) -> torch.Tensor:
        """The best tags (batch, token) that a beam finds. Sentences leave it as they end."""
        if tag_vectors is None:
            return self._logits(context).argmax(2)
        tables = torch.cat([tag_vectors, self.start]) @ self.from_tags
        order = mask.sum(1).argsort(descending=True)
        context, sizes = context[order], [size for size in mask.sum(0).tolist() if size]
        scores = context.new_zeros(len(order), 1)
        before = [torch.full_like(order, self.num_tags)[:, None]] * self.history
        choices = []
        for t, size in enumerate(sizes):
            hidden = context[:size, t, None]
            for table, tags in zip(tables, before, strict=True):
                hidden = hidden + torch.nn.functional.embedding(tags[:size], table)
            extended = (scores[:size, :, None] + self._logits(hidden).log_softmax(2)).flatten(1)
            scores, best = extended.topk(min(beam_size, extended.shape[1]))
            # Only differences matter, and they would be rounded away in a long sentence.
            scores = scores - scores[:, :1]
            parents = best.div(self.num_tags, rounding_mode="floor")
            before = [
                *(tags[:size].gather(1, parents) for tags in before[1:]),
                best % self.num_tags,
            ]
            choices.append((parents, before[-1]))
        found = torch.zeros_like(mask, dtype=torch.long)
        # The beam is sorted, so a sentence's path ends in its first entry.
        entry = torch.zeros_like(order)[:, None]
        for t, size in reversed(list(enumerate(sizes))):
            parents, tags = choices[t]
            found[:size, t] = tags.gather(1, entry[:size])[:, 0]
            entry[:size] = parents.gather(1, entry[:size])
        return found[order.argsort()]

    def _logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return self.output(self.dropout(hidden if self.from_input is None else hidden.tanh()))

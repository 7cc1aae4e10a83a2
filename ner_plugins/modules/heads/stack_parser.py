"""The network that chooses the parser's actions.

    a_k = Σ_j softmax_j(s_kᵀ W_k x_j) x_j                    for the top three stack outputs s_k
    P(action) = softmax over valid actions of MLP([s_0; a_0; s_1; a_1; s_2; a_2; x_next; history])

The MLP's first layer is kept as one map for each input, so that each is applied once to an entry,
a token or a history, however many steps look at it. A learnt vector ends every buffer.

`read`, `score`, `push` and `remember` are what `ParserDecoder` calls. They go from tensors to
tensors with no branch on their values, so that they can be traced.
"""

from collections.abc import Sequence

import numpy as np
import torch

from ner_plugins.core.errors import require_choice
from ner_plugins.decoding.parses import ATTENTIONS, SLOTS, Buffers, Entries, Parse, action_masks
from ner_plugins.decoding.transitions import Action, State, actions_of
from ner_plugins.modules.heads.stack_lstm import StackLstm, take

_NO_TARGET = -100


class StackParser(torch.nn.Module):
    def __init__(
        self,
        labels: Sequence[str],
        input_dim: int,
        stack_dim: int,
        action_dim: int,
        history_dim: int,
        hidden_dim: int,
        attention: str,
    ) -> None:
        super().__init__()
        require_choice("kind of attention", attention, ATTENTIONS)
        self.attention = attention
        self.actions = actions_of(labels)
        self.action_names = [action.name for action in self.actions]
        self._action_ids = {action: index for index, action in enumerate(self.actions)}
        self._action_masks = action_masks(self.actions)
        self.end_of_buffer = torch.nn.Parameter(0.1 * torch.randn(input_dim))
        self.stack = StackLstm(input_dim, stack_dim)
        # The extra last action stands before the first.
        self.action_embedding = torch.nn.Embedding(len(self.actions) + 1, action_dim)
        self.history = torch.nn.LSTM(action_dim, history_dim, batch_first=True)
        self._slot_sizes = [hidden_dim, 0 if attention == "none" else input_dim]
        self.from_stack = torch.nn.Linear(stack_dim, SLOTS * sum(self._slot_sizes), bias=False)
        self.from_token = torch.nn.Linear(input_dim, hidden_dim)
        self.from_history = torch.nn.Linear(history_dim, hidden_dim, bias=False)
        if attention != "none":
            self.from_attention = torch.nn.Linear(SLOTS * input_dim, hidden_dim, bias=False)
        self.output = torch.nn.Linear(hidden_dim, len(self.actions))

    def read(self, encoded: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The empty stack's state and slots; then, for each of the (tokens, dim) tokens and the
        buffer's end: itself, its part of the hidden layer and, with attention, its values."""
        tokens = torch.cat([encoded, self.end_of_buffer[None]])
        empty = self.stack.empty.clone()
        outputs = empty, self._slots(empty[:, : self.stack.dim]), tokens, self.from_token(tokens)
        if self.attention == "none":
            return outputs
        # The map of each a_k is applied to the tokens before they are averaged, so only once.
        maps = self.from_attention.weight.split([self.from_token.in_features] * SLOTS, 1)
        return *outputs, torch.nn.functional.linear(tokens, torch.cat(maps))

    def score(
        self, actions: torch.Tensor, memory: torch.Tensor, *view: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The log probabilities of the actions that may follow each of (parses, steps) `actions`,
        and the history's memory after them. One history may serve all parses.
        `view` is as in `_log_probabilities`."""
        outputs, memory = self._continue_history(actions, memory)
        return self._log_probabilities(self.from_history(outputs), *view), memory

    def remember(self, actions: torch.Tensor, memory: torch.Tensor) -> tuple[torch.Tensor]:
        """The history's (2, parses, dim) memory alone, as `score` would leave it."""
        return (self._continue_history(actions, memory)[1],)

    def push(
        self, tokens: torch.Tensor, parts: torch.Tensor, beneath: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The items, states and slots of new entries: one for each token, then one for each two
        parts. Either kind may have no rows. `beneath` has a state for each entry."""
        items = torch.cat([self.stack.leaf(tokens), self.stack.merge(parts)])
        states = self.stack.push(items, beneath)
        return items, states, self._slots(states[:, : self.stack.dim])

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: Sequence[Sequence[Action]]
    ) -> torch.Tensor:
        """-log P(gold actions), summed, with all steps of all sentences scored at once. `encoded`
        has the tokens of all sentences, one after another."""
        ids = [tuple(self._action_ids[action] for action in actions) for actions in gold]
        targets = np.full((len(ids), max(map(len, ids))), _NO_TARGET)
        views = np.zeros((*targets.shape, SLOTS + 2), dtype=np.int64)
        stops = np.cumsum(lengths)[:, None]
        first_tokens = stops - np.array(lengths)[:, None]
        entries = Entries()
        for row, actions in enumerate(gold):
            parse, seen = Parse(State(lengths[row]), first_tokens.item(row)), []
            for move, _ in actions:
                seen.append((*parse.top_three(), parse.state.position, parse.state.allowed()))
                parse.apply(move, entries)
            views[row, : len(seen)], targets[row, : len(seen)] = seen, ids[row]
        tops, positions, allowed = views[:, :, :SLOTS], views[:, :, SLOTS], views[:, :, SLOTS + 1]
        buffers = Buffers(first_tokens, stops, first_tokens + positions, len(encoded))

        _, _, tokens, from_tokens, *values = self.read(encoded)
        slots = self._slots(self.stack(tokens, entries)).flatten(0, 1)
        view = [
            take(slots, tops * SLOTS + np.arange(SLOTS)),
            take(from_tokens, buffers.next_rows()),
            torch.from_numpy(self._action_masks[allowed]).to(encoded.device),
        ]
        if values:
            rows, mask = buffers.attended(self.attention)
            view += (
                take(tokens, rows),
                take(values[0], rows),
                torch.from_numpy(mask).to(encoded.device),
            )
        return torch.nn.functional.nll_loss(
            self._log_probabilities(self._histories(ids), *view).flatten(0, 1),
            torch.from_numpy(targets).to(encoded.device).flatten(),
            ignore_index=_NO_TARGET,
            reduction="sum",
        )

    def _slots(self, outputs: torch.Tensor) -> torch.Tensor:
        """For each entry and place on the stack, its part of the hidden layer and its query."""
        return self.from_stack(outputs).view(-1, SLOTS, sum(self._slot_sizes))

    def _log_probabilities(
        self,
        from_history: torch.Tensor,
        tops: torch.Tensor,
        from_token: torch.Tensor,
        action_mask: torch.Tensor,
        *attended: torch.Tensor,
    ) -> torch.Tensor:
        """Each tensor begins with (parses, steps), or (parses, 1) if it is the same at each step.
        `tops` has the slots of the top three entries; `attended` is as in `_attend`."""
        hidden = from_history + from_token
        if attended:
            tops, queries = tops.split(self._slot_sizes, 3)
            hidden = hidden + self._attend(queries, *attended)
        return (self.output((hidden + tops.sum(2)).relu()) + action_mask).log_softmax(2)

    def _attend(
        self, queries: torch.Tensor, tokens: torch.Tensor, values: torch.Tensor, mask: torch.Tensor
    ) -> torch.Tensor:
        """`tokens` and `values` begin with (parses, places); `mask` is (parses, steps, places)."""
        parses, places, dim = tokens.shape[0], tokens.shape[1], self.from_token.in_features
        match = torch.bmm(queries.reshape(parses, -1, dim), tokens.transpose(1, 2))
        weights = (match.view(parses, -1, SLOTS, places) + mask[:, :, None]).softmax(3)
        values = values.view(parses, -1, self.from_token.out_features)
        return torch.bmm(weights.transpose(2, 3).flatten(2), values)

    def _continue_history(
        self, actions: torch.Tensor, memory: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        embedded = self.action_embedding(actions)
        if not torch.jit.is_tracing() and actions.shape[1] == 1:
            # torch's LSTM rearranges its weights at each call, which takes longer than one step.
            h, c = torch.lstm_cell(embedded[:, 0], memory.unbind(), *self.history.all_weights[0])
            return h[:, None], torch.stack([h, c])
        outputs, state = self.history(embedded, memory.split([1, 1]))
        return outputs, torch.cat(state)

    def _histories(self, ids: list[tuple[int, ...]]) -> torch.Tensor:
        """The history's part of the hidden layer at every step. A sequence that begins another
        (as the many of nothing but OUT do) shares its row."""
        rows: list[tuple[int, ...]] = []
        row_of = {}
        for read in sorted({actions[:-1] for actions in ids}, reverse=True):
            if not rows or rows[-1][: len(read)] != read:
                rows.append(read)
            row_of[read] = len(rows) - 1
        inputs = np.full((len(rows), max(map(len, ids))), len(self.actions))
        for row, read in enumerate(rows):
            inputs[row, 1 : len(read) + 1] = read
        embedded = self.action_embedding(torch.from_numpy(inputs).to(self.end_of_buffer.device))
        hidden = self.from_history(self.history(embedded)[0])
        return take(hidden, [row_of[actions[:-1]] for actions in ids])

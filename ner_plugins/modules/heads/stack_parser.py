"""The network that chooses the parser's actions.

    a_k = Σ_j softmax_j(s_kᵀ W_k x_j) x_j                    for the top three stack outputs s_k
    P(action) = softmax over valid actions of MLP([s_0; a_0; s_1; a_1; s_2; a_2; x_next; history])

The MLP's first layer is kept as one map for each input, so that each is applied once to an entry,
a token or a history, however many steps look at it. A learnt vector ends every buffer.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from ner_plugins.core.errors import require_choice
from ner_plugins.core.tokens import Finds, TokenMention
from ner_plugins.decoding.transitions import COMPLETE, NEEDS, SHIFT, Action, State, positions_of
from ner_plugins.modules.heads.stack_lstm import Entries, Stack, StackLstm, take, top_three

ATTENTIONS = ("buffer", "sentence", "none")
_SLOTS = 3
_NO_TARGET = -100


@dataclass(slots=True)
class _Parse:
    """One sentence on its way through the transition system."""

    state: State
    first_token: int
    stack: Stack = ()
    log_probability: float = 0.0
    before_shift: dict[int, float] = field(default_factory=dict)

    def view(self) -> tuple[int, ...]:
        """What the classifier needs: three entries, the position, its token, the valid moves."""
        position = self.state.position
        return *top_three(self.stack), position, self.first_token + position, self.state.allowed()

    def apply(self, move: int, entries: Entries) -> None:
        self.stack = entries.after(self.stack, move, self.first_token + self.state.position)
        self.state = self.state.after(move)


class StackParser(torch.nn.Module):
    invalid: torch.Tensor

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
        self.actions = [*map(Action, range(COMPLETE)), *(Action(COMPLETE, y) for y in labels)]
        self._action_ids = {action: index for index, action in enumerate(self.actions)}
        # One row for each set of flags. Row 0 serves only padding, whose scores are not used.
        invalid = [[f and not f & NEEDS[move] for move, _ in self.actions] for f in range(8)]
        self.register_buffer("invalid", torch.tensor(invalid, dtype=torch.bool), persistent=False)
        self.end_of_buffer = torch.nn.Parameter(0.1 * torch.randn(input_dim))
        self.stack = StackLstm(input_dim, stack_dim)
        # The extra last action stands before the first.
        self.action_embedding = torch.nn.Embedding(len(self.actions) + 1, action_dim)
        self.history = torch.nn.LSTM(action_dim, history_dim, batch_first=True)
        self._slot_sizes = [hidden_dim, 0 if attention == "none" else input_dim]
        self.from_stack = torch.nn.Linear(stack_dim, _SLOTS * sum(self._slot_sizes), bias=False)
        self.from_token = torch.nn.Linear(input_dim, hidden_dim)
        self.from_history = torch.nn.Linear(history_dim, hidden_dim, bias=False)
        if attention != "none":
            self.from_attention = torch.nn.Linear(_SLOTS * input_dim, hidden_dim, bias=False)
        self.output = torch.nn.Linear(hidden_dim, len(self.actions))

    def loss(
        self, encoded: torch.Tensor, lengths: list[int], gold: Sequence[Sequence[Action]]
    ) -> torch.Tensor:
        """-log P(gold actions), summed, with all steps of all sentences scored at once."""
        buffers, sizes, parses = self._start(encoded, lengths)
        ids = [tuple(self._action_ids[action] for action in actions) for actions in gold]
        views = np.zeros((len(ids), max(map(len, ids)), len(parses[0].view())), dtype=np.int64)
        targets = np.full(views.shape[:2], _NO_TARGET)
        entries = Entries()
        for row, (parse, actions) in enumerate(zip(parses, gold, strict=True)):
            seen = []
            for move, _ in actions:
                seen.append(parse.view())
                parse.apply(move, entries)
            views[row, : len(seen)], targets[row, : len(seen)] = seen, ids[row]
        tokens = buffers.flatten(0, 1)
        scores = self._scores(
            torch.from_numpy(views).to(encoded.device),
            self.from_stack(self.stack(tokens, entries)),
            self.from_token(tokens),
            self._histories(ids),
            buffers,
            sizes,
        )
        wanted = torch.from_numpy(targets).to(encoded.device).flatten()
        return torch.nn.functional.cross_entropy(
            scores.flatten(0, 1), wanted, ignore_index=_NO_TARGET, reduction="sum"
        )

    @torch.no_grad()
    def decode(self, encoded: torch.Tensor, lengths: list[int]) -> list[Finds]:
        """Greedy parses, all stepped together. A mention's score is the probability of the
        actions from its first SHIFT to its COMPLETE."""
        buffers, sizes, parses = self._start(encoded, lengths)
        tokens = buffers.flatten(0, 1)
        from_tokens = self.from_token(tokens)
        # A sentence pushes at most 3n times; rows that are never written cost nothing.
        capacity, dim = 1 + 3 * sum(lengths), self.stack.dim
        items, states = tokens.new_empty(2, capacity, 2 * dim)
        from_stack = tokens.new_empty(capacity, self.from_stack.out_features)
        states[:1] = self.stack.empty
        from_stack[:1] = self.from_stack(states[:1, :dim])
        entries, finds = Entries(), [Finds() for _ in lengths]
        active = list(range(len(lengths)))
        history: tuple[torch.Tensor, ...] = (tokens.new_zeros(1, self.history.hidden_size),) * 2
        steps = [(0, len(self.actions))] * len(active)
        while active:
            history, shared = self._step_histories(history, steps)
            views = torch.from_numpy(np.array([[parses[row].view()] for row in active]))
            from_history = take(self.from_history(history[0]), shared)[:, None]
            scores = self._scores(
                views.to(tokens.device), from_stack, from_tokens, from_history, buffers, sizes
            )
            # Broken weights must not make an invalid action the best.
            invalid = self.invalid[views[:, 0, -1].to(tokens.device)]
            scores = scores[:, 0].log_softmax(1).nan_to_num(-1e30).masked_fill(invalid, -torch.inf)
            best, chosen = (values.tolist() for values in scores.max(1))
            first_new = len(entries)
            for row, action, log_probability in zip(active, chosen, best, strict=True):
                self._act(parses[row], action, log_probability, entries, finds[row])
            if len(entries) > first_new:
                self.stack.extend(tokens, entries, first_new, items, states)
                new = slice(first_new, len(entries))
                from_stack[new] = self.from_stack(states[new, :dim])
            going = [place for place, row in enumerate(active) if parses[row].state.allowed()]
            steps = [(shared[place], chosen[place]) for place in going]
            if len(going) < len(active):
                active = [active[place] for place in going]
                buffers, sizes = take(buffers, going), take(sizes, going)
        return finds

    def _act(
        self, parse: _Parse, action: int, log_probability: float, entries: Entries, finds: Finds
    ) -> None:
        move, label = self.actions[action]
        if move == SHIFT:
            parse.before_shift[parse.state.position] = parse.log_probability
        parse.log_probability += max(log_probability, -math.log(len(self.actions)))
        if label is not None:
            positions = positions_of(parse.state.stack[-1])
            score = math.exp(parse.log_probability - parse.before_shift[positions[0]])
            finds.append((TokenMention(label, positions), score))
        parse.apply(move, entries)

    def _start(
        self, encoded: torch.Tensor, lengths: list[int]
    ) -> tuple[torch.Tensor, torch.Tensor, list[_Parse]]:
        buffers = torch.nn.functional.pad(encoded, (0, 0, 0, 1))
        width, sizes = buffers.shape[1], torch.tensor(lengths, device=encoded.device)
        is_end = torch.arange(width, device=encoded.device) == sizes[:, None]
        buffers = torch.where(is_end[:, :, None], self.end_of_buffer, buffers)
        return buffers, sizes, [_Parse(State(n), row * width) for row, n in enumerate(lengths)]

    def _scores(
        self,
        views: torch.Tensor,
        from_stack: torch.Tensor,
        from_tokens: torch.Tensor,
        from_history: torch.Tensor,
        buffers: torch.Tensor,
        sizes: torch.Tensor,
    ) -> torch.Tensor:
        """Action scores for (sentences, steps) views."""
        rows, steps, _ = views.shape
        positions, next_tokens, allowed = views[:, :, _SLOTS:].unbind(2)
        slots = views[:, :, :_SLOTS] * _SLOTS + torch.arange(_SLOTS, device=views.device)
        top = from_stack.view(-1, sum(self._slot_sizes)).index_select(0, slots.flatten())
        hidden, queries = top.view(rows, steps * _SLOTS, -1).split(self._slot_sizes, 2)
        hidden = hidden.view(rows, steps, _SLOTS, -1).sum(2) + from_history
        hidden = hidden + from_tokens.index_select(0, next_tokens.flatten()).view_as(hidden)
        if self.attention != "none":
            places = torch.arange(buffers.shape[1], device=views.device)
            if self.attention == "buffer":
                unseen = (places < positions[:, :, None]) | (places > sizes[:, None, None])
            else:
                unseen = places >= sizes[:, None, None]
            match = torch.bmm(queries, buffers.transpose(1, 2)).view(rows, steps, _SLOTS, -1)
            weights = match.masked_fill(unseen[:, :, None], -torch.inf).softmax(3)
            attended = torch.bmm(weights.flatten(1, 2), buffers).view(rows, steps, -1)
            hidden = hidden + self.from_attention(attended)
        return self.output(hidden.relu()).masked_fill(self.invalid[allowed], -torch.inf)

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
        embedded = self.action_embedding(torch.from_numpy(inputs).to(self.invalid.device))
        hidden = self.from_history(self.history(embedded)[0])
        return take(hidden, [row_of[actions[:-1]] for actions in ids])

    def _step_histories(
        self, history: tuple[torch.Tensor, ...], steps: list[tuple[int, int]]
    ) -> tuple[tuple[torch.Tensor, ...], list[int]]:
        """One LSTM step for each distinct (earlier history, action), and each sentence's row."""
        rows: dict[tuple[int, int], int] = {}
        shared = [rows.setdefault(step, len(rows)) for step in steps]
        earlier, actions = zip(*rows, strict=True)
        inputs = take(self.action_embedding.weight, actions)
        state = [take(half, earlier) for half in history]
        return torch.lstm_cell(inputs, state, *self.history.all_weights[0]), shared

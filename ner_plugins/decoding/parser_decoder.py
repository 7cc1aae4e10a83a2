"""Greedy parsing of many sentences at once, around a network that is only called by name.

Most actions are OUT on an empty stack. So a parse with an empty stack is scored at its next tokens
all together, as if it skipped each, and goes straight to the first at which it would not.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from ner_plugins.core.tokens import Predictions, TokenMention
from ner_plugins.decoding.parses import SLOTS, Buffers, Entries, Parse, action_masks
from ner_plugins.decoding.transitions import NEEDS, OUT, SHIFT, State, actions_of, positions_of

# Takes the name of a method of `StackParser` and its arguments, and gives its results.
Network = Callable[..., Sequence[np.ndarray]]

_LOOKAHEAD = 32
# What one call attends to, with padding, so that it stays in the processor's cache.
_TOKENS_IN_A_CALL = 1024
_SLOT_NUMBERS = np.arange(SLOTS)


class ParserDecoder:
    """A mention's score is the probability of the actions from its first SHIFT to its COMPLETE."""

    def __init__(self, labels: Sequence[str], attention: str, history_dim: int) -> None:
        self.actions, self.attention, self.history_dim = actions_of(labels), attention, history_dim
        self.masks = action_masks(self.actions)

    def __call__(
        self, network: Network, read_outputs: Sequence[np.ndarray], lengths: Sequence[int]
    ) -> list[Predictions]:
        """`read_outputs` is what `StackParser.read` gave for all sentences, one after another."""
        return _Search(self, network, read_outputs, lengths).run()


def at_random(network: Network, seed: int = 0) -> Network:
    """The network, but choosing any valid action. Parsing with it makes every kind of call that
    parsing can make, whatever the weights are, which an exporter needs to see."""
    generator = np.random.default_rng(seed)

    def call(name: str, *arrays: np.ndarray) -> Sequence[np.ndarray]:
        first, *others = network(name, *arrays)
        if name == "score":
            first = np.where(first == -np.inf, first, -generator.random(first.shape))
        return first, *others

    return call


@dataclass(slots=True)
class _ScoredParse(Parse):
    sentence: int = 0
    last_action: int = 0
    log_probability: float = 0.0
    before_shift: dict[int, float] = field(default_factory=dict)
    predictions: Predictions = field(default_factory=list)


class _Search:
    def __init__(
        self,
        decoder: ParserDecoder,
        network: Network,
        read_outputs: Sequence[np.ndarray],
        lengths: Sequence[int],
    ) -> None:
        self._decoder, self._network = decoder, network
        empty_state, empty_slots, self._tokens, self._from_tokens, *self._values = read_outputs
        start_action, dtype = len(decoder.actions), self._tokens.dtype
        self._parses = [
            _ScoredParse(State(length), stop - length, (), sentence, start_action)
            for sentence, (length, stop) in enumerate(
                zip(lengths, accumulate(lengths), strict=True)
            )
        ]
        # The history LSTM's state, for each sentence's actions before its last.
        self._memory = np.zeros((2, len(lengths), decoder.history_dim), dtype)
        self._entries = Entries()
        self._items = self._states = empty_state
        self._slots = empty_slots

    def run(self) -> list[Predictions]:
        skipping = [parse for parse in self._parses if parse.state.length]
        building: list[_ScoredParse] = []
        while skipping or building:
            # The shorter queue waits and grows, which makes for fewer calls.
            if len(skipping) > len(building):
                moves, skipping = self._skip(skipping), []
            else:
                moves, building = self._step(building), []
            self._make(moves)
            for parse, _, _ in moves:
                if parse.stack:
                    building.append(parse)
                elif parse.state.allowed():
                    skipping.append(parse)
        return [parse.predictions for parse in self._parses]

    def _step(self, parses: list[_ScoredParse]) -> list[tuple[_ScoredParse, int, float]]:
        """Each parse with its best action, and the log of that action's probability."""
        moves: list[tuple[_ScoredParse, int, float]] = []
        for group in self._groups(parses):
            scores, memory = self._score(group, 1)
            self._memory[:, [parse.sentence for parse in group]] = memory
            chosen, best = scores[:, 0].argmax(1).tolist(), scores[:, 0].max(1).tolist()
            moves += zip(group, chosen, best, strict=True)
        return moves

    def _skip(self, parses: list[_ScoredParse]) -> list[tuple[_ScoredParse, int, float]]:
        """As `_step`, after moving each parse over the tokens that it skips. Those actions lie
        outside every mention, so their probabilities are not needed."""
        moves = []
        cut_short = defaultdict(list)
        for group in self._groups(parses):
            steps = min(max(map(_unread, group)), _LOOKAHEAD)
            scores, memory = self._score(group, steps)
            shifts = scores[:, :, SHIFT] > scores[:, :, OUT]
            first_shifts = np.where(shifts.any(1), shifts.argmax(1), steps).tolist()
            for row, (parse, first_shift) in enumerate(zip(group, first_shifts, strict=True)):
                skipped = min(first_shift, steps - 1, _unread(parse) - 1)
                action = SHIFT if skipped == first_shift else OUT
                parse.state = State(parse.state.length, parse.state.position + skipped)
                moves.append((parse, action, scores.item(row, skipped, action)))
                if skipped == steps - 1:
                    self._memory[:, parse.sentence] = memory[:, row if memory.shape[1] > 1 else 0]
                elif action == SHIFT:
                    cut_short[skipped + 1].append(parse)
        # An LSTM gives only its last state, and that has read too many OUTs for these parses.
        for steps, group in cut_short.items():
            sentences = [parse.sentence for parse in group]
            actions, memory = _actions_to_read(group, steps), self._memory.take(sentences, 1)
            [self._memory[:, sentences]] = self._network("remember", actions, memory)
        return moves

    def _groups(self, parses: list[_ScoredParse]) -> Iterator[list[_ScoredParse]]:
        """Parses that attend to about as many tokens as each other."""
        width = _length if self._decoder.attention == "sentence" else _unread
        parses, start = sorted(parses, key=width, reverse=True), 0
        while start < len(parses):
            size = 1 + _TOKENS_IN_A_CALL // (1 + width(parses[start]))
            yield parses[start : start + size]
            start += size

    def _score(self, parses: list[_ScoredParse], steps: int) -> Sequence[np.ndarray]:
        """Log probabilities (parses, steps, actions), where OUT leads from each step to the next,
        and the history's state at the last step."""
        sentences, allowed, first_tokens, stops, next_tokens = np.array(
            [
                (
                    parse.sentence,
                    parse.state.allowed(),
                    parse.first_token,
                    parse.first_token + parse.state.length,
                    parse.first_token + parse.state.position,
                )
                for parse in parses
            ]
        ).T[:, :, None]
        end_row = len(self._tokens) - 1
        buffers = Buffers(first_tokens, stops, next_tokens + np.arange(steps), end_row)
        # Parses that have only just begun share one history.
        has_begun = any(parse.state.position for parse in parses)
        histories = len(parses) if has_begun else 1
        arrays = [
            _actions_to_read(parses[:histories], steps),
            self._memory.take(sentences[:histories, 0], 1),
            self._slots[[[parse.top_three()] for parse in parses], _SLOT_NUMBERS],
            self._from_tokens.take(buffers.next_rows(), 0),
            self._decoder.masks.take(allowed, 0),
        ]
        if self._values:
            rows, mask = buffers.attended(self._decoder.attention)
            arrays += self._tokens.take(rows, 0), self._values[0].take(rows, 0), mask
        return self._network("score", *arrays)

    def _make(self, moves: list[tuple[_ScoredParse, int, float]]) -> None:
        actions, first_new = self._decoder.actions, len(self._entries)
        least_of_a_best = -math.log(len(actions))
        for parse, action, log_probability in moves:
            allowed = parse.state.allowed()
            if not (log_probability >= least_of_a_best and allowed & NEEDS[actions[action].move]):
                # Broken weights must not make an invalid action the best, or a score NaN.
                action = int(self._decoder.masks[allowed].argmax())
                log_probability = least_of_a_best
            move, label = actions[action]
            if move == SHIFT:
                parse.before_shift[parse.state.position] = parse.log_probability
            parse.log_probability += min(log_probability, 0.0)
            if label is not None:
                positions = positions_of(parse.state.stack[-1])
                score = math.exp(parse.log_probability - parse.before_shift[positions[0]])
                parse.predictions.append((TokenMention(label, positions), score))
            parse.last_action = action
            parse.apply(move, self._entries)
        if len(self._entries) > first_new:
            self._push(range(first_new, len(self._entries)))

    def _push(self, new: range) -> None:
        """Fill in the vectors of new entries, which depend on earlier ones only."""
        entries = self._entries
        leaves = [entry for entry in new if not entries.parts[entry]]
        merges = [entry for entry in new if entries.parts[entry]]
        order = leaves + merges
        items, states, slots = self._network(
            "push",
            self._tokens.take([entries.tokens[entry] for entry in leaves], 0),
            self._items.take([part for entry in merges for part in entries.parts[entry]], 0),
            self._states.take([entries.beneath[entry] for entry in order], 0),
        )
        if new.stop > len(self._items):
            self._items, self._states, self._slots = (
                _with_room(table, 4 * new.stop + 16)
                for table in (self._items, self._states, self._slots)
            )
        rows = np.array(order)
        self._items[rows], self._states[rows], self._slots[rows] = items, states, slots


def _actions_to_read(parses: list[_ScoredParse], steps: int) -> np.ndarray:
    actions = np.full((len(parses), steps), OUT, dtype=np.int64)
    actions[:, 0] = [parse.last_action for parse in parses]
    return actions


def _with_room(table: np.ndarray, rows: int) -> np.ndarray:
    larger = np.empty((rows, *table.shape[1:]), table.dtype)
    larger[: len(table)] = table
    return larger


def _unread(parse: Parse) -> int:
    return parse.state.length - parse.state.position


def _length(parse: Parse) -> int:
    return parse.state.length

"""The one negative-sampling update, which every method but the RNNs runs with its own bags.

An example has context words, a target word t and negative words n. It forms one to three hidden
vectors h from rows of the input table, and takes a gradient step on the sum over them of

    L(h) = -log sigmoid(h . u_t) - sum_n log sigmoid(-h . u_n),

where u is the output table. Threads share both tables without locks.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ner_plugins.kernels.compiling import compiled
from ner_plugins.kernels.simd import (
    LANES,
    add_product,
    aligned_table,
    filled,
    load,
    prefetch,
    store,
    sum_lanes,
)

CONTEXT, TARGET = ROLES = (0, 1)
_MOST_HIDDENS = 3
# The scratch table holds the hidden vectors, and from this row on their steps.
_STEPS = _MOST_HIDDENS
_WORDS_AHEAD = 6


class Bags(NamedTuple):
    """The weighted input rows that each word gives to each hidden vector, in each role.

    A hidden vector is the sum of its bags divided by the sum of their masses. Bag
    `(word * 2 + role) * hiddens + hidden` holds the entries `starts[bag]:starts[bag + 1]`.
    """

    starts: np.ndarray
    rows: np.ndarray
    weights: np.ndarray
    masses: np.ndarray
    hiddens: int
    # Rows from here on are frozen.
    trainable_rows: int
    # word2vec and CWE give each row the whole gradient of h; JWE gives it its exact share.
    exact: bool


class Examples(NamedTuple):
    """Example i has the target `words[centres[i]]` and the rest of `words[firsts[i]:stops[i]]` as
    its context. `candidates[i]` is the target followed by the negatives."""

    words: np.ndarray
    centres: np.ndarray
    firsts: np.ndarray
    stops: np.ndarray
    candidates: np.ndarray


_inlined = njit(forceinline=True, fastmath=True, error_model="numpy")


@_inlined
def _sigmoid(score: np.float32) -> np.float32:
    """By a Padé approximant of tanh, which is within 0.0001 and vectorises where exp does not."""
    x = min(max(score * np.float32(0.5), np.float32(-4.97)), np.float32(4.97))
    square = x * x
    above = ((square + np.float32(378)) * square + np.float32(17325)) * square
    below = ((np.float32(28) * square + np.float32(3150)) * square + np.float32(62370)) * square
    tanh = x * (above + np.float32(135135)) / (below + np.float32(135135))
    return np.float32(0.5) + np.float32(0.5) * tanh


def learn(
    inputs: np.ndarray,
    outputs: np.ndarray,
    bags: Bags,
    examples: Examples,
    first_rate: float,
    last_rate: float,
) -> None:
    """Step through the examples in order, updating both tables in place."""
    widest_window = (examples.stops - examples.firsts).max(initial=0)
    most_entries = (widest_window + 1) * np.diff(bags.starts[:: bags.hiddens]).max()
    scratch = aligned_table(2 * _MOST_HIDDENS, inputs.shape[1])
    _learn(inputs, outputs, bags, examples, first_rate, last_rate, scratch, int(most_entries))


@compiled(nogil=True, fastmath=True, error_model="numpy")
def _learn(
    inputs: np.ndarray,
    outputs: np.ndarray,
    bags: Bags,
    examples: Examples,
    first_rate: float,
    last_rate: float,
    scratch: np.ndarray,
    most_entries: int,
) -> None:
    starts, bag_rows, weights, masses, hiddens, trainable_rows, exact = bags
    words, centres, firsts, stops, candidates = examples
    count, choices = candidates.shape
    # The first bags of the target and of each context word.
    members = np.empty(len(words) + 1, dtype=np.uint32)
    # Hidden vector k is the sum of the rows from edges[k] to edges[k + 1], each times its scale.
    rows = np.empty(most_entries, dtype=np.uint32)
    scales = np.empty(most_entries, dtype=np.float32)
    edges = np.zeros(hiddens + 1, dtype=np.uint32)
    errors = np.zeros((_MOST_HIDDENS, choices), dtype=np.float32)
    one = np.float32(1)

    for example in range(count):
        members[0] = (candidates[example, 0] * len(ROLES) + TARGET) * hiddens
        size = 1
        for position in range(firsts[example], stops[example]):
            members[size] = (words[position] * len(ROLES) + CONTEXT) * hiddens
            size += position != centres[example]

        end = 0
        for hidden in range(hiddens):
            mass = np.float32(0)
            for member in range(size):
                mass += masses[members[member] + hidden]
            share = one / mass if mass else one
            for member in range(size):
                bag = members[member] + hidden
                for entry in range(starts[bag], starts[bag + 1]):
                    rows[end], scales[end] = bag_rows[entry], weights[entry] * share
                    end += 1
            edges[hidden + 1] = end
            _combine(scratch, hidden, inputs, rows, scales, edges[hidden], edges[hidden + 1])

        rate = np.float32(first_rate + (last_rate - first_rate) * example / count)
        _score(errors, scratch, hiddens, outputs, candidates, example, rate)
        _update_outputs(outputs, candidates, example, errors, scratch, hiddens)

        coming = words[min(centres[example] + _WORDS_AHEAD, len(words) - 1)]
        for line in range(inputs.shape[1] // LANES):
            prefetch(inputs, coming, line)
        for hidden in range(hiddens):
            for entry in range(edges[hidden], edges[hidden + 1]):
                if rows[entry] < trainable_rows:
                    scale = scales[entry] if exact else one
                    _update_input(inputs, rows[entry], scratch, hidden, scale)


@_inlined
def _combine(
    scratch: np.ndarray,
    hidden: int,
    inputs: np.ndarray,
    rows: np.ndarray,
    scales: np.ndarray,
    first: int,
    stop: int,
) -> None:
    for line in range(inputs.shape[1] // LANES):
        total = filled(0)
        for entry in range(first, stop):
            total = add_product(total, load(inputs, rows[entry], line), filled(scales[entry]))
        store(scratch, hidden, line, total)


@_inlined
def _score(
    errors: np.ndarray,
    scratch: np.ndarray,
    hiddens: int,
    outputs: np.ndarray,
    candidates: np.ndarray,
    example: int,
    rate: np.float32,
) -> None:
    """Set `errors` to the rate times the loss's slope down each score h . u."""
    choices = candidates.shape[1]
    for choice in range(choices):
        word = candidates[example, choice]
        # The hidden vectors are spelt out, here and below, so that each stays in registers.
        first = second = third = filled(0)
        for line in range(outputs.shape[1] // LANES):
            output = load(outputs, word, line)
            first = add_product(first, output, load(scratch, 0, line))
            if hiddens > 1:
                second = add_product(second, output, load(scratch, 1, line))
                third = add_product(third, output, load(scratch, 2, line))
        errors[0, choice] = sum_lanes(first)
        if hiddens > 1:
            errors[1, choice], errors[2, choice] = sum_lanes(second), sum_lanes(third)
    target = candidates[example, 0]
    for hidden in range(hiddens):
        for choice in range(choices):
            error = (np.float32(choice == 0) - _sigmoid(errors[hidden, choice])) * rate
            is_false_negative = (choice > 0) & (candidates[example, choice] == target)
            errors[hidden, choice] = np.float32(0) if is_false_negative else error


@_inlined
def _update_outputs(
    outputs: np.ndarray,
    candidates: np.ndarray,
    example: int,
    errors: np.ndarray,
    scratch: np.ndarray,
    hiddens: int,
) -> None:
    """Step the candidates' output vectors, and leave the hidden vectors' steps in `scratch`."""
    following = min(example + 1, len(candidates) - 1)
    for line in range(outputs.shape[1] // LANES):
        first = load(scratch, 0, line)
        second, third = load(scratch, 1, line), load(scratch, 2, line)
        first_step = second_step = third_step = filled(0)
        for choice in range(candidates.shape[1]):
            # Much time would go on waiting for memory, so the next example's rows come meanwhile.
            prefetch(outputs, candidates[following, choice], line)
            word = candidates[example, choice]
            old, error = load(outputs, word, line), filled(errors[0, choice])
            first_step = add_product(first_step, old, error)
            new = add_product(old, first, error)
            if hiddens > 1:
                error = filled(errors[1, choice])
                second_step = add_product(second_step, old, error)
                new = add_product(new, second, error)
                error = filled(errors[2, choice])
                third_step = add_product(third_step, old, error)
                new = add_product(new, third, error)
            store(outputs, word, line, new)
        store(scratch, _STEPS, line, first_step)
        store(scratch, _STEPS + 1, line, second_step)
        store(scratch, _STEPS + 2, line, third_step)


@_inlined
def _update_input(
    inputs: np.ndarray, row: int, scratch: np.ndarray, hidden: int, scale: np.float32
) -> None:
    for line in range(inputs.shape[1] // LANES):
        step = load(scratch, _STEPS + hidden, line)
        store(inputs, row, line, add_product(load(inputs, row, line), step, filled(scale)))

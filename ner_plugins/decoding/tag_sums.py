"""Sums and maxima over the tag sequences of many sentences, taken one position at a time.

Sentences lie one after another in `emissions`. `transitions` has one more row and column than
there are tags: the last row scores a sentence's first tag, and the last column its last.
Forbidden transitions are -inf.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

EDGE = -1

# float64 holds e to the power of plus or minus this.
_LARGEST_EXPONENT = 700
# Any BMES tag leads to any other within three tokens, which bounds how far apart the sums at one
# token lie. With the token itself, that is at most this many times the largest score.
_SPREAD = 8
_MOST_SCORES_AT_ONCE = 1 << 20


class Packing:
    """An order of tokens in which each step is a slice: the first token of every sentence, then
    every second token, and so on. Longer sentences come first, so a step's rows continue the
    first rows of the step before. `backward` is the same order for reversed sentences."""

    def __init__(self, lengths: np.ndarray) -> None:
        stops = lengths.cumsum()
        self.lengths, self.firsts, self.lasts = lengths, stops - lengths, stops - 1
        tokens = np.arange(stops[-1])
        if len(lengths) == 1:
            self.forward, self.backward = tokens, tokens[::-1]
            self.step_starts = list(range(len(tokens) + 1))
            return
        positions = tokens - self.firsts.repeat(lengths)
        ranks = (-lengths).argsort(kind="stable").argsort().repeat(lengths)
        step_starts = np.append(0, np.bincount(positions).cumsum())
        self.forward = step_starts[positions] + ranks
        self.backward = step_starts[self.lasts.repeat(lengths) - tokens] + ranks
        self.step_starts = step_starts.tolist()

    def steps(self) -> Iterator[tuple[int, int, int]]:
        """For each step after the first: the start of the step before, its own, and its stop."""
        starts = self.step_starts
        return zip(starts, starts[1:], starts[2:], strict=False)


class TagSums:
    def __init__(self, transitions: np.ndarray) -> None:
        self._transitions = transitions
        tags = len(transitions) - 1
        self._growth = np.abs(transitions[np.isfinite(transitions)]).max() + np.log(tags)

    def posteriors(self, emissions: np.ndarray, packing: Packing) -> tuple[np.ndarray, np.ndarray]:
        """For each token and tag: its probability, and the log of the sum over the ways to go on
        from it to the sentence's end, with its own score, up to a constant for the token."""
        growth = self._growth + np.abs(emissions).max()
        safe_steps = int((_LARGEST_EXPONENT / growth - _SPREAD) / 2)
        if safe_steps < 1:
            marginals, log_ahead = self._in_logs(emissions, packing)
        else:
            marginals, log_ahead = self._in_probabilities(emissions, packing, safe_steps)
        marginals /= np.einsum("ij->i", marginals)[:, None]
        return marginals, log_ahead

    def best_tags(
        self, emissions: np.ndarray, packing: Packing, before: np.ndarray, after: np.ndarray
    ) -> np.ndarray:
        """Viterbi paths, each between a tag before it and a tag after it, which may be `EDGE`."""
        best = _packed(emissions, packing.forward)
        best[packing.forward[packing.firsts]] += self._transitions[before, :EDGE]
        self._forward.sweep(best, packing, np.maximum)
        # Finding each predecessor again costs less than storing a pointer for every tag.
        following, tags = np.empty_like(after), np.empty(len(best), dtype=np.int64)
        following[packing.forward[packing.firsts]] = after
        into = self._transitions[:EDGE].T
        for start, stop in reversed(list(pairwise(packing.step_starts))):
            going = following[: stop - start]
            tags[start:stop] = going[:] = (best[start:stop] + into[going]).argmax(1)
        return tags[packing.forward]

    def _in_probabilities(
        self, emissions: np.ndarray, packing: Packing, safe_steps: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """A row holds the forward sums beside the backward ones, so one product steps both."""
        factors = np.exp(emissions, dtype=np.float64)
        sums = np.empty((len(factors), 2, factors.shape[1]))
        sums[packing.forward, 0], sums[packing.backward, 1] = factors, factors
        sums[: len(packing.lengths)] *= self._edge_weights
        rows, weights = sums.reshape(len(sums), -1), self._two_way_weights
        for step, (before, start, stop) in enumerate(packing.steps(), 1):
            here = rows[start:stop]
            here *= rows[before : before + stop - start].dot(weights)
            if step % safe_steps == 0:
                sums[start:stop] /= sums[start:stop].sum(2, keepdims=True)
        through = np.divide(sums[packing.forward, 0], factors, out=factors)
        ahead = sums[packing.backward, 1]
        through *= ahead
        with np.errstate(divide="ignore"):
            return through, np.log(ahead, out=ahead)

    def _in_logs(self, emissions: np.ndarray, packing: Packing) -> tuple[np.ndarray, np.ndarray]:
        sums = []
        for graph, order in (self._forward, packing.forward), (self._backward, packing.backward):
            scores = _packed(emissions, order)
            scores[: len(packing.lengths)] += graph.from_edge
            graph.sweep(scores, packing, np.logaddexp)
            sums.append(scores[order])
        behind, ahead = sums
        through = behind - emissions + ahead
        return np.exp(through - through.max(1, keepdims=True)), ahead

    @cached_property
    def _edge_weights(self) -> np.ndarray:
        return np.exp([self._transitions[EDGE, :EDGE], self._transitions[:EDGE, EDGE]])

    @cached_property
    def _two_way_weights(self) -> np.ndarray:
        weights = np.exp(self._transitions[:EDGE, :EDGE])
        return np.block([[weights, np.zeros_like(weights)], [np.zeros_like(weights), weights.T]])

    @cached_property
    def _forward(self) -> _Graph:
        return _Graph(self._transitions)

    @cached_property
    def _backward(self) -> _Graph:
        return _Graph(self._transitions.T)


class _Graph:
    """The legal transitions alone, grouped by the tag that they lead to."""

    def __init__(self, transitions: np.ndarray) -> None:
        self.from_edge = transitions[EDGE, :EDGE]
        targets, self._sources = np.isfinite(transitions[:EDGE, :EDGE].T).nonzero()
        self._scores = transitions[self._sources, targets]
        self._groups = targets.searchsorted(np.arange(len(self.from_edge)))

    def sweep(self, scores: np.ndarray, packing: Packing, combine: np.ufunc) -> None:
        """Add to each packed score the combined scores of the ways that lead to it."""
        most_rows = 1 + _MOST_SCORES_AT_ONCE // len(self._sources)
        for before, start, stop in packing.steps():
            for row in range(0, stop - start, most_rows):
                here = scores[start + row : min(start + row + most_rows, stop)]
                ways = scores[before + row : before + row + len(here)].take(self._sources, axis=1)
                ways += self._scores
                here += combine.reduceat(ways, self._groups, axis=1)


def _packed(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    packed = np.empty(values.shape)
    packed[order] = values
    return packed

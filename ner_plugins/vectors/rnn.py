"""RNN-Skipgram and RNN-GloVe: a word's vector is computed from its glyphs alone.

The GRU is by far the dearest part. So both methods work from co-occurrence counts, where one run
of it over a word serves many pairs, and each step is an unbiased sample of the whole loss.
"""

import logging
import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence

from ner_plugins.core.errors import InputError
from ner_plugins.resources.vector_files import standardised
from ner_plugins.vectors.cooccurrence import count_pairs
from ner_plugins.vectors.corpus import Corpus
from ner_plugins.vectors.sampling import NOISE_POWER, keep_probabilities
from ner_plugins.vectors.settings import Settings
from ner_plugins.vectors.trained import Trained, stacked
from ner_plugins.vectors.workers import progress

logger = logging.getLogger(__name__)

_GRU_SIZE = 256
_HEAD_SIZE = 200
_WORDS_A_STEP = 256
_CONTEXTS_A_WORD = 100
_SHARED_NEGATIVES = 1024
_OUTPUT_RATE = 0.1
_GLOVE_FULL_COUNT = 100
_GLOVE_POWER = 0.75


class GlyphReader(torch.nn.Module):
    """A two-layer GRU over the glyph features of a word, which gives its last state."""

    def __init__(self, glyphs: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self._rows = {character: row for row, character in enumerate(glyphs)}
        self._features = torch.from_numpy(stacked(standardised(glyphs)).table)
        self.gru = torch.nn.GRU(self._features.shape[1], _GRU_SIZE, num_layers=2)

    def forward(self, words: Sequence[str]) -> torch.Tensor:
        lengths = [len(word) for word in words]
        longest = max(lengths)
        rows = [[self._rows[c] for c in word.ljust(longest, word[0])] for word in words]
        packed = pack_padded_sequence(
            torch.tensor(rows), torch.tensor(lengths), batch_first=True, enforce_sorted=False
        )
        _, states = self.gru(packed._replace(data=self._features[packed.data]))
        return states[-1]


def _head(dimension: int) -> torch.nn.Module:
    layers = torch.nn.Linear(_GRU_SIZE, _HEAD_SIZE), torch.nn.Linear(_HEAD_SIZE, dimension)
    return torch.nn.Sequential(layers[0], torch.nn.ELU(), layers[1])


class _Objective(torch.nn.Module):
    """Calling it gives the loss of a random batch. An epoch sees as many pairs as there are."""

    steps_an_epoch: int

    def __init__(
        self, words: Sequence[str], glyphs: Mapping[str, np.ndarray], settings: Settings
    ) -> None:
        super().__init__()
        self._words = np.array(words, dtype=object)
        self._random = np.random.default_rng([settings.seed, 1])
        self.reader, self.word_head = GlyphReader(glyphs), _head(settings.dimension)

    def optimizers(self, rate: float) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), rate)]

    @torch.no_grad()
    def vectors(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        vectors: dict[str, np.ndarray] = {}
        for start in range(0, len(words), _WORDS_A_STEP):
            batch = words[start : start + _WORDS_A_STEP]
            vectors.update(zip(batch, self.word_head(self.reader(batch)).numpy(), strict=True))
        return vectors


class Skipgram(_Objective):
    """Words are drawn by their share of the pairs, and then contexts from each word's row."""

    def __init__(
        self,
        words: Sequence[str],
        glyphs: Mapping[str, np.ndarray],
        settings: Settings,
        pairs: sparse.csr_matrix,
        counts: np.ndarray,
    ) -> None:
        super().__init__(words, glyphs, settings)
        self._contexts, self._negatives = pairs.indices.astype(np.int64), settings.negatives
        self._pair_edges = np.concatenate([[0], np.cumsum(pairs.data, dtype=np.float64)])
        self._word_edges = self._pair_edges[pairs.indptr]
        self._noise_edges = np.concatenate([[0], np.cumsum(counts**NOISE_POWER)])
        self.steps_an_epoch = 1 + int(self._pair_edges[-1] / _WORDS_A_STEP / _CONTEXTS_A_WORD)
        # Not a Parameter: it has an optimiser of its own, which visits only the rows in use.
        self.outputs = torch.zeros(len(counts), settings.dimension, requires_grad=True)

    def optimizers(self, rate: float) -> list[torch.optim.Optimizer]:
        return [*super().optimizers(rate), torch.optim.Adagrad([self.outputs], _OUTPUT_RATE)]

    def _draw(
        self, edges: np.ndarray, low: np.ndarray | float, high: np.ndarray, count: int
    ) -> np.ndarray:
        """Indices of the intervals between `edges` that even points of [low, high) fall in."""
        points = low + (high - low) * (np.arange(count) + self._random.random()) / count
        return np.searchsorted(edges[:-1], points, side="right") - 1

    def forward(self) -> torch.Tensor:
        edges = self._word_edges
        centres = self._draw(edges, 0, edges[-1], _WORDS_A_STEP)
        rows = edges[centres, None], edges[centres + 1, None]
        contexts = self._contexts[self._draw(self._pair_edges, *rows, _CONTEXTS_A_WORD)]
        noise = self._draw(self._noise_edges, 0, self._noise_edges[-1], _SHARED_NEGATIVES)
        used, places = np.unique(np.append(contexts, noise), return_inverse=True)
        outputs = functional.embedding(torch.from_numpy(used), self.outputs, sparse=True)
        scores = self.word_head(self.reader(self._words[centres])) @ outputs.T
        context_places, noise_places = torch.from_numpy(places).split([contexts.size, len(noise)])
        positive = scores.gather(1, context_places.view(contexts.shape))
        negative = scores[:, noise_places]
        losses = functional.softplus(-positive).mean(), functional.softplus(negative).mean()
        return losses[0] + self._negatives * losses[1]


class Glove(_Objective):
    """Each word joins a batch with its own chance. The batch holds all pairs among its words,
    weighted by the inverse of their chance to be there."""

    def __init__(
        self,
        words: Sequence[str],
        glyphs: Mapping[str, np.ndarray],
        settings: Settings,
        pairs: sparse.csr_matrix,
    ) -> None:
        super().__init__(words, glyphs, settings)
        self.context_head = _head(settings.dimension)
        self.context_reader = GlyphReader(glyphs) if settings.separate_grus else None
        self._pairs = pairs
        marks = pairs.copy()
        marks.data = self._weights(pairs.data)
        masses = marks @ np.ones(len(words))
        self._total_weight = masses.sum()
        self._chances = np.minimum(2 * _WORDS_A_STEP * masses / self._total_weight, 1)
        marks.data[:] = 1
        self.steps_an_epoch = 1 + int(pairs.nnz / (self._chances @ (marks @ self._chances)))

    @staticmethod
    def _weights(counts: np.ndarray) -> np.ndarray:
        return np.minimum(counts / _GLOVE_FULL_COUNT, 1) ** _GLOVE_POWER

    def forward(self) -> torch.Tensor:
        chosen = np.flatnonzero(self._random.random(len(self._chances)) < self._chances)
        counts, chances = self._pairs[chosen][:, chosen].toarray(), self._chances[chosen]
        pair_chances = np.outer(chances, chances)
        np.fill_diagonal(pair_chances, chances)
        weights = torch.from_numpy(self._weights(counts) / pair_chances / self._total_weight)
        states = self.reader(self._words[chosen])
        others = self.context_reader(self._words[chosen]) if self.context_reader else states
        scores = self.word_head(states) @ self.context_head(others).T
        logarithms = torch.from_numpy(np.log(np.where(counts > 0, counts, 1)))
        return (weights * (scores - logarithms).square()).sum()


def train(
    corpus: Corpus, settings: Settings, glyphs: Mapping[str, np.ndarray], unseen: Sequence[str] = ()
) -> Trained:
    torch.set_num_threads(settings.threads)
    torch.manual_seed(settings.seed)

    def is_drawn(word: str) -> bool:
        return all(character in glyphs for character in word)

    drawn = [index for index, word in enumerate(corpus.words) if is_drawn(word)]
    if left_out := len(corpus.words) - len(drawn):
        logger.warning(f"{left_out:,} words have a character without a glyph, and get no vector")
    objective = build_objective(corpus, drawn, glyphs, settings)
    _optimise(objective, settings)
    words = [corpus.words[index] for index in drawn]
    return Trained(
        stacked(objective.vectors([*words, *filter(is_drawn, unseen)])),
        stacked(objective.vectors(list(dict.fromkeys("".join(words))))),
    )


def build_objective(
    corpus: Corpus, drawn: list[int], glyphs: Mapping[str, np.ndarray], settings: Settings
) -> _Objective:
    is_glove, window = settings.method == "rnn-glove", settings.window
    # Skip-gram's random radius reaches a distance this often. GloVe does not subsample.
    weights = [1 / (gap + 1) if is_glove else 1 - gap / window for gap in range(window)]
    keep = keep_probabilities(corpus.counts, 0 if is_glove else settings.sample)
    pairs = count_pairs(corpus, keep, weights, np.random.default_rng(settings.seed))[drawn]
    pairs = pairs[:, drawn] if is_glove else pairs
    if not pairs.nnz:
        raise InputError(
            "no word with glyphs has a neighbour, so nothing can be learnt; check that the glyphs "
            "cover the corpus, and give --sample 0 for a very small one"
        )
    words = [corpus.words[index] for index in drawn]
    if is_glove:
        return Glove(words, glyphs, settings, pairs)
    return Skipgram(words, glyphs, settings, pairs, corpus.counts)


def _optimise(objective: _Objective, settings: Settings) -> None:
    steps = settings.epochs * objective.steps_an_epoch
    optimizers = objective.optimizers(settings.initial_rate)
    with progress(settings.method, steps, "steps") as bar, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse invariant checks")  # from torch's own Adagrad
        for step in range(steps):
            optimizers[0].param_groups[0]["lr"] = settings.initial_rate * (1 - step / steps)
            objective().backward()
            for optimizer in optimizers:
                optimizer.step()
                optimizer.zero_grad()
            bar.update()

"""Training with the kernel: blocks of the corpus in random order, on threads without locks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ner_plugins.core.errors import InputError
from ner_plugins.kernels.simd import aligned_table
from ner_plugins.vectors.corpus import Corpus
from ner_plugins.vectors.kernel import Bags, learn
from ner_plugins.vectors.recipes import Recipe, Resources
from ner_plugins.vectors.sampling import draw_examples, keep_probabilities, noise_table, subsample
from ner_plugins.vectors.settings import Settings
from ner_plugins.vectors.trained import Trained, stacked
from ner_plugins.vectors.workers import progress, stream_map

BLOCK_TOKENS = 20_000
_FINAL_SHARE_OF_RATE = 1e-4


def train(
    corpus: Corpus, settings: Settings, resources: Resources, unseen: Sequence[str] = ()
) -> Trained:
    recipe = Recipe(corpus.words, settings, resources)
    inputs = initial_inputs(recipe, settings, resources)
    if not _run_epochs(corpus, settings, inputs, recipe.bags()):
        raise InputError(
            "no line of the corpus kept two words, so nothing was learnt; put a sentence or more "
            "on each line, and give --sample 0 for a very small corpus"
        )
    inputs = inputs[:, : settings.dimension]
    words = dict(zip(corpus.words, recipe.word_vectors(inputs), strict=True))
    characters = recipe.character_vectors(inputs, corpus.counts)
    for word in unseen:
        if (vector := recipe.compose(word, inputs, characters)) is not None:
            words.setdefault(word, vector)
    return Trained(stacked(words), stacked(characters))


def initial_inputs(recipe: Recipe, settings: Settings, resources: Resources) -> np.ndarray:
    dimension, trainable = settings.dimension, recipe.trainable_rows
    inputs = aligned_table(trainable + len(recipe.glyph_rows), dimension)
    uniform = np.random.default_rng(settings.seed).random((trainable, dimension), dtype=np.float32)
    inputs[:trainable, :dimension] = (uniform - 0.5) / dimension
    if recipe.glyph_rows:
        glyphs = np.array([resources.glyphs[character] for character in recipe.glyph_rows])
        glyphs = _at_most(dimension, glyphs)
        inputs[trainable:, : glyphs.shape[1]] = glyphs
    return inputs


def _at_most(dimension: int, features: np.ndarray) -> np.ndarray:
    """Wider features are projected on their main axes, which best keeps their dot products."""
    if features.shape[1] <= dimension:
        return features
    _, axes = np.linalg.eigh(features.T.astype(np.float64) @ features)
    return features @ axes[:, ::-1][:, :dimension]


def _run_epochs(corpus: Corpus, settings: Settings, inputs: np.ndarray, bags: Bags) -> int:
    """Train `inputs` in place, and count the examples."""
    outputs = aligned_table(len(corpus.words), settings.dimension)
    keep, noise = keep_probabilities(corpus.counts, settings.sample), noise_table(corpus.counts)
    starts = np.arange(0, corpus.length, BLOCK_TOKENS)
    steps = settings.epochs * len(starts)
    is_skipgram = settings.method == "skipgram"

    def schedule() -> Iterator[int]:
        # A corpus is often ordered by source or date, and SGD would favour its end.
        for epoch in range(settings.epochs):
            yield from np.random.default_rng([settings.seed, 1, epoch]).permutation(starts).tolist()

    def rate_at(step: int) -> float:
        return settings.initial_rate * max(1 - step / steps, _FINAL_SHARE_OF_RATE)

    def learn_block(job: tuple[int, int]) -> tuple[int, int]:
        step, start = job
        random = np.random.default_rng([settings.seed, 2, step])
        ids = corpus.block(start, BLOCK_TOKENS)
        words, lines = subsample(ids, keep, random)
        examples = draw_examples(
            words, lines, noise, settings.window, settings.negatives, is_skipgram, random
        )
        learn(inputs, outputs, bags, examples, rate_at(step), rate_at(step + 1))
        return int(np.count_nonzero(ids >= 0)), len(examples.centres)

    learnt = 0
    with (
        ThreadPoolExecutor(settings.threads) as executor,
        progress(settings.method, settings.epochs * int(corpus.counts.sum()), "words") as bar,
    ):
        jobs = enumerate(schedule())
        for words, examples in stream_map(executor, learn_block, jobs, settings.threads):
            bar.update(words)
            learnt += examples
    return learnt

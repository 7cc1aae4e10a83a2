"""The random side of training: which words are kept, window radii and negative words."""

from typing import NamedTuple

import numpy as np

from ner_plugins.kernels.compiling import compiled
from ner_plugins.vectors.corpus import LINE_END
from ner_plugins.vectors.kernel import Examples

NOISE_POWER = 0.75


class Noise(NamedTuple):
    """Walker's alias table: draw a word evenly, keep it by its threshold, else take its alias."""

    thresholds: np.ndarray
    aliases: np.ndarray


def keep_probabilities(counts: np.ndarray, sample: float) -> np.ndarray:
    """A word of relative frequency f is kept with probability sqrt(sample / f) + sample / f."""
    if not sample:
        return np.ones(len(counts))
    ratios = sample * counts.sum() / counts
    return np.minimum(np.sqrt(ratios) + ratios, 1)


def noise_table(counts: np.ndarray) -> Noise:
    weights = counts**NOISE_POWER
    thresholds = (weights * len(weights) / weights.sum()).tolist()
    aliases = list(range(len(weights)))
    light = [word for word, threshold in enumerate(thresholds) if threshold < 1]
    heavy = [word for word, threshold in enumerate(thresholds) if threshold >= 1]
    while light and heavy:
        word = light.pop()
        aliases[word] = heavy[-1]
        thresholds[heavy[-1]] -= 1 - thresholds[word]
        if thresholds[heavy[-1]] < 1:
            light.append(heavy.pop())
    return Noise(np.array(thresholds, dtype=np.float32), np.array(aliases, dtype=np.uint32))


def subsample(
    ids: np.ndarray, keep: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The words that stay, and the line that each stands in."""
    is_end = ids == LINE_END
    stays = (random.random(len(ids)) < keep[ids]) & ~is_end
    return ids[stays].astype(np.uint32), np.cumsum(is_end)[stays]


def draw_examples(
    words: np.ndarray,
    lines: np.ndarray,
    noise: Noise,
    window: int,
    negatives: int,
    skipgram: bool,
    random: np.random.Generator,
) -> Examples:
    """An example for each word that has context or, in skip-gram, for each word of that context."""
    centres, firsts, stops = _windows(lines, random.integers(1, window + 1, len(words)), skipgram)
    bits = random.bit_generator.random_raw((len(centres), negatives))
    return Examples(words, centres, firsts, stops, _candidates(words[centres], bits, noise))


@compiled(nogil=True)
def _windows(
    lines: np.ndarray, radii: np.ndarray, skipgram: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    most = 0
    for radius in radii:
        most += 2 * radius if skipgram else 1
    centres = np.empty(most, dtype=np.uint32)
    firsts = np.empty(most, dtype=np.uint32)
    stops = np.empty(most, dtype=np.uint32)
    count = 0
    for centre in range(len(lines)):
        first, stop = max(centre - radii[centre], 0), min(centre + radii[centre] + 1, len(lines))
        while lines[first] != lines[centre]:
            first += 1
        while lines[stop - 1] != lines[centre]:
            stop -= 1
        if skipgram:
            for position in range(first, stop):
                if position != centre:
                    centres[count], firsts[count], stops[count] = centre, position, position + 1
                    count += 1
        elif stop - first > 1:
            centres[count], firsts[count], stops[count] = centre, first, stop
            count += 1
    return centres[:count], firsts[:count], stops[:count]


@compiled(nogil=True)
def _candidates(targets: np.ndarray, bits: np.ndarray, noise: Noise) -> np.ndarray:
    thresholds, aliases = noise
    candidates = np.empty((len(targets), 1 + bits.shape[1]), dtype=np.uint32)
    for example in range(len(targets)):
        candidates[example, 0] = targets[example]
        for negative in range(bits.shape[1]):
            # The whole part of one uniform number picks the word, and its fraction the side.
            point = np.int64(bits[example, negative] >> np.uint64(12)) * (len(aliases) / 2.0**52)
            word = int(point)
            # Arithmetic, because a branch here would be mispredicted half the time.
            takes_alias = point - word >= thresholds[word]
            candidates[example, 1 + negative] = word + takes_alias * (aliases[word] - word)
    return candidates

"""How often words stand near each other, which is all that the two RNN methods need of a corpus."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ner_plugins.vectors.corpus import Corpus
from ner_plugins.vectors.sampling import subsample

_BLOCK_TOKENS = 1 << 20


def count_pairs(
    corpus: Corpus, keep: np.ndarray, weights: Sequence[float], random: np.random.Generator
) -> sparse.csr_matrix:
    """A symmetric matrix, to which two words of one line add `weights[distance - 1]`."""
    shape = len(corpus.words), len(corpus.words)
    pairs = sparse.csr_matrix(shape, dtype=np.float32)
    for start in range(0, corpus.length, _BLOCK_TOKENS):
        words, lines = subsample(corpus.block(start, _BLOCK_TOKENS), keep, random)
        block = sparse.csr_matrix(shape, dtype=np.float32)
        for distance, weight in enumerate(weights, 1):
            together = lines[:-distance] == lines[distance:]
            left, right = words[:-distance][together], words[distance:][together]
            block += sparse.csr_matrix(
                (np.full(len(left), weight, np.float32), (left, right)), shape
            )
        pairs += block
    return pairs + pairs.T

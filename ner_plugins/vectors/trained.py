"""What every method gives back."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ner_plugins.resources.vector_files import WordVectors, named_rows


class Trained(NamedTuple):
    """`words` ends with the unseen words that could be composed. CBOW and skip-gram leave
    `characters` empty."""

    words: WordVectors
    characters: WordVectors


def stacked(vectors: Mapping[str, np.ndarray]) -> WordVectors:
    return named_rows(list(vectors), np.array(list(vectors.values()), dtype=np.float32))

"""What names mean to a frozen transformer, and which known names mean much the same."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ner_plugins.core.contexts import Excerpt, excerpt_of
from ner_plugins.details.ragged import highest_columns, spread

# For each excerpt, a vector for each of its tokens.
Encoder = Callable[[list[Excerpt]], list[np.ndarray]]

_READ_AT_ONCE = 2000
# The centre of a few vectors is drawn toward zero, as if there were this many more.
_CENTRE_PRIOR = 5
_NEIGHBOURS, _SHARPNESS, _RIDGE = 48, 2.0, 0.3


def meanings_of(names: Sequence[str], encoder: Encoder) -> np.ndarray:
    """Each name is read alone, and is the mean of its tokens."""
    return np.stack(
        [
            vectors.mean(0, np.float32)
            for first in range(0, len(names), _READ_AT_ONCE)
            for vectors in encoder(list(map(excerpt_of, names[first : first + _READ_AT_ONCE])))
        ]
    )


@dataclass(frozen=True)
class MeaningIndex:
    centre: np.ndarray
    vectors: np.ndarray

    @classmethod
    def of(cls, meanings: np.ndarray) -> MeaningIndex:
        centre = meanings.sum(0) / (len(meanings) + _CENTRE_PRIOR)
        return cls(centre, _unit(meanings - centre).astype(np.float16))

    @cached_property
    def widened(self) -> np.ndarray:
        return self.vectors.astype(np.float32)

    def cosines(self, meanings: np.ndarray) -> np.ndarray:
        return _unit(meanings - self.centre) @ self.widened.T


@dataclass(frozen=True)
class CodedMeanings:
    """Example e was seen `counts[e]` times, and had the `codes` from `starts[e]` on."""

    index: MeaningIndex
    counts: np.ndarray
    starts: np.ndarray
    codes: np.ndarray
    shares: np.ndarray

    def votes(self, meanings: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """For each meaning and code: kernel ridge regression on the nearest examples, and the
        cosine of the code's nearest."""
        cosines = self.index.cosines(meanings)
        nearest = highest_columns(cosines, _NEIGHBOURS)
        cosines, vectors = np.take_along_axis(cosines, nearest, 1), self.index.widened[nearest]
        kernels = _kernel(vectors @ vectors.transpose(0, 2, 1))
        diagonal = np.arange(nearest.shape[1])
        kernels[:, diagonal, diagonal] += _RIDGE / np.sqrt(self.counts[nearest])
        influences = np.linalg.solve(kernels, _kernel(cosines)[..., None]).ravel()
        entries, places = spread(self.starts[nearest.ravel()], self.starts[nearest.ravel() + 1])
        cells = entries // nearest.shape[1], self.codes[places]
        votes, closest = np.zeros((2, len(meanings), width), np.float32)
        np.add.at(votes, cells, influences[entries] * self.shares[places])
        np.maximum.at(closest, cells, cosines.ravel()[entries])
        return votes, closest


def _kernel(cosines: np.ndarray) -> np.ndarray:
    return np.exp(_SHARPNESS * (cosines - 1))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)

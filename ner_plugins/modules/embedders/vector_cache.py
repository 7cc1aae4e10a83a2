"""What a frozen transformer made of each excerpt, kept from the first epoch for the others."""

import tempfile
import weakref
from collections.abc import Callable, Hashable, Sequence

import numpy as np


class VectorCache:
    """The vectors lie in a nameless temporary file, in 16 bits. A limit would not do: a miss
    costs a whole excerpt for each of its sentences, since training shuffles them."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[Hashable, tuple[int, tuple[int, ...]]] = {}
        self._size = 0

    def vectors[Key: Hashable](
        self, keys: Sequence[Key], compute: Callable[[list[Key]], list[np.ndarray]]
    ) -> list[np.ndarray]:
        if missing := [key for key in dict.fromkeys(keys) if key not in self._places]:
            self._file.seek(self._size)
            for key, vectors in zip(missing, compute(missing), strict=True):
                self._places[key] = self._size, vectors.shape
                self._size += self._file.write(vectors.astype(np.float16).tobytes())
        return [self._stored(*self._places[key]) for key in keys]

    def _stored(self, offset: int, shape: tuple[int, ...]) -> np.ndarray:
        self._file.seek(offset)
        self._file.readinto((vectors := np.empty(shape, np.float16)).data)
        return vectors

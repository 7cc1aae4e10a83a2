"""Rows of unequal length, kept as flat arrays. An entry's `owner` is the row that it belongs to."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


def spread(firsts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The owner and the value of every number in the ranges from `firsts` to `stops`."""
    sizes = stops - firsts
    owners = np.arange(len(sizes)).repeat(sizes)
    return owners, np.arange(len(owners)) + (stops - sizes.cumsum()).repeat(sizes)


def starts_of(owners: np.ndarray, rows: int) -> np.ndarray:
    """Where each row begins, and where the last ends, once the entries are sorted by owner."""
    return np.concatenate([[0], np.bincount(owners, minlength=rows).cumsum()])


def opens_run(values: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before."""
    opens = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=opens[1:])
    return opens


def distinct(values: np.ndarray) -> np.ndarray:
    """Several times as fast as `np.unique`, which hashes."""
    ordered = np.sort(values)
    return ordered[opens_run(ordered)]


def find(keys: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `wanted` are among the rising `keys`, and the places of those."""
    if not len(keys):
        return np.zeros(len(wanted), bool), np.zeros(0, int)
    places = keys.searchsorted(wanted)
    is_known = keys.take(places, mode="clip") == wanted
    return is_known, places[is_known]


def best_of_each(owners: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """The places of each owner's `count` highest scores, best first. Scores lie from 0 to 1, and
    of equal ones the earlier wins. `owners` must be sorted."""
    # One sort of plain integers is far quicker than sorting by three keys.
    place_bits = len(owners).bit_length()
    score_bits = 16
    losses = ((1 - scores.clip(0, 1)) * ((1 << score_bits) - 1)).astype(np.int64)
    packed = (owners.astype(np.int64) << score_bits | losses) << place_bits
    packed |= np.arange(len(owners))
    packed.sort()
    firsts = np.flatnonzero(opens_run(owners))
    stops = np.minimum(firsts + count, np.append(firsts[1:], len(owners))[: len(firsts)])
    return packed[spread(firsts, stops)[1]] & ((1 << place_bits) - 1)


def highest_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """For each row of a matrix, the columns of its highest scores, in no order."""
    if count >= scores.shape[1]:
        return np.tile(np.arange(scores.shape[1]), (len(scores), 1))
    return scores.argpartition(-count, 1)[:, -count:]


@dataclass(frozen=True)
class Strings:
    """Strings that stay in a model's file until one is asked for."""

    content: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, strings: Iterable[str]) -> Strings:
        encoded = [each.encode("utf-8", "replace") for each in strings]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> str:
        return self.content[self.starts[row] : self.starts[row + 1]].tobytes().decode()

"""Ids of words, looked up by hash. A table holds no word, and opens without being rebuilt."""

from collections.abc import Iterable, Mapping

import numpy as np
from xxhash import xxh3_64_intdigest

# AllenNLP's id for a word outside a padded namespace.
UNKNOWN = 1


def hashes_of(words: Iterable[str]) -> np.ndarray:
    encoded = [word.encode("utf-8", "surrogatepass") for word in words]
    return np.fromiter(map(xxh3_64_intdigest, encoded), np.uint64, len(encoded))


def code_points_of(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def word_table(ids: Mapping[str, int]) -> np.ndarray:
    """Two rows: rising hashes, and their ids. A last column stands above every hash."""
    table = np.full((2, len(ids) + 1), np.iinfo(np.uint64).max, np.uint64)
    table[1, -1] = UNKNOWN
    hashes = hashes_of(ids)
    order = hashes.argsort()
    table[0, :-1], table[1, :-1] = hashes[order], np.fromiter(ids.values(), np.uint64)[order]
    return table


def look_up(table: np.ndarray, words: Iterable[str]) -> np.ndarray:
    hashes, (keys, ids) = hashes_of(words), table
    places = keys.searchsorted(hashes)
    return np.where(keys[places] == hashes, ids[places].view(np.int64), UNKNOWN)


def character_table(ids: Mapping[str, int]) -> np.ndarray:
    """The id at each code point, up to one beyond the last that has any."""
    characters = {ord(character): id for character, id in ids.items() if len(character) == 1}
    table = np.full(max(characters, default=0) + 2, UNKNOWN, np.int32)
    table[list(characters)] = list(characters.values())
    return table


def look_up_characters(table: np.ndarray, text: str) -> np.ndarray:
    return table.take(code_points_of(text), mode="clip")

"""A name as sets of hashed parts. The order of its words makes no difference to them."""

from collections.abc import Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np
import regex

from ner_plugins.core.normalisation import plain_text
from ner_plugins.details.ragged import distinct
from ner_plugins.features.word_table import code_points_of, hashes_of

# Only this much of a name is read, which bounds the work for a mention of any length.
MAX_CHARACTERS = 300

_SIGNS = regex.compile(r"[^\p{L}\p{M}\p{N}\n ]")
# From here on lie Han, kana and Hangul, where one or two characters already mean something.
_FIRST_SYLLABLE = 0x2E80
_KEY_BITS = 31
_KEYED_WORDS, _SHORT_STEM, _LONG_STEM = 7, 4, 6
_NAMES_AT_ONCE = 10_000


class Grams(NamedTuple):
    """Sorted by owner, which is the name's position."""

    owners: np.ndarray
    keys: np.ndarray


def plain_name(text: str) -> str:
    return " ".join(plain_text(text[:MAX_CHARACTERS]).text.split())


def mixed(numbers: np.ndarray) -> np.ndarray:
    """Unsigned 64-bit numbers, scrambled by SplitMix64's multipliers."""
    numbers = numbers * np.uint64(0xBF58476D1CE4E5B9)
    return (numbers ^ numbers >> np.uint64(29)) * np.uint64(0x94D049BB133111EB)


def keys_of(numbers: np.ndarray) -> np.ndarray:
    return (mixed(numbers) >> np.uint64(64 - _KEY_BITS)).astype(np.int32)


def grams_of(names: Sequence[str], *wholes: Sequence[str]) -> Grams:
    """`names` are plain. Each of `wholes` has one more string for each name, which is one gram."""
    padded = _SIGNS.sub(" ", " " + " \n ".join(names).casefold() + " ")
    codes = code_points_of(padded).astype(np.uint64)
    middles = np.flatnonzero(codes > ord(" "))
    owners = np.flatnonzero(codes == ord("\n")).searchsorted(middles)
    singles = codes[middles] << np.uint64(21)
    pairs = singles | codes[middles + 1]
    is_syllable = codes[middles] >= _FIRST_SYLLABLE
    parts = [
        (owners, pairs | codes[middles - 1] << np.uint64(42)),
        (owners[is_syllable], singles[is_syllable]),
        (owners[is_syllable], pairs[is_syllable]),
        *((np.arange(len(names)), hashes_of(whole)) for whole in wholes),
    ]
    packed = distinct(np.concatenate([of << _KEY_BITS | keys_of(grams) for of, grams in parts]))
    return Grams(packed >> _KEY_BITS, (packed & ((1 << _KEY_BITS) - 1)).astype(np.int32))


def word_keys_of(names: Sequence[str]) -> Grams:
    """Each name's first words, their stems, each pair of stems, and all its stems together."""
    sizes: list[int] = []
    keys = []
    for first in range(0, len(names), _NAMES_AT_ONCE):
        lines = _SIGNS.sub(" ", "\n".join(names[first : first + _NAMES_AT_ONCE]).casefold())
        parts = list(map(_word_parts, lines.split("\n")))
        sizes += map(len, parts)
        keys.append(keys_of(hashes_of(chain.from_iterable(parts))))
    return Grams(np.arange(len(names)).repeat(sizes), np.concatenate(keys))


def _word_parts(name: str) -> set[str]:
    words = [word.removesuffix("s") for word in name.split()[:_KEYED_WORDS]]
    stems = sorted({word[:_SHORT_STEM] for word in words})
    pairs = map(" ".join, combinations(stems, 2))
    return {*words, *(word[:_LONG_STEM] for word in words), *pairs, "+".join(["", *stems])}

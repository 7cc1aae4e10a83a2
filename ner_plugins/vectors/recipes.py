"""What each method feeds the kernel, and which vectors it exports.

With w a word's vector, c its characters', s their components' or radicals', and g their glyphs':

    cbow, skipgram   h = mean of the context's w
    cwe              h = mean over the context of (w + mean c) / 2
    mge              two hidden vectors: cwe's, and the mean of the target's s
    gwe-context      cwe's h, with c + g for c
    gwe-target       two hidden vectors: cwe's, and the mean of the target's g
    jwe              three hidden vectors: the flat means of w, of c and of s

Each hidden vector has its own loss. The papers of MGE and GWE add their two into one, but there the
target's own s or g gives the answer away, and leaves the context little to learn.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ner_plugins.resources.character_tables import CharacterTable
from ner_plugins.vectors.kernel import Bags
from ner_plugins.vectors.segmentation import is_han
from ner_plugins.vectors.settings import CWE_METHODS, WORD_METHODS, Settings


@dataclass(frozen=True)
class Resources:
    """What a method knows of characters and words beside the corpus."""

    parts: CharacterTable = field(default_factory=dict)
    glyphs: Mapping[str, np.ndarray] = field(default_factory=dict)
    non_compositional: Collection[str] = frozenset()


class _Bag(NamedTuple):
    rows: Sequence[int] = ()
    weights: Sequence[float] = ()
    mass: float = 0


_EMPTY = _Bag()


def _pooled(rows: Sequence[int]) -> _Bag:
    return _Bag(rows, [1.0] * len(rows), len(rows))


def _numbered[Key](keys: Iterable[Key], first: int) -> dict[Key, int]:
    return {key: row for row, key in enumerate(dict.fromkeys(keys), first)}


class Recipe:
    """The rows of the input table (words, characters, parts, then the frozen glyphs), and the bags
    over them."""

    def __init__(self, words: Sequence[str], settings: Settings, resources: Resources) -> None:
        self._words, self._settings, self._resources = words, settings, resources
        self._spellings = [
            self._spelling(word) if word not in resources.non_compositional else []
            for word in words
        ]
        placed = (key for spelling in self._spellings for key in spelling)
        self.character_rows = _numbered(placed, len(words))
        self.characters = list(dict.fromkeys(key[0] for key in self.character_rows))
        parts = (part for c in self.characters for part in resources.parts.get(c, ()))
        self.part_rows = _numbered(parts, len(words) + len(self.character_rows))
        self.trainable_rows = len(words) + len(self.character_rows) + len(self.part_rows)
        drawn = (character for character in self.characters if character in resources.glyphs)
        self.glyph_rows = _numbered(drawn, self.trainable_rows)

    def _spelling(self, word: str) -> list[tuple[str, str]]:
        """Each character with its place: CWE keeps a vector for alone, begin, middle and end."""
        if self._settings.method in WORD_METHODS or not is_han(word):
            return []
        if self._settings.method not in CWE_METHODS or self._settings.no_positions:
            return [(character, "") for character in word]
        places = "S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E"
        return list(zip(word, places, strict=True))

    def bags(self) -> Bags:
        is_jwe = self._settings.method == "jwe"
        bags_of = self._jwe_bags if is_jwe else self._cwe_bags
        bags = [bag for word in range(len(self._words)) for bag in bags_of(word)]
        return Bags(
            np.cumsum([0] + [len(bag.rows) for bag in bags], dtype=np.uint32),
            np.array([row for bag in bags for row in bag.rows], dtype=np.uint32),
            np.array([weight for bag in bags for weight in bag.weights], dtype=np.float32),
            np.array([bag.mass for bag in bags], dtype=np.float32),
            hiddens=len(bags_of(0)) // 2,
            trainable_rows=self.trainable_rows,
            exact=is_jwe,
        )

    def _jwe_bags(self, word: int) -> list[_Bag]:
        """Its bags as context, one for each hidden vector, and then those as the target."""
        source, parts = self._settings.subcharacters_from, _pooled(self._parts_of(word))
        context = [_pooled([word]), _pooled(self._characters_of(word))]
        context.append(parts if source in ("context", "both") else _EMPTY)
        return [*context, _EMPTY, _EMPTY, parts if source in ("target", "both") else _EMPTY]

    def _cwe_bags(self, word: int) -> list[_Bag]:
        method, context = self._settings.method, self._composed(word)
        if method not in ("mge", "gwe-target"):
            return [context, _EMPTY]
        own_rows = self._parts_of(word) if method == "mge" else self._glyphs_of(word)
        return [context, _EMPTY, _EMPTY, _pooled(own_rows)]

    def _composed(self, word: int) -> _Bag:
        """A word without characters stands for itself, so this also serves CBOW and skip-gram."""
        if not (length := len(self._spellings[word])):
            return _pooled([word])
        rows = self._characters_of(word)
        if self._settings.method == "gwe-context":
            rows += self._glyphs_of(word)
        return _Bag([word, *rows], [0.5, *[0.5 / length] * len(rows)], mass=1)

    def _characters_of(self, word: int) -> list[int]:
        return [self.character_rows[key] for key in self._spellings[word]]

    def _glyphs_of(self, word: int) -> list[int]:
        return [self.glyph_rows[c] for c, _ in self._spellings[word] if c in self.glyph_rows]

    def _parts_of(self, word: int) -> list[int]:
        table = self._resources.parts
        return [self.part_rows[part] for c, _ in self._spellings[word] for part in table.get(c, ())]

    def word_vectors(self, inputs: np.ndarray) -> np.ndarray:
        """w + mean c for CWE and its kin, and w for the rest."""
        vectors = inputs[: len(self._words)].copy()
        if self._settings.method in CWE_METHODS:
            for word in range(len(self._words)):
                if rows := self._characters_of(word):
                    vectors[word] += inputs[rows].sum(axis=0) / len(rows)
        return vectors

    def character_vectors(self, inputs: np.ndarray, counts: np.ndarray) -> dict[str, np.ndarray]:
        """One vector a character: the mean over its places, by how often it stands in each."""
        uses = np.zeros(self.trainable_rows)
        for word, count in enumerate(counts.tolist()):
            for row in self._characters_of(word):
                uses[row] += count
        places: defaultdict[str, list[int]] = defaultdict(list)
        for (character, _), row in self.character_rows.items():
            places[character].append(row)
        return {c: uses[rows] @ inputs[rows] / uses[rows].sum() for c, rows in places.items()}

    def compose(
        self, word: str, inputs: np.ndarray, characters: Mapping[str, np.ndarray]
    ) -> np.ndarray | None:
        """The mean c of an unseen word, if all its characters are known, in whatever place."""
        spelling = self._spelling(word)
        if not spelling or any(character not in characters for character in word):
            return None
        rows = self.character_rows
        vectors = [inputs[rows[key]] if key in rows else characters[key[0]] for key in spelling]
        return np.mean(vectors, axis=0)

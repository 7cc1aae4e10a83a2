"""The ways in which other tools count offsets, and their translation to code points."""

import unicodedata
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from ner_plugins.core.document import Span

# How many of each unit a character takes.
_UNITS: dict[str, Callable[[str], int]] = {
    "code points": len,
    "UTF-16 units": lambda character: 1 + (character > "\uffff"),
    "UTF-8 bytes": lambda character: len(character.encode(errors="surrogatepass")),
    "accents within their letters": lambda character: not unicodedata.combining(character),
    "accents apart": lambda character: len(unicodedata.normalize("NFD", character)),
}


class Counting(NamedTuple):
    unit: str = "code points"
    line_end: int | None = None  # the width of every line end, or None for what the text has
    byte_order_mark: int = 0  # 1 if it counts one that the text lacks, -1 if it skips the text's

    def __str__(self) -> str:
        parts = [self.unit]
        if self.line_end is not None:
            parts.append(f"each line end as {self.line_end}")
        if self.byte_order_mark:
            parts.append(f"{'with' if self.byte_order_mark > 0 else 'without'} a byte-order mark")
        return ", ".join(parts)

    def positions(self, text: str) -> dict[int, int]:
        """For each offset counted this way, the same place in code points."""
        widths = {character: _UNITS[self.unit](character) for character in {*text, "\ufeff"}}
        offset = self.byte_order_mark * widths["\ufeff"]
        positions = {offset: 0}
        for position, character in enumerate(text, 1):
            if self.line_end is None or character not in "\r\n":
                offset += widths[character]
            elif text.startswith("\r\n", position - 1):
                continue
            else:
                offset += self.line_end
            positions[offset] = position
        return positions


CODE_POINTS = Counting()
UTF_16 = Counting("UTF-16 units")


def has_wide_characters(text: str) -> bool:
    """Whether any character, such as an emoji, takes two UTF-16 units."""
    return not text.isascii() and max(text) > "\uffff"


def other_countings(text: str) -> list[Counting]:
    """The countings that could differ from code points on this text, the simplest first."""
    units = list(_UNITS) if not text.isascii() else [CODE_POINTS.unit]
    line_ends = [None, 1, 2] if "\n" in text or "\r" in text else [None]
    marks = [0, -1 if text.startswith("\ufeff") else 1]
    return [Counting(unit, end, mark) for mark, unit, end in product(marks, units, line_ends)][1:]


def translate(spans: tuple[Span, ...], positions: dict[int, int]) -> tuple[Span, ...] | None:
    """The spans in code points, or None if one of them falls between or beyond characters."""
    try:
        return tuple([(positions[start], positions[end]) for start, end in spans])
    except KeyError:
        return None

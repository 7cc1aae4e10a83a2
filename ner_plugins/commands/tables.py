"""Plain tables for a terminal."""

import json
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

Cell = str | int | float | None


def print_table(rows: Sequence[Sequence[Cell]]) -> None:
    """Names to the left and figures to the right. Fractions are shown as percentages."""
    cells = [list(map(shown, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip_longest(*cells, fillvalue="")]
    for row in cells:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False)]
        figures = [gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True)]
        print("  ".join([row[0] + gaps[0], *figures]).rstrip())


def print_json(report: dict[str, Any]) -> None:
    print(json.dumps(report, ensure_ascii=False, indent=2))


def shown(cell: Cell) -> str:
    if cell is None:
        return "-"
    if isinstance(cell, float):
        return f"{100 * cell:.2f}"
    return f"{cell:,}" if isinstance(cell, int) else cell


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)

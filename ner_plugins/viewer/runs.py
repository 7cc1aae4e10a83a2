"""Joining cells into runs that stay on one line, so that no word is parted at a mention's edge."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import ceil
from typing import NamedTuple

from ner_plugins.viewer.entries import Excerpt
from ner_plugins.viewer.layout import Cell, Layout
from ner_plugins.viewer.measures import direction_of, has_right_to_left, letters_join, may_break

_JOINER = "\u200d"


class Run(NamedTuple):
    cells: list[Cell]
    # A browser sees no letters in a cell when it orders a line, so it must be told their direction.
    direction: str
    padding: int  # in pixels, for a caption that overhangs the end of the sentence


def runs_of(text: str, excerpt: Excerpt) -> list[Run]:
    layout = Layout(text, excerpt)
    needs_directions = has_right_to_left(text[excerpt.start : excerpt.end])
    # A run has one direction, so where directions can mix, it must end with its word.
    overhangs = [] if needs_directions else layout.overhangs
    above_captions = {offset for each in overhangs for offset in range(each.start + 1, each.end)}

    def is_break(offset: int) -> bool:
        if offset in (excerpt.start, excerpt.end):
            return True
        return offset not in above_captions and may_break(text, offset)

    groups: list[list[Cell]] = []
    for cell in layout.cells:
        for piece in [cell] if cell.bars else _without_clinging_ends(cell, is_break):
            if is_break(piece.start):
                groups.append([])
            groups[-1].append(piece)
    excess = ceil(max((each.excess for each in layout.overhangs), default=0))
    runs = []
    for cells in groups:
        is_directed = needs_directions and any(cell.bars for cell in cells)
        direction = direction_of(text[cells[0].start : cells[-1].end]) if is_directed else ""
        runs.append(Run(cells, direction, excess if cells is groups[-1] else 0))
    return runs


def written_form(text: str, cell: Cell) -> str:
    """The cell's text, with a joiner wherever its edge would break the stroke of a word."""
    before, after = (_JOINER * letters_join(text, edge) for edge in (cell.start, cell.end))
    return f"{before}{text[cell.start : cell.end]}{after}"


def _without_clinging_ends(plain: Cell, is_break: Callable[[int], bool]) -> Iterator[Cell]:
    """Plain text in up to three pieces: what clings to the bar before, the rest, and likewise
    what clings to the bar after."""
    offsets = range(plain.start, plain.end + 1)
    first_break = next(filter(is_break, offsets), plain.start)
    last_break = next(filter(is_break, reversed(offsets)), plain.end)
    for start, end in pairwise(sorted({plain.start, first_break, last_break, plain.end})):
        yield Cell(start, end)

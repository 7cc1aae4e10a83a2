"""Cutting a sentence into cells, each a piece of text with the bars that run beneath it.

The browser wraps lines between cells, and a mention keeps one lane from its first character to
its last. So the picture follows any width and any font, and drawing needs no script.
"""

import textwrap
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

import regex

from ner_plugins.core.document import Mention
from ner_plugins.viewer.entries import Entry, Excerpt

# A cell never wraps, so its width bounds how ragged the lines get.
_CELL_COLUMNS = 24
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation}\p{Pe}\p{Pf}]{1,4}")


class Bar(NamedTuple):
    """A mention's stretch under one cell: part of a fragment, or of the link between two."""

    entry: Entry
    number: int  # of the entry within its excerpt
    mention: Mention
    lane: int
    fragment: int | None = None  # counted from 1; None in a gap
    opens: bool = False
    closes: bool = False
    captioned: bool = False  # once for each fragment
    named: bool = False  # once for each mention


class Cell(NamedTuple):
    text: str
    bars: list[Bar]
    tail: str = ""  # punctuation that no line should begin with


def cells_of(text: str, excerpt: Excerpt) -> list[Cell]:
    """Shorter mentions lie nearer the text, and gold above the prediction that mistook it."""
    edges = _edges(text, excerpt)
    cells = [Cell(text[start:end], []) for start, end in pairwise(edges)]

    def extent(numbered: tuple[int, Entry]) -> int:
        return max(each.end - each.start for each in numbered[1].mentions)

    for number, entry in sorted(enumerate(excerpt.entries), key=extent):
        lane = 0
        for mention in entry.mentions:
            fragments = [
                range(bisect_left(edges, a), bisect_left(edges, b)) for a, b in mention.spans
            ]
            if covered := cells[fragments[0].start : fragments[-1].stop]:
                taken = {bar.lane for cell in covered for bar in cell.bars}
                lane = next(each for each in count(lane + 1) if each not in taken)
                _draw(Bar(entry, number, mention, lane), fragments, cells)
    for index, (cell, following) in enumerate(pairwise(cells)):
        if cell.bars and not following.bars and (tail := _CLOSING.match(following.text)):
            cells[index] = cell._replace(tail=tail[0])
            cells[index + 1] = Cell(following.text[tail.end() :], [])
    return cells


def _draw(link: Bar, fragments: list[range], cells: list[Cell]) -> None:
    def width(index: int) -> int:
        return len(cells[index].text.strip())

    # A caption goes where there is most room, since it widens a cell that is too narrow for it.
    roomiest = [max(fragment, key=width) for fragment in fragments]
    named = max(roomiest, key=width)
    for number, (fragment, captioned) in enumerate(zip(fragments, roomiest, strict=True), 1):
        for index in fragment:
            marks = (index == each for each in (fragment[0], fragment[-1], captioned, named))
            cells[index].bars.append(Bar(*link[:4], number, *marks))
    for before, after in pairwise(fragments):
        for cell in cells[before.stop : after.start]:
            cell.bars.append(link)


def _edges(text: str, excerpt: Excerpt) -> list[int]:
    mentions = [mention for entry in excerpt.entries for mention in entry.mentions]
    cuts = {edge for mention in mentions for span in mention.spans for edge in span}
    ends = {mention.start: mention.end for mention in sorted(mentions, key=lambda each: each.end)}
    edges, reach = [excerpt.start], 0
    for start, end in pairwise(sorted({excerpt.start, excerpt.end, *cuts})):
        reach = max(reach, ends.get(start, 0))
        edges += _breaks(text[start:end], start) if start < reach else [end]
    return edges


def _breaks(text: str, offset: int) -> Iterator[int]:
    is_wide = any(unicodedata.east_asian_width(character) == "W" for character in text)
    width = _CELL_COLUMNS // 2 if is_wide else _CELL_COLUMNS
    pieces = [text]
    if len(text) > width:
        pieces = textwrap.wrap(text, width, expand_tabs=False, drop_whitespace=False)
    for piece in pieces:
        offset += len(piece)
        yield offset

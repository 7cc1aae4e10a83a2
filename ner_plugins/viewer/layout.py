"""Cutting a sentence into cells, each a piece of text with the bars that run beneath it.

The browser wraps lines between cells, and a mention keeps one lane from its first character to
its last. So the picture follows any width and any font, and drawing needs no script.

A caption may widen its cell a little, into a blank beside it. If it needs more, or there is no
blank, as inside a word or in Chinese, it overhangs. So the text reads as it was written.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import NamedTuple

import regex

from ner_plugins.core.document import Mention, Span
from ner_plugins.evaluation.details import value_of
from ner_plugins.viewer.entries import SIGNS, Entry, Excerpt
from ner_plugins.viewer.measures import caption_width, may_break, text_width

# A cell never wraps, so its width in pixels bounds how ragged the lines get.
_CELL_WIDTH = 190
_MOST_WIDENING = 16
_LONGEST_NOTES = 28  # characters of attributes in a caption; pointing at it shows them all
_GRAPHEME = regex.compile(r"\X")
# A caption lies inside one cell, or runs along the next cells, or stands after its bar.
INSIDE, ALONG, AFTER = "inside", "along", "after"


class Caption(NamedTuple):
    text: str
    cell_index: int
    placement: str


class Bar(NamedTuple):
    """A mention's stretch under one cell: part of a fragment, or of the link between two."""

    entry: Entry
    entry_number: int  # within its excerpt
    mention: Mention
    lane: int
    is_link: bool
    opens: bool
    closes: bool
    caption: Caption | None
    takes_focus: bool  # once for each mention, where its label stands


@dataclass(slots=True)
class Cell:
    start: int
    end: int
    bars: list[Bar] = field(default_factory=list)
    blank_before: bool = False
    blank_after: bool = False


class Overhang(NamedTuple):
    """The text above a caption that leaves its cell, and the pixels that it needs beyond."""

    start: int
    end: int
    excess: float


class Layout:
    """Shorter mentions lie nearer the text, and gold above the prediction that mistook it."""

    def __init__(self, text: str, excerpt: Excerpt) -> None:
        self._text, self._excerpt = text, excerpt
        self._edges = _edges(text, excerpt)
        self.cells = [
            Cell(start, end, [], self._is_blank_at(start), self._is_blank_at(end))
            for start, end in pairwise(self._edges)
        ]
        self.overhangs: list[Overhang] = []
        self._lanes_taken: list[set[int]] = [set() for _ in self.cells]
        for number, entry in sorted(enumerate(excerpt.entries), key=lambda each: each[1].length):
            lane = 0
            for mention in entry.mentions:
                # A prediction of blanks alone can have no place in the gold text.
                if mention.start < mention.end:
                    lane = self._draw(entry, number, mention, below=lane)

    def _draw(self, entry: Entry, number: int, mention: Mention, below: int) -> int:
        """Add the mention's bars to the cells, and return their lane."""
        fragments = [self._cells_under(span) for span in mention.spans]
        name = f"{SIGNS[entry.outcome]} {mention.label}" if entry.outcome else mention.label
        if notes := ", ".join(attribute_notes(mention)):
            name += f" · {notes if len(notes) <= _LONGEST_NOTES else '…'}"
        named, *numbered = self._captions(name, fragments)
        captions = {each.cell_index: each for each in (*numbered, named)}
        overhangs = [self._overhang(each) for each in captions.values() if each.placement != INSIDE]
        self.overhangs += overhangs
        needed_end = max([mention.end, *(each.end for each in overhangs)])
        lane = self._take_lane(self._cells_under((mention.start, needed_end)), below)
        filled = {index for fragment in fragments for index in fragment}
        firsts, lasts = {each[0] for each in fragments}, {each[-1] for each in fragments}
        for index in range(fragments[0].start, fragments[-1].stop):
            bar = Bar(
                entry,
                number,
                mention,
                lane,
                is_link=index not in filled,
                opens=index in firsts,
                closes=index in lasts,
                caption=captions.get(index),
                takes_focus=index == named.cell_index,
            )
            self.cells[index].bars.append(bar)
        return lane

    def _take_lane(self, cells: range, below: int) -> int:
        lanes_by_cell = self._lanes_taken[cells.start : cells.stop]
        taken = set().union(*lanes_by_cell)
        lane = next(each for each in count(below + 1) if each not in taken)
        for lanes in lanes_by_cell:
            lanes.add(lane)
        return lane

    def _captions(self, name: str, fragments: list[range]) -> Iterator[Caption]:
        """The name, on the widest fragment with room; then the others' numbers, where they fit."""
        widest_first = sorted(fragments, key=self._width, reverse=True)
        candidates = (self._fitted(name, fragment) for fragment in widest_first)
        named = next(filter(None, candidates), None) or Caption(name, fragments[-1][-1], AFTER)
        yield named
        for number, fragment in enumerate(fragments, 1):
            if named.cell_index not in fragment and (
                caption := self._fitted(f"{number}/{len(fragments)}", fragment)
            ):
                yield caption

    def _fitted(self, caption: str, fragment: range) -> Caption | None:
        widths = {index: self._width([index]) for index in fragment}
        widest_first = sorted(widths, key=widths.__getitem__, reverse=True)
        needed = caption_width(caption)
        if widths[widest_first[0]] >= needed:
            return Caption(caption, widest_first[0], INSIDE)
        if sum(widths.values()) >= needed:
            return Caption(caption, fragment[0], ALONG)
        for index in widest_first:
            cell = self.cells[index]
            if (cell.blank_before or cell.blank_after) and needed <= widths[index] + _MOST_WIDENING:
                return Caption(caption, index, INSIDE)
        return None

    def _overhang(self, caption: Caption) -> Overhang:
        cell = self.cells[caption.cell_index]
        offset = cell.end if caption.placement == AFTER else cell.start
        missing = caption_width(caption.text)
        while missing > 0 and offset < self._excerpt.end:
            missing -= text_width(self._text[offset])
            offset += 1
        return Overhang(cell.start, offset, max(missing, 0))

    def _cells_under(self, span: Span) -> range:
        start, end = span
        return range(bisect_right(self._edges, start) - 1, bisect_left(self._edges, end))

    def _width(self, indices: Sequence[int]) -> float:
        return text_width(self._text[self.cells[indices[0]].start : self.cells[indices[-1]].end])

    def _is_blank_at(self, offset: int) -> bool:
        if offset in (self._excerpt.start, self._excerpt.end):
            return True
        return self._text[offset - 1].isspace() or self._text[offset].isspace()


def attribute_notes(mention: Mention) -> list[str]:
    """Such as "Negated" and "Severity: mild"."""
    values = ((name, value_of(mention, name)) for name in mention.attributes)
    return [
        name if value is True else f"{name}: {value!s:.200}"
        for name, value in values
        if value is not None
    ]


def _edges(text: str, excerpt: Excerpt) -> list[int]:
    """Cells end where fragments do, and under a long mention wherever it may have to wrap."""
    mentions = [mention for entry in excerpt.entries for mention in entry.mentions]
    borders = _character_borders(text, excerpt)
    cuts = {excerpt.start, excerpt.end}
    furthest_ends: dict[int, int] = {}
    for mention in mentions:
        spans = [_widened(span, borders) for span in mention.spans]
        cuts.update(*spans)
        first, last = spans[0][0], spans[-1][1]
        furthest_ends[first] = max(last, furthest_ends.get(first, 0))
    edges, covered_until = [excerpt.start], 0
    for start, end in pairwise(sorted(cuts)):
        covered_until = max(covered_until, furthest_ends.get(start, 0))
        if start < covered_until and text_width(text[start:end]) > _CELL_WIDTH:
            within = borders[bisect_left(borders, start) : bisect_right(borders, end)]
            edges += _wrapping_points(text, within)
        edges.append(end)
    return edges


def _character_borders(text: str, excerpt: Excerpt) -> Sequence[int]:
    """A letter is never parted from its accent or vowel sign, nor an emoji from its parts."""
    if text[excerpt.start : excerpt.end].isascii():
        return range(excerpt.start, excerpt.end + 1)
    graphemes = _GRAPHEME.finditer(text, excerpt.start, excerpt.end)
    return [excerpt.start, *(grapheme.end() for grapheme in graphemes)]


def _widened(span: Span, borders: Sequence[int]) -> Span:
    start, end = span
    return borders[bisect_right(borders, start) - 1], borders[bisect_left(borders, end)]


def _wrapping_points(text: str, borders: Sequence[int]) -> Iterator[int]:
    """Fill each cell up to its last whole word, or up to its last letter if a word is too long."""
    cell_start = word_start = borders[0]
    width = 0.0
    for start, end in pairwise(borders):
        if start > cell_start and not text[start].isspace() and may_break(text, start):
            word_start = start
        width += text_width(text[start:end])
        if width > _CELL_WIDTH and start > cell_start:
            cell_start = word_start if word_start > cell_start else start
            width = text_width(text[cell_start:end])
            yield cell_start

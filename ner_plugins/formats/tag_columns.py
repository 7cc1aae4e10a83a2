"""Columns of tags in the notations that corpora use: B-PER, PER-B, plain PER, or several a cell."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import Run, Tag, decode_tags, detect_scheme, is_tag, parse_tag
from ner_plugins.formats.columns import SAMPLED_SENTENCES
from ner_plugins.formats.findings import REPAIRED_TAGS
from ner_plugins.formats.source import Source

PREFIX_FIRST, PREFIX_LAST, NO_PREFIX = "B-PER", "PER-B", "PER"

_OUTSIDE = ("O", "o")
_UNFILLED = ("_", "-", "")
_PREFIX_LAST = re.compile(r"(\S.*)[-_]([BIMELSU])")
_BETWEEN_TAGS = re.compile(r"\s*[|,]\s*")


def sampled[Item](items: Iterable[Item]) -> tuple[list[Item], Iterator[Item]]:
    """The first sentences, from which a layout is settled, and then all of them."""
    items = iter(items)
    head = list(islice(items, SAMPLED_SENTENCES))
    return head, chain(head, items)


def notation_of(cells: Counter[str]) -> str | None:
    """None where these are no tags. Most must be, not all, so that a mistyped tag is an error and
    does not hide its whole column."""
    outside = sum(cells[each] for each in _OUTSIDE)
    inside = {cell: n for cell, n in cells.items() if cell not in _OUTSIDE + _UNFILLED}
    total = sum(inside.values())
    # A bare B or E is more often word segmentation than a mention.
    are_letters = outside and all(map(is_tag, inside))
    first = sum(n for cell, n in inside.items() if is_tag(cell) and (len(cell) > 1 or are_letters))
    last = sum(n for cell, n in inside.items() if _PREFIX_LAST.fullmatch(cell))
    if 2 * max(first, last) >= total and (total or outside):
        return PREFIX_FIRST if first >= last else PREFIX_LAST
    return NO_PREFIX if 4 * outside >= cells.total() > 0 else None


def _filler_among(cells: Counter[str]) -> str | None:
    if any(map(cells.get, _OUTSIDE + _UNFILLED)):
        return None
    most = (cell for cell, count in cells.items() if count > max(1, cells.total() / 2))
    return next((cell for cell in most if not is_tag(cell)), None)


@dataclass
class TagColumn:
    notation: str
    scheme: str = "IOB1"
    # What most tokens have in a column without any O, such as OTHER or a zero.
    filler: str | None = None
    _tags_of_cells: dict[str, tuple[str, ...]] = field(default_factory=dict)
    _as_they_are: set[str] = field(default_factory=set)

    @classmethod
    def of(
        cls, source: Source, sample: Sequence[Sequence[str]], surely_tags: bool = False
    ) -> TagColumn:
        """With `surely_tags`, a column that has no O may still be one of plain labels."""
        cells = Counter(chain.from_iterable(sample))
        is_plain = surely_tags and not any(map(is_tag, cells))
        column = cls(notation_of(cells) or (NO_PREFIX if is_plain else PREFIX_FIRST))
        column.filler = _filler_among(cells)
        if column.notation == NO_PREFIX and column.filler:
            message = f"no token has O, so each is read as part of a mention; {column._advice()}"
            source.warn("columns without O", message)
        column.scheme = detect_scheme([[column._tags(cell)[0] for cell in each] for each in sample])
        return column

    def read(
        self, source: Source, cells: Sequence[str], lines: Sequence[int | None]
    ) -> list[tuple[str, tuple[tuple[int, int]]]]:
        """Each mention's label and its run of tokens."""
        if cells.count("O") == len(cells):
            return []
        try:
            runs, broken = self._decode(cells)
        except InputError as error:
            wrong = (not all(map(is_tag, self._tags(cell))) for cell in cells)
            line = next(line for line, is_wrong in zip(lines, wrong, strict=True) if is_wrong)
            message = f"no token has O; {self._advice()}" if self.filler else error.message
            raise source.error(message, line) from None
        for position in broken:
            source.warn(
                REPAIRED_TAGS,
                f"{cells[position]} belongs to a mention that lacks its opening or closing tag; "
                "the tagged tokens were kept as a mention",
                lines[position],
            )
        return [(label, ((first, stop),)) for label, first, stop in runs]

    def _advice(self) -> str:
        return f"if {self.filler!r} stands for no mention, replace it with O"

    def _decode(self, cells: Sequence[str]) -> tuple[list[Run], list[int]]:
        if self._as_they_are.issuperset(cells):
            return decode_tags(cells, self.scheme)
        stacks = list(map(self._tags, cells))
        if max(map(len, stacks)) == 1:
            return decode_tags([tag for [tag] in stacks], self.scheme)
        return _decode_stacked(stacks, self.scheme)

    def _tags(self, cell: str) -> tuple[str, ...]:
        """The cell's tags, each with its prefix first."""
        if (tags := self._tags_of_cells.get(cell)) is None:
            tags = tuple(map(self._respelt, _BETWEEN_TAGS.split(cell)))
            # A label may hold a bar or a comma too.
            if not all(tag in _OUTSIDE or (len(tag) > 2 and is_tag(tag)) for tag in tags):
                tags = (self._respelt(cell),)
            self._tags_of_cells[cell] = tags
            if tags == (cell,):
                self._as_they_are.add(cell)
        return tags

    def _respelt(self, tag: str) -> str:
        if tag in _OUTSIDE or tag in _UNFILLED:
            return "O"
        if self.notation == NO_PREFIX:
            return f"I-{tag}"
        match = _PREFIX_LAST.fullmatch(tag) if self.notation == PREFIX_LAST else None
        return f"{match[2]}-{match[1]}" if match else tag


def _decode_stacked(stacks: Sequence[Sequence[str]], scheme: str) -> tuple[list[Run], list[int]]:
    """A tag's place in its cell shifts as mentions end, so a tag goes on with the earliest open
    mention of its label, and the later ones end first."""
    runs, broken = [], []
    open_runs: list[tuple[str, int]] = []
    for position, stack in enumerate([*stacks, ()]):
        tags: list[Tag] = sorted(filter(None, map(parse_tag, stack)), key=lambda tag: tag.ends)
        going_on = []
        for label, begins, ends in tags:
            run = next((run for run in open_runs if run[0] == label and not begins), None)
            if run is not None:
                open_runs.remove(run)
            elif not begins and scheme != "IOB1":
                broken.append(position)
            first = position if run is None else run[1]
            if ends:
                runs.append(Run(label, first, position + 1))
            else:
                going_on.append((label, first))
        runs += [Run(label, first, position) for label, first in open_runs]
        open_runs = sorted(going_on, key=lambda run: run[1])
    return runs, broken


def layers_of(runs: list[Run]) -> list[list[Run]]:
    """The fewest layers without overlap, outer mentions first."""
    layers: list[list[Run]] = [[]]
    for run in sorted(runs, key=lambda run: (run.first, -run.stop)):
        for layer in layers:
            if not layer or layer[-1].stop <= run.first:
                layer.append(run)
                break
        else:
            layers.append([run])
    return layers

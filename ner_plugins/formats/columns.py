"""Files with a token a line: their sentences, comments, heading and columns.

What the columns mean is for `conll.py` to say, or for the taggers' reader.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from typing import NamedTuple

from ner_plugins.core.files import bounded_lines
from ner_plugins.decoding.tags import is_tag
from ner_plugins.formats.source import BYTE_ORDER_MARK, Source

SAMPLED_SENTENCES = 1000
WITHOUT_TOKEN = "rows without a token", "this row has no token; it was passed over"
TOKEN_HEADING = re.compile(r"words?|tokens?|form|text|char(?:acter)?s?|词语?|字", re.IGNORECASE)

ENTITY_HEADING = re.compile(
    r"(?:ner?|bio|iob)?[-_ ]?(?:tags?|labels?)|ner?|entity|标签", re.IGNORECASE
)
_TAG_HEADING = re.compile(
    rf"{ENTITY_HEADING.pattern}|[a-z]+[-_ ](?:tags?|labels?)|ne-.+|bio|iob|[ux]?pos|supertags?"
    "|category|词性",
    re.IGNORECASE,
)
_DOCUMENT_START = re.compile(
    r"-DOCSTART-|#\s*(?:(?:newdoc\s+id|\w+:document_id)\s*=\s*(?P<id>.*\S)|newdoc\s*$)"
)
_SIGNS_OF_OTHER_LINES = ("#", "-DOCSTART-", BYTE_ORDER_MARK, "\x1a")
# "# id = 7", or PMB's headings: "# tok:gold" and further columns.
_METADATA = re.compile(r"#+(?: [^\t]*|[\w.]+ )= |#+ +\S[^\t]*\t|# newpar\b")
_SPACES = re.compile(r"[ \t]+")
_TABS = re.compile(r" *\t[ \t]*")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')

_Lines = tuple[list[str], Sequence[int]]


class Block(NamedTuple):
    """One sentence, column by column, and the line of each of its rows."""

    columns: list[tuple[str, ...]]
    numbers: Sequence[int]


class DocumentStart(NamedTuple):
    id: str | None


class ColumnFile:
    """The layout is settled from the first sentences, and a later row that breaks it is an error.

    `least_width` is the number of columns that the caller needs, if the file can be read so.
    """

    def __init__(self, source: Source, least_width: int = 2) -> None:
        self.source = source
        groups = _groups_of_lines(source)
        head = list(islice(groups, SAMPLED_SENTENCES))
        lines = [_cleaned(line) for lines, _ in head for line in lines]
        self._settle_layout([line for line in lines if line.strip()], least_width)
        self.heading: list[str] = []
        self._has_begun = False
        start = [part for group in head for part in self._parts(*group)]
        self.sample = [part for part in start if isinstance(part, Block)]
        self.parts = chain(start, (part for group in groups for part in self._parts(*group)))

    def place(self, column: int) -> int:
        return place_of(column, self.width, self.source)

    def first_row(self) -> tuple[str, int]:
        """To quote in a message, with its line."""
        columns, numbers = self.sample[0]
        row = ("\t" if self._has_tabs else " ").join(column[0] for column in columns)
        return row[:60], numbers[0]

    def _settle_layout(self, lines: list[str], least_width: int) -> None:
        plain = [line for line in lines if not line.startswith(("#", "-DOCSTART-"))]
        plain = plain or [line for line in lines if is_tag(line.split()[-1])]
        tabbed = [line for line in plain if "\t" in line.strip()]
        self._has_tabs = bool(tabbed) and 2 * len(tabbed) >= len(plain)
        rows = list(map(split_row, tabbed if self._has_tabs else plain))
        widths = Counter(map(len, rows))
        self.width = max(widths, key=lambda each: (each >= least_width, widths[each]), default=1)
        # Two tabs in a row are padding, unless every row has as many and some fill them all.
        self._has_empty_cells = max(widths, default=0) > 2 and {
            line.count("\t") + 1 for line in plain
        } == {max(widths)}
        if self._has_empty_cells:
            self.width = max(widths)
        # A doubtful line is judged by what the regular rows end in.
        self._endings = Counter(unquoted(row)[-1] if '"' in row[-1] else row[-1] for row in rows)
        self._has_entity_tags = self._endings["O"] + self._endings["o"] > 0

    def _parts(self, lines: list[str], numbers: Sequence[int]) -> Iterator[Block | DocumentStart]:
        if self._has_begun and (block := self._regular_block(lines, numbers)):
            yield block
            return
        rows: list[list[str]] = []
        kept: list[int] = []
        for number, line in zip(numbers, map(_cleaned, lines), strict=True):
            if start := _DOCUMENT_START.match(line):
                if rows:
                    yield Block(list(zip(*rows, strict=True)), kept)
                rows, kept = [], []
                yield DocumentStart(start["id"])
            elif line.strip(" \t") and (row := self._row(line, number, bool(rows))):
                rows.append(row)
                kept.append(number)
        if rows:
            yield Block(list(zip(*rows, strict=True)), kept)

    def _regular_block(self, lines: list[str], numbers: Sequence[int]) -> Block | None:
        """The usual sentence, in which any white space parts two columns."""
        joined = "".join(lines)
        if any(map(joined.__contains__, _SIGNS_OF_OTHER_LINES)) or joined.count('"') > 1:
            return None
        if self._has_tabs and " " in joined:
            return None
        rows = list(map(str.split, lines))
        is_regular = set(map(len, rows)) == {self.width}
        return Block(list(zip(*rows, strict=True)), numbers) if is_regular else None

    def _row(self, line: str, number: int, within_sentence: bool) -> list[str] | None:
        """The fields, or None for a comment or the heading."""
        fields = self._split(line, number)
        if line.startswith("#") and self._is_comment(line, fields, number, within_sentence):
            return None
        is_first, self._has_begun = not self._has_begun, True
        if (is_first and self._is_heading(fields)) or fields == self.heading:
            self.source.warn("headings", f"{line.strip()!r} was taken for a heading", number)
            self.heading = fields if len(fields) == self.width else []
            return None
        if line.startswith("\t") and len(fields) + 1 == self.width and self._is_tag(fields[-1]):
            self.source.warn(*WITHOUT_TOKEN, number)
            return None
        if len(fields) != self.width:
            raise self.source.error(
                f"{line.strip()[:60]!r} has {len(fields)} column(s) where other rows have "
                f"{self.width}; fill every column and part them with tabs, or begin a comment "
                "with '# '",
                number,
            )
        return fields

    def _split(self, line: str, number: int) -> list[str]:
        if self.width == 1 and "\t" not in line.strip():
            return [line.strip(" \t")]
        if self._has_empty_cells and len(cells := line.split("\t")) == self.width and cells[0]:
            fields = [cell.strip(" ") or "_" for cell in cells]
        else:
            fields = split_row(line, self.width)
            # Among tabs, "New York" is a token without its tag, but "York NNP" a mistyped row.
            if self._has_tabs and len(fields) == self.width and not self._is_tag(fields[-1]):
                fields = split_row(line) if "\t" in line else [line]
        if line.count('"') > 1 and (plain := unquoted(fields)) != fields:
            message = f"{line.strip()[:60]!r} was read without the quotes that a spreadsheet adds"
            self.source.warn("rows with quoted cells", message, number)
            return plain
        return fields

    def _is_tag(self, field: str) -> bool:
        return field in self._endings or field in ("O", "o") or (len(field) > 2 and is_tag(field))

    def _is_comment(self, line: str, fields: list[str], number: int, within_sentence: bool) -> bool:
        """A hash is also a token, so a line that could be a row is read as one."""
        if _METADATA.match(line):
            return True
        is_spaced = line.lstrip("#")[:1].isspace() and len(line.split()) > 1
        if len(fields) != self.width:
            if len(fields) > 1 and self._is_tag(fields[-1]) or (within_sentence and not is_spaced):
                return False
            is_doubtful = not is_spaced
        elif within_sentence or fields == ["#"] or any(map(self._is_tag, fields[1:])):
            return False
        elif not self._has_entity_tags and ("\t" in line or not is_spaced):
            return False  # Any word may be a part of speech that no other row has.
        else:
            is_doubtful = "\t" not in line and (not is_spaced or not self._has_entity_tags)
        if is_doubtful:
            message = f"{line.strip()!r} was taken for a comment; if it is a token, give it a tag"
            self.source.warn("doubtful comments", f"{message}, after a tab", number)
        return True

    def _is_heading(self, fields: list[str]) -> bool:
        # "word POS" is a heading, but "'s POS" is a row, and so is "words word NNS".
        if sum(1 for field in fields if TOKEN_HEADING.fullmatch(field)) == 1:
            return any(map(_TAG_HEADING.fullmatch, fields))
        is_rare = len(fields) > 1 and self._endings[fields[-1]] <= 1
        return is_rare and ENTITY_HEADING.fullmatch(fields[-1]) is not None


def _groups_of_lines(source: Source) -> Iterator[_Lines]:
    number = 1
    with source.opened() as file:
        for blank, group in groupby(bounded_lines(file, source.path), str.isspace):
            lines = list(group)
            if not blank:
                yield lines, range(number, number + len(lines))
            number += len(lines)


def _cleaned(line: str) -> str:
    return line.removeprefix(BYTE_ORDER_MARK).rstrip("\n\x1a")


def split_row(line: str, width: int | None = None) -> list[str]:
    """Fields, parted by tabs where the row has them, so that a token may hold a space."""
    row = line.strip(" \t\n")
    fields = _TABS.split(row)
    if len(fields) == 1 or (width is not None and len(fields) != width):
        fields = _SPACES.split(row)
    # Corpora of characters give a space a row of its own.
    if len(fields) + 1 == (width or 2) and line[0] == " " and is_tag(fields[-1]):
        return [" ", *fields]
    return fields


def unquoted(fields: list[str]) -> list[str]:
    """A spreadsheet quotes every field, or those that hold a quote or a comma."""
    matches = list(map(_QUOTED.fullmatch, fields))
    return [
        match[1].replace('""', '"') if match and (all(matches) or {*match[1]} & {*'",'}) else field
        for field, match in zip(fields, matches, strict=True)
    ]


def place_of(column: int, width: int, source: Source) -> int:
    """The index of a column that a user counted from 1, or back from -1."""
    if not 1 <= abs(column) <= width:
        raise source.error(f"has no column {column}; choose among 1 to {width}")
    return column - 1 if column > 0 else width + column

"""The rows and columns of a CoNLL file: which hold tokens, which tags, and which neither."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import regex

from ner_plugins.core.files import MAX_DIGITS, bounded_lines
from ner_plugins.decoding.tags import detect_scheme, is_tag
from ner_plugins.formats.source import BYTE_ORDER_MARK, Source

DIGITS = "0123456789"

_DOCUMENT_START = re.compile(r"-DOCSTART-|#\s*newdoc(?:\s+id\s*=\s*(?P<id>.*\S)|\s*$)")
_SIGNS_OF_OTHER_LINES = ("#", "-DOCSTART-", BYTE_ORDER_MARK, "\x1a")
_METADATA = re.compile(r"#\s*[\w.]+(?: \w+)? = ")
_HASHTAG_ROW = re.compile(r"#\w+(?:\s+\S+)?\s*")
_SPACES = re.compile(r"[ \t]+")
_TABS = re.compile(r" *\t[ \t]*")
_HEADING = re.compile(r"(?:ner?|bio|iob)?[-_ ]?(?:tags?|labels?)|ner?|entity|标签", re.IGNORECASE)
_HAN = regex.compile(r"\p{Han}")


class Block(NamedTuple):
    """The lines of one sentence, without the comments and markers."""

    lines: list[str]
    numbers: Sequence[int]


class DocumentStart(NamedTuple):
    id: str | None


def blocks(source: Source) -> Iterator[Block | DocumentStart]:
    number = 1
    with source.opened() as file:
        for blank, group in groupby(bounded_lines(file, source.path), str.isspace):
            lines = list(group)
            numbers = range(number, number + len(lines))
            number = numbers.stop
            if blank:
                continue
            joined = "".join(lines)
            if numbers.start == 1 or any(map(joined.__contains__, _SIGNS_OF_OTHER_LINES)):
                yield from _sifted(source, lines, numbers)
            else:
                yield Block(lines, numbers)


def _sifted(source: Source, lines: list[str], numbers: range) -> Iterator[Block | DocumentStart]:
    rows: list[str] = []
    kept: list[int] = []
    for number, line in zip(numbers, lines, strict=True):
        line = line.removeprefix(BYTE_ORDER_MARK)
        if not line.strip(" \t\n\x1a"):
            continue
        if start := _DOCUMENT_START.match(line):
            if rows:
                yield Block(rows, kept)
            rows, kept = [], []
            yield DocumentStart(start["id"])
        elif number == 1 and _is_heading(line):
            source.warn("headings", f"{line.strip()!r} was taken for a heading", number)
        elif not _is_comment(line, within_sentence=bool(rows)):
            rows.append(line)
            kept.append(number)
        elif _HASHTAG_ROW.fullmatch(line):
            message = f"{line.strip()!r} was taken for a comment; if it is a token, give it a tag"
            source.warn("doubtful comments", message, number)
    if rows:
        yield Block(rows, kept)


def _is_heading(line: str) -> bool:
    fields = line.split()
    return len(fields) > 1 and _HEADING.fullmatch(fields[-1]) is not None


def _is_comment(line: str, within_sentence: bool) -> bool:
    """A hash is also a token, so a line that could be a row is left to be read as one."""
    if not line.startswith("#"):
        return False
    if _METADATA.match(line):
        return True
    fields = line.split()[1:]
    if any(field in ("O", "o") or (len(field) > 2 and is_tag(field)) for field in fields):
        return False
    return len(fields) > 1 or not (within_sentence or (fields and is_tag(fields[0])))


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


@dataclass(frozen=True)
class Layout:
    width: int
    token_column: int
    schemes: dict[int, str]  # by tag column
    position_digits: bool

    def columns(self, source: Source, block: Block) -> list[tuple[str, ...]]:
        rows = list(map(str.split, block.lines))
        if set(map(len, rows)) != {self.width} or not is_tag(rows[0][-1]):
            rows = [split_row(line, self.width) for line in block.lines]
            for row, line, number in zip(rows, *block, strict=True):
                if len(row) != self.width:
                    raise source.error(
                        f"{line.strip()[:60]!r} has {len(row)} column(s) where other rows have "
                        f"{self.width}; give each row its token and its tag, parted by a tab",
                        number,
                    )
        return list(zip(*rows, strict=True))


def detect_layout(
    source: Source,
    sample: Sequence[Block],
    token_column: int | None,
    tag_columns: Sequence[int] | None,
    position_digits: bool | None,
) -> Layout:
    """Settle from the start of the file whatever the user has not. Users count columns from 1."""
    widths = Counter(len(split_row(line)) for block in sample for line in block.lines)
    if set(widths) == {1}:
        raise source.error(
            f"{sample[0].lines[0].strip()[:60]!r} has no tag column; part tokens from tags with "
            "a tab or a space, or name another format with --from",
            sample[0].numbers[0],
        )
    width = next(width for width, _ in widths.most_common() if width > 1)
    sentences = [Layout(width, 0, {}, False).columns(source, block) for block in sample]

    def index(column: int) -> int:
        if not 1 <= abs(column) <= width:
            raise source.error(f"has no column {column}; choose among 1 to {width}")
        return column - 1 if column > 0 else width + column

    tagged = [column for column in range(1, width) if _mostly_tags(sentences, column)]
    firsts = [columns[0] for columns in sentences]
    numbered = width > 2 and 1 not in tagged and _are_row_numbers(firsts)
    tokens = int(numbered) if token_column is None else index(token_column)
    if tag_columns:
        layers = list(map(index, tag_columns))
    else:
        layers = list(range(tokens + 1, width))
        if not layers or not set(layers).issubset(tagged):
            layers = [width - 1]
        for column in set(tagged).difference(layers, [tokens]):
            _note_unread(source, column, {tag for columns in sentences for tag in columns[column]})
    if tokens in layers:
        raise source.error(f"column {tokens + 1} cannot hold both tokens and tags; name both")
    if position_digits is None:
        position_digits = _have_position_digits([columns[tokens] for columns in sentences])
    schemes = {layer: detect_scheme([columns[layer] for columns in sentences]) for layer in layers}
    return Layout(width, tokens, schemes, position_digits)


def _note_unread(source: Source, column: int, tags: set[str]) -> None:
    """CoNLL-2003's column of noun and verb phrases is meant to be passed over."""
    labels = {tag[2:] for tag in tags if is_tag(tag)} - {""}
    if labels and not labels & {"NP", "VP"}:
        message = f"column {column + 1} holds tags but was not read; add it with --tag-columns"
        source.warn("columns passed over", message)


def _are_row_numbers(columns: list[tuple[str, ...]]) -> bool:
    """Rising by one, from 0 or 1 in each sentence or on through the file."""
    following = 0
    for column in columns:
        if not "".join(column).isdecimal() or len(column[0]) > MAX_DIGITS:
            return False
        if (first := int(column[0])) not in (0, 1, following):
            return False
        following = first + len(column)
        if list(map(int, column)) != list(range(first, following)):
            return False
    return True


def _mostly_tags(sentences: list[list[tuple[str, ...]]], layer: int) -> bool:
    """Most, not all, so that one mistyped tag is an error and does not hide its whole layer."""
    values = Counter(value for columns in sentences for value in columns[layer])
    # A bare B or E is more often word segmentation than a mention.
    tags = [value for value in values if is_tag(value) and (len(value) > 1 or value in "Oo")]
    return 2 * sum(values[tag] for tag in tags) >= values.total()


def _have_position_digits(columns: list[tuple[str, ...]]) -> bool:
    """Weibo follows each character with its position in its word, so sentences start at 0."""
    words = [word for column in columns for word in column]
    return (
        all(len(word) > 1 and word[-1] in DIGITS for word in words)
        and all(column[0].endswith("0") for column in columns)
        and any(_HAN.fullmatch(word.rstrip(DIGITS)) for word in words)
    )

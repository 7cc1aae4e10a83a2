"""Reading a tag for each token from CoNLL-U and from column files."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_id_value

from ner_plugins.core.errors import require_choice
from ner_plugins.formats.conll_layout import split_row
from ner_plugins.formats.source import Source

# A name of CoNLL-U, or a number from 1.
Column = int | str

# "# id = 7", or PMB's headings: "# tok:gold" and further columns.
_METADATA = re.compile(r"#+ [^\t]*= |#+ +\S[^\t]*\t|# new(?:doc|par)\b")
_COMMENT = re.compile(r"#+ [^\t]*$")
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_TAG_HEADING = re.compile(
    r"(?:[a-z]+[-_ ])?(?:tags?|labels?)|[ux]?pos|supertags?|category|词性|标签", re.IGNORECASE
)
_TOKEN_HEADING = re.compile(r"words?|tokens?|form|text|词语?", re.IGNORECASE)


class Row(NamedTuple):
    """A blank line has no fields."""

    line: int
    fields: list[str]


def read_conllu(source: Source, columns: Sequence[Column]) -> Iterator[list[list[str]]]:
    """For each sentence, the chosen columns of its words. Ranges and empty nodes are not words."""
    for column in columns:
        if isinstance(column, str):
            require_choice("CoNLL-U column", column, DEFAULT_FIELDS)
    width = len(DEFAULT_FIELDS)
    places = [
        DEFAULT_FIELDS.index(column) if isinstance(column, str) else _place(source, column, width)
        for column in columns
    ]
    rows = (
        Row(number, _conllu_fields(source, number, line))
        for number, line in _lines(source)
        if not line.startswith("#")
    )
    for sentence in _sentences(rows):
        words = [row for row in sentence if _is_word(source, row)]
        for expected, (line, fields) in enumerate(words, 1):
            if fields[0] != str(expected):
                raise source.error(
                    f"word {fields[0]} stands where word {expected} should; put one blank line "
                    "between sentences and none inside them, or correct the ID",
                    line,
                )
            for place in places:
                if not fields[place] or (fields[place] == "_" and place in (3, 4)):
                    raise source.error(
                        f"{fields[1]!r} has no {DEFAULT_FIELDS[place]}; fill it in, choose "
                        "another column, or set `tagged` to false to read the words alone",
                        line,
                    )
        if words:
            yield [[row.fields[place] for row in words] for place in places]


def read_columns(source: Source, columns: Sequence[int | None]) -> Iterator[list[list[str]]]:
    """For each sentence, the chosen columns. The first holds the tokens; None is the tag column
    of a file that has only two."""
    lines = list(_lines(source))
    plain = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if not plain:
        return
    layout = _layout([line for _, line in plain], least_width=min(len(columns), 2))
    if None in columns and layout.width != 2:
        number, line = plain[0]
        advice = "name the tags' column with `tag_column`"
        if layout.width == 1:
            advice = "part each token from its tag with a tab, or set `tagged` to false"
        raise source.error(f"{line[:60]!r} has {layout.width} column(s); {advice}", number)
    places = [_place(source, 2 if column is None else column, layout.width) for column in columns]
    for sentence in _sentences(_rows(source, lines, layout, places)):
        yield [[row.fields[place] for row in sentence] for place in places]


class _Layout(NamedTuple):
    width: int
    has_tabs: bool
    # What the regular rows end in, by which a doubtful line is judged.
    endings: set[str]

    def split(self, line: str) -> list[str]:
        if self.width == 1 and "\t" not in line:
            return [line]
        fields = split_row(line, self.width)
        # Among tabs, "New York" is a token without its tag, but "York NNP" a mistyped row.
        if self.has_tabs and len(fields) == self.width and fields[-1] not in self.endings:
            fields = split_row(line) if "\t" in line else [line]
        return _unquoted(fields) if self.has_tabs and '"' in line else fields


def _layout(lines: list[str], least_width: int) -> _Layout:
    tabbed = [line for line in lines if "\t" in line]
    has_tabs = 2 * len(tabbed) >= len(lines)
    rows = list(map(split_row, tabbed if has_tabs else lines))
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (width >= least_width, widths[width]))
    return _Layout(width, has_tabs, {"#", *(row[-1] for row in rows)})


def _rows(
    source: Source, lines: list[tuple[int, str]], layout: _Layout, places: list[int]
) -> Iterator[Row]:
    has_begun = within_sentence = False
    for number, line in lines:
        fields = layout.split(line) if line and not line.startswith("-DOCSTART-") else []
        fits = len(fields) == layout.width
        # A hash is also a token, so a line that could be a row is read as one.
        if _METADATA.match(line) or (not fits and _COMMENT.match(line)):
            continue
        if line.startswith("#") and not within_sentence and _is_doubtful(line, fields, layout):
            message = f"{line!r} was taken for a comment; if it is a row, part it with tabs"
            source.warn("doubtful comments", message, number)
            continue
        if fields and not fits:
            raise source.error(
                f"{line[:60]!r} has {len(fields)} column(s) where other rows have {layout.width}; "
                "fill every column and part them with tabs, or begin a comment with '# '",
                number,
            )
        if not has_begun and _is_heading(fields):
            if not _TOKEN_HEADING.fullmatch(fields[places[0]]):
                raise source.error(
                    f"by the heading {line[:60]!r}, column {places[0] + 1} does not hold the "
                    "tokens; name the columns with `token_column` and `tag_column`",
                    number,
                )
            source.warn("headings", f"{line!r} was taken for a heading", number)
            fields = []
        within_sentence = bool(fields)
        has_begun |= within_sentence
        yield Row(number, fields)


def _is_doubtful(line: str, fields: list[str], layout: _Layout) -> bool:
    if "\t" in line:
        return False
    if len(fields) != layout.width:
        return True
    return line.startswith("# ") and fields[-1] not in layout.endings


def _is_heading(fields: list[str]) -> bool:
    # "word POS" is a heading, but "'s POS" is a row, and so is "words word NNS".
    names_tokens = sum(1 for field in fields if _TOKEN_HEADING.fullmatch(field)) == 1
    return names_tokens and any(map(_TAG_HEADING.fullmatch, fields))


def _unquoted(fields: list[str]) -> list[str]:
    """A spreadsheet quotes every field, or those that hold a quote or a comma."""
    matches = list(map(_QUOTED.fullmatch, fields))
    return [
        match[1].replace('""', '"') if match and (all(matches) or {*match[1]} & {*'",'}) else field
        for field, match in zip(fields, matches, strict=True)
    ]


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in source.lines():
        yield number, line.strip(" \t\x1a") if line.strip() else ""


def _sentences(rows: Iterator[Row]) -> Iterator[list[Row]]:
    for is_filled, group in groupby(rows, lambda row: bool(row.fields)):
        if is_filled:
            yield list(group)


def _place(source: Source, column: int, width: int) -> int:
    if not 1 <= abs(column) <= width:
        raise source.error(f"has no column {column}; choose among 1 to {width}")
    return column - 1 if column > 0 else width + column


def _conllu_fields(source: Source, number: int, line: str) -> list[str]:
    if not line:
        return []
    fields = [field.strip(" ") for field in line.split("\t")] if "\t" in line else line.split()
    if len(fields) != len(DEFAULT_FIELDS):
        raise source.error(
            f"{line[:60]!r} has {len(fields)} column(s) where CoNLL-U has 10; part them with "
            "tabs and write _ in an empty one",
            number,
        )
    return fields


def _is_word(source: Source, row: Row) -> bool:
    try:
        return row.fields[0].isdecimal() or not isinstance(parse_id_value(row.fields[0]), tuple)
    except ParseException:
        raise source.error(
            f"{row.fields[0]!r} is not an ID; write a number, a range (3-4) or a decimal (8.1)",
            row.line,
        ) from None

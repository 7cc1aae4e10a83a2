"""Reading a tag for each token from CoNLL-U and from column files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS, parse_id_value

from ner_plugins.core.errors import require_choice
from ner_plugins.formats.columns import TOKEN_HEADING, Block, ColumnFile, place_of
from ner_plugins.formats.source import Source

# A name of CoNLL-U, or a number from 1.
Column = int | str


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
        DEFAULT_FIELDS.index(column) if isinstance(column, str) else place_of(column, width, source)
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
    file = ColumnFile(source, least_width=min(len(columns), 2))
    if not file.sample:
        return
    row, line = file.first_row()
    if None in columns and file.width != 2:
        advice = "name the tags' column with `tag_column`"
        if file.width == 1:
            advice = "part each token from its tag with a tab, or set `tagged` to false"
        raise source.error(f"{row!r} has {file.width} column(s); {advice}", line)
    places = [file.place(2 if column is None else column) for column in columns]
    named = [place for place, name in enumerate(file.heading) if TOKEN_HEADING.fullmatch(name)]
    if named and places[0] not in named:
        raise source.error(
            f"by the heading {' '.join(file.heading)[:60]!r}, column {places[0] + 1} does not hold "
            "the tokens; name the columns with `token_column` and `tag_column`",
            line - 1,
        )
    for part in file.parts:
        if isinstance(part, Block):
            yield [list(part.columns[place]) for place in places]


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    for number, line in source.lines():
        yield number, line.strip(" \t\x1a") if line.strip() else ""


def _sentences(rows: Iterator[Row]) -> Iterator[list[Row]]:
    for is_filled, group in groupby(rows, lambda row: bool(row.fields)):
        if is_filled:
            yield list(group)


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

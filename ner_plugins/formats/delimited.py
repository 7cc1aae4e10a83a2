"""CSV and TSV, as spreadsheets save and open them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.files import MAX_CHARACTERS, bounded_lines, is_stream
from ner_plugins.formats.mention_rows import is_table_of_mentions, table_of
from ner_plugins.formats.source import BYTE_ORDER_MARK, Source
from ner_plugins.formats.tables import Row, TableOptions, heading_among, read_table
from ner_plugins.formats.target import Target

SEPARATORS = ",;\t|"

_SAMPLED_LINES = 500
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*')  # Excel's
_LONE_QUOTE = re.compile(r'(?:^|\t)"\t', re.MULTILINE)
# A spreadsheet computes a cell that begins so. An apostrophe before it makes it text.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_FIRST_OF_A_FORMULA = frozenset("'=+-@\t\r")


def read_csv(
    source: Source,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    token_column: int | None = None,
    tag_columns: Sequence[int] | None = None,
) -> Iterator[Document]:
    """The file shows its separator, so this reads TSV too."""
    options = TableOptions(text_column, id_column, token_column, tag_columns)
    with delimited_rows(source, partial(separator_of, text_column=text_column)) as (
        rows,
        separator,
    ):
        first, rest = list(islice(rows, 1)), rows
        if first and is_table_of_mentions(first[0][1]):
            rest = ((line, list(map(_without_apostrophe, cells))) for line, cells in rows)
        yield from read_table(source, chain(first, rest), options, separator)


@contextmanager
def delimited_rows(
    source: Source, choose_separator: Callable[..., str], judged_lines: int = _SAMPLED_LINES
) -> Iterator[tuple[Iterator[Row], str]]:
    """The rows, and their separator. Unless the file declares it, that is chosen from the first
    lines and the one that is `usual` for the file's name. The `judged_lines` tell whether a
    quotation mark in a TSV is only a character."""
    with source.opened(newline="") as file:
        lines = (line.removeprefix(BYTE_ORDER_MARK) for line in bounded_lines(file, source.path))
        head = list(islice(lines, judged_lines))
        if (
            head
            and (declared := _DECLARED_SEPARATOR.fullmatch(head[0]))
            and declared[1] in SEPARATORS
        ):
            separator, head[0] = declared[1], "\n"
        else:
            is_tsv = source.plain_name.suffix.lower() == ".tsv"
            separator = choose_separator(head[:_SAMPLED_LINES], usual="\t" if is_tsv else ",")
        yield _rows(source, head, lines, separator), separator


def sample_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    _allow_long_cells()
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(lines, delimiter=separator))
    except csv.Error:
        return rows
    return rows


def separator_of(lines: Sequence[str], text_column: str | int | None, usual: str) -> str:
    """The one that gives a heading with a known name, or else the most rows of one width."""

    def merit(separator: str) -> tuple[int, int, int, bool]:
        rows = sample_rows(lines, separator)
        if (heading := heading_among(rows, text_column)) is not None:
            # A lone name is found by every separator that the file does not use.
            return 2 if len(rows[heading]) > 1 else 0, 0, len(rows[heading]), separator == usual
        widths = Counter(len(row) for row in rows if len(row) > 1).most_common(1) or [(0, 0)]
        return 1, widths[0][1], widths[0][0], separator == usual

    return max(SEPARATORS, key=merit)


def _has_quoting(lines: list[str], separator: str) -> bool:
    """Scripts write TSV with none, so that a quotation mark is only a character."""
    if separator != "\t":
        return True
    tabs = {line.count("\t") for line in lines if line.strip()}
    if len(tabs) == 1 and _LONE_QUOTE.search("".join(lines)):
        return False
    try:
        list(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error as error:
        return len(lines) == _SAMPLED_LINES and "end of data" in str(error) and len(tabs) > 1
    return True


def _rows(source: Source, head: list[str], rest: Iterable[str], separator: str) -> Iterator[Row]:
    lines = chain(head, rest)
    if not _has_quoting(head, separator):
        for line, row in enumerate(lines, 1):
            yield line, row.rstrip("\r\n").split(separator)
        return
    # Whoever types "id, text" puts a space after every separator.
    rows = sample_rows(head[:_SAMPLED_LINES], separator)
    names = [name for name in (rows[heading_among(rows) or 0] if rows else ())[1:] if name]
    is_spaced = bool(names) and all(name.startswith(" ") for name in names)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [] if cells == ["\x1a"] else cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise source.error(
            f"the row that starts here cannot be read ({error}); close each quoted cell, and "
            "double the quotation marks inside it",
            line,
        ) from None


def _allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_csv(documents: Iterable[Document], target: Target) -> None:
    _write(documents, target, ",")


def write_tsv(documents: Iterable[Document], target: Target) -> None:
    _write(documents, target, "\t")


def _write(documents: Iterable[Document], target: Target, separator: str) -> None:
    with table_of(documents, target) as rows, target.opened() as file:
        if not is_stream(target.path):
            file.write(BYTE_ORDER_MARK)  # Without it, Excel does not read UTF-8.
        csv.writer(file, delimiter=separator).writerows(map(_as_plain_cells, rows))


def _as_plain_cells(cells: Sequence[Any]) -> list[Any]:
    return [
        f"'{cell}"
        if type(cell) is str and cell[:1] in _FIRST_OF_A_FORMULA and _FORMULA.match(cell)
        else cell
        for cell in cells
    ]

"""Excel's workbooks. A cell is read as it is shown, and text is never written as a formula."""

import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, time
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import open_file
from ner_plugins.formats.mention_rows import table_of
from ner_plugins.formats.source import Source
from ner_plugins.formats.tables import Row, TableOptions, heading_among, read_table
from ner_plugins.formats.target import Target

MAX_MEGABYTES = 1000  # once unpacked
# Excel's own limits.
MAX_ROWS, MAX_CELL = 1_048_576, 32_767

_TOP_ROWS = 200
# A workbook spells a control character as _x000D_.
_SPELT = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_NEEDS_SPELLING = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN_START = re.compile(rb"[^<]*(?:(?:<\?xml[^<>]*>|<!--[^<>]*-->)\s*)*<\w")
# What openpyxl lets through from a damaged file.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, SyntaxError),
    *(LookupError, ValueError, TypeError, AttributeError, OverflowError),
)


def read(
    source: Source,
    text_column: str | int | None = None,
    id_column: str | int | None = None,
    token_column: int | None = None,
    tag_columns: Sequence[int] | None = None,
    sheet: str | None = None,
) -> Iterator[Document]:
    options = TableOptions(text_column, id_column, token_column, tag_columns)
    return read_table(source, sheet_rows(source, sheet, text_column), options)


def sheet_rows(source: Source, name: str | None, text_column: str | int | None) -> Iterator[Row]:
    from openpyxl import load_workbook

    # It warns of styles and extensions that it would not save, and nothing is saved.
    warnings.filterwarnings(
        "ignore", category=UserWarning, module="openpyxl.(reader|styles|worksheet._reader)"
    )
    content = BytesIO(source.content(MAX_MEGABYTES))
    with _reading(source):
        _check_parts(ZipFile(content), source)
        workbook = load_workbook(content, read_only=True, data_only=True, keep_links=False)
        for number, cells in enumerate(_chosen(workbook.worksheets, name, text_column, source), 1):
            if number > MAX_ROWS:
                raise source.error(f"has over {MAX_ROWS:,} rows, which is the limit; split it")
            yield number, list(map(_shown, cells))


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        raise source.error(
            f"is not a sound workbook ({str(error)[:100]}); save it from the spreadsheet as .xlsx, "
            "without a password"
        ) from None


def _check_parts(archive: ZipFile, source: Source) -> None:
    if sum(part.file_size for part in archive.infolist()) > MAX_MEGABYTES * 10**6:
        raise source.error(f"has over {MAX_MEGABYTES} MB unpacked, which is the limit; split it")
    for part in archive.infolist():
        if part.flag_bits & 1:
            raise BadZipFile("it is encrypted")
        with archive.open(part) as file:
            start = file.read(1 << 12).replace(b"\0", b"")
        # Entities are declared before the first element, where spreadsheets put nothing.
        is_xml = start.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"<") or start.isspace()
        is_picture = part.filename.lower().endswith((".svg", ".vml"))
        if is_xml and not is_picture and not _PLAIN_START.match(start):
            raise BadZipFile(f"{part.filename} has declarations before its content")


def _chosen(
    sheets: list[Any], name: str | None, text_column: str | int | None, source: Source
) -> Iterator[Sequence[Any]]:
    """The rows of the named sheet, or else of the first that has a known heading, or any cell."""
    for sheet in sheets:
        sheet.reset_dimensions()  # Some programs state them wrongly.
    titles = [sheet.title for sheet in sheets]
    if name is not None:
        if name not in titles:
            raise source.error(f"has no sheet {name!r}; give --sheet one of {titles}")
        return sheets[titles.index(name)].iter_rows()
    tops = {
        sheet.title: [list(map(_shown, cells)) for cells in sheet.iter_rows(max_row=_TOP_ROWS)]
        for sheet in sheets
        if sheet.sheet_state == "visible"
    }
    filled = [title for title, rows in tops.items() if any(map(any, rows))]
    if not filled:
        return iter(())
    headed = (title for title in filled if heading_among(tops[title], text_column) is not None)
    chosen = next(headed, filled[0])
    for title in filled:
        if title != chosen:
            source.warn(
                "sheets passed over", f"read the sheet {chosen!r} but not {title!r}; see --sheet"
            )
    return sheets[titles.index(chosen)].iter_rows()


def _shown(cell: Any) -> str:
    value = cell.value
    if type(value) is str:
        return _SPELT.sub(lambda match: chr(int(match[1], 16)), value) if "_x" in value else value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        # The format 000 is how a spreadsheet keeps the zeros of 007.
        with suppress(IndexError):  # Some programs write no styles.
            if not cell.number_format.strip("0"):
                return str(int(value)).zfill(len(cell.number_format))
        return str(int(value))
    return str(value)


def write(documents: Iterable[Document], target: Target) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def as_cell(value: Any) -> Any:
        if type(value) is int and abs(value) >= 10**15:  # A spreadsheet keeps 15 digits.
            value = str(value)
        if type(value) is not str:
            return value
        value.encode()  # Half a character is refused as in any other format.
        value = _NEEDS_SPELLING.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(value) > MAX_CELL:
            message = f"cut {value[:40]!r} to the {MAX_CELL:,} characters of a cell; csv holds all"
            target.warn("cells cut short", message)
        if not value.startswith(("=", "#")):
            return value[:MAX_CELL]
        cell = WriteOnlyCell(sheet, value[:MAX_CELL])
        cell.data_type, cell.quotePrefix = "s", True  # Also when someone edits it.
        return cell

    workbook = Workbook(write_only=True)
    with table_of(documents, target) as rows:
        sheet = workbook.create_sheet("mentions")
        sheet.freeze_panes = "A2"
        try:
            for number, cells in enumerate(rows, 1):
                if number > MAX_ROWS:
                    cause = f"would have over {MAX_ROWS:,} rows, which is a sheet's limit"
                    raise InputError(f"{cause}; write csv, or split the input", target.path)
                sheet.append(list(map(as_cell, cells)))
        finally:
            # Saving is also what removes openpyxl's temporary copy of the rows.
            workbook.save(content := BytesIO())
    with open_file(target.scratch, "wb") as file:
        file.write(content.getbuffer())

"""Excel's workbooks. A cell is read as it is shown, and text is never written as a formula."""

import re
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile, ZipFile

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import open_file
from ner_plugins.formats.mention_rows import table_of
from ner_plugins.formats.source import Source
from ner_plugins.formats.tables import Row, TableOptions, heading_among, read_table
from ner_plugins.formats.target import Target

if TYPE_CHECKING:
    from ner_plugins.formats.xlsx_sheets import Sheet, Workbook

MAX_MEGABYTES = 1000  # once unpacked
# Excel's own limits.
MAX_ROWS, MAX_CELL = 1_048_576, 32_767

_TOP_ROWS = 200
# A workbook spells a control character as _x000D_.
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
    from ner_plugins.formats.xlsx_sheets import Workbook  # loads openpyxl

    # It warns of styles and extensions that it would not save, and nothing is saved.
    warnings.filterwarnings(
        "ignore", category=UserWarning, module="openpyxl.(reader|styles|worksheet._reader)"
    )
    content = BytesIO(source.content(MAX_MEGABYTES))
    with _reading(source):
        _check_parts(ZipFile(content), source)
        workbook = Workbook(content)
        sheet = _chosen(workbook, name, text_column, source)
        for number, cells in workbook.rows(sheet) if sheet else ():
            if number > MAX_ROWS:
                raise source.error(f"has over {MAX_ROWS:,} rows, which is the limit; split it")
            yield number, cells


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
    workbook: Workbook, name: str | None, text_column: str | int | None, source: Source
) -> Sheet | None:
    """The named sheet, or else the first that has a known heading, or any cell."""
    sheets = {sheet.title: sheet for sheet in workbook.sheets}
    if not sheets:
        remedy = "save it as an ordinary Excel workbook, not as Strict Open XML"
        raise source.error(f"has no sheet that can be read; {remedy}")
    if name is not None:
        if name not in sheets:
            raise source.error(f"has no sheet {name!r}; give --sheet one of {list(sheets)}")
        return sheets[name]
    tops = {
        title: [cells for _, cells in islice(workbook.rows(sheet), _TOP_ROWS)]
        for title, sheet in sheets.items()
        if sheet.is_visible
    }
    filled = [title for title, rows in tops.items() if any(map(any, rows))]
    if not filled:
        return None
    headed = (title for title in filled if heading_among(tops[title], text_column) is not None)
    chosen = next(headed, filled[0])
    for title in filled:
        if title != chosen:
            source.warn(
                "sheets passed over", f"read the sheet {chosen!r} but not {title!r}; see --sheet"
            )
    return sheets[chosen]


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

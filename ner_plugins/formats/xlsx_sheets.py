"""A workbook's rows, with each cell as it is shown.

openpyxl reads the workbook's parts, and tells what a number or a date is. Its own loop over rows is
several times slower than the one here, since it builds objects for every cell.
"""

import re
from collections.abc import Iterator
from datetime import datetime, time
from functools import lru_cache
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element, SubElement, fromstring, iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.styles.stylesheet import Stylesheet
from openpyxl.utils import column_index_from_string
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import ARC_STYLE, SHEET_MAIN_NS

from ner_plugins.formats.tables import Row

_ROW, _CELL, _VALUE, _INLINE, _RUN, _TEXT = (
    f"{{{SHEET_MAIN_NS}}}{name}" for name in ("row", "c", "v", "is", "r", "t")
)
# A workbook spells a control character as _x000D_.
_SPELT = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_REMEMBERED_VALUES = 4096


class Sheet(NamedTuple):
    title: str
    is_visible: bool
    part: str


class Workbook:
    def __init__(self, file: IO[bytes]) -> None:
        reader = ExcelReader(file, read_only=True, keep_links=False)
        reader.read_manifest()
        reader.read_strings()
        reader.read_workbook()
        self._archive, self._strings = reader.archive, reader.shared_strings
        self.sheets = [
            Sheet(sheet.name, sheet.state == "visible", link.target)
            for sheet, link in reader.parser.find_sheets()
            if link.target in reader.valid_files and "chartsheet" not in link.Type
        ]
        has_styles = ARC_STYLE in reader.valid_files  # Some programs write none.
        styles = Stylesheet.from_tree(
            fromstring(self._archive.read(ARC_STYLE) if has_styles else "<styleSheet/>")
        )
        formats = BUILTIN_FORMATS | styles.custom_formats
        self._number_formats = {
            style: formats.get(each.numFmtId) for style, each in enumerate(styles.cellXfs.xf)
        }
        self._parser = WorkSheetParser(
            None,
            self._strings,
            True,
            reader.wb.epoch,
            styles.date_formats,
            styles.timedelta_formats,
        )
        self._shown_value = lru_cache(_REMEMBERED_VALUES)(self._parsed_value)

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        """A sheet leaves out empty rows. One stands for each run of them."""
        number = 0
        with self._archive.open(sheet.part) as file:
            for _, element in iterparse(file):
                if element.tag == _ROW:
                    following = number + 1
                    number = max(following, int(float(element.get("r", 0))))
                    if number > following:
                        yield following, []
                    yield number, self._cells(element)
                    element.clear()

    def _cells(self, row: Element) -> list[str]:
        cells: list[str] = []
        for cell in row.findall(_CELL):
            letters = cell.get("r", "").rstrip("0123456789")
            place = column_index_from_string(letters) - 1 if letters else len(cells)
            if place == len(cells):
                cells.append(self._shown(cell))
            else:
                cells += [""] * (place + 1 - len(cells))
                cells[place] = self._shown(cell)
        return cells

    def _shown(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            text = _inline_text(cell.find(_INLINE))
        elif not (value := cell.findtext(_VALUE)):
            return ""
        elif kind == "s":
            text = self._strings[int(value)]
        else:
            text = self._shown_value(kind, cell.get("s", "0"), value)
        return _SPELT.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text

    def _parsed_value(self, kind: str, style: str, written: str) -> str:
        cell = Element(_CELL, t=kind, s=style)
        SubElement(cell, _VALUE).text = written
        parsed = self._parser.parse_cell(cell)
        value = parsed["value"]
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, datetime):
            return str(value.date() if value.time() == time() else value)
        if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
            # The format 000 is how a spreadsheet keeps the zeros of 007.
            pattern = self._number_formats.get(parsed["style_id"]) or ""
            return str(int(value)).zfill(0 if pattern.strip("0") else len(pattern))
        return str(value)


def _inline_text(string: Element | None) -> str:
    """Its text, or that of its runs in different fonts, without the guides to pronunciation."""
    if string is None:
        return ""
    text = string.findtext(_TEXT, "")
    for run in string.findall(_RUN):
        text += run.findtext(_TEXT, "")
    return text

"""Our loop over a sheet's rows, on what spreadsheets write."""

import datetime
import random
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents
from ner_plugins.formats.xlsx_sheets import Workbook

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
SHOWN = [
    ("NA", "General", "NA"),
    (" a\nb ", "@", " a\nb "),
    (7, "General", "7"),
    (7, "000", "007"),
    (-1.5, "0.0", "-1.5"),
    (False, "General", "FALSE"),
    (datetime.datetime(2020, 1, 5), "d/m/yyyy", "2020-01-05"),
    (datetime.datetime(2020, 1, 5, 6), "m/d/yy h:mm", "2020-01-05 06:00:00"),
    (datetime.timedelta(hours=3), "[h]:mm:ss", "3:00:00"),
]


def saved(book):
    book.save(file := BytesIO())
    return file


def rows_of(file):
    workbook = Workbook(file)
    return list(workbook.rows(workbook.sheets[0]))


def test_scattered_cells_keep_their_places_and_formats():
    chance, book, expected = random.Random(0), openpyxl.Workbook(), {}
    for _ in range(200):
        place = chance.randint(1, 150), chance.randint(1, 30)
        cell = book.active.cell(*place)
        cell.value, cell.number_format, expected[place] = chance.choice(SHOWN)
    rows = rows_of(saved(book))
    found = {(row, at): cell for row, cells in rows for at, cell in enumerate(cells, 1) if cell}
    assert found == expected


def test_shared_strings_runs_formulas_and_rows_without_numbers():
    sheet = (
        '<row><c t="s"><v>1</v></c><c t="s"><v>0</v></c><c t="e"><v>#N/A</v></c></row>'
        '<row r="900"><c r="B900" t="inlineStr"><is><r><t>東</t></r><r><rPr/><t>京</t></r>'
        '<rPh><t>トウキョウ</t></rPh></is></c><c t="str"><f>A1</f><v>b</v></c><c><f>1</f></c>'
        "<c><v>7</v></c></row>"
    )
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    with ZipFile(saved(openpyxl.Workbook())) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    del parts["xl/styles.xml"]
    parts["xl/worksheets/sheet1.xml"] = (
        f"<worksheet {MAIN}><sheetData>{sheet}</sheetData></worksheet>"
    )
    parts["xl/s.xml"] = f"<sst {MAIN}><si><t>a_x000D_</t></si><si><t>b</t></si></sst>"
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace(
        "<Override", f'<Override PartName="/xl/s.xml" ContentType="{kind}"/><Override', 1
    )
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert rows_of(file) == [(1, ["b", "a\r", "#N/A"]), (2, []), (900, ["", "東京", "b", "", "7"])]


def test_a_strict_workbook_is_not_taken_for_an_empty_one(tmp_path):
    usual = b"schemas.openxmlformats.org/officeDocument/2006/relationships"
    strict = b"purl.oclc.org/ooxml/officeDocument/relationships"
    with ZipFile(saved(openpyxl.Workbook())) as parts, ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name in parts.namelist():
            archive.writestr(name, parts.read(name).replace(usual, strict))
    with pytest.raises(InputError, match="not as Strict Open XML"):
        list(read_documents(tmp_path / "a.xlsx"))

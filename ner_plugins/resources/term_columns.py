"""Which columns of a table of terms hold the names, the labels and the codes."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from ner_plugins.formats.source import Source

Rows = Sequence[Sequence[str]]

# For each role, its headings in order of preference. They are matched in lower case, with spaces.
_NAME = (
    r"names?|terms?|名称|名稱|术语|術語|词|词条",
    r"(?:preferred|pref|concept) ?(?:label|name|term)|str",
    r".+ (?:name|term)|text|phrase|pattern|keyword",
    r"description",
)
_CODE = (r"codes?|编码|編碼|代码|代碼", r"concept id|cui", r".+ code", r"id|编号", r".+ id")
_LABEL = (r"labels?|类别|類別|类型|類型|标签", r"(?:entity )?type|category")
_SYNONYMS = re.compile(r"synonyms?(?: \d+)?|alias(?:es)?|同义词|同義詞|别名|別名")
_LIKE_A_CODE = re.compile(r"(?=.*[0-9])[!-~]+")
_TITLE_ROWS = 20


class TermColumns(NamedTuple):
    name: int
    label: int | None = None
    code: int | None = None
    synonyms: Sequence[int] = ()

    @property
    def width(self) -> int:
        return 1 + max(self.name, self.label or 0, self.code or 0, *self.synonyms)

    @classmethod
    def named(cls, heading: Sequence[str], source: Source) -> TermColumns:
        def only(patterns: Sequence[str], role: str) -> int | None:
            places = _places(heading, patterns)
            if len(places) > 1:
                raise source.error(
                    f"it is not clear which of {[heading[place] for place in places]} holds the "
                    f"{role}; head that column {role!r}, and no other"
                )
            return next(iter(places), None)

        name, label, code = only(_NAME, "name"), only(_LABEL, "label"), only(_CODE, "code")
        if name is None:  # Ontologies call a concept's name its label.
            name, label = label or 0, None
        synonyms = [at for at, cell in enumerate(heading) if _SYNONYMS.fullmatch(_plain(cell))]
        for place, cell in enumerate(heading):
            if cell.strip() and place not in (name, label, code, *synonyms):
                message = f"the column {cell!r} was not read; those read are name, label, code"
                source.warn("columns passed over", f"{message} and synonyms")
        return cls(name, label, code, synonyms)


def heading_in(rows: Rows) -> int | None:
    """The first row that names a column of names. Only narrower rows, titles, may lie above it."""
    widest = 0
    for index, row in enumerate(rows[:_TITLE_ROWS]):
        width = sum(bool(cell.strip()) for cell in row)
        if width > widest and _is_heading(row, width):
            return index
        widest = max(widest, width)
    return None


def _is_heading(row: Sequence[str], width: int) -> bool:
    """ "long term" is a name, unless a heading stands beside it."""
    has_code, has_label = _places(row, _CODE), _places(row, _LABEL)
    if _places(row, _NAME[:2]):
        return not any(map(_LIKE_A_CODE.fullmatch, row)) or bool(has_code or has_label)
    if _places(row, _NAME):
        return bool(has_code or has_label)
    return width == 2 and bool(has_code and has_label)


def columns_by_content(rows: Rows, source: Source) -> tuple[TermColumns, int]:
    """For a table with no known heading: its columns, and the first row that is a term.

    Codes have digits and no spaces. Of the other columns, that with more kinds of cell has names.
    """
    columns = {
        place: filled
        for place, cells in enumerate(zip_longest(*rows, fillvalue=""))
        if (filled := [cell.strip() for cell in cells if cell.strip()])
    }
    coded = [place for place, cells in columns.items() if _are_codes(cells)]
    code = coded[-1] if coded and len(columns) > 1 else None
    others = [place for place in columns if place != code]
    others.sort(key=lambda place: -len({*columns[place]}))
    # In "p53, GENE" the first cell only looks like a code.
    if code is not None and code < others[0] and _are_labels(columns[others[0]]):
        others.insert(0, code)
        code = None
    if len(others) > 2:
        raise source.error(
            "it is not clear which columns hold the names, labels and codes; add a first row "
            "that calls them name, label and code"
        )
    found = TermColumns(others[0], next(iter(others[1:]), None), code)
    if code is None:
        return found, 0
    # A heading in words that are not known here is the row above the first code.
    first = next(at for at, row in enumerate(rows) if _LIKE_A_CODE.fullmatch(_cell(row, code)))
    if not first or not _cell(rows[first - 1], code):
        return found, 0
    source.warn("headings", f"{list(rows[first - 1])} was taken for the heading")
    return found, first


def _are_codes(cells: list[str]) -> bool:
    like = [cell for cell in cells if _LIKE_A_CODE.fullmatch(cell)]
    return bool(like) and len(like) >= 0.9 * (len(cells) - 1)


def _are_labels(cells: list[str]) -> bool:
    return 3 * len({*cells}) <= len(cells) or (len(cells) > 1 and len({*cells}) == 1)


def _cell(row: Sequence[str], place: int) -> str:
    return row[place].strip() if place < len(row) else ""


def _places(heading: Sequence[str], patterns: Sequence[str]) -> list[int]:
    cells = list(map(_plain, heading))
    matches = ([at for at, cell in enumerate(cells) if re.fullmatch(p, cell)] for p in patterns)
    return next(filter(None, matches), [])


def _plain(cell: str) -> str:
    return " ".join(re.sub(r"[_-]", " ", cell[:100]).lower().split())

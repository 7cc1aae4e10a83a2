"""The components or the radical of each character, from Unihan, from Make Me a Hanzi's
`dictionary.txt`, or from a table in JWE's format: a character and then its parts, on each line."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, numbered_lines

CharacterTable = dict[str, tuple[str, ...]]
_Row = tuple[str, tuple[str, ...]]

# Tables also come back from spreadsheets, with commas or semicolons and quotes.
_FIELD = re.compile(r'[^\s,;"，；、\ufeff\x00]+')
_UNIHAN_ROW = re.compile(r"U\+([0-9A-F]{4,5})\s+(k\w+)\s+(.+)")
_RADICAL_AND_STROKES = re.compile(r"([0-9]{1,3})'*\.-?[0-9]+")
_KANGXI_RADICALS = [unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)]
_LAYOUT_OR_UNKNOWN = re.compile("[\u2ff0-\u2fff？?]")


def split_fields(line: str) -> list[str]:
    return _FIELD.findall(line)


def table_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither empty nor comments."""
    for number, line in numbered_lines(path, encoding):
        if (first := _FIELD.search(line)) and not first[0].startswith("#"):
            yield number, line.strip()


def read_character_table(
    path: PathLike, radicals: bool = False, encoding: str = "utf-8"
) -> CharacterTable:
    """Each character's components or, with `radicals`, its one radical."""
    lines = table_lines(path, encoding)
    first = next(lines, None)
    if first is None:
        raise InputError("holds no characters; give a line such as `好 女 子` for each", path)
    parse = _parser_for(first[1])
    table: CharacterTable = {}
    for number, line in chain([first], lines):
        try:
            row = parse(line, radicals)
        except InputError as error:
            raise error.at(path, number) from None
        if row and table.setdefault(*row) != row[1]:
            raise InputError(
                f"{row[0]} was listed before with other parts; keep one of its rows", path, number
            )
    if not table:
        raise InputError("has no kRSUnicode rows; give Unihan_IRGSources.txt", path)
    return table


def _parser_for(line: str) -> Callable[[str, bool], _Row | None]:
    if line.startswith("{"):
        return _hanzi_row
    return _unihan_row if line.startswith("U+") else _plain_row


def _plain_row(line: str, radicals: bool) -> _Row:
    character, *parts = fields = split_fields(line)
    if not parts or any(len(field) > 1 for field in fields):
        raise InputError(
            "expected a character and its parts with spaces between them, as in `好 女 子`, but "
            f"found {line[:60]!r}; mend the row, or start it with # if it is a heading"
        )
    if radicals and len(parts) > 1:
        raise InputError(
            f"{character} has {len(parts)} parts, but a character has one radical; mend the row, "
            "or use the table as components"
        )
    return character, tuple(parts)


def _hanzi_row(line: str, radicals: bool) -> _Row:
    key = "radical" if radicals else "decomposition"
    try:
        entry = json.loads(line)
        (character,), parts = entry["character"], _LAYOUT_OR_UNKNOWN.sub("", entry[key])
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError(
            f'expected a JSON object with one "character" and its "{key}", as in Make Me a '
            f"Hanzi's dictionary.txt, but found {line[:60]!r}; mend or remove the row"
        ) from None
    # A character that does not come apart is its own component.
    return character, tuple(parts or character)


def _unihan_row(line: str, radicals: bool) -> _Row | None:
    if not radicals:
        raise InputError("Unihan gives radicals, not components; use the table as radicals")
    row = _UNIHAN_ROW.fullmatch(line)
    if row and row[2] != "kRSUnicode":
        return None
    index = row and _RADICAL_AND_STROKES.match(row[3])
    if not row or not index or not 1 <= int(index[1]) <= len(_KANGXI_RADICALS):
        raise InputError(
            "expected a Unihan row such as `U+597D kRSUnicode 38.3`, with a radical from 1 to "
            f"{len(_KANGXI_RADICALS)}, but found {line[:60]!r}; mend or remove the row"
        )
    # An apostrophe marks a radical's simplified form. Both scripts get the one radical.
    return chr(int(row[1], 16)), (_KANGXI_RADICALS[int(index[1]) - 1],)

"""Telling the formats that are plain lines from each other, by the start of a file."""

import re
from collections import Counter

from ner_plugins.formats.columns import TOKEN_HEADING, split_row, unquoted
from ner_plugins.formats.delimited import sample_rows
from ner_plugins.formats.inline import is_list_of_mentions
from ner_plugins.formats.pubtator import TEXT_LINE
from ner_plugins.formats.source import HEAD_BYTES
from ner_plugins.formats.tables import SENTENCE_HEADING, are_rows_of_tokens, heading_among
from ner_plugins.formats.tag_columns import NO_PREFIX, notation_of
from ner_plugins.formats.webanno import SIGNATURE

_NEARLY_ALL = 0.9
_FEW_ROWS = 5


def formats_of_lines(head: str, is_tsv: bool, is_columns: bool) -> list[str]:
    """Those that would read it. `is_columns` is what the name or an option suggests."""
    lines = re.split(r"\r\n?|\n", head)
    if len(lines) > 1 and len(head) > HEAD_BYTES // 8:
        lines.pop()  # It may be cut short.
    filled = [line for line in lines if line.strip()]
    if not filled:
        return ["conll" if is_tsv or is_columns else "text"]
    if filled[0].startswith(SIGNATURE):
        return ["webanno"]
    if (match := TEXT_LINE.fullmatch(filled[0])) and " " not in match[1]:
        return ["pubtator"]
    rows = [line for line in filled if not line.startswith(("#", "-DOCSTART-"))] or filled
    heading = _heading(lines, "\t")
    if _have_tags([unquoted(split_row(line)) for line in rows]):
        is_numbered = any(map(SENTENCE_HEADING.fullmatch, heading))
        return ["tsv" if is_numbered and any(map(TOKEN_HEADING.fullmatch, heading)) else "conll"]
    if is_tsv or is_columns:
        return ["conll" if is_columns or (_are_short(rows) and not heading) else "tsv"]
    if _are_inline(lines):
        return ["inline"]
    if len(heading) > 1:
        return ["tsv"]
    for separator in ",;":
        cells = sample_rows(rows, separator)
        if _have_tags(cells) or (len(_heading(rows[:1], separator)) > 1 and _usual_width(cells)):
            return ["csv"]
    if all("\t" in row.strip() for row in rows) and len(rows) > 1:
        return ["conll" if _are_short(rows) else "tsv", "text"]
    return ["text"]


def _heading(lines: list[str], separator: str) -> list[str]:
    rows = sample_rows(lines[:50], separator)
    return [] if (index := heading_among(rows)) is None else [cell.strip() for cell in rows[index]]


def _usual_width(rows: list[list[str]]) -> int | None:
    """The number of columns, if nearly all rows have it and it is more than one."""
    for width, count in Counter(map(len, rows)).most_common(1):
        if width > 1 and count >= _NEARLY_ALL * len(rows) - (len(rows) > 3):
            return width
    return None


def _have_tags(rows: list[list[str]]) -> bool:
    width = _usual_width(rows)
    # A line or two of prose is as regular as any table, and "o" and "E-mail" are words.
    is_too_little = len(rows) < _FEW_ROWS and (width or 0) > 2 * len(rows)
    if is_too_little or not are_rows_of_tokens(rows):
        return False
    # Where rows differ in width, the tags are still next to the token, or last.
    for place in range(1, width) if width else (1, -1):
        cells = Counter(row[place] for row in rows if len(row) > max(1, place))
        if (notation := notation_of(cells)) is None or 2 * cells.total() < len(rows):
            continue
        has_prefixes = notation != NO_PREFIX and max(map(len, cells)) > 2
        signs = bool(width), has_prefixes, "O" in cells
        if sum(signs) >= 2:
            return True
    return False


def _are_short(rows: list[str]) -> bool:
    """Whether nearly no cell has a space, as with tokens."""
    return sum(" " not in row.strip() or "\t" not in row for row in rows) >= _NEARLY_ALL * len(rows)


def _are_inline(lines: list[str]) -> bool:
    """A list of mentions follows a sentence, and a blank line follows it."""
    triples = zip(lines, lines[1:], [*lines[2:], ""], strict=False)
    lists = [
        _fits(mentions, sentence) and not after.strip()
        for sentence, mentions, after in triples
        if is_list_of_mentions(mentions)
    ]
    return bool(lists) and all(lists) and 20 * len(lists) >= sum(map(bool, lines)) / 2


def _fits(mentions: str, sentence: str) -> bool:
    """Whether the first pair could be tokens of the sentence, as "1,000 people" could not."""
    first, last = re.findall(r"\d+", mentions)[:2]
    return int(first) <= int(last) < len(sentence.split())

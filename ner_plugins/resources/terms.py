"""A user's terms: a list of names, a table of names with labels and codes, or an OBO ontology."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ner_plugins.core.files import PathLike, is_stream
from ner_plugins.formats.delimited import SEPARATORS, delimited_rows, sample_rows
from ner_plugins.formats.source import Source, data_files_of
from ner_plugins.formats.tables import Row
from ner_plugins.formats.xlsx import sheet_rows
from ner_plugins.resources.obo import is_obo, obo_names
from ner_plugins.resources.term_columns import TermColumns, columns_by_content, heading_in

MAX_TERMS = 5_000_000
MAX_NAME = 1000  # characters

_SAMPLED_ROWS = 500
_DELIMITED = (".csv", ".tsv")
# Neither "1,2-diol" nor "pain, neck" has a second column.
_COLUMN_MARK = re.compile(r"\t|[;|](?! )|(?<!\d),(?! )|,(?=[^\W\d])")
_BETWEEN_SYNONYMS = re.compile(r"[|;；\n]")
# pandas writes whole numbers so. ICD-9's 250.0 has fewer digits.
_WHOLE_NUMBER = re.compile(r"\d{5,}\.0")
_MANGLED_NUMBER = re.compile(r"\d[.,]\d+E\+\d\d")


class Term(NamedTuple):
    """One name. A concept with synonyms is several terms of one code, its own name first.

    `branch` is the part of an ontology that it belongs to, which OBO calls a namespace.
    """

    name: str
    label: str | None = None
    code: str | None = None
    branch: str | None = None


def read_terms(path: PathLike, encoding: str = "utf-8") -> list[Term]:
    """The distinct terms of a file, or of the files in a folder or zip, in their order."""
    source, terms = Source(Path(path), encoding), dict[Term, None]()
    if is_stream(path):
        raise source.error("is a stream, and terms are read twice; save them as a file")
    with data_files_of(source) as files:
        for file in files:
            for line, term in _terms_of(file):
                if len(term.name) > MAX_NAME:
                    cause = f"{term.name[:40]!r} has over {MAX_NAME:,} characters"
                    file.warn("names left out", f"{cause}, so it is left out", line)
                    continue
                terms[term] = None
                if len(terms) > MAX_TERMS:
                    cause = f"has over {MAX_TERMS:,} terms, which is the limit"
                    raise source.error(f"{cause}; keep those of your subject")
    source.findings.log_totals(source.path)
    if not terms:
        raise source.error("holds no terms; give one name a line, a table of names, or an OBO file")
    return list(terms)


def _terms_of(source: Source) -> Iterator[tuple[int, Term]]:
    suffix = source.plain_name.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        yield from _from_table(source, sheet_rows(source, None, "name"))
    elif suffix in (".xls", ".ods", ".owl", ".rdf", ".ttl", ".xml", ".json", ".jsonl"):
        raise source.error("is no list of terms that can be read; save it as CSV, XLSX or OBO")
    elif suffix == ".obo" or is_obo(head := source.head()):
        for line, name, code, branch in obo_names(source):
            yield line, Term(_tidy(name), None, code, branch)
    elif _has_columns(head.splitlines()[:_SAMPLED_ROWS], suffix in _DELIMITED):
        # In a list from a database, the first name with a quotation mark may come very late.
        with delimited_rows(source, _separator, MAX_TERMS) as (rows, separator):
            yield from _from_table(source, rows, separator)
    else:
        yield from _from_table(source, ((number, [line]) for number, line in source.lines()))


def _has_columns(lines: list[str], is_delimited: bool) -> bool:
    filled = [line for line in lines if line.strip()]
    if is_delimited or any("\t" in line.strip() for line in filled):
        return True
    rows = sample_rows(filled, _separator(filled, ","))
    if (heading := heading_in(rows)) is not None:
        return len(rows[heading]) > 1
    return 2 * sum(bool(_COLUMN_MARK.search(line)) for line in filled) > len(filled)


def _separator(lines: Sequence[str], usual: str) -> str:
    """The one that gives a heading of several columns, or else parts the most rows."""

    def merit(separator: str) -> tuple[bool, bool, int, bool]:
        rows = sample_rows(lines, separator)
        heading = heading_in(rows)
        parted = sum(len(row) > 1 for row in rows)
        has_columns = heading is not None and len(rows[heading]) > 1
        # No name holds a tab, while many hold commas.
        return has_columns, separator == "\t" and parted > 0, parted, separator == usual

    return max(SEPARATORS, key=merit)


def _from_table(
    source: Source, rows: Iterable[Row], separator: str | None = None
) -> Iterator[tuple[int, Term]]:
    """`separator` is that of a delimited file, where a lone column may hold it without quotes."""
    filled = (row for row in rows if "".join(row[1]).strip() not in ("", "```"))
    head = list(islice(filled, _SAMPLED_ROWS))
    if not head:
        return
    sample = [cells for _, cells in head]
    heading = heading_in(sample)
    is_list = _is_list(sample, separator) if heading is None else len(sample[heading]) == 1
    if is_list:
        columns, first = TermColumns(0), 0 if heading is None else heading + 1
    elif heading is None:
        columns, first = columns_by_content(sample, source)
    else:
        columns, first = TermColumns.named(sample[heading], source), heading + 1
    for line, cells in head[: max(first - 1, 0)]:
        title = " ".join(filter(None, cells))[:60]
        source.warn("title rows passed over", f"{title!r} was taken for a title", line)
    top = sample[first - 1] if first else None
    width = len(top) if top else Counter(map(len, sample)).most_common(1)[0][0]
    for line, cells in chain(head[first:], filled):
        if cells == top:
            continue
        if is_list:
            cells = [(separator or " ").join(cells).strip(separator)]
        elif any(map(str.strip, cells[max(width, columns.width) :])):
            raise source.error(
                f"this row has {len(cells)} cells, and the others {width}; put quotes around a "
                "name that holds the separator",
                line,
            )
        yield from ((line, term) for term in _from_row(source, line, cells, columns))


def _is_list(rows: list[list[str]], separator: str | None) -> bool:
    """Whether there is one column, though a few names such as "pain, neck" may seem to be two."""
    parted = [row for row in rows if any(map(str.strip, row[1:]))]
    if not parted:
        return True
    are_names = not any(_COLUMN_MARK.search(",".join(row)) for row in parted)
    return separator == "," and are_names and 2 * len(parted) <= len(rows)


def _from_row(source: Source, line: int, cells: list[str], columns: TermColumns) -> list[Term]:
    def cell(place: int | None) -> str:
        return "" if place is None or place >= len(cells) else cells[place]

    label, code = _tidy(cell(columns.label)) or None, _tidy(cell(columns.code)) or None
    if code and _MANGLED_NUMBER.fullmatch(code):
        cause = f"the code {code} has lost digits in a spreadsheet"
        raise source.error(f"{cause}; format its column as text, and paste the codes again", line)
    if code and _WHOLE_NUMBER.fullmatch(code):
        code = code.removesuffix(".0")
    synonyms = [each for at in columns.synonyms for each in _BETWEEN_SYNONYMS.split(cell(at))]
    names = list(filter(None, map(_tidy, [cell(columns.name), *synonyms])))
    if not names:
        source.warn("rows without a name", "this row has no name, so it is left out", line)
    return [Term(name, label, code) for name in names]


def _tidy(cell: str) -> str:
    return " ".join(cell.split()).strip("\0\x1a")

"""Reading a table, whatever file it came in: a text a row, a token a row, or a mention a row."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.formats.columns import (
    ENTITY_HEADING,
    TOKEN_HEADING,
    WITHOUT_TOKEN,
    Block,
    place_of,
)
from ner_plugins.formats.mention_rows import documents_of_rows, is_table_of_mentions
from ner_plugins.formats.record_kinds import NAMES_OF_ANNOTATIONS, looks_like_annotation
from ner_plugins.formats.source import Source
from ner_plugins.formats.tag_columns import NO_PREFIX, notation_of, sampled
from ner_plugins.formats.token_layout import detect_layout
from ner_plugins.formats.tokenized import grouped_documents

Row = tuple[int, list[str]]  # with its line

SENTENCE_HEADING = re.compile(r"sent(?:ence)?[ _#-]*(?:id|idx|no\.?|num(?:ber)?)?", re.IGNORECASE)
_TEXT_HEADING = re.compile(r"texts?|文本", re.IGNORECASE)
_LIKELY_TEXT_HEADING = re.compile(
    r"(?:sentence|content|body|note|post|comment|review|message|abstract|tweet)s?|内容|句子|正文",
    re.IGNORECASE,
)
_ID_HEADING = re.compile(r"(?:doc(?:ument)?[ _-]?)?id|编号", re.IGNORECASE)
_SAMPLED_ROWS = 2000
_TITLE_ROWS = 20
_PROSE = 30  # characters, on average


class TableOptions(NamedTuple):
    """Columns go by their heading, or by their number from 1."""

    text_column: str | int | None = None
    id_column: str | int | None = None
    token_column: int | None = None
    tag_columns: Sequence[int] | None = None


def heading_among(
    rows: Sequence[Sequence[str]], text_column: str | int | None = None
) -> int | None:
    """The first row that names a text or a token. A lone word above wider rows is a title."""
    widths = [sum(map(bool, row)) for row in rows[:_TITLE_ROWS]]
    named = [
        index
        for index, row in enumerate(rows[:_TITLE_ROWS])
        if any(_names_a_text(cell.strip(), text_column) for cell in row)
    ]
    usual = Counter(filter(None, widths)).most_common(1)
    # A heading is the first row of full width, so a later "text" is somebody's text.
    full = next(
        (i for i, width in enumerate(widths) if usual and width >= max(2, usual[0][0])), None
    )
    named = [index for index in named if full is None or index <= full]
    index = max(named, key=widths.__getitem__, default=None)
    if index is not None and widths[index] == 1:
        [name], below = filter(None, rows[index]), list(filter(None, widths[index + 1 :]))
        is_sure = _TEXT_HEADING.fullmatch(name.strip()) or _same_name(name.strip(), text_column)
        if not is_sure and len(below) > 1 and min(below) == max(below) > 1:
            return None
    return index


def _names_a_text(cell: str, text_column: str | int | None) -> bool:
    patterns = _TEXT_HEADING, _LIKELY_TEXT_HEADING, TOKEN_HEADING
    return _same_name(cell, text_column) or any(each.fullmatch(cell) for each in patterns)


def _same_name(heading: str, name: str | int | None) -> bool:
    return isinstance(name, str) and heading.casefold() == name.strip().casefold()


def read_table(
    source: Source, rows: Iterable[Row], options: TableOptions, separator: str | None = None
) -> Iterator[Document]:
    """`separator` is that of a delimited file, where a lone column may hold it without quotes."""
    rows = ((line, cells if any(map(str.strip, cells)) else []) for line, cells in rows)
    head = list(islice(rows, _SAMPLED_ROWS))
    if not any(any(cells) for _, cells in head):
        return iter(())
    first = heading_among([cells for _, cells in head], options.text_column)
    has_known_heading = first is not None
    first = _first_full_row(head) if first is None else first
    for line, cells in head[:first]:
        if any(cells):
            title = " ".join(filter(None, cells))[:60]
            source.warn("title rows passed over", f"{title!r} was taken for a title", line)
    top = head[first][1]
    table = _Table(source, top, options, separator)
    sample = [cells for _, cells in table.fitted(head[first + 1 :], quietly=True) if any(cells)]
    tokens = sample if has_known_heading else [top, *sample]
    if options.text_column is None and table.has_a_token_a_row(tokens):
        is_heading = has_known_heading or not table.is_tagged(top, tokens)
        return table.tagged_documents(chain(head[first + is_heading :], rows), is_heading)
    body = (row for row in table.fitted(chain(head[first + 1 :], rows)) if any(row[1]))
    if options.text_column is None and is_table_of_mentions(table.heading):
        return documents_of_rows(source, table.heading, body)
    return table.texts(body, sample)


def _first_full_row(rows: Sequence[Row]) -> int:
    widths = [sum(map(bool, cells)) for _, cells in rows]
    [(usual, _)] = Counter(filter(None, widths)).most_common(1)
    return next(index for index, width in enumerate(widths) if width >= min(usual, 2))


class _Table:
    def __init__(
        self, source: Source, top: list[str], options: TableOptions, separator: str | None
    ) -> None:
        self._source, self._options, self._separator, self._top = source, options, separator, top
        self.heading: list[str] = []
        taken: set[str] = set()
        for number, cell in enumerate(top, 1):
            name = " ".join(cell.split()) or f"column {number}"
            self.heading.append(f"{name} ({number})" if name in taken else name)
            taken.add(name)

    def fitted(self, rows: Iterable[Row], quietly: bool = False) -> Iterator[Row]:
        """Rows as wide as the heading, without its repeats where tables were put together."""
        width = len(self.heading)
        for line, cells in rows:
            if any(cells[width:]) and (width > 1 or self._separator is None):
                raise self._source.error(
                    f"this row has {len(cells)} cells, and the heading {width}; name every "
                    "column, and put quotes around a cell that holds the separator",
                    line,
                )
            if width == 1 and self._separator is not None:
                cells = [self._separator.join(cells)]
            elif len(cells) != width:
                cells = cells[:width] + [""] * (width - len(cells))
            if cells != self._top or width == 1:
                yield line, cells
            elif not quietly:
                self._source.warn("headings", "this row repeats the heading", line)

    def texts(self, rows: Iterable[Row], sample: list[list[str]]) -> Iterator[Document]:
        text, id = self._text_column(sample), self._id_column()
        others = [
            (place, name) for place, name in enumerate(self.heading) if place not in (text, id)
        ]
        for place, name in others:
            cells_of_column = [cells[place] for cells in sample[:100] if cells[place]]
            is_named_so = cells_of_column and name.lower() in NAMES_OF_ANNOTATIONS
            if is_named_so or any(map(_holds_annotation, cells_of_column)):
                message = f"the column {name!r} looks like annotation, which is not read from cells"
                self._source.warn(
                    "fields that look like annotation", f"{message}; it was kept as a field"
                )
        # A spreadsheet often saves empty columns without a name.
        unnamed = {place for place, cell in enumerate(self._top) if not cell.strip()}
        for line, cells in rows:
            if not cells[text]:
                self._source.warn("rows without a text", "this row's text is empty", line)
            fields = {name: cells[at] for at, name in others if cells[at] or at not in unnamed}
            yield Document(cells[text], id=None if id is None else cells[id] or None, fields=fields)

    def _text_column(self, sample: list[list[str]]) -> int:
        if self._options.text_column is not None:
            return self._place(self._options.text_column, "--text-column")
        if named := self._named(_TEXT_HEADING):
            return named[0]
        likely = self._named(_LIKELY_TEXT_HEADING)
        prose = [
            place
            for place, cells in enumerate(zip(*sample, strict=True))
            if _is_prose([cell for cell in cells if cell]) and len(self.heading) > 1
        ]
        if len(candidates := {*likely, *prose}) != 1:
            names = [self.heading[place][:40] for place in sorted(candidates)] or self._names()
            raise self._source.error(
                f"it is not clear which column holds the text; give --text-column one of {names}, "
                "or add a first row that calls it 'text'"
            )
        if not likely:
            message = f"took the column {self.heading[prose[0]]!r} for the text; see --text-column"
            self._source.warn("text columns chosen by their length", message)
        return candidates.pop()

    def _id_column(self) -> int | None:
        if self._options.id_column is not None:
            return self._place(self._options.id_column, "--id-column")
        return next(iter(self._named(_ID_HEADING)), None)

    def _named(self, pattern: re.Pattern[str]) -> list[int]:
        return [place for place, name in enumerate(self.heading) if pattern.fullmatch(name)]

    def _names(self) -> list[str]:
        return [name[:40] for name in self.heading[:15]]

    def _place(self, column: str | int, option: str) -> int:
        places = [place for place, name in enumerate(self.heading) if name == column]
        places += [place for place, name in enumerate(self.heading) if _same_name(name, column)]
        if places:
            return places[0]
        if re.fullmatch(r"-?[0-9]{1,9}", str(column)):
            return place_of(int(column), len(self.heading), self._source)
        raise self._source.error(f"has no column {column!r}; give {option} one of {self._names()}")

    def _tag_columns(self, sample: list[list[str]]) -> list[int]:
        columns = (Counter(map(str.strip, cells)) for cells in zip(*sample, strict=True))
        # Blood groups have an O too, so plain labels count only beside a column of tokens.
        if not (has_tokens := self._names_tokens()) and not are_rows_of_tokens(sample):
            return []
        return [
            place
            for place, cells in enumerate(columns)
            if (notation := notation_of(cells))
            and (
                has_tokens or (notation != NO_PREFIX and max(map(len, cells)) > 2 and "O" in cells)
            )
        ]

    def has_a_token_a_row(self, sample: list[list[str]]) -> bool:
        if self._options.token_column is not None or self._options.tag_columns:
            return True
        if is_table_of_mentions(self.heading):
            return False
        return bool(
            self._tag_columns(sample) or (self._names_tokens() and self._named(ENTITY_HEADING))
        )

    def _names_tokens(self) -> bool:
        return bool(set(self._named(TOKEN_HEADING)) - set(self._named(_TEXT_HEADING)))

    def is_tagged(self, cells: list[str], sample: list[list[str]]) -> bool:
        """Whether this first row is a token's, so that the table has no heading."""
        places = self._tag_columns(sample)
        return any(notation_of(Counter([cells[place].strip()])) for place in places)

    def tagged_documents(self, rows: Iterable[Row], has_heading: bool) -> Iterator[Document]:
        """A sentence ends where a column such as "Sentence #" changes, or else at an empty row."""
        if not has_heading:
            self._top = []
        heading, source = self.heading if has_heading else [], self._source
        sentence = next(iter(self._named(SENTENCE_HEADING)), None) if has_heading else None
        id = self._id_column() if has_heading else None
        if id is not None and self._options.id_column is None and len(self.heading[id]) == 2:
            id = None  # A plain "id" numbers the tokens.
        head, blocks = sampled(_sentences(self.fitted(rows), sentence, id))
        options = self._options.token_column, self._options.tag_columns
        if not head:
            return
        layout = detect_layout(source, [block for _, block in head], heading, *options, None)
        for place, name in enumerate(heading):
            is_read = place in (sentence, id, layout.token_column, *layout.tag_columns)
            if not is_read and any(any(block.columns[place]) for _, block in head):
                source.warn("columns passed over", f"the column {name!r} was not read")
        yield from grouped_documents(
            source,
            (
                (name or None, layout.sentence(source, filled))
                for name, block in blocks
                if (filled := _with_tokens(block, layout.token_column, source))
            ),
        )


def _sentences(
    rows: Iterable[Row], sentence: int | None, id: int | None
) -> Iterator[tuple[str, Block]]:
    """With each, its document's id. A number often stands only on the first row that it is for."""
    current = ["", ""]

    def key(row: Row) -> tuple[str, ...] | None:
        cells = row[1]
        if not any(cells):
            return None
        if id is not None and cells[id]:
            current[0] = cells[id]
        if sentence is not None and cells[sentence]:
            current[1] = cells[sentence]
        return tuple(current)

    if sentence is not None:
        rows = (row for row in rows if any(row[1]))
    for names, group in groupby(rows, key):
        if names is not None:
            lines, cells = zip(*group, strict=True)
            columns = [tuple(map(str.strip, column)) for column in zip(*cells, strict=True)]
            yield names[0], Block(columns, lines)


def _with_tokens(block: Block, tokens: int, source: Source) -> Block | None:
    if "" not in (words := block.columns[tokens]):
        return block
    for line in (line for line, word in zip(block.numbers, words, strict=True) if not word):
        source.warn(*WITHOUT_TOKEN, line)
    kept = [index for index, word in enumerate(words) if word]
    columns = [tuple(column[index] for index in kept) for column in block.columns]
    return Block(columns, [block.numbers[index] for index in kept]) if kept else None


def are_rows_of_tokens(rows: Sequence[Sequence[str]]) -> bool:
    """Whether most have only short cells, so that "E-mail" beside a text is not taken for a tag."""
    short = sum(all(cell.count(" ") < 2 and len(cell) < 80 for cell in row) for row in rows)
    return 2 * short > len(rows)


def _is_prose(cells: list[str]) -> bool:
    """Long, and made of words, which addresses and keys are not."""
    wordy = [cell for cell in cells if (" " in cell or not cell.isascii()) and cell[0] not in "[{"]
    return sum(map(len, wordy)) >= _PROSE * len(cells) > 0


def _holds_annotation(cell: str) -> bool:
    if cell.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return looks_like_annotation(json.loads(cell.translate(str.maketrans("'()", '"[]'))))
    tags = re.split(r"[ ,]+", cell)
    return len(tags) > 2 and looks_like_annotation(tags)

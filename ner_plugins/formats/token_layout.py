"""Which columns hold tokens and which hold tags, in a CoNLL file or a table with a token a row."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import MAX_DIGITS
from ner_plugins.decoding.tags import is_tag
from ner_plugins.formats.columns import TOKEN_HEADING, Block, place_of
from ner_plugins.formats.source import Source
from ner_plugins.formats.tag_columns import NO_PREFIX, TagColumn, notation_of
from ner_plugins.formats.tokenized import Sentence

_DIGITS = "0123456789"
_HAN = regex.compile(r"\p{Han}")


@dataclass(frozen=True)
class TokenLayout:
    token_column: int
    tag_columns: dict[int, TagColumn]
    position_digits: bool

    def sentence(self, source: Source, block: Block) -> Sentence:
        words: Sequence[str] = block.columns[self.token_column]
        if self.position_digits:
            words = [word[0] + word[1:].rstrip(_DIGITS) for word in words]
        mentions = []
        for place, column in self.tag_columns.items():
            try:
                mentions += column.read(source, block.columns[place], block.numbers)
            except InputError as error:
                remedy = "or name the right column with --tag-columns"
                raise source.error(f"{error.message}, {remedy}", error.line) from None
        return Sentence(words, mentions, block.numbers[0])


def detect_layout(
    source: Source,
    sample: Sequence[Block],
    heading: Sequence[str],
    token_column: int | None,
    tag_columns: Sequence[int] | None,
    position_digits: bool | None,
) -> TokenLayout:
    """Settle from the start of the file whatever the user has not. Users count columns from 1."""
    columns = list(zip(*(block.columns for block in sample), strict=True))
    width = len(columns)
    cells = [Counter(cell for sentence in column for cell in sentence) for column in columns]
    tagged = _columns_of_tags(cells)
    if token_column is not None:
        tokens = place_of(token_column, width, source)
    elif named := [place for place, name in enumerate(heading) if TOKEN_HEADING.fullmatch(name)]:
        tokens = named[0]
    else:
        tokens = int(width > 2 and 1 not in tagged and _are_row_numbers(columns[0]))
    if tag_columns:
        layers = [place_of(column, width, source) for column in tag_columns]
    else:
        # CoNLL-2003's column of noun and verb phrases is meant to be passed over.
        marking = [place for place in tagged if place != tokens and not _are_phrases(cells[place])]
        layers = list(range(tokens + 1, width))
        if not layers or not set(layers).issubset(tagged):
            layers = [width - 1] if width - 1 in tagged or not marking else marking
        for place in set(marking).difference(layers):
            if any(len(cell) > 1 for cell in cells[place]):
                message = f"column {place + 1} holds tags but was not read"
                source.warn("columns passed over", f"{message}; add it with --tag-columns")
    if tokens in layers:
        raise source.error(f"column {tokens + 1} cannot hold both tokens and tags; name both")
    if position_digits is None:
        position_digits = _have_position_digits(columns[tokens])
    readers = {place: TagColumn.of(source, columns[place], bool(tag_columns)) for place in layers}
    return TokenLayout(tokens, readers, position_digits)


def _columns_of_tags(cells: list[Counter[str]]) -> list[int]:
    """Many things are written with an O for none, so plain labels count only where no column
    has prefixes."""
    notations = {place: notation_of(cells[place]) for place in range(len(cells))}
    has_prefixes = any(
        notation not in (None, NO_PREFIX)
        and len(cells[place]) > 1
        and not _are_phrases(cells[place])
        for place, notation in notations.items()
    )
    ruled_out = (None, NO_PREFIX) if has_prefixes else (None,)
    return [place for place, notation in notations.items() if notation not in ruled_out]


def _are_phrases(cells: Counter[str]) -> bool:
    return any(cell[2:] in ("NP", "VP") for cell in cells if is_tag(cell))


def _are_row_numbers(sentences: Sequence[Sequence[str]]) -> bool:
    """Rising by one, from 0 or 1 in each sentence or on through the file."""
    following = 0
    for cells in sentences:
        if not all(cell.isdecimal() and len(cell) <= MAX_DIGITS for cell in cells):
            return False
        if (first := int(cells[0])) not in (0, 1, following):
            return False
        following = first + len(cells)
        if list(map(int, cells)) != list(range(first, following)):
            return False
    return True


def _have_position_digits(sentences: Sequence[Sequence[str]]) -> bool:
    """Weibo follows each character with its position in its word, so sentences start at 0."""
    words = [word for sentence in sentences for word in sentence]
    return (
        all(len(word) > 1 and word[-1] in _DIGITS for word in words)
        and all(sentence[0].endswith("0") for sentence in sentences)
        and any(_HAN.fullmatch(word.rstrip(_DIGITS)) for word in words)
    )

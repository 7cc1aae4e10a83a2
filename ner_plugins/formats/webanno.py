"""WebAnno TSV 3, as INCEpTION exports it: a token a row, and a column for each feature."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.files import MAX_CHARACTERS, too_long
from ner_plugins.formats.findings import STALE
from ner_plugins.formats.inception import Layers, Link, Marked, feature_value, read_export
from ner_plugins.formats.source import Source

SIGNATURE = "#FORMAT=WebAnno TSV 3"

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.+)")
_OFFSETS = re.compile(r"(\d{1,18})-(\d{1,18})", re.ASCII)
_STACKED = re.compile(r"(?:\\.|[^\\|])+")
_SLOTS = re.compile(r"(?:\\.|[^\\;])+")
_NUMBERED = re.compile(r"(.*?)(?:(?<!\\)\[(\d+)(?:_(\d+))?\])?")
_ESCAPED = re.compile(r"\\(.)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
_WIDEST_GAP = 10_000  # characters between two sentences


class _Layer(NamedTuple):
    kind: str
    name: str
    columns: list[str]
    first_column: int


def read(
    source: Source, layer: str | None = None, annotator: str | None = None
) -> Iterator[Document]:
    return read_export(source, (".tsv",), partial(_parsed, wanted=layer), annotator)


def _parsed(source: Source, wanted: str | None) -> Layers:
    lines = source.lines()
    if not next((line for _, line in lines if line.strip()), "").startswith(SIGNATURE):
        raise source.error(f"does not begin with {SIGNATURE}; export it in that format", 1)
    file = _File(source, Layers(wanted))
    for number, line in lines:
        if not line.startswith("#"):
            if line.strip():
                file.add_row(line, number)
        elif line.startswith("#Text="):
            file.sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif match := _LAYER.match(line.rstrip()):
            file.add_layer(*match.groups())
    return file.finished()


class _File:
    def __init__(self, source: Source, layers: Layers) -> None:
        self.sentence: list[str] = []  # the lines of one whose first token is yet to come
        self._source, self._layers = source, layers
        self._declared: list[_Layer] = []
        self._width, self._blank = 3, ""
        self._pieces: list[str] = []
        self._length = 0  # in UTF-16 units
        self._latest = 0, b""  # the sentence's start, and its text in those units
        self._spans: dict[str, Marked] = {}

    def add_layer(self, kind: str, declaration: str) -> None:
        name, *columns = declaration.split("|")
        columns = [column for column in columns if column]
        self._declared.append(_Layer(kind, name, columns or [""], self._width))
        self._layers.features[name] = [
            column for column in columns if "." not in column and not column.startswith("BT_")
        ]
        self._width += len(columns) or 1
        self._blank = "\t".join("_" * (self._width - 3))

    def add_row(self, line: str, number: int) -> None:
        cells = line.rstrip().split("\t", 3)
        if not self.sentence and cells[3:] in ([self._blank], []) and len(cells) > 2:
            return
        cells = line.rstrip().split("\t")
        if len(cells) < self._width or not (offsets := _OFFSETS.fullmatch(cells[1])):
            raise self._source.error(
                f"{line[:60]!r} is not a token's number, offsets and text with the "
                f"{self._width - 3} column(s) of the layers, parted by tabs; export it again",
                number,
            )
        span = int(offsets[1]), int(offsets[2])
        if self.sentence:
            self._add_sentence(span[0], number)
        self._check_token(cells[2], span, number)
        for layer in self._declared:
            values = cells[layer.first_column : layer.first_column + len(layer.columns)]
            if values.count("_") == len(values):
                continue
            base = layer.columns[-1].removeprefix("BT_") if layer.kind == "RL" else layer.name
            if layer.kind == "CH" or not self._layers.takes(base):
                self._layers.passed_over[layer.name] += 1
                continue
            for stacked in zip(*map(_STACKED.findall, values), strict=False):
                if layer.kind == "RL":
                    self._add_relation(layer, base, stacked, cells[0])
                else:
                    self._add_span(layer, stacked, cells[0], span, number)

    def _check_token(self, token: str, span: tuple[int, int], number: int) -> None:
        start, units = self._latest
        found = units[2 * (span[0] - start) : 2 * (span[1] - start)].decode("utf-16-le", "replace")
        if found != token and found != _unescaped(token):
            message = f"the token {token!r} has the offsets of {found!r}; the offsets were kept"
            self._source.warn(STALE, message, number)

    def _add_sentence(self, start: int, number: int) -> None:
        """What stood between two sentences is not exported, only how long it was."""
        if not 0 <= (gap := start - self._length) <= _WIDEST_GAP:
            cause = f"this sentence starts at {start}, but the one before ends at {self._length}"
            raise self._source.error(f"{cause}; export the file again", number)
        text, self.sentence = "\n".join(self.sentence), []
        self._pieces += ["\n".ljust(gap)[:gap] if self._pieces else " " * gap, text]
        self._latest = start, text.encode("utf-16-le", "replace")
        self._length = start + len(self._latest[1]) // 2
        if self._length > MAX_CHARACTERS:
            raise too_long("the file, which is one document,", self._source.path)

    def _add_span(
        self, layer: _Layer, values: tuple[str, ...], token: str, span: tuple[int, int], line: int
    ) -> None:
        """A span of several tokens has the same number on each of them."""
        id = _id(layer.name, token, _split(values[0])[1])
        if (earlier := self._spans.get(id)) is not None:
            self._spans[id] = earlier._replace(
                span=(earlier.span[0], max(earlier.span[1], span[1]))
            )
            return
        features = {}
        cells = iter(zip(layer.columns, values, strict=False))
        for name, cell in cells:
            if name.startswith("ROLE_"):
                self._add_slots(layer, id, cell, *next(cells, ("", "")))
            elif name and (value := _split(cell)[0]) not in ("*", "_"):
                features[name] = feature_value(_unescaped(value))
        self._spans[id] = Marked(layer.name, id, span, features, line)

    def _add_slots(self, layer: _Layer, id: str, roles: str, base: str, fillers: str) -> None:
        for role, filler in zip(_SLOTS.findall(roles), _SLOTS.findall(fillers), strict=False):
            token, number, _ = _split(filler)
            if token not in ("*", "_"):
                features = {} if (name := _split(role)[0]) == "*" else {"label": _unescaped(name)}
                link = Link(f"{layer.name}Link", id, _id(base, token, number), features)
                self._layers.links.append(link)

    def _add_relation(self, layer: _Layer, base: str, values: tuple[str, ...], token: str) -> None:
        """It stands on its target's row, and its last column is the token that it comes from."""
        origin, origin_number, own_number = _split(values[-1])
        features = {
            name: feature_value(_unescaped(value))
            for name, cell in zip(layer.columns[:-1], values, strict=False)
            if (value := _split(cell)[0]) not in ("*", "_")
        }
        ends = _id(base, origin, origin_number), _id(base, token, own_number)
        self._layers.links.append(Link(layer.name, *ends, features))

    def finished(self) -> Layers:
        self._layers.text = "".join(self._pieces)
        self._layers.spans = list(self._spans.values())
        return self._layers


def _id(layer: str, token: str, number: str | None) -> str:
    return number if number and number != "0" else f"{layer.rpartition('.')[2]}-{token}"


def _split(cell: str) -> tuple[str, str | None, str | None]:
    """PER[3] is the value PER of annotation 3, and 1-2[3_4] leads from annotation 3 to 4."""
    match = _NUMBERED.fullmatch(cell) if cell.endswith("]") else None
    return (match[1], match[2], match[3]) if match else (cell, None, None)


def _unescaped(text: str) -> str:
    return (
        _ESCAPED.sub(lambda match: _CONTROLS.get(match[1], match[1]), text)
        if "\\" in text
        else text
    )

"""Reading word2vec and GloVe files. A name that ends in `.bin` marks word2vec's binary form."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    MAX_DIGITS,
    OPENERS,
    PathLike,
    bounded_lines,
    decoded,
    open_file,
    reading,
)

logger = logging.getLogger(__name__)

BINARY_FLOAT = np.dtype("<f4")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")

_COUNT = re.compile(f"[0-9]{{1,{MAX_DIGITS}}}")
# What "surrogateescape" leaves in place of bytes that are no text.
_UNDECODED = re.compile("[\udc80-\udcff]")

_Row = tuple[str, np.ndarray]


class WordVectors(NamedTuple):
    """`words[i]` has the vector `table[rows[i]]`. Words may share a row."""

    words: list[str]
    rows: np.ndarray
    table: np.ndarray


def named_rows(words: list[str], table: np.ndarray) -> WordVectors:
    return WordVectors(words, np.arange(len(words)), table)


def split_name(path: PathLike) -> tuple[str, str]:
    """A file's name before its format and compression, and from there on: `a.b` and `.txt.gz`."""
    name = Path(path)
    stem = Path(name.stem).stem if name.suffix.lower() in OPENERS else name.stem
    return stem, name.name[len(stem) :]


def is_binary(path: PathLike) -> bool:
    return Path(f"name{split_name(path)[1].lower()}").suffixes[:1] == [".bin"]


def holds_vectors(path: PathLike, encoding: str = "utf-8") -> bool:
    """Whether the file begins as vectors do, and not as a list of words."""
    if is_binary(path):
        return True
    _, first = next(_filled_lines(path, encoding), (0, ""))
    return _is_header(first) or _vector_size(first) > 1


def read_word2vec(path: PathLike, encoding: str = "utf-8") -> WordVectors:
    """A word's first row holds. A row whose word no text can have is left out, and counted."""
    rows = list(_binary_rows(path, encoding) if is_binary(path) else _text_rows(path, encoding))
    vectors: dict[str, np.ndarray] = {}
    unusable = []
    for word, vector in rows:
        if word and not _UNDECODED.search(word):
            vectors.setdefault(word, vector)
        else:
            unusable.append(word)
    # Tools cut a few long words inside a character. In a wrong encoding, most of them fail.
    undecoded = sum(map(bool, unusable))
    if undecoded > max(1, sum(not word.isascii() for word in vectors)) or undecoded > len(vectors):
        raise InputError(
            f"its words are not {encoding}; save it as UTF-8 or name its encoding", path
        )
    if not vectors:
        raise InputError("holds no words with vectors; give a word2vec or GloVe file", path)
    if unusable:
        message = "warning: %s: left out %d of %d rows, whose word is a space or half a character"
        logger.warning(message, path, len(unusable), len(rows))
    return named_rows(list(vectors), np.stack(list(vectors.values())))


def read_glyph_features(path: PathLike) -> dict[str, np.ndarray]:
    """The vector of each character, as `ner-plugins vectors glyphs` saves them."""
    characters, rows, table = read_word2vec(path)
    if word := next((word for word in characters if len(word) != 1), None):
        raise InputError(
            f"has a vector for {word!r}, which is not one character; give glyph features from "
            "`ner-plugins vectors glyphs`",
            path,
        )
    return dict(zip(characters, table[rows], strict=True))


def standardised(features: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Centred and of unit variance overall: what all glyphs share would drown their differences."""
    table = np.array(list(features.values()), dtype=np.float32)
    table -= table.mean(axis=0)
    return dict(zip(features, table / (table.std() or 1), strict=True))


def _binary_rows(path: PathLike, encoding: str) -> Iterator[_Row]:
    with reading(path), open_file(path, "rb") as file:
        header, body = file.readline(), file.read()
    try:
        count, size = map(int, header.split())
        if size < 1:
            raise ValueError("the vectors are empty")
        end = 0
        for _ in range(count):
            start = end + body.startswith(b"\n", end)
            # The search skips a byte, since the word may itself be a space.
            space = body.index(b" ", start + 1)
            vector = np.frombuffer(body, BINARY_FLOAT, size, space + 1)
            if not np.isfinite(vector).all():
                raise ValueError("the bytes are no vector")
            yield body[start:space].strip().decode(encoding, "surrogateescape"), vector
            end = space + 1 + vector.nbytes
        if body[end:].strip():
            raise ValueError("there are more rows than the header says")
    except ValueError, OverflowError:
        raise InputError(
            "is not a whole binary word2vec file; copy it again or, if it is text, give it a name "
            "that does not end in .bin. Of a fastText model, give the .vec file",
            path,
        ) from None


def _text_rows(path: PathLike, encoding: str) -> Iterator[_Row]:
    lines: Iterable[tuple[int, str]] = (filled := _filled_lines(path, encoding))
    if (first := next(filled, None)) is None:
        return
    if _is_header(first[1]):
        promised, size = map(int, _fields(first[1]))
    else:
        promised, size, lines = 0, _vector_size(first[1]), chain([first], filled)
    count = 0
    for number, line in lines:
        if (row := _text_row(line, size)) is None:
            raise InputError(
                f"expected a word and {size or 'some'} finite numbers, as the first line sets, "
                f"but found {line[:60]!r}; mend or remove the row or, if the file is binary "
                "word2vec, end its name in .bin",
                path,
                number,
            )
        count += 1
        yield row
    if count < promised:
        raise InputError(
            f"has {count} vectors where its header promises {promised}; if it was cut on "
            "purpose, correct or remove the header",
            path,
        )


def _filled_lines(path: PathLike, encoding: str) -> Iterator[tuple[int, str]]:
    with reading(path), open_file(path, "rb") as raw, decoded(raw, path, encoding) as file:
        file.reconfigure(errors="surrogateescape")  # type: ignore[attr-defined]
        for number, line in enumerate(bounded_lines(file, path), 1):
            if line := line.removeprefix("\ufeff" if number == 1 else "").rstrip(" \t\n"):
                yield number, line


def _fields(line: str) -> list[str]:
    """Only ASCII white space parts fields: real vector files have words such as U+3000."""
    return [field for field in line.replace("\t", " ").split(" ") if field]


def _is_header(line: str) -> bool:
    fields = _fields(line)
    return len(fields) == 2 and all(map(_COUNT.fullmatch, fields))


def _is_fraction(field: str) -> bool:
    return "." in field and bool(NUMBER.fullmatch(field))


def _vector_size(line: str) -> int:
    """How many numbers follow the word."""
    fields = _fields(line)
    word_is_blank = line.startswith((" ", "\t")) and _is_fraction(fields[0])
    after_word = fields if word_is_blank else fields[1:]
    size = 0
    while after_word and NUMBER.fullmatch(after_word.pop()):
        size += 1
    return size


def _text_row(line: str, size: int) -> _Row | None:
    fields = _fields(line)
    words, values = fields[:-size], fields[-size:]
    if len(values) != size or not (words or line.startswith((" ", "\t"))):
        return None
    # "windows 7" is a phrase, but "cat 0.25" is a row with one number too many.
    if len(words) > 1 and _is_fraction(words[-1]):
        return None
    try:
        vector = np.array(values, dtype=np.float32)
    except ValueError:
        return None
    return (" ".join(words), vector) if np.isfinite(vector).all() else None

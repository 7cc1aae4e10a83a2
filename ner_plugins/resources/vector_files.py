"""Reading word2vec files in either form. A name that ends in `.bin` marks the binary one."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import OPENERS, PathLike, open_file, reading
from ner_plugins.resources.word_lists import WordVectors, read_vectors

BINARY_FLOAT = np.dtype("<f4")


def named_rows(words: list[str], table: np.ndarray) -> WordVectors:
    return WordVectors(words, np.arange(len(words)), table)


def split_name(path: PathLike) -> tuple[str, str]:
    """A file's name before its format and compression, and from there on: `a.b` and `.txt.gz`."""
    name = Path(path)
    stem = Path(name.stem).stem if name.suffix.lower() in OPENERS else name.stem
    return stem, name.name[len(stem) :]


def is_binary(path: PathLike) -> bool:
    return Path(f"name{split_name(path)[1].lower()}").suffixes[:1] == [".bin"]


def read_word2vec(path: PathLike, encoding: str = "utf-8") -> WordVectors:
    if not is_binary(path):
        return read_vectors(path, encoding)
    with reading(path), open_file(path, "rb") as file:
        header, body = file.readline(), file.read()
    try:
        return _binary_rows(header, body, encoding)
    except (ValueError, OverflowError):
        raise InputError(
            f"is not a whole binary word2vec file with {encoding} words; copy it again or, if it "
            "is text, give it a name that does not end in .bin",
            path,
        ) from None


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


def _binary_rows(header: bytes, body: bytes, encoding: str) -> WordVectors:
    count, size = map(int, header.split())
    vectors: dict[str, np.ndarray] = {}
    end = 0
    for _ in range(count):
        space = body.index(b" ", end)
        word = body[end:space].lstrip(b"\n").decode(encoding)
        vectors.setdefault(word, np.frombuffer(body, BINARY_FLOAT, size, space + 1))
        end = space + 1 + size * BINARY_FLOAT.itemsize
    table = np.stack(list(vectors.values()))
    if body[end:].strip() or not np.isfinite(table).all():
        raise ValueError("the rows do not fit the header")
    return named_rows(list(vectors), table)

"""Writing vectors in word2vec's text or binary form."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numba import njit

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, is_stream, open_file
from ner_plugins.kernels.compiling import compiled
from ner_plugins.resources.vector_files import BINARY_FLOAT, WordVectors, is_binary, split_name

_MILLION = 10**6
_LONGEST_NUMBER = len(" -1000000.999999")
_ROWS_AT_ONCE = 1024
_SPACE, _MINUS, _POINT, _ZERO, _NEWLINE = b" -.0\n"


def beside(path: PathLike, kind: str) -> Path:
    """The name of a further output: `news.txt.gz` has `news.characters.txt.gz` beside it."""
    return _named_after(path, f"{kind}{split_name(path)[1]}")


def picture_beside(path: PathLike) -> Path:
    return _named_after(path, "png")


def _named_after(path: PathLike, ending: str) -> Path:
    if is_stream(path):
        raise InputError(f"is a stream, so no .{ending} file can lie beside it; name a file", path)
    return Path(path).parent / f"{split_name(path)[0]}.{ending}"


def write_word2vec(vectors: WordVectors, path: PathLike) -> None:
    # The comparison is also false for NaN.
    if not -_MILLION < vectors.table.min() <= vectors.table.max() < _MILLION:
        raise InputError("training diverged, so nothing was written; give a lower --rate")
    rows = _binary_rows if is_binary(path) else _text_rows
    with open_file(path, "wb") as file:
        file.write(f"{len(vectors.words)} {vectors.table.shape[1]}\n".encode())
        for start in range(0, len(vectors.words), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            pairs = zip(vectors.words[part], rows(vectors.table[vectors.rows[part]]), strict=True)
            file.write(b"".join(b"%b%b\n" % (word.encode(), row) for word, row in pairs))


def _binary_rows(table: np.ndarray) -> Iterator[bytes]:
    return (b" " + row.tobytes() for row in table.astype(BINARY_FLOAT))


def _text_rows(table: np.ndarray) -> Iterator[bytes]:
    return iter(_decimals(table.astype(np.float32)).tobytes().splitlines())


@compiled()
def _decimals(table: np.ndarray) -> np.ndarray:
    """A line of ASCII a row, to six places. Python's formatting would take as long as an epoch."""
    text = np.empty(table.size * _LONGEST_NUMBER + len(table), dtype=np.uint8)
    end = 0
    for row in range(table.shape[0]):
        for column in range(table.shape[1]):
            whole, fraction = divmod(int(abs(table[row, column]) * 1e6 + 0.5), _MILLION)
            text[end], text[end + 1] = _SPACE, _MINUS
            end += 1 + (table[row, column] < 0)
            digits, rest = 1, whole
            while rest := rest // 10:
                digits += 1
            end = _put_digits(text, end, whole, digits)
            if fraction:
                text[end] = _POINT
                end = _put_digits(text, end + 1, fraction, 6)
        text[end] = _NEWLINE
        end += 1
    return text[:end]


@njit(inline="always")
def _put_digits(text: np.ndarray, start: int, number: int, digits: int) -> int:
    for place in range(digits):
        text[start + digits - 1 - place] = _ZERO + number % 10
        number //= 10
    return start + digits

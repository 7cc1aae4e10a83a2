"""Reading users' text files, and writing output that appears whole or not at all."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

from ner_plugins.core.errors import InputError, MissingFile

PathLike = str | os.PathLike[str]

# Of text that is held at once: a line, a JSON record, or a file that is one document.
MAX_CHARACTERS = 100_000_000
# Of an offset or a count, which then fits 64 bits.
MAX_DIGITS = 18
_BLOCK_BYTES = 1 << 20

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}  # type: ignore[dict-item]


def open_file(path: PathLike, mode: str = "rt", **options: Any) -> IO[Any]:
    """`open`, through the compression that the file's name gives."""
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **options)


def is_tar(path: PathLike) -> bool:
    suffixes = Path(Path(path).name.lower()).suffixes
    return ".tar" in suffixes[-2:] or suffixes[-1:] == [".tgz"]


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn a failure to open or decompress `path` into a message that names it."""
    try:
        yield
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        kind = MissingFile if isinstance(error, FileNotFoundError) else InputError
        cause = getattr(error, "strerror", None) or error
        raise kind(f"cannot be read ({cause}); check the path and the file", path) from None


@contextmanager
def decoded(
    file: IO[bytes], path: PathLike, encoding: str, newline: str | None = None
) -> Iterator[IO[str]]:
    """The file as text. Bytes that are none in this encoding are reported with their line."""
    text = io.TextIOWrapper(file, encoding, newline=newline)
    try:
        yield text
    except UnicodeError as error:
        line = _undecodable_line(file, encoding) if file.seekable() else None
        cause = getattr(error, "reason", error)
        raise InputError(
            f"is not {encoding} text ({cause}); save it as UTF-8 or name its encoding", path, line
        ) from None


def _undecodable_line(file: IO[bytes], encoding: str) -> int:
    file.seek(0)
    line = 1
    with suppress(UnicodeError):
        for text in codecs.iterdecode(iter(partial(file.readline, _BLOCK_BYTES), b""), encoding):
            line += text.count("\n")
    return line


def too_long(what: str, path: PathLike, line: int | None = None) -> InputError:
    return InputError(
        f"{what} has over {MAX_CHARACTERS:,} characters, which is the limit; split it", path, line
    )


def bounded_lines(file: IO[str], path: PathLike) -> Iterator[str]:
    for number, line in enumerate(iter(partial(file.readline, MAX_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_CHARACTERS:
            raise too_long("the line", path, number)
        yield line


def numbered_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Lines counted from 1, without their line ends or a byte-order mark."""
    with reading(path), open_file(path, "rb") as raw, decoded(raw, path, encoding) as file:
        for number, line in enumerate(bounded_lines(file, path), 1):
            line = line.removesuffix("\n")
            yield number, line.removeprefix("\ufeff") if number == 1 else line


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """A scratch path of the same name, for a file or a folder, that becomes `path` on success."""
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=target.parent) as folder:
        scratch = Path(folder) / target.name
        yield scratch
        scratch.replace(target)

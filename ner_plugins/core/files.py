"""Reading users' text files, and writing output that appears whole or not at all."""

import bz2
import gzip
import lzma
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ner_plugins.core.errors import InputError
from ner_plugins.core.sources import source_of

PathLike = str | os.PathLike[str]

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}  # type: ignore[dict-item]


def open_file(path: PathLike, mode: str = "rt", **options: Any) -> IO[Any]:
    """`open`, through the compression that the file's name gives."""
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **options)


def is_tar(path: PathLike) -> bool:
    suffixes = Path(Path(path).name.lower()).suffixes
    return ".tar" in suffixes[-2:] or suffixes[-1:] == [".tgz"]


@contextmanager
def reading(path: PathLike, encoding: str = "utf-8") -> Iterator[None]:
    """Turn a failure to open, decompress or decode `path` into a message that names it."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"is not {encoding} text ({error}); save it as UTF-8 or name its encoding", path
        ) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, FileNotFoundError) and (name := source_of(path)):
            raise InputError(f"is missing; run `ner-plugins download {name}`", path) from None
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot be read ({cause}); check the path and the file", path) from None


def numbered_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Lines counted from 1, without their line ends or a byte-order mark."""
    with reading(path, encoding), open_file(path, encoding=encoding) as file:
        for number, line in enumerate(file, 1):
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

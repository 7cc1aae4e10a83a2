"""Reading users' files, and writing output that harms no input and is whole or absent."""

import bz2
import codecs
import errno
import gzip
import io
import lzma
import os
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from ner_plugins.core.errors import InputError, MissingFile

PathLike = str | os.PathLike[str]

# Of text that is held at once: a line, a JSON record, or a file that is one document.
MAX_CHARACTERS = 100_000_000
# Of an offset or a count, which then fits 64 bits.
MAX_DIGITS = 18
_BLOCK_BYTES = 1 << 20

# The name of standard input where it is read, and of standard output where it is written.
STANDARD_STREAM = "-"
_STDIN, _STDOUT = 0, 1
# The folder in which an output is built begins so. Readers pass over hidden names.
UNFINISHED = ".unfinished-"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_BRAT_SUFFIXES = (".txt", ".ann")

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}  # type: ignore[dict-item]


def open_file(path: PathLike, mode: str = "rt", **options: Any) -> IO[Any]:
    """`open`, through the compression that the file's name gives. It also knows `-`."""
    # Opening /dev/stdout by name would empty the file that the shell appends to.
    if "r" not in mode and (descriptor := _output_descriptor(path)) is not None:
        return open(descriptor, mode, closefd=False, **options)
    if str(path) == STANDARD_STREAM:
        return open(_STDIN, mode, closefd=False, **options)
    return OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **options)


def _output_descriptor(path: PathLike) -> int | None:
    """The open file that `-`, /dev/stdout, /dev/fd/3 or a link to one of them stands for."""
    if str(path) == STANDARD_STREAM:
        return _STDOUT
    link = Path(path)
    while link.exists():
        if link.name.isdigit() and link.parent.resolve() == Path("/dev/fd").resolve():
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def is_standard_output(path: PathLike) -> bool:
    return _output_descriptor(path) == _STDOUT


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe, a device or a file that the shell holds open."""
    return (
        _output_descriptor(path) is not None or Path(path).is_fifo() or Path(path).is_char_device()
    )


def discard_output(stream: IO[Any]) -> None:
    """For a stream that takes no more. Python would try it again, at the latest on exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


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


class FormattedInput(Protocol):
    @property
    def path(self) -> Path: ...
    @property
    def format(self) -> str: ...


OutputKind = Literal["file", "empty folder", "folder"]


def guard_outputs(
    outputs: Iterable[PathLike | None],
    inputs: Iterable[PathLike | FormattedInput | None] = (),
    kind: OutputKind = "file",
) -> None:
    """Refuse outputs that cannot be written, or would harm an input or each other.

    Every command calls this before it starts work. Give outputs as they were typed, since a `Path`
    drops the slash of `runs/`. An output of the kind "folder" may hold files, but no input.
    """
    sources = [
        (Path(each), None) if isinstance(each, str | os.PathLike) else (each.path, each.format)
        for each in filter(None, inputs)
    ]
    if sum(str(path) == STANDARD_STREAM for path, _ in sources) > 1:
        raise InputError("standard input can be read only once; name a file for the other input")
    taken = set()
    for output in filter(None, outputs):
        for path, format in sources:
            _refuse_overlap(Path(output), kind, path, format)
        _require_kind(output, kind)
        if not is_stream(output):
            _require_writable(output)
            if (place := Path(output).resolve()) in taken:
                raise InputError("is named for two outputs; give each a name of its own", output)
            taken.add(place)


def model_files(model: PathLike) -> list[Path]:
    """The inputs that a model is. AllenNLP also takes a run's folder, and reads part of it."""
    parts = ("config.json", "best.th", "model.tar.gz", "model.ner", "vocabulary")
    return [Path(model, part) for part in parts] if Path(model).is_dir() else [Path(model)]


def _refuse_overlap(output: Path, kind: OutputKind, source: Path, format: str | None) -> None:
    if any(_is_same_file(output, each) for each in _with_brat_partner(source)):
        raise InputError("is the input, or a file of it; name another output", output)
    if is_stream(output) or not source.exists():
        return
    if lies_within(source, output):
        raise InputError(f"holds the input {source}; name another output", output)
    is_passed_over = output.name.startswith(".") or (
        format == "brat" and kind == "file" and output.suffix.lower() not in _BRAT_SUFFIXES
    )
    if source.is_dir() and lies_within(output, source) and not is_passed_over:
        raise InputError(
            f"is inside the input folder {source}, and would be read as part of it; name an "
            "output outside it",
            output,
        )


def _with_brat_partner(source: Path) -> list[Path]:
    pair = [source.with_suffix(suffix) for suffix in _BRAT_SUFFIXES] if source.is_file() else []
    return pair if source in pair and all(map(Path.exists, pair)) else [source]


def _is_same_file(output: Path, source: Path) -> bool:
    try:
        written = os.stat(_STDOUT if str(output) == STANDARD_STREAM else output)
        read = os.stat(_STDIN if str(source) == STANDARD_STREAM else source)
    except OSError:
        return False
    # One terminal or socket may well be both read and written.
    is_stored = stat.S_ISREG(written.st_mode) or stat.S_ISDIR(written.st_mode)
    return is_stored and os.path.samestat(written, read)


def lies_within(path: PathLike, folder: PathLike) -> bool:
    """Whether the path, or a link on the way to it, is in the folder or is the folder."""
    if not os.path.isdir(folder):
        return False
    steps = (Path(os.path.abspath(path)), Path(os.path.realpath(path)))
    places = (place for step in steps for place in (step, *step.parents))
    return any(place.exists() and place.samefile(folder) for place in places)


def _require_kind(output: PathLike, kind: OutputKind) -> None:
    path = Path(output)
    if kind == "file":
        if path.is_dir() or str(output).endswith(("/", os.sep)):
            raise InputError("is a folder, not a plain file; name a file to write", output)
    elif is_stream(path):
        raise InputError("is a stream, and this output is a folder; name a folder", output)
    elif path.exists() and (not path.is_dir() or (kind == "empty folder" and any(path.iterdir()))):
        raise InputError("exists and is not an empty folder; remove it or name a new one", output)


def _require_writable(output: PathLike) -> None:
    folder = _building_place(Path(output).resolve())
    if not folder.is_dir():
        raise InputError(f"cannot be written, since {folder} is a file; name another", output)
    if not os.access(folder, os.W_OK):
        raise InputError(f"cannot be written, since {folder} is read-only; name another", output)


def _building_place(target: Path) -> Path:
    """The nearest folder that exists, so that a failure leaves no new one behind."""
    return target if target.is_dir() else next(filter(Path.exists, target.parents))


@contextmanager
def writing(path: PathLike) -> Iterator[None]:
    """Name `path` in a failure to write. The system names no file, or one of our scratch files."""
    try:
        yield
    except OSError as error:
        is_unnamed = error.filename is None and error.errno in NO_ROOM
        if is_unnamed or UNFINISHED in str(error.filename):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


@contextmanager
def atomic_output(path: PathLike) -> Iterator[Path]:
    """A scratch path of the same name, for a file or a folder, that becomes `path` on success.

    What it replaces keeps its mode and owner. A stream is never replaced: it gets the content.
    """
    target = None if is_stream(path) else Path(path).resolve()
    place = target and _building_place(target)
    with writing(path), tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=place) as folder:
        scratch = Path(folder, Path(os.path.abspath(path)).name)
        yield scratch
        if target is None:
            _send(scratch, path)
        elif target.is_dir() and scratch.is_dir():
            _fill(scratch, target)
        else:
            _replace(scratch, target)


def _send(scratch: Path, stream: PathLike) -> None:
    if scratch.exists():  # Not so where the writer went straight to the stream.
        with open_file(scratch, "rb") as content, open_file(stream, "wb") as file:
            shutil.copyfileobj(content, file)


def _fill(scratch: Path, folder: Path) -> None:
    """The folder itself stays, since a shell may stand in it."""
    if os.listdir(folder) != [scratch.parent.name]:
        raise OSError(errno.ENOTEMPTY, os.strerror(errno.ENOTEMPTY), str(folder))
    names = os.listdir(scratch)
    try:
        for name in names:
            (scratch / name).rename(folder / name)
    except BaseException:
        for name in filter(lambda name: (folder / name).exists(), names):
            (folder / name).rename(scratch / name)
        raise


def _replace(scratch: Path, target: Path) -> None:
    if target.is_file():
        earlier = target.stat()
        with suppress(OSError, AttributeError):  # Only root gives files away; Windows has no chown.
            os.chown(scratch, -1, earlier.st_gid)
            os.chown(scratch, earlier.st_uid, -1)
        shutil.copymode(target, scratch)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch.replace(target)

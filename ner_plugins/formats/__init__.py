"""Annotation files to documents and back. Each format is a module with `read` and `write`."""

import importlib
import inspect
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.core.files import (
    OPENERS,
    OutputKind,
    PathLike,
    atomic_output,
    guard_outputs,
    is_stream,
    is_tar,
    reading,
)
from ner_plugins.formats.findings import Findings
from ner_plugins.formats.source import Source, files_of
from ner_plugins.formats.target import Target

FORMATS = (
    *("jsonl", "brat", "conll", "inline", "w2ner"),
    *("doccano", "label-studio", "spacy", "genia", "text"),
)

_BY_EXTENSION = {
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".conll", ".tsv", ".bio", ".iob", ".iob1", ".iob2"), "conll"),
    **dict.fromkeys((".bioes", ".iobes", ".bmes", ".bilou"), "conll"),
    ".ann": "brat",
    ".inline": "inline",
    ".spacy": "spacy",
    ".xml": "genia",
}
_CANDIDATES = {".json": ("w2ner", "label-studio", "jsonl"), ".txt": ("conll", "inline", "text")}


def format_of(path: PathLike, option: str = "--from", writing: bool = False) -> str:
    """The format that a path's name settles. A folder or a zip is brat, and a stream jsonl."""
    path = Path(path)
    packed = path.suffix.lower() in (*OPENERS, ".zip")
    name = Path(path.stem.lower() if packed else path.name.lower())
    if path.is_dir():
        return "brat"
    if name.suffix in _BY_EXTENSION:
        return _BY_EXTENSION[name.suffix]
    if is_stream(path):
        return "jsonl"
    if is_tar(path) and name.name.startswith("genia"):
        return "genia"
    if path.suffix.lower() == ".zip" or (writing and not path.suffix):
        return "brat"
    if name.stem.endswith("conll"):  # weiboNER_2nd_conll.train, dev.conll.txt
        return "conll"
    if not writing:
        with reading(path):
            path.stat()
        _refuse_tar(path)
    candidates = ", ".join(_CANDIDATES.get(name.suffix, FORMATS))
    raise InputError(f"its name does not settle its format; give {option}: {candidates}", path)


def read_documents(
    path: PathLike,
    format: str | None = None,
    encoding: str = "utf-8",
    *,
    findings: Findings | None = None,
    **options: Any,
) -> Iterator[Document]:
    """The documents of a file, folder or zip. Repairs are logged, and counted in `findings`."""
    source = Source(Path(path), encoding, Findings() if findings is None else findings)
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"{encoding!r} is no encoding; use a name such as utf-8 or gbk") from None
    format = format or format_of(path)
    read = _function(format, "read", options)
    if format != "genia":
        _refuse_tar(source.path)
    if format in ("brat", "genia"):
        yield from read(source, **options)
    else:
        with files_of(source) as files:
            for file in files:
                yield from read(file, **options)
    source.findings.log_totals(source.path)


def write_documents(
    documents: Iterable[Document], path: PathLike, format: str | None = None, **options: Any
) -> Findings:
    """Write UTF-8, whole or not at all. The result counts what the format could not hold."""
    format = format or format_of(path, "--to", writing=True)
    write = _function(format, "write", options)
    guard_outputs([path], kind=output_kind(path, format))
    path, findings = Path(path), Findings()
    zipped = path.suffix.lower() == ".zip"
    with atomic_output(path) as scratch:
        content = scratch.with_name("content") / path.stem if zipped else scratch
        content.parent.mkdir(exist_ok=True)
        try:
            write(documents, Target(path, content, findings), **options)
        except UnicodeEncodeError as error:
            cause = f"the text holds {error.object[error.start]!r}, which is half a character"
            raise InputError(f"{cause}; remove it, or write jsonl", path) from None
        if zipped:
            Path(shutil.make_archive(str(content.parent), "zip", content.parent)).replace(scratch)
    findings.log_totals(path)
    return findings


def _refuse_tar(path: Path) -> None:
    if is_tar(path):
        raise InputError("is a tar archive; unpack it and give the folder", path)


def output_kind(path: PathLike, format: str) -> OutputKind:
    """Whether the format makes a file or a folder of this name."""
    suffix = Path(path).suffix.lower()
    if is_tar(path):
        raise InputError("tar archives are not written; name a plain file or a .zip", path)
    if suffix == ".zip" and is_stream(path):
        raise InputError("is a stream, which takes no zip; name a file", path)
    if format != "brat" or suffix == ".zip":
        return "file"
    if suffix in (".ann", *OPENERS):
        raise InputError("brat is written as a folder or a .zip; name one of those", path)
    return "empty folder"


def options_of(format: str, action: str) -> set[str]:
    """The options that a format takes to "read" or to "write"."""
    parameters = inspect.signature(_function(format, action)).parameters.values()
    return {each.name for each in parameters if each.default is not each.empty}


def _function(format: str, action: str, options: Iterable[str] = ()) -> Callable[..., Any]:
    require_choice("format", format, FORMATS)
    for option in options:
        if option not in options_of(format, action):
            raise InputError(f"the option {option!r} does not apply to {format}; leave it out")
    return getattr(importlib.import_module(f"{__name__}.{format.replace('-', '_')}"), action)

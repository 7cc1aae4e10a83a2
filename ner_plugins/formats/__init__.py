"""Annotation files to documents and back. `catalogue.py` lists the formats."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    OPENERS,
    OutputKind,
    PathLike,
    atomic_output,
    guard_outputs,
    is_stream,
    is_tar,
)
from ner_plugins.formats.catalogue import CATALOGUE, FORMATS, WRITABLE, function_of, options_of
from ner_plugins.formats.detection import format_of, output_format, refuse_tar
from ner_plugins.formats.findings import Findings
from ner_plugins.formats.mention_rows import mention_rows
from ner_plugins.formats.source import Source, data_files_of, files_of
from ner_plugins.formats.target import Target
from ner_plugins.formats.tidying import trimmed, unlabelled_until_proved, with_losses_counted

__all__ = [
    "FORMATS",
    "WRITABLE",
    "format_of",
    "mention_rows",
    "options_of",
    "output_format",
    "output_kind",
    "read_documents",
    "write_documents",
]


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
    format = format or format_of(path, encoding=encoding, options=options)
    read = partial(function_of(format, "read", options), **options)
    if format != "genia":
        refuse_tar(source.path)
    entry = CATALOGUE[format]
    documents = read(source) if entry.reads_folders else _file_by_file(read, source, format)
    for document in unlabelled_until_proved(documents) if entry.also_raw else documents:
        yield trimmed(document, source)
    source.findings.log_totals(source.path)


def _file_by_file(
    read: Callable[[Source], Iterator[Document]], source: Source, format: str
) -> Iterator[Document]:
    with files_of(source) if format == "text" else data_files_of(source) as files:
        for file in files:
            yield from read(file)


def write_documents(
    documents: Iterable[Document], path: PathLike, format: str | None = None, **options: Any
) -> Findings:
    """Write UTF-8, whole or not at all. The result counts what the format could not hold."""
    format = format or format_of(path, "--to", writing=True)
    write = function_of(format, "write", options)
    guard_outputs([path], kind=output_kind(path, format))
    path, findings = Path(path), Findings()
    zipped = path.suffix.lower() == ".zip"
    with atomic_output(path) as scratch:
        content = scratch.with_name("content") / path.stem if zipped else scratch
        content.parent.mkdir(exist_ok=True)
        target = Target(path, content, findings)
        try:
            write(
                with_losses_counted(documents, CATALOGUE[format].holds, target), target, **options
            )
        except UnicodeEncodeError as error:
            cause = f"the text holds {error.object[error.start]!r}, which is half a character"
            raise InputError(f"{cause}; remove it, or write jsonl", path) from None
        except RecursionError:
            raise InputError("a document's field is nested too deeply; remove it", path) from None
        if zipped:
            Path(shutil.make_archive(str(content.parent), "zip", content.parent)).replace(scratch)
    findings.log_totals(path)
    return findings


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

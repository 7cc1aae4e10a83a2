"""An input file, on disk or in a zip, with the place to report its faults."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    MAX_CHARACTERS,
    bounded_lines,
    decoded,
    open_file,
    reading,
    too_long,
)
from ner_plugins.formats.findings import DUPLICATES, Findings
from ner_plugins.formats.offsets import CODE_POINTS, Counting

BYTE_ORDER_MARK = "\ufeff"


@dataclass(slots=True)
class Source:
    path: Path
    encoding: str = "utf-8"
    findings: Findings = field(default_factory=Findings)
    name: PurePosixPath = PurePosixPath()  # within the folder or zip that the user gave
    zip_member: tuple[ZipFile, str] | None = None
    counting: Counting = CODE_POINTS  # what this file's quotations have proved so far

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        with reading(self.path):
            if self.zip_member is None:
                file = open_file(self.path, "rb")
            else:
                archive, member = self.zip_member
                file = archive.open(member)
            with file:
                yield file

    @contextmanager
    def opened(self, newline: str | None = None) -> Iterator[IO[str]]:
        with self.binary() as raw, decoded(raw, self.path, self.encoding, newline) as file:
            yield file

    def text(self) -> str:
        """The whole file, with its line ends as they are."""
        with self.opened(newline="") as file:
            text = file.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise too_long("the file, which is one document,", self.path)
        return text.removeprefix(BYTE_ORDER_MARK)

    def content(self, megabytes: int, file: IO[bytes] | None = None) -> bytes:
        """The whole of this file, or of `file` where a tar holds it."""
        with nullcontext(file) if file else self.binary() as raw:
            content = raw.read(megabytes * 10**6 + 1)
        if len(content) > megabytes * 10**6:
            raise self.error(f"has over {megabytes} MB, which is the limit; split it")
        return content

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered lines. Any may begin with a byte-order mark, where files were concatenated."""
        with self.opened() as file:
            for number, line in enumerate(bounded_lines(file, self.path), 1):
                yield number, line.removesuffix("\n").removeprefix(BYTE_ORDER_MARK)

    def error(self, message: str, line: int | None = None) -> InputError:
        return InputError(message, self.path, line)

    def warn(self, kind: str, message: str, line: int | None = None) -> None:
        self.findings.warn(kind, message, self.path, line)

    def note_duplicates(self, count: int, line: int | None = None) -> None:
        for _ in range(count):
            self.warn(DUPLICATES, "a mention is given twice, and was read once", line)


@contextmanager
def files_of(source: Source) -> Iterator[list[Source]]:
    """The file itself, or the visible files of a folder or zip in order of name."""
    if source.path.is_dir():
        yield [
            replace(source, path=source.path / name, name=name)
            for name in sorted(_walk(source.path), key=_in_counting_order)
        ]
    elif source.path.suffix.lower() == ".zip":
        try:
            with reading(source.path):
                archive = ZipFile(source.path)
            with archive:
                yield _members(source, archive)
        except (BadZipFile, NotImplementedError) as error:
            raise source.error(f"cannot be unzipped ({error}); pack or fetch it again") from None
    else:
        yield [replace(source, name=PurePosixPath(source.path.name))]


def _in_counting_order(name: PurePosixPath) -> tuple[str, str]:
    """post.2 before post.10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(name)), str(name)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _walk(root: Path) -> Iterator[PurePosixPath]:
    def fail(error: OSError) -> None:
        with reading(error.filename):
            raise error

    for folder, folders, files in os.walk(root, onerror=fail, followlinks=True):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        inner = PurePosixPath(Path(folder).relative_to(root).as_posix())
        yield from (inner / name for name in files if not _is_hidden(name))


def _members(source: Source, archive: ZipFile) -> list[Source]:
    members = {}
    for member in archive.infolist():
        name = PurePosixPath(member.filename.replace("\\", "/"))
        if member.flag_bits & 1:
            raise source.error("is protected by a password; unpack it first")
        if not member.is_dir() and not any(map(_is_hidden, name.parts)):
            members[name] = member.filename
    # Zipping a folder wraps everything in its name, which is no part of a document's id.
    tops = {name.parts[0] if len(name.parts) > 1 else "" for name in members}
    top = tops.pop() if len(tops) == 1 else ""
    return [
        replace(
            source,
            path=source.path / name,
            name=name.relative_to(top),
            zip_member=(archive, members[name]),
        )
        for name in sorted(members, key=_in_counting_order)
    ]

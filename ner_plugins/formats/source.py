"""An input file, on disk or in a zip, with the place to report its faults."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    MAX_CHARACTERS,
    OPENERS,
    STANDARD_STREAM,
    bounded_lines,
    decoded,
    is_stream,
    open_file,
    reading,
    too_long,
)
from ner_plugins.formats.findings import DUPLICATES, PASSED_OVER, Findings
from ner_plugins.formats.offsets import CODE_POINTS, Counting

BYTE_ORDER_MARK = "\ufeff"

HEAD_BYTES = 1 << 16
_INNER_ZIP_MB = 200
# What corpora and exports put beside their data.
_NOT_DATA = re.compile(
    r"(?:readme|licen[cs]e|copying)(?:\..*)?|typesystem\.xml|.*\.(?:md|dtd|key|conf)", re.IGNORECASE
)


@dataclass(slots=True)
class Source:
    path: Path
    encoding: str = "utf-8"
    findings: Findings = field(default_factory=Findings)
    name: PurePosixPath = PurePosixPath()  # within the folder or zip that the user gave
    zip_member: tuple[ZipFile, str] | None = None
    counting: Counting = CODE_POINTS  # what this file's quotations have proved so far

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError:
            cause = f"{self.encoding!r} is no encoding"
            raise InputError(f"{cause}; use a name such as utf-8 or gbk") from None

    @property
    def plain_name(self) -> PurePosixPath:
        """The name without the suffix of its compression."""
        return self.name.with_suffix("") if self.name.suffix.lower() in OPENERS else self.name

    @contextmanager
    def binary(self, file: IO[bytes] | None = None) -> Iterator[IO[bytes]]:
        """This file, or `file` where a tar holds it."""
        with reading(self.path):
            if self.zip_member is not None:
                archive, member = self.zip_member
                file = archive.open(member)
            with file or open_file(self.path, "rb") as opened:
                yield opened

    @contextmanager
    def opened(
        self, newline: str | None = None, file: IO[bytes] | None = None
    ) -> Iterator[IO[str]]:
        with self.binary(file) as raw, decoded(raw, self.path, self.encoding, newline) as text:
            yield text

    def head(self) -> str:
        """The start of the file, to tell its layout by. A wrong encoding shows when it is read."""
        with self.binary() as raw:
            if is_stream(self.path) or str(self.path) == STANDARD_STREAM:
                raise self.error("is a stream, and this format is read twice; save it as a file")
            content = raw.read(HEAD_BYTES)
        try:
            return content.decode(self.encoding, "replace").removeprefix(BYTE_ORDER_MARK)
        except UnicodeError:  # from the few codecs that replace nothing
            return ""

    def text(self) -> str:
        """The whole file, with its line ends as they are."""
        with self.opened(newline="") as file:
            text = file.read(MAX_CHARACTERS + 1)
        if len(text) > MAX_CHARACTERS:
            raise too_long("the file, which is one document,", self.path)
        return text.removeprefix(BYTE_ORDER_MARK)

    def content(self, megabytes: float) -> bytes:
        with self.binary() as raw:
            content = raw.read(int(megabytes * 10**6) + 1)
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
    if source.zip_member is None and source.path.is_dir():
        yield [
            replace(source, path=source.path / name, name=name)
            for name in sorted(_walk(source.path), key=_in_counting_order)
        ]
    elif source.path.suffix.lower() == ".zip":
        try:
            with reading(source.path):
                is_inner = source.zip_member is not None
                archive = ZipFile(
                    BytesIO(source.content(_INNER_ZIP_MB)) if is_inner else source.path
                )
            with archive:
                yield _members(source, archive)
        except (BadZipFile, NotImplementedError) as error:
            raise source.error(f"cannot be unzipped ({error}); pack or fetch it again") from None
    else:
        yield [replace(source, name=PurePosixPath(source.path.name))]


@contextmanager
def data_files_of(source: Source) -> Iterator[list[Source]]:
    """`files_of`, without a folder's README and the like."""
    with files_of(source) as files:
        kept = []
        for file in files:
            if file.path == source.path or may_hold_data(file):
                kept.append(file)
            elif file.name.name.lower() != "typesystem.xml":
                file.warn(PASSED_OVER, "holds no documents, by its name; it was not read")
        yield kept


def may_hold_data(file: Source) -> bool:
    return not _NOT_DATA.fullmatch(file.name.name)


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

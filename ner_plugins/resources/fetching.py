"""Bringing one file of a data source from its makers, checked before it gets its name."""

import hashlib
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import requests
from tqdm import tqdm

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, is_tar, open_file, reading
from ner_plugins.resources.checksums import CHECKSUMS
from ner_plugins.resources.sources import File

_CHUNK_BYTES = 1 << 16
_PATIENCE_SECONDS = 60


def fault_of(path: Path, key: str, signature: bytes = b"") -> str | None:
    """How the content fails the checksum that `key` has, or else the signature."""
    digest = hashlib.sha256()
    with reading(path), open_file(path, "rb") as content:
        start = content.read(_CHUNK_BYTES)
        digest.update(start)
        while key in CHECKSUMS and (chunk := content.read(_CHUNK_BYTES)):
            digest.update(chunk)
    if key in CHECKSUMS and digest.hexdigest() != CHECKSUMS[key]:
        return f"has the SHA-256 {digest.hexdigest()}, not {CHECKSUMS[key]}"
    if not start.startswith(signature):
        return f"begins with {start[:20]!r}, not {signature!r}"
    return None


def lay_out(file: File, folder: Path, downloads: Path) -> None:
    """Make the file in its source's folder. Files of one archive share it through `downloads`."""
    path = folder / file.name
    saved = path.with_name(PurePosixPath(file.url).name)
    original, origin = (saved, str(saved)) if saved.exists() else (downloads / saved.name, file.url)
    if not original.exists():
        _download(file.url, original, saved)

    def require_sound(content: Path, name: str, signature: bytes = b"") -> None:
        if fault := fault_of(content, f"{folder.name}/{name}", signature):
            remedy = "it was damaged or has changed, so try again or ask its makers"
            raise InputError(f"was not written: {name} from {origin} {fault}; {remedy}", path)

    if file.member:
        require_sound(original, original.name)
    with atomic_output(path) as scratch:
        with _content(original, file.member, origin) as content, open_file(scratch, "wb") as copy:
            _write(iter(partial(content.read, _CHUNK_BYTES), b""), copy, f"writing {path.name}")
        require_sound(scratch, file.name, file.signature)


def _download(url: str, path: Path, by_hand: Path) -> None:
    # Without transfer compression, the length that the server announces is the file's.
    headers = {"Accept-Encoding": "identity"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_PATIENCE_SECONDS) as reply:
            reply.raise_for_status()
            size = int(reply.headers.get("Content-Length", 0)) or None
            with path.open("wb") as file:
                _write(reply.iter_content(_CHUNK_BYTES), file, f"fetching {path.name}", size)
            if size and reply.raw.tell() < size:
                raise requests.ConnectionError
    except requests.RequestException as error:
        answer = error.response
        cause = (
            "the connection failed" if answer is None else f"{answer.status_code} {answer.reason}"
        )
        if isinstance(error, requests.exceptions.SSLError):
            cause = "its certificate could not be verified"
        raise InputError(
            f"{url} could not be fetched ({cause}); try again, or save it by other means as "
            f"{by_hand} and run this once more"
        ) from None


def _write(chunks: Iterable[bytes], file: IO[bytes], task: str, size: int | None = None) -> None:
    with tqdm(desc=task, total=size, unit="B", unit_scale=True, delay=1, leave=False) as bar:
        for chunk in chunks:
            bar.update(file.write(chunk))


@contextmanager
def _content(original: Path, member: str | None, origin: str) -> Iterator[IO[bytes]]:
    """The member is only read, so no name in an archive decides where anything is written."""
    try:
        if member is None:
            with original.open("rb") as file:
                yield file
        elif is_tar(original):
            with tarfile.open(original) as tar:
                if (content := tar.extractfile(member)) is None:
                    raise KeyError(member)
                yield content
        else:
            with zipfile.ZipFile(original) as archive, archive.open(member) as content:
                yield content
    except (KeyError, tarfile.TarError, zipfile.BadZipFile):
        raise InputError(f"{origin} is no sound archive with {member}; fetch it again") from None

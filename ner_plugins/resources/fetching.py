"""Bringing one file of a data source from its makers, checked before it gets its name."""

import hashlib
import shutil
import tarfile
import zipfile
from pathlib import Path, PurePosixPath

from tqdm import tqdm

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, is_tar, open_file, reading, writing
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
    content = _unpacked(original, file.member, downloads, origin) if file.member else original
    with atomic_output(path) as scratch:
        with content.open("rb") as plain, open_file(scratch, "wb") as copy:
            shutil.copyfileobj(plain, copy)
        require_sound(scratch, file.name, file.signature)
    if file.member:
        content.unlink()


def _download(url: str, path: Path, by_hand: Path) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    bar = tqdm(
        desc=f"fetching {path.name}", total=1, unit="B", unit_scale=True, delay=1, leave=False
    )
    downloader = pooch.HTTPDownloader(bar, _CHUNK_BYTES, timeout=_PATIENCE_SECONDS)
    try:
        # Our checksums are of the content under its own name, so `lay_out` compares them.
        with bar, writing(by_hand):
            pooch.retrieve(url, None, path.name, path.parent, downloader=downloader)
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


def _unpacked(archive: Path, member: str, downloads: Path, origin: str) -> Path:
    folder = downloads / "unpacked"
    try:
        with writing(downloads.parent):
            if is_tar(archive):
                with tarfile.open(archive) as tar:
                    tar.extract(member, folder, filter="data")
            else:
                with zipfile.ZipFile(archive) as zipped:
                    zipped.extract(member, folder)
    except KeyError, tarfile.TarError, zipfile.BadZipFile:
        raise InputError(f"{origin} is no sound archive with {member}; fetch it again") from None
    return folder / member

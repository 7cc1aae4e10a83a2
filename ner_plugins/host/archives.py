"""Archives are written whole and with a format version, and checked as they are read."""

import gzip
import json
import pickle
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from allennlp.commands import train
from allennlp.common import FromParams, Params, Registrable
from allennlp.models import archival
from allennlp.nn import util

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, atomic_output

# Raise this when an earlier release would misread an archive.
FORMAT_VERSION = 1
VERSION_FILE = "ner_plugins.json"
# A zip's closing record is looked for in a file's last 64 KiB.
_PAST_ZIP_SEARCH = 7 * tarfile.RECORDSIZE

_host_load_readers = archival._load_dataset_readers
_host_read_state_dict = util.read_state_dict
_host_resolve = Registrable.resolve_class_name.__func__


def archive_model(
    serialization_dir: PathLike,
    weights: str = "best.th",
    include_in_archive: list[str] | None = None,
) -> None:
    folder = Path(serialization_dir)
    (folder / VERSION_FILE).write_text(json.dumps({"format_version": FORMAT_VERSION}))
    included = [*(include_in_archive or []), VERSION_FILE]
    with atomic_output(folder / "model.tar.gz") as scratch:
        archival.archive_model(folder, weights, scratch, included)
        # torch's weights are a zip. Uncompressed and near the end, they would make the whole
        # archive pass for one. A tar may end in any number of zeros.
        with gzip.open(scratch, "ab", compresslevel=0) as tail:
            tail.write(bytes(_PAST_ZIP_SEARCH))


@contextmanager
def extracted_archive(archive: PathLike, cleanup: bool = True) -> Iterator[str]:
    with ExitStack() as removal:
        folder = tempfile.mkdtemp()
        removal.callback(shutil.rmtree, folder)
        _extract(archive, Path(folder).resolve())
        if not cleanup:
            removal.pop_all()
        yield folder


def _extract(archive: PathLike, folder: Path) -> None:
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            for member in members:
                target = (folder / member.name).resolve()
                if not target.is_relative_to(folder) or not (member.isfile() or member.isdir()):
                    raise InputError(
                        f"its member {member.name!r} is a link or a device, or lies outside the "
                        "archive's folder; do not use this archive",
                        archive,
                    )
                (target if member.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
                if content := members.extractfile(member):
                    with target.open("wb") as file:
                        shutil.copyfileobj(content, file)
            # gzip compares its checksum only at the very end, which tar never reaches.
            while stream.read(tarfile.RECORDSIZE):
                pass
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise InputError(
            f"is cut short, damaged or no model archive ({error}); copy it again, or name the "
            "model.tar.gz that `allennlp train` wrote",
            archive,
        ) from None


def _load_readers(config: Params, serialization_dir: str) -> Any:
    """The host's first use of an archive's contents, be it a file or a folder."""
    record = Path(serialization_dir, VERSION_FILE)
    version = json.loads(record.read_bytes())["format_version"] if record.exists() else 1
    if version > FORMAT_VERSION:
        raise InputError(
            f"the archive has format version {version}, and this ner-plugins reads up to "
            f"{FORMAT_VERSION}; upgrade ner-plugins"
        )
    return _host_load_readers(config, serialization_dir)


def _read_state_dict(*arguments: Any, **options: Any) -> Any:
    try:
        return _host_read_state_dict(*arguments, **options)
    except pickle.UnpicklingError:
        # torch's own message advises turning the check off.
        raise InputError(
            "the weights hold more than tensors, and loading them could run code; do not use them"
        ) from None


def _resolve_component(cls: type, name: str) -> Any:
    """The host would call whatever a dotted `type` names, even `subprocess.run`."""
    found, constructor = _host_resolve(cls, name)
    is_component = isinstance(found, type) and issubclass(found, (FromParams, torch.nn.Module))
    if name not in Registrable._registry[cls] and not is_component:
        raise InputError(
            f"the config gives {name!r} as a {cls.__name__}, which would run code that is no "
            "part of a model; use a registered name, and distrust an archive that does this"
        )
    return found, constructor


train.archive_model = archive_model
# Compressing weights saves a tenth, and takes half a minute for each gigabyte.
archival.tarfile = SimpleNamespace(open=partial(tarfile.open, compresslevel=0))
archival.extracted_archive = extracted_archive
archival._load_dataset_readers = _load_readers
util.read_state_dict = _read_state_dict
Registrable.resolve_class_name = classmethod(_resolve_component)

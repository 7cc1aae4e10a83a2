"""Our archives are written whole, with no pickle and no paths, and checked as they are read."""

import inspect
import io
import json
import pickle
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from allennlp.commands import train
from allennlp.common import FromParams, Params, Registrable
from allennlp.common.meta import META_NAME
from allennlp.models import archival
from allennlp.nn import util

from ner_plugins.archives.card import RUN_FILE, run_record
from ner_plugins.archives.contents import (
    CONFIG_FILE,
    DETAILS_FILE,
    POS_TAGGER_FILE,
    WEIGHTS_FILE,
    unpack,
    without_paths,
)
from ner_plugins.archives.description import DESCRIPTION_FILE
from ner_plugins.archives.migration import VERSION_FILE, migrate_config, version_record
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, atomic_output

ARCHIVE_FILE = "model.tar.gz"
# What follows `allennlp train`, given the run's folder. Registering the plugin sets it.
after_training: Callable[[Path], None] | None = None

_is_loading_archive = ContextVar("is_loading_archive", default=False)

_host_train_from_file = train.train_model_from_file
_host_load_readers = archival._load_dataset_readers
_host_load_model = archival._load_model
_host_weights_path = archival.get_weights_path
_host_read_state_dict = util.read_state_dict
_host_resolve = Registrable.resolve_class_name.__func__


def archive_model(
    serialization_dir: PathLike,
    weights: str = "best.th",
    include_in_archive: list[str] | None = None,
) -> None:
    folder = Path(serialization_dir)
    if not _is_ours(folder):
        archival.archive_model(folder, weights, include_in_archive=include_in_archive)
        return
    config = without_paths(json.loads((folder / CONFIG_FILE).read_bytes()))
    scored = folder / "metrics.json"
    metrics = json.loads(scored.read_bytes()) if scored.exists() else {}
    patterns = {*(include_in_archive or ()), POS_TAGGER_FILE, DETAILS_FILE}
    included = sorted({path for pattern in patterns for path in folder.glob(pattern)})
    with (
        atomic_output(folder / ARCHIVE_FILE) as scratch,
        # Compressing weights saves a tenth, and takes half a minute for each gigabyte.
        tarfile.open(scratch, "w:gz", compresslevel=0) as archive,
    ):
        _add(archive, CONFIG_FILE, json.dumps(config, indent=4).encode())
        _add(archive, VERSION_FILE, version_record())
        _add(archive, RUN_FILE, json.dumps(run_record(metrics)).encode())
        for path in [folder / META_NAME, folder / "vocabulary", *included]:
            archive.add(path, path.relative_to(folder), filter=_anonymous)
        # Last, so that no zip in an included archive lies near enough to the end to show through.
        _add(archive, WEIGHTS_FILE, _plain_weights(folder / weights))


@wraps(_host_train_from_file)
def _train_from_file(*arguments: Any, **options: Any) -> Any:
    model = _host_train_from_file(*arguments, **options)
    given = inspect.signature(_host_train_from_file).bind(*arguments, **options).arguments
    folder = Path(given["serialization_dir"])
    if after_training and _is_ours(folder) and not given.get("dry_run"):
        after_training(folder)
    return model


def _is_ours(run: Path) -> bool:
    return (run / "vocabulary" / DESCRIPTION_FILE).exists()


def _plain_weights(path: Path) -> bytes:
    state = _host_read_state_dict(path)
    return safetensors.torch.save({name: each.contiguous().clone() for name, each in state.items()})


def _add(archive: tarfile.TarFile, name: str, content: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size = len(content)
    archive.addfile(member, io.BytesIO(content))


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


@contextmanager
def extracted_archive(archive: PathLike, cleanup: bool = True) -> Iterator[str]:
    with ExitStack() as removal:
        folder = tempfile.mkdtemp()
        removal.callback(shutil.rmtree, folder)
        unpack(archive, Path(folder))
        if not cleanup:
            removal.pop_all()
        yield folder


@contextmanager
def _loading_archive() -> Iterator[None]:
    earlier = _is_loading_archive.set(True)
    try:
        yield
    finally:
        _is_loading_archive.reset(earlier)


@_loading_archive()
def _load_readers(config: Params, serialization_dir: str) -> Any:
    """The host's first use of an archive's contents, be it a file or a folder."""
    migrate_config(config.params, Path(serialization_dir))
    return _host_load_readers(config, serialization_dir)


def _weights_path(serialization_dir: PathLike) -> str:
    plain = Path(serialization_dir, WEIGHTS_FILE)
    return str(plain) if plain.exists() else _host_weights_path(serialization_dir)


def _read_state_dict(path: PathLike, *arguments: Any, **options: Any) -> Any:
    try:
        if Path(path).name == WEIGHTS_FILE:
            return safetensors.torch.load_file(path)
        return _host_read_state_dict(path, *arguments, **options)
    except safetensors.SafetensorError as error:
        raise InputError(f"the weights are damaged ({error}); copy the archive again") from None
    except pickle.UnpicklingError:
        # torch's own message advises turning the check off.
        raise InputError(
            "the weights hold more than tensors, and loading them could run code; do not use them"
        ) from None


def _resolve_component(cls: type, name: str) -> Any:
    """The host would call whatever a dotted `type` names, even `subprocess.run`."""
    found, constructor = _host_resolve(cls, name)
    is_component = isinstance(found, type) and issubclass(found, (FromParams, torch.nn.Module))
    if _is_loading_archive.get() and name not in Registrable._registry[cls] and not is_component:
        raise InputError(
            f"the config gives {name!r} as a {cls.__name__}, which would run code that is no "
            "part of a model; use a registered name, and distrust an archive that does this"
        )
    return found, constructor


train.archive_model = archive_model
train.train_model_from_file = _train_from_file
archival.extracted_archive = extracted_archive
archival._load_dataset_readers = _load_readers
archival._load_model = _loading_archive()(_host_load_model)
archival.get_weights_path = _weights_path
util.read_state_dict = _read_state_dict
Registrable.resolve_class_name = classmethod(_resolve_component)

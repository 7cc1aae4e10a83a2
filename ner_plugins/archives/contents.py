"""Unpacking an archive, and the config that it holds."""

import gzip
import json
import tarfile
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ner_plugins.archives.card import RUN_FILE, card_of
from ner_plugins.archives.description import DESCRIPTION_FILE, Description
from ner_plugins.archives.migration import description_in_vocabulary, migrate_config
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, reading

CONFIG_FILE = "config.json"
WEIGHTS_FILE = "weights.safetensors"
# The copy that a tagger's reader makes of its `pos_tagger`.
POS_TAGGER_FILE = "pos_tagger.tar.gz"
# What a model knows of codes and attributes, if anything.
DETAILS_FILE = "details.bin"
# Stands in a config for the path of a file whose content the archive holds.
IN_ARCHIVE = "(in the archive)"

# For each section that loading uses, the keys that AllenNLP does not read again.
_UNUSED_AFTER_TRAINING = {
    "model": ("pretrained_file", "initializer"),
    "vocabulary": ("pretrained_files", "directory"),
    "dataset_reader": (),
    "validation_dataset_reader": (),
}
_FILE_OPTIONS = {
    "chinese_lexicon": "lexicon",
    "lexicon": "source",
    "cached_elmo": "options_file",
    "token_tags": "pos_tagger",
}

Config = dict[str, Any]


class ArchiveSummary(NamedTuple):
    config: Config
    labels: list[str]
    card: dict[str, Any]


def unpack(archive: PathLike, folder: Path, is_wanted: Callable[[str], bool] = bool) -> None:
    """Unpack the plain files and folders whose names are wanted, and refuse any other kind."""
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as members:
            for member in members:
                is_inside = (folder / member.name).resolve().is_relative_to(folder.resolve())
                if not is_inside or not (member.isfile() or member.isdir()):
                    raise InputError(
                        f"its member {member.name!r} is a link or a device, or lies outside the "
                        "archive's folder; do not use this archive",
                        archive,
                    )
                if is_wanted(member.name):
                    members.extract(member, folder, set_attrs=False, filter="data")
            # gzip compares its checksum only at the very end, which tar never reaches.
            while stream.read(tarfile.RECORDSIZE):
                pass
    except (EOFError, gzip.BadGzipFile, tarfile.TarError, zlib.error) as error:
        raise InputError(
            f"is cut short, damaged or no model ({error}); copy it again, or name the "
            "model.tar.gz that `allennlp train` wrote",
            archive,
        ) from None


def summary_of(archive: PathLike) -> ArchiveSummary:
    """What needs no weights. The config is up to date, and needs no other file."""
    with reading(archive), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        unpack(archive, folder, lambda name: name.endswith((".json", ".txt")))
        if not (folder / CONFIG_FILE).exists():
            raise InputError("is no model archive; name the one from `allennlp train`", archive)
        config = json.loads((folder / CONFIG_FILE).read_bytes())
        migrate_config(config, folder)
        run = json.loads((folder / RUN_FILE).read_bytes()) if (folder / RUN_FILE).exists() else {}
        labels, description = _labels_and_description(folder / "vocabulary")
    return ArchiveSummary(without_paths(config), labels, card_of(config, labels, description, run))


def _labels_and_description(vocabulary: Path) -> tuple[list[str], Description]:
    def tokens_of(namespace: str) -> list[str]:
        return (vocabulary / f"{namespace}.txt").read_text(encoding="utf-8").split("\n")[:-1]

    namespaces = [path.stem for path in vocabulary.glob("*.txt")]
    labels = tokens_of("labels") if "labels" in namespaces else []
    if (vocabulary / DESCRIPTION_FILE).exists():
        return labels, Description.from_json((vocabulary / DESCRIPTION_FILE).read_bytes())
    return labels, description_in_vocabulary(namespaces, tokens_of) or Description()


def without_paths(config: Config) -> Config:
    """The config less the files that training read, whose names are no business of its users."""
    kept = {key: value for key, value in config.items() if not key.endswith("_data_path")}
    for key in kept.keys() & _UNUSED_AFTER_TRAINING.keys():
        kept[key] = _without_sources(kept[key], _UNUSED_AFTER_TRAINING[key])
    return kept


def _without_sources(section: Any, unused: tuple[str, ...]) -> Any:
    if not isinstance(section, dict):
        return section
    kept = {key: _without_sources(section[key], unused) for key in section if key not in unused}
    if (option := _FILE_OPTIONS.get(str(kept.get("type")))) and kept.get(option) is not None:
        kept[option] = IN_ARCHIVE
    return kept

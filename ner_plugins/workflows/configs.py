"""Whole configs, from the templates that the recipes use or from an archive."""

import json
import tarfile
from pathlib import Path
from typing import Any

import _jsonnet

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import reading
from ner_plugins.evaluation.reach import MODELS

_PACKAGE = Path(__file__).parents[1]
# An install has its own copy of the recipes' templates, and a checkout has the recipes beside it.
_INSTALLED = _PACKAGE / "templates"
_FOLDER = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.with_name("training_config")
# What an archive's reader knew of its own files, and not of the new ones.
_FILE_OPTIONS = ("format", "format_options", "encoding", "corpus", "types", "max_instances")

Config = dict[str, Any]


def fresh(model: str, settings: dict[str, Any]) -> Config:
    return _evaluated(f"(import '{MODELS[model].template}.libsonnet')({json.dumps(settings)})")


def continued(archive: Path, settings: dict[str, Any]) -> Config:
    """The archive's reader, model and optimizer, with a new schedule at half the rates."""
    earlier = _archived_config(archive)
    if earlier["model"].get("type") not in MODELS:
        raise InputError("holds none of our NER models, so it cannot be fine-tuned", archive)
    config = fresh(earlier["model"]["type"], settings)
    reader = {k: v for k, v in earlier["dataset_reader"].items() if k not in _FILE_OPTIONS}
    config["dataset_reader"] = reader | ({"type": "mentions"} if reader["type"] == "cadec" else {})
    source = str(archive.resolve())
    config["model"] = _without_sources(earlier["model"]) | {"pretrained_file": source}
    config["vocabulary"] = {"type": "extend", "directory": source}
    optimizer = config["trainer"]["optimizer"]
    optimizer["lr"] /= 2
    if isinstance(earlier["trainer"]["optimizer"], dict):
        optimizer["parameter_groups"] = earlier["trainer"]["optimizer"].get("parameter_groups")
    return config


def _evaluated(code: str) -> Config:
    return json.loads(_jsonnet.evaluate_snippet(str(_FOLDER / "init"), code))


def _archived_config(archive: Path) -> Config:
    try:
        with reading(archive), tarfile.open(archive, "r|gz") as members:
            for member in members:
                if member.name == "config.json" and (file := members.extractfile(member)):
                    return json.load(file)
    except tarfile.TarError:
        pass
    raise InputError("is no model archive; name a model.tar.gz from `allennlp train`", archive)


def _without_sources(value: Any) -> Any:
    """The archive holds what these files gave, so they are not needed again."""
    if not isinstance(value, dict):
        return value
    kept = (key for key in value if key not in ("pretrained_file", "initializer"))
    return {key: _without_sources(value[key]) for key in kept}

"""Whole configs, from the templates that the recipes use or from an archive."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import _jsonnet

from ner_plugins.archives.contents import ArchiveSummary, Config, summary_of
from ner_plugins.core.errors import InputError
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.evaluation.reach import MODELS

_PACKAGE = Path(__file__).parents[1]
# An install has its own copy of the recipes' templates, and a checkout has the recipes beside it.
_INSTALLED = _PACKAGE / "templates"
_FOLDER = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.with_name("training_config")
# What an archive's reader knew of its own files, and not of the new ones.
_FILE_OPTIONS = ("format", "format_options", "encoding", "corpus", "types", "max_instances")


def fresh(model: str, settings: dict[str, Any]) -> Config:
    return _evaluated(f"(import '{MODELS[model].template}.libsonnet')({json.dumps(settings)})")


def earlier_model(archive: Path) -> ArchiveSummary:
    earlier = summary_of(archive)
    if earlier.config["model"].get("type") not in MODELS:
        raise InputError("holds none of our NER models, so it cannot be fine-tuned", archive)
    return earlier


def segmenter_of(config: Config) -> Segmenter:
    reader = config["dataset_reader"]
    defaults: Config = {"tokenizer": "characters"} if reader["type"] == "chinese_lexicon" else {}
    given = {each.name: reader[each.name] for each in fields(Segmenter) if each.name in reader}
    return Segmenter(**defaults | given)


def continued(archive: Path, earlier: Config, settings: dict[str, Any]) -> Config:
    """The archive's reader, model and optimizer, with a new schedule at half the rates."""
    config = fresh(earlier["model"]["type"], settings)
    reader = {k: v for k, v in earlier["dataset_reader"].items() if k not in _FILE_OPTIONS}
    config["dataset_reader"] = reader | ({"type": "mentions"} if reader["type"] == "cadec" else {})
    source = str(archive.resolve())
    config["model"] = earlier["model"] | {"pretrained_file": source}
    config["vocabulary"] = {"type": "extend", "directory": source}
    optimizer = config["trainer"]["optimizer"]
    optimizer["lr"] /= 2
    if isinstance(earlier["trainer"]["optimizer"], dict):
        optimizer["parameter_groups"] = earlier["trainer"]["optimizer"].get("parameter_groups")
    return config


def _evaluated(code: str) -> Config:
    return json.loads(_jsonnet.evaluate_snippet(str(_FOLDER / "init"), code))

"""Cross-validation: each document is read by a model that was trained without it."""

import io
import json
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from ner_plugins.archives.contents import Config
from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, atomic_output, guard_outputs
from ner_plugins.evaluation.folds import (
    FOLD_FIELD,
    GOLD_FILE,
    PREDICTIONS_FILE,
    folds_of,
    folds_report,
    not_in,
)
from ner_plugins.formats import write_documents
from ner_plugins.workflows.loading import load
from ner_plugins.workflows.training import Overrides, as_a_library_call, read_config

SCORES_FILE = "scores.json"

_DATA_KEYS = ("train_data_path", "validation_data_path", "test_data_path")


def cross_validate(
    config_path: PathLike,
    folder: PathLike,
    fold_count: int,
    overrides: Overrides,
    say: Callable[[str], None],
) -> dict[str, Any]:
    """Leave the gold, the out-of-fold predictions and the scores in `folder`; return the scores."""
    if fold_count < 2:
        raise InputError(f"cross-validation needs at least 2 folds, not {fold_count}")
    guard_outputs([folder], [config_path], "empty folder")
    config = read_config(config_path, overrides)
    _require_our_data(config, config_path)
    guard_outputs([folder], [config.get(key) for key in _DATA_KEYS], "empty folder")
    with as_a_library_call():
        documents = _labelled_documents(config, say)
    from ner_plugins.modules.embedders.frozen_transformer import reading_once

    folds, predicted = folds_of(documents, fold_count), {}
    with atomic_output(folder) as scratch, reading_once():
        scratch.mkdir()
        for fold in range(1, fold_count + 1):
            held_out = {n: each for n, each in enumerate(documents) if folds[n] == fold}
            training = [each for n, each in enumerate(documents) if n not in held_out]
            say(f"fold {fold} of {fold_count}: {len(training):,} documents to train on")
            found = _predictions(config, training, list(held_out.values()), scratch)
            for number, document in zip(held_out, found, strict=True):
                predicted[number] = replace(document, fields={FOLD_FIELD: fold})
        in_order = [predicted[number] for number in range(len(documents))]
        pairs = [(gold, each.mentions) for gold, each in zip(documents, in_order, strict=True)]
        report = folds_report(pairs, folds)
        write_documents(documents, scratch / GOLD_FILE)
        write_documents(in_order, scratch / PREDICTIONS_FILE)
        (scratch / SCORES_FILE).write_text(json.dumps(report, indent=2), encoding="utf-8")
    return report


def _require_our_data(config: Config, path: PathLike) -> None:
    from ner_plugins.training.config_data import READERS

    reader = config.get("dataset_reader")
    if not isinstance(reader, dict) or reader.get("type") not in READERS:
        raise InputError(f"cross-validation needs one of the readers {', '.join(READERS)}", path)
    if config.get("taught_data_path"):
        raise InputError(
            "its teacher has learnt from the documents of every fold, so the scores would be too "
            "high; score the student on documents that the teacher never saw",
            path,
        )
    if not config.get("train_data_path"):
        raise InputError("has no train_data_path; `ner-plugins init` writes a whole config", path)
    if not all(isinstance(config.get(key) or "", str) for key in _DATA_KEYS):
        raise InputError("cross-validation needs each data path to be one file or folder", path)


def _labelled_documents(config: Config, say: Callable[[str], None]) -> list[Document]:
    """Those for training and for validation. The test data is left for the last word."""
    from ner_plugins.training.config_data import labelled_documents

    documents = labelled_documents(config, "train_data_path", say)
    return documents + not_in(documents, labelled_documents(config, "validation_data_path", say))


def _predictions(
    config: Config, training: list[Document], held_out: list[Document], place: Path
) -> list[Document]:
    """Of a model that is trained under `place`, and deleted again."""
    from allennlp.commands.train import train_model
    from allennlp.common import Params
    from allennlp.nn.util import get_device_of

    from ner_plugins.training.config_data import training_on, without_gold, without_held_out_data

    with (
        tempfile.TemporaryDirectory(dir=place) as folder,
        as_a_library_call(),
        redirect_stdout(io.StringIO()),  # A run names its files there. Its epochs still show.
    ):
        run, fold = (
            Path(folder, "run"),
            training_on(training, without_held_out_data(config), Path(folder)),
        )
        fold.pop("folds", None)  # Folds within each fold would take three times as long.
        model = train_model(Params(fold), run, include_package=["ner_plugins"])
        cuda_device = -1 if model is None else get_device_of(next(model.parameters()))
        del model
        return list(load(run / "model.tar.gz", cuda_device).pipe(without_gold(held_out)))

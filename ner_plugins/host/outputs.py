"""The `allennlp` commands put their outputs past the guard that our own commands use."""

import argparse
import inspect
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import wraps
from pathlib import Path
from typing import Any

from allennlp.commands import evaluate, predict, train
from allennlp.common import Params
from allennlp.evaluation import SimpleEvaluator
from allennlp.training import util as training_util

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    STANDARD_STREAM,
    PathLike,
    atomic_output,
    guard_outputs,
    lies_within,
    model_files,
)
from ner_plugins.host.console import QUIET_TRAINING

# Jsonnet takes only a literal after `import`.
_JSONNET_IMPORT = re.compile(r"""\bimport(?:str|bin)?\s*@?["']([^"']+)["']""")
# The host names a member of an archive as `a.zip!member` or `(a.zip)#member`.
_AROUND_A_PATH = re.compile(r"^file://|^\(|\)#.*|!.*")
_DATA_KEYS = ("train_data_path", "validation_data_path", "test_data_path")

_host_get_predictor = predict._get_predictor
_host_evaluate = evaluate.evaluate_from_archive
_host_run_evaluator = SimpleEvaluator.__call__
_host_train_from_file = train.train_model_from_file
_host_create_folder = training_util.create_serialization_dir


def _get_predictor(options: argparse.Namespace) -> Any:
    inputs = [options.input_file, options.weights_file, *model_files(options.archive_file)]
    guard_outputs([options.output_file, None if options.silent else STANDARD_STREAM], inputs)
    return _host_get_predictor(options)


@wraps(_host_evaluate)
def _evaluate(*arguments: Any, **options: Any) -> Any:
    given = inspect.signature(_host_evaluate).bind(*arguments, **options).arguments
    try:
        data = list(_strings_in(json.loads(f"[{given['input_file']}]")))
    except json.JSONDecodeError:
        data = given["input_file"].split(",")
    outputs: list[PathLike] = []
    for option, automatic, suffix in (
        ("metrics_output_file", "METRICS", "outputs"),
        ("predictions_output_file", "PREDS", "preds"),
    ):
        if given.get(option) is None:
            continue
        if given.get("auto_names") in (automatic, "ALL"):
            outputs += [path.parent / f"{path.stem}.{suffix}" for path in map(Path, data)]
        else:
            outputs += given[option].split(",")
    guard_outputs(outputs, [*data, given.get("weights_file"), *model_files(given["archive_file"])])
    return _host_evaluate(*arguments, **options)


def _run_evaluator(
    self: SimpleEvaluator,
    model: Any,
    data_loader: Any,
    batch_weight_key: str | None = None,
    metrics_output_file: PathLike | None = None,
    predictions_output_file: PathLike | None = None,
) -> Any:
    with ExitStack() as stack:
        scratches = [
            path and stack.enter_context(atomic_output(path))
            for path in (metrics_output_file, predictions_output_file)
        ]
        return _host_run_evaluator(self, model, data_loader, batch_weight_key, *scratches)


@wraps(_host_train_from_file)
def _train_from_file(*arguments: Any, **options: Any) -> Any:
    given = inspect.signature(_host_train_from_file).bind(*arguments, **options).arguments
    if given.get("force"):
        configs = _with_imports(Path(given["parameter_filename"]), set())
        guard_outputs([given["serialization_dir"]], configs, "folder")
    return _host_train_from_file(*arguments, **options)


def _with_imports(config: Path, seen: set[Path]) -> Iterator[Path]:
    if config.is_file() and config.resolve() not in seen:
        seen.add(config.resolve())
        yield config
        for name in _JSONNET_IMPORT.findall(config.read_text("utf-8", "replace")):
            yield from _with_imports(config.parent / name, seen)


def _create_folder(params: Params, serialization_dir: PathLike, recover: bool, force: bool) -> None:
    """`--force` deletes the folder, so nothing that the config names may lie in it."""
    folder, config = serialization_dir, params.as_dict(quiet=True)
    deletes = force and os.path.isdir(folder)
    if deletes and lies_within(os.getcwd(), folder):
        raise InputError("holds the current folder, which --force would delete", folder)
    inputs = [path for path in _paths_in(config) if deletes and lies_within(path, folder)]
    # Our readers take every file of a data folder. Those of other plugins may not.
    deletes_no_run = deletes and not Path(folder, "config.json").exists()
    if deletes_no_run or (config.get("type") == QUIET_TRAINING and not recover):
        inputs += _paths_in([config.get(key) for key in _DATA_KEYS])
    guard_outputs([folder], inputs, "folder")
    _host_create_folder(params, folder, recover, force)


def _paths_in(config: Any) -> Iterator[str]:
    for text in _strings_in(config):
        yield from filter(os.path.exists, {text, os.path.expanduser(_AROUND_A_PATH.sub("", text))})


def _strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield os.fspath(value)
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings_in(each)


# The command's own function is chosen before any plugin loads, so we patch what that one calls.
predict._get_predictor = _get_predictor
evaluate.evaluate_from_archive = _evaluate
SimpleEvaluator.__call__ = _run_evaluator
train.train_model_from_file = _train_from_file
training_util.create_serialization_dir = _create_folder

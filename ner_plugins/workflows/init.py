"""Writing a training config that suits the user's files, with the data that it reads."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    PathLike,
    atomic_output,
    guard_outputs,
    is_stream,
    model_files,
    numbered_lines,
)
from ner_plugins.evaluation.census import Census
from ner_plugins.evaluation.pairing import visible
from ner_plugins.evaluation.problems import Problem, fine_tuning_problems
from ner_plugins.formats import format_of, write_documents
from ner_plugins.resources.terms import read_terms
from ner_plugins.workflows import configs
from ner_plugins.workflows.choices import Survey, Wishes, choose, schedule
from ner_plugins.workflows.config_text import config_text
from ner_plugins.workflows.detail_choices import detail_settings
from ner_plugins.workflows.inputs import Input
from ner_plugins.workflows.teaching import taught_documents
from ner_plugins.workflows.training_data import Notes, Side, training_and_validation

# On fewer held-out mentions, chance moves F1 by more than the later epochs differ.
_MENTIONS_TO_CHOOSE_AN_EPOCH = 100
# Of the mentions, the share within a model's reach below which `init` warns, and stops.
_GOOD_REACH, _LEAST_REACH = 0.98, 0.5
_MOST_SAVES = 8
# Together, three folds take twice as long as the model itself.
_FOLDS = 3


def write_config(
    output: PathLike,
    train_input: Input,
    dev_input: Input | None,
    wishes: Wishes,
    empty_reading: str | None = None,
    force: bool = False,
    unlabelled: Input | None = None,
) -> Notes:
    """Nothing is written unless all is well."""
    if wishes.start_from and wishes._replace(start_from=None, terms=None, teacher=None) != Wishes():
        raise InputError("--start-from keeps its archive's model; leave out the options for one")
    if wishes.tune_encoder and not wishes.encoder:
        raise InputError("--tune-encoder needs an encoder; give --encoder auto, or name one")
    if bool(wishes.teacher) != bool(unlabelled):
        raise InputError("--teacher labels the text of --unlabelled; give both, or neither")
    if is_stream(output):
        raise InputError("a config's data is written beside it; name a file such as ner.jsonnet")
    inputs = [train_input, dev_input, wishes.lexicon, wishes.vectors, wishes.start_from]
    inputs += [wishes.terms, unlabelled, *(model_files(wishes.teacher) if wishes.teacher else ())]
    _refuse_to_replace([output], inputs, force)
    config_path, notes = Path(output), Notes()
    train, dev = training_and_validation(
        train_input, dev_input, empty_reading, notes, has_teacher=bool(wishes.teacher)
    )
    if terms := read_terms(wishes.terms) if wishes.terms else []:
        notes.reasons.append(
            f"The run learns how far to trust the {len(terms):,} terms of {wishes.terms}."
        )
    taught_path, taught = config_path.with_name(f"{config_path.stem}.taught.jsonl"), []
    if wishes.teacher and unlabelled:
        _refuse_to_replace([taught_path], inputs, force)
        taught = taught_documents(wishes.teacher, unlabelled, train, dev, notes)
    learnt = Side(train.documents + taught)
    if wishes.start_from:
        config, is_small = _continued_config(learnt, wishes.start_from, notes), False
    else:
        config, is_small = _fresh_config(learnt, wishes, notes)
    notes.add_problems(_training_problems(train, config))
    _plan_held_out_data(config, train, dev, is_small and not wishes.tune_encoder, notes)
    gold = train.documents + dev.documents if "folds" in config else train.documents
    config |= detail_settings(gold, terms, notes)
    _save_seldom_if_large(config)
    copies = _point_at_data(config, config_path, train, dev, notes)
    if wishes.terms:
        config["terms_data_path"] = str(wishes.terms.resolve())
    if taught:
        config["taught_data_path"], copies[taught_path] = str(taught_path.resolve()), Side(taught)
    _refuse_to_replace(list(copies), inputs, force)
    if not _reader_options(train_input).items() <= config["dataset_reader"].items():
        notes.reasons.append(
            "The config has no reading options, so give `allennlp evaluate` a file that needs "
            "none; `ner-plugins convert` makes one."
        )
    for path, side in copies.items():
        write_documents(side.documents, path)
    with atomic_output(config_path) as scratch:
        text = config_text(config, [*notes.reasons, *(f"Warning: {w}." for w in notes.warnings)])
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")
    _list_plugin(config_path.with_name(".allennlp_plugins"))
    return notes


def free_run_folder(config: Path) -> str:
    """A folder that holds no earlier run, as seen from the config's own."""
    numbered = (f"runs/{config.stem}-{number}" for number in count(2))
    names = chain([f"runs/{config.stem}"], numbered)
    return next(name for name in names if not (config.parent / name).exists())


def _fresh_config(train: Side, wishes: Wishes, notes: Notes) -> tuple[configs.Config, bool]:
    """With whether the data is small."""
    survey = Survey(train.documents)
    if wishes.encoder and survey.is_japanese:
        # A transformer knows the kanji as they are written, not as simplified Chinese.
        survey.segmenter = replace(survey.segmenter, simplify=False)
    notes.reasons.append(survey.summary())
    config = configs.fresh(*choose(survey, wishes, notes.reasons))
    if not survey.segmenter.simplify:
        config["dataset_reader"]["simplify"] = False
    config["model"].pop("threshold", None)  # The run chooses one.
    return config, survey.is_small


def _continued_config(train: Side, archive: Path, notes: Notes) -> configs.Config:
    earlier = configs.earlier_model(archive)
    notes.add_problems(fine_tuning_problems(str(archive), earlier.labels, train.labels))
    survey = Survey(train.documents, configs.segmenter_of(earlier.config))
    notes.reasons += [survey.summary(), f"The model starts from {archive}."]
    if new := sorted(train.labels.difference(earlier.labels)):
        notes.reasons.append(f"It gains these labels: {', '.join(new)}.")
    return configs.continued(archive, earlier.config, schedule(survey, notes.reasons))


def _training_problems(train: Side, config: configs.Config) -> Iterator[Problem]:
    model, segmenter = config["model"]["type"], configs.segmenter_of(config)
    non_breaking = segmenter.learn_non_breaking(train.documents)
    census = Census(train.documents, segmenter, non_breaking, [model])
    if census.conflicting_documents:
        yield Problem(
            f"{census.conflicting_documents:,} of the training documents repeat another's text "
            "with other mentions; keep one copy of each",
            False,
        )
    mentions, reached = census.labels.total(), census.reached[model]
    if reached < _GOOD_REACH * mentions:
        yield Problem(
            f"{mentions - reached:,} of the {mentions:,} training mentions are out of reach for "
            f"{model}; `ner-plugins check` shows their shapes and what each --model can find",
            reached < _LEAST_REACH * mentions,
        )


def _plan_held_out_data(
    config: configs.Config, train: Side, dev: Side, is_cheap: bool, notes: Notes
) -> None:
    config["calibrate"] = True
    everything = train.documents + dev.documents
    annotated = {visible(each.text) for each in everything if each.mentions}
    if dev.held_out_unit and is_cheap and len(annotated) >= _FOLDS:
        config["folds"] = _FOLDS
        notes.reasons.append(
            f"The data is small, so the model is trained on all {len(everything):,} "
            f"{dev.held_out_unit}. Its score and threshold come from {_FOLDS} more models, which "
            "each read a part that they never saw."
        )
    elif dev.held_out_unit:
        notes.reasons.append(
            f"{len(dev.documents):,} of {len(everything):,} {dev.held_out_unit} are held out for "
            "validation."
        )
    _keep_last_epoch_if_few(config, dev, notes)


def _keep_last_epoch_if_few(config: configs.Config, dev: Side, notes: Notes) -> None:
    mentions = sum(len(document.mentions) for document in dev.documents)
    if 0 < mentions < _MENTIONS_TO_CHOOSE_AN_EPOCH:
        config["trainer"]["callbacks"].append({"type": "keep_last_epoch"})
        if "folds" in config:  # Then the callback matters only to one who turns the folds off.
            return
        notes.reasons.append(
            f"The last epoch is kept, as the held-out mentions ({mentions}) are too few to choose "
            "one by. Their score is only a rough guide."
        )


def _save_seldom_if_large(config: configs.Config) -> None:
    """Writing a frozen transformer's weights takes longer than an epoch on a little data."""
    embedders = config["model"]["text_field_embedder"].get("token_embedders", {}).values()
    interval = math.ceil(config["trainer"]["num_epochs"] / _MOST_SAVES)
    if interval > 1 and any(each.get("type") == "frozen_transformer" for each in embedders):
        config["trainer"]["callbacks"].append({"type": "saving_interval", "epochs": interval})


def _point_at_data(
    config: configs.Config, config_path: Path, train: Side, dev: Side, notes: Notes
) -> dict[Path, Side]:
    """Set the data paths, and return the copies that are to be written for them.

    One reader reads both sides. Where they cannot share its options, those that need any are
    copied to JSONL, which needs none.
    """
    sides = {"train": train, "dev": dev} if dev.documents else {"train": train}
    readings = {name: _reader_options(side.source) for name, side in sides.items()}
    are_alike = all(options == readings["train"] for options in readings.values())
    shared = readings["train"] if are_alike else {}
    config["dataset_reader"] |= shared
    copies = {}
    for name, side in sides.items():
        if side.source and readings[name] == shared and not is_stream(side.source.path):
            path = side.source.path
        else:
            path = config_path.with_name(f"{config_path.stem}.{name}.jsonl")
            copies[path] = side
        key = "train_data_path" if name == "train" else "validation_data_path"
        config[key] = str(path.resolve())
    if copies:
        names = " and ".join(path.name for path in copies)
        notes.reasons.append(f"The run reads {names}; after you annotate more, run init again.")
    return copies


def _reader_options(source: Input | None) -> dict[str, Any]:
    """Only what the name leaves open, so that `allennlp evaluate` takes other formats by name."""
    if source is None or is_stream(source.path):
        return {}
    try:
        format = source.format if source.format != format_of(source.path) else None
    except InputError:
        format = source.format
    encoding = source.encoding if source.encoding != "utf-8" else None
    options = {"format": format, "format_options": source.options, "encoding": encoding}
    return {name: value for name, value in options.items() if value}


def _refuse_to_replace(
    outputs: Sequence[PathLike], inputs: Sequence[Input | PathLike | None], force: bool
) -> None:
    guard_outputs(outputs, inputs)
    for output in outputs:
        if Path(output).exists() and not force:
            raise InputError("exists; name another config, or give --force to replace it", output)


def _list_plugin(path: Path) -> None:
    plugins = [line.strip() for _, line in numbered_lines(path)] if path.exists() else []
    if "ner_plugins" not in plugins:
        with atomic_output(path) as scratch:
            scratch.write_text("\n".join([*plugins, "ner_plugins", ""]), encoding="utf-8")

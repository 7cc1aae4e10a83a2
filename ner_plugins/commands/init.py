"""`ner-plugins init`: write a training config that suits the user's files."""

import argparse
import shlex
from pathlib import Path
from typing import Any

from ner_plugins.commands.format_options import (
    Input,
    add_reading_options,
    input_of,
    refuse_unused_options,
)
from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, numbered_lines, reading
from ner_plugins.formats import write_documents
from ner_plugins.resources.word_lists import SPACY_PREFIX
from ner_plugins.workflows import configs, holdout
from ner_plugins.workflows.choices import MODELS, Survey, choose, schedule
from ner_plugins.workflows.config_text import config_text

_ARCHITECTURE = ("model", "encoder", "lexicon", "vectors")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--train", type=Path, required=True, help="annotated files: a file, a folder or a zip")
    add("--dev", type=Path, help="for validation (default: a tenth of --train, held out)")
    add("-o", "--output", type=Path, required=True, metavar="CONFIG", help="such as ner.jsonnet")
    add("--model", choices=MODELS, help="default: what suits the data")
    add("--encoder", metavar="NAME", help="a transformer: a Hugging Face name or a folder")
    add("--lexicon", help="for Chinese: a word list or vectors (default: jieba's dictionary)")
    add("--vectors", help="a GloVe or word2vec text file, or spacy:PACKAGE")
    add("--start-from", type=Path, metavar="ARCHIVE", help="fine-tune this model.tar.gz")
    add("--force", action="store_true", help="replace an earlier config and its held-out files")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    inputs = [input_of(path, arguments) for path in (arguments.train, arguments.dev) if path]
    refuse_unused_options(arguments, inputs)
    if arguments.start_from and any(getattr(arguments, name) for name in _ARCHITECTURE):
        raise InputError("--start-from keeps its archive's model; leave out the options for one")
    parts = [output.with_name(f"{output.stem}.{name}.jsonl") for name in ("train", "dev")]
    _refuse_to_replace([output] if arguments.dev else [output, *parts], inputs, arguments.force)
    train, *dev = map(_annotated, inputs)
    reasons = []
    if dev:
        paths, reader = [each.path for each in inputs], _reading(inputs[0], arguments)
    else:
        train, held_out, unit = holdout.split(train)
        paths, reader = parts, {}
        reasons.append(
            f"{len(held_out):,} of {len(train) + len(held_out):,} {unit} are held out for "
            f"validation, in {parts[1].name}; the rest are in {parts[0].name}."
        )
    config = _config(Survey(train), arguments, reasons)
    config["dataset_reader"] |= reader
    config["train_data_path"], config["validation_data_path"] = (str(p.resolve()) for p in paths)
    if not dev:
        write_documents(train, parts[0])
        write_documents(held_out, parts[1])
    with atomic_output(output) as scratch:
        scratch.write_text(config_text(config, reasons), encoding="utf-8")
    _list_plugin(output.with_name(".allennlp_plugins"))
    print(*reasons, sep="\n")
    print(f"\nWrote {output}. Next:\n\n    {_next_command(output)}")


def _config(survey: Survey, arguments: argparse.Namespace, reasons: list[str]) -> dict[str, Any]:
    reasons.append(survey.summary())
    if arguments.start_from:
        reasons.append(f"The model starts from {arguments.start_from}, and gains any new labels.")
        return configs.continued(arguments.start_from, schedule(survey, reasons))
    files = {name: _located(getattr(arguments, name)) for name in ("lexicon", "vectors")}
    model, settings = choose(survey, arguments.model, files, arguments.encoder, reasons)
    return configs.fresh(model, settings)


def _annotated(source: Input) -> list[Document]:
    documents = list(source.read())
    if not documents:
        raise source.empty()
    if not any(document.mentions for document in documents):
        raise InputError("has no mentions; look at it with `ner-plugins check`", source.path)
    return documents


def _reading(source: Input, arguments: argparse.Namespace) -> dict[str, Any]:
    """Only what was asked for, so that `allennlp evaluate` still takes other formats by name."""
    encoding = source.encoding if source.encoding != "utf-8" else None
    options = {"format": arguments.format, "format_options": source.options, "encoding": encoding}
    return {name: value for name, value in options.items() if value}


def _located(source: str | None) -> str | None:
    if source is None or source.startswith(SPACY_PREFIX):
        return source
    with reading(source):
        return str(Path(source).resolve(strict=True))


def _refuse_to_replace(outputs: list[Path], inputs: list[Input], force: bool) -> None:
    for output in filter(Path.exists, outputs):
        if any(each.path.exists() and output.samefile(each.path) for each in inputs):
            raise InputError("is an input and would be replaced; name another config", output)
        if not force:
            raise InputError("exists; name another config, or give --force to replace it", output)


def _list_plugin(path: Path) -> None:
    plugins = [line.strip() for _, line in numbered_lines(path)] if path.exists() else []
    if "ner_plugins" not in plugins:
        with atomic_output(path) as scratch:
            scratch.write_text("\n".join([*plugins, "ner_plugins", ""]), encoding="utf-8")


def _next_command(config: Path) -> str:
    command = shlex.join(["allennlp", "train", config.name, "-s", f"runs/{config.stem}"])
    if config.parent.samefile("."):
        return command
    return f"cd {shlex.quote(str(config.parent))} && {command}"

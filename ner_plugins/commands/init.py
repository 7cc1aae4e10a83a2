"""`ner-plugins init`: write a training config that suits the user's files."""

import argparse
import logging
import shlex
from contextlib import suppress
from pathlib import Path

from ner_plugins.commands.format_options import (
    Input,
    add_reading_options,
    input_of,
    refuse_unused_options,
)
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.reach import MODELS
from ner_plugins.formats import FORMATS, format_of
from ner_plugins.workflows.choices import Wishes
from ner_plugins.workflows.init import free_run_folder, write_config
from ner_plugins.workflows.training_data import EMPTY_READINGS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--train", type=Path, required=True, help="annotated files: a file, a folder or a zip")
    add("--dev", type=Path, help="for validation (default: parts of --train)")
    add("-o", "--output", required=True, metavar="CONFIG", help="such as ner.jsonnet")
    add("--model", choices=MODELS, help="default: what suits the data")
    add(
        "--encoder",
        metavar="auto|NAME",
        help="a transformer: one for the language, a Hugging Face name or a folder",
    )
    add("--tune-encoder", action="store_true", help="train the transformer too; this wants a GPU")
    add("--lexicon", help="for Chinese: a word list or vectors (default: jieba's dictionary)")
    add("--vectors", help="a GloVe or word2vec file, or spacy:PACKAGE")
    add("--terms", type=Path, metavar="FILE", help="a list or table of names, or an OBO file")
    add("--teacher", type=Path, metavar="MODEL", help="a model to learn from, on --unlabelled")
    add("--unlabelled", type=Path, metavar="PATH", help="texts for --teacher, in any format")
    add("--start-from", type=Path, metavar="ARCHIVE", help="fine-tune this model.tar.gz")
    add(
        "--empty-documents",
        choices=EMPTY_READINGS,
        help="keep them as text that has no mentions, or skip them as not yet annotated "
        "(default: keep them, but stop if they look unfinished)",
    )
    add("--dev-from", choices=FORMATS, metavar="FORMAT", help="if --dev's is not that of --from")
    add("--dev-encoding", help="if --dev's is not that of --encoding")
    add("--force", action="store_true", help="replace an earlier config and its held-out files")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    train, dev = _inputs(arguments)
    unlabelled = _unlabelled_input(arguments)
    refuse_unused_options(arguments, [each for each in (train, dev, unlabelled) if each])
    wishes = Wishes(**{name: getattr(arguments, name) for name in Wishes._fields})
    notes = write_config(
        arguments.output, train, dev, wishes, arguments.empty_documents, arguments.force, unlabelled
    )
    print(*notes.reasons, sep="\n", flush=True)
    for warning in notes.warnings:
        logger.warning("warning: %s", warning)
    print(f"\nWrote {arguments.output}. Next:\n\n    {_next_command(Path(arguments.output))}")


def _inputs(arguments: argparse.Namespace) -> tuple[Input, Input | None]:
    if arguments.dev is None:
        if arguments.dev_from or arguments.dev_encoding:
            raise InputError("--dev-from and --dev-encoding describe --dev; give that too")
        return input_of(arguments.train, arguments), None
    evident = [_evident_format(path) for path in (arguments.train, arguments.dev)]
    # --from is for both, unless only one of them needs or fits it.
    is_for_one = sum(format in (None, arguments.format) for format in evident) == 1
    train_format, dev_format = evident if is_for_one else (None, None)
    if arguments.dev_from:
        train_format, dev_format = None, arguments.dev_from
    train = input_of(arguments.train, arguments, train_format)
    dev = input_of(arguments.dev, arguments, dev_format)
    return train, dev._replace(encoding=arguments.dev_encoding or dev.encoding)


def _unlabelled_input(arguments: argparse.Namespace) -> Input | None:
    """--from is for the annotated files, which are seldom in the format of raw text."""
    if arguments.unlabelled is None:
        return None
    return input_of(arguments.unlabelled, argparse.Namespace(**vars(arguments) | {"format": None}))


def _evident_format(path: Path) -> str | None:
    """A folder or a zip may hold any format."""
    with suppress(InputError):
        return None if (format := format_of(path)) == "brat" else format
    return None


def _next_command(config: Path) -> str:
    name = f"./{config.name}" if config.name.startswith("-") else config.name
    command = shlex.join(["allennlp", "train", name, "-s", free_run_folder(config)])
    if config.parent.samefile("."):
        return command
    return f"cd {shlex.quote(str(config.parent))} && {command}"

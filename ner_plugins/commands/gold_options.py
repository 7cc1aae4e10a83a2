"""The options with which `score` and `show` read predictions and their gold annotations."""

import argparse
import logging
from collections.abc import Iterable
from pathlib import Path

from ner_plugins.commands.format_options import (
    Input,
    add_reading_options,
    columns,
    input_of,
    refuse_unused_options,
)
from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import is_stream
from ner_plugins.evaluation.pairing import Pair, pair_documents
from ner_plugins.formats import FORMATS, format_of

logger = logging.getLogger(__name__)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--labels", metavar="L,...", help="take only these labels")
    add_reading_options(parser)
    group = parser.add_argument_group("reading GOLD, where it differs")
    group.add_argument("--gold-from", choices=FORMATS, metavar="FORMAT")
    group.add_argument("--gold-encoding", metavar="ENCODING")
    group.add_argument("--gold-tag-columns", type=columns, metavar="N,...")


def inputs_of(arguments: argparse.Namespace, other: Path | None = None) -> list[Input]:
    """Gold, if any was named, then the predictions, and then those of any other system."""
    inputs = [_gold_input(arguments)] if arguments.gold else []
    inputs += [input_of(path, arguments) for path in (arguments.predicted, other) if path]
    refuse_unused_options(arguments, inputs)
    return inputs


def paired(inputs: list[Input], corpora: list[list[Document]]) -> list[list[Pair]]:
    """For each input after the gold, its predictions beside the labelled gold documents."""
    gold_path, gold, systems = inputs[0].path, corpora[0], []
    for source, predicted in zip(inputs[1:], corpora[1:], strict=True):
        try:
            systems.append(pair_documents(gold, predicted))
        except InputError as error:
            raise InputError(f"does not pair up with {gold_path}: {error}", source.path) from None
    if not any(document.mentions for document in gold):
        logger.warning("warning: %s has no mentions to score against", gold_path)
    elif unlabelled := sum(not document.labelled for document in gold):
        logger.warning(
            f"warning: {gold_path}: left out {unlabelled:,} unlabelled of {len(gold):,} documents"
        )
        return [[pair for pair in pairs if pair[0].labelled] for pairs in systems]
    return systems


def loaded(inputs: Iterable[Input], labels: str | None) -> list[list[Document]]:
    corpora = list(map(_load, inputs))
    if labels is not None:
        _keep_labels([document for corpus in corpora for document in corpus], labels)
    return corpora


def needs_scores(option: str, predicted: Path) -> InputError:
    return InputError(
        f"{option} needs mentions that each have a score from 0 to 1; `annotate` writes those to "
        "a .jsonl file",
        predicted,
    )


def _gold_input(arguments: argparse.Namespace) -> Input:
    """`--from` serves for gold too, but only where gold itself does not show its format."""
    format = arguments.gold_from or (arguments.format if is_stream(arguments.gold) else None)
    encoding = arguments.gold_encoding or arguments.encoding
    try:
        format = format or format_of(arguments.gold, "--gold-from", encoding=encoding)
    except InputError:
        if (format := arguments.format) is None:
            raise
    gold = input_of(arguments.gold, arguments, format)
    if arguments.gold_tag_columns:
        gold.options["tag_columns"] = arguments.gold_tag_columns
    return gold._replace(encoding=encoding)


def _load(source: Input) -> list[Document]:
    documents = []
    for document in source.read():
        document.tokens = None  # most of a document's memory, and no part of its score
        documents.append(document)
    if not documents:
        raise source.empty()
    return documents


def _keep_labels(documents: list[Document], names: str) -> None:
    wanted = {name.strip() for name in names.split(",") if name.strip()}
    seen = {mention.label for document in documents for mention in document.mentions}
    if unknown := sorted(wanted - seen):
        raise InputError(
            f"no input has the label {unknown[0]!r}; choose among {', '.join(sorted(seen))}"
        )
    for document in documents:
        document.mentions = [mention for mention in document.mentions if mention.label in wanted]

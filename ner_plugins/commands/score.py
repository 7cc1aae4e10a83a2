"""`ner-plugins score`: compare predictions with gold annotations, without a model."""

import argparse
import gc
import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ner_plugins.commands.format_options import (
    Input,
    add_reading_options,
    columns,
    input_of,
    refuse_unused_options,
)
from ner_plugins.commands.tables import Cell, print_json, print_table, shown
from ner_plugins.core.document import Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.bootstrap import CONFIDENCE, f1_interval
from ner_plugins.evaluation.mistakes import KINDS, find_mistakes
from ner_plugins.evaluation.pairing import Pair, pair_documents
from ner_plugins.evaluation.scoring import Counts, Scorer
from ner_plugins.formats import FORMATS, format_of

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD")
    parser.add_argument("predicted", type=Path, metavar="PREDICTED")
    parser.add_argument(
        "--examples", type=int, default=0, metavar="N", help="list N mistakes of each kind"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with scores as fractions")
    add_input_options(parser)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--labels", metavar="L,...", help="take only these labels")
    add_reading_options(parser)
    group = parser.add_argument_group("reading GOLD, where it differs")
    group.add_argument("--gold-from", choices=FORMATS, metavar="FORMAT")
    group.add_argument("--gold-encoding", metavar="ENCODING")
    group.add_argument("--gold-tag-columns", type=columns, metavar="N,...")


def run(arguments: argparse.Namespace) -> None:
    # Both files stay in memory and hold no cycles, so collecting would only walk them again.
    gc.disable()
    try:
        _score_files(arguments)
    finally:
        gc.enable()


def _score_files(arguments: argparse.Namespace) -> None:
    report = score(paired(arguments), arguments.examples)
    (print_json if arguments.json else _print_report)(report)


def paired(arguments: argparse.Namespace) -> list[Pair]:
    inputs = _gold_input(arguments), input_of(arguments.predicted, arguments)
    refuse_unused_options(arguments, inputs)
    gold, predicted = loaded(inputs, arguments.labels)
    try:
        pairs = pair_documents(gold, predicted)
    except InputError as error:
        raise InputError(
            f"does not pair up with {arguments.gold}: {error}", arguments.predicted
        ) from None
    if not any(document.mentions for document in gold):
        logger.warning("warning: %s has no mentions to score against", arguments.gold)
    return pairs


def loaded(inputs: Iterable[Input], labels: str | None) -> list[list[Document]]:
    corpora = list(map(_load, inputs))
    if labels is not None:
        _keep_labels([document for corpus in corpora for document in corpus], labels)
    return corpora


def _gold_input(arguments: argparse.Namespace) -> Input:
    """`--from` serves for gold too, but only where gold's own name settles nothing."""
    try:
        format = arguments.gold_from or format_of(arguments.gold, "--gold-from")
    except InputError:
        if (format := arguments.format) is None:
            raise
    gold = input_of(arguments.gold, arguments, format)
    if arguments.gold_tag_columns:
        gold.options["tag_columns"] = arguments.gold_tag_columns
    return gold._replace(encoding=arguments.gold_encoding or gold.encoding)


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


def score(pairs: list[Pair], examples: int = 0) -> dict[str, Any]:
    """The metrics of `allennlp evaluate`, and what lies behind them."""
    scorer, listed = Scorer(), []
    errors = Counter(dict.fromkeys(KINDS, 0))
    for number, (gold, predicted) in enumerate(pairs, 1):
        scorer.add_document(gold, predicted)
        if gold.mentions == predicted:
            continue
        for kind, wanted, found in find_mistakes(gold.mentions, predicted):
            errors[kind] += 1
            if errors[kind] <= examples:
                listed.append(
                    {"kind": kind, "document": number if gold.id is None else gold.id}
                    | {"gold": _quoted(wanted, gold), "predicted": _quoted(found, gold)}
                )
    interval = f1_interval(pairs)
    return {
        **scorer.metrics(),
        "f1_interval": interval and {**interval._asdict(), "confidence": CONFIDENCE},
        "counts": asdict(scorer.overall),
        "labels": {label: _figures(counts) for label, counts in sorted(scorer.labels.items())},
        "shapes": {shape: _figures(counts) for shape, counts in scorer.shapes.items()},
        "errors": dict(errors),
        "examples": sorted(listed, key=lambda example: KINDS.index(example["kind"])),
    }


def _figures(counts: Counts) -> dict[str, float]:
    scores = {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}
    return scores | asdict(counts)


def _quoted(mention: Mention | None, document: Document) -> dict[str, Any] | None:
    if mention is None:
        return None
    return {"label": mention.label, "spans": mention.spans, "text": mention.text_in(document.text)}


def tables_of(report: dict[str, Any]) -> tuple[list[list[Cell]], list[list[Cell]]]:
    """By label, ending with all labels, and by shape. Each begins with its heading."""
    overall = _figures(Counts(**report["counts"]))
    shapes = ((name.replace("_", " "), each) for name, each in report["shapes"].items())
    return (
        [["label", *overall], *_rows([*report["labels"].items(), ("all", overall)])],
        [["shape", *overall], *_rows(shapes)],
    )


def interval_of(report: dict[str, Any]) -> str:
    if not (interval := report["f1_interval"]):
        return ""
    return (
        f"F1 {shown(report['f1'])}, {CONFIDENCE:.0%} interval {shown(interval['low'])} to "
        f"{shown(interval['high'])} (bootstrap over {interval['units']:,} {interval['unit']})"
    )


def _print_report(report: dict[str, Any]) -> None:
    labels, shapes = tables_of(report)
    print_table([*labels, [""], shapes[0][:1], *shapes[1:]])
    if interval := interval_of(report):
        print(f"\n{interval}")
    print()
    print_table([[kind.replace("_", " "), count] for kind, count in report["errors"].items()])
    if report["examples"]:
        print()
    for example in report["examples"]:
        sides = [
            f"{side} {mention['label']} {mention['text']!r} at {mention['spans'][0][0]}"
            for side in ("gold", "predicted")
            if (mention := example[side])
        ]
        kind = example["kind"].replace("_", " ")
        print(f"{kind} in document {example['document']}: {', '.join(sides)}")


def _rows(groups: Iterable[tuple[str, dict[str, float]]]) -> list[list[Cell]]:
    """A dash, not a zero, where there was nothing to score."""
    rows: list[list[Cell]] = []
    for name, figures in groups:
        gold, predicted = figures["gold"], figures["predicted"]
        basis = {"precision": predicted, "recall": gold, "f1": gold + predicted}
        rows.append([name, *(each if basis.get(key, 1) else None for key, each in figures.items())])
    return rows

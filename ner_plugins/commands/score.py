"""`ner-plugins score`: compare predictions with gold annotations, without a model."""

import argparse
import gc
from pathlib import Path
from typing import Any

from ner_plugins.commands.gold_options import add_input_options, inputs_of, paired
from ner_plugins.commands.tables import print_json, print_table
from ner_plugins.core.files import STANDARD_STREAM, guard_outputs
from ner_plugins.evaluation.report import interval_of, score_report, tables_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD")
    parser.add_argument("predicted", type=Path, metavar="PREDICTED")
    parser.add_argument(
        "--examples", type=int, default=0, metavar="N", help="list N mistakes of each kind"
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with scores as fractions")
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> None:
    # Both files stay in memory and hold no cycles, so collecting would only walk them again.
    gc.disable()
    try:
        _score_files(arguments)
    finally:
        gc.enable()


def _score_files(arguments: argparse.Namespace) -> None:
    inputs = inputs_of(arguments)
    guard_outputs([STANDARD_STREAM], inputs)
    report = score_report(paired(inputs, arguments.labels), arguments.examples)
    (print_json if arguments.json else _print_report)(report)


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

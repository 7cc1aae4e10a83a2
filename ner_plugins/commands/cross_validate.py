"""`ner-plugins cross-validate`: score a config on every annotated document, a fold at a time."""

import argparse
import shlex
import sys
from functools import partial
from pathlib import Path

from ner_plugins.commands.tables import Cell, print_table
from ner_plugins.evaluation.folds import MEASURES
from ner_plugins.evaluation.report import interval_of
from ner_plugins.workflows.cross_validation import GOLD_FILE, PREDICTIONS_FILE, cross_validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", type=Path, metavar="CONFIG", help="a training config")
    parser.add_argument(
        "-s",
        "--serialization-dir",
        dest="folder",
        required=True,
        metavar="FOLDER",
        help="a new folder, for the out-of-fold predictions and the scores",
    )
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="(default: 5)")
    parser.add_argument(
        "-o", "--overrides", default="", metavar="JSON", help="as for `allennlp train`"
    )


def run(arguments: argparse.Namespace) -> None:
    say = partial(print, file=sys.stderr)
    report = cross_validate(
        arguments.config, arguments.folder, arguments.folds, arguments.overrides, say
    )
    columns = [*MEASURES, "documents", "gold"]
    rows: list[list[Cell]] = [["fold", *columns]]
    rows += [[each["fold"], *(each[name] for name in columns)] for each in report["folds"]]
    for name in ("mean", "standard_deviation"):
        rows.append([name.replace("_", " "), *(report[name][measure] for measure in MEASURES)])
    print_table(rows)
    print(f"\nall folds together: {interval_of(report['pooled'])}")
    predictions, gold, page = (
        shlex.quote(str(Path(arguments.folder, name)))
        for name in (PREDICTIONS_FILE, GOLD_FILE, "disputes.html")
    )
    print("\nTo see the gold that the models dispute most surely:")
    print(f"  ner-plugins show {predictions} --gold {gold} -o {page}")

"""`ner-plugins score`: compare predictions with gold annotations, without a model."""

import argparse
import gc
from pathlib import Path
from typing import Any

from ner_plugins.commands.gold_options import (
    add_input_options,
    inputs_of,
    loaded,
    needs_scores,
    paired,
)
from ner_plugins.commands.tables import Cell, print_json, print_table
from ner_plugins.core.files import STANDARD_STREAM, guard_outputs
from ner_plugins.evaluation.curve import has_scores
from ner_plugins.evaluation.matching import MATCHES
from ner_plugins.evaluation.report import (
    best_of,
    comparison_report,
    curve_report,
    detail_tables,
    interval_of,
    interval_text,
    score_report,
    shown,
    tables_of,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD")
    parser.add_argument("predicted", type=Path, metavar="PREDICTED")
    parser.add_argument(
        "--examples", type=int, default=0, metavar="N", help="list N mistakes of each kind"
    )
    parser.add_argument(
        "--match",
        choices=MATCHES,
        default="exact",
        help="overlap: the right label and one shared character will do (default: exact)",
    )
    parser.add_argument("--curve", action="store_true", help="precision and recall by threshold")
    parser.add_argument(
        "--against", type=Path, metavar="OTHER", help="compare with another system's predictions"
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
    inputs, match = inputs_of(arguments, arguments.against), MATCHES[arguments.match]
    guard_outputs([STANDARD_STREAM], inputs)
    pairs, *others = paired(inputs, loaded(inputs, arguments.labels))
    if arguments.curve and not has_scores(pairs):
        raise needs_scores("--curve", arguments.predicted)
    report = score_report(pairs, arguments.examples, match) | {"match": arguments.match}
    if arguments.curve:
        report["curve"] = curve_report(pairs, match)
    if others:
        report["against"] = comparison_report(pairs, others[0], match)
    if arguments.json:
        print_json(report)
        return
    _print_report(report)
    if arguments.curve:
        _print_curve(report["curve"])
    if others:
        _print_comparison(report, arguments.predicted, arguments.against)


def _print_report(report: dict[str, Any]) -> None:
    if report["match"] != "exact":
        print(f"matching by {report['match']}\n")
    labels, shapes = tables_of(report)
    print_table([*labels, [""], shapes[0][:1], *shapes[1:]])
    if interval := interval_of(report):
        print(f"\n{interval}")
    _print_details(report)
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


def _print_details(report: dict[str, Any]) -> None:
    if not (tables := detail_tables(report)):
        return
    gap: list[Cell] = [""]
    print_table([row for table in tables for row in (gap, *table)])
    print("\naccuracy is on the mentions found right; the other figures are from end to end")
    if all(row[1] == 1 for table in tables for row in table[1:]):
        print("100 may be a copy: `annotate` keeps the input's details that a model does not give")


def _print_curve(curve: list[dict[str, Any]]) -> None:
    columns = ["precision", "recall", "f1", "correct", "predicted"]
    rows = [[f"{point['threshold']:.2f}", *(point[name] for name in columns)] for point in curve]
    print()
    print_table([["threshold", *columns], *rows])
    best = best_of(curve)
    print(f"\nbest F1 {shown(best['f1'])}, at a threshold of {best['threshold']:.2f}")
    if best is curve[0] and best["threshold"] > 0.05:
        print("no score is lower; a span grid finds more with `annotate --threshold 0.05`")


def _print_comparison(report: dict[str, Any], own: Path, other: Path) -> None:
    against, columns = report["against"], ["precision", "recall", "f1"]
    systems = ((own, report), (other, against))
    rows = [[str(path), *(figures[name] for name in columns)] for path, figures in systems]
    print()
    print_table([["system", *columns], *rows])
    difference = f"F1 difference {100 * against['f1_difference']:+.2f}"
    if not (interval := against["difference_interval"]):
        print(f"\n{difference}, on too little text to test")
        return
    method = interval_text(interval, "paired bootstrap")
    print(f"\n{difference}, {method}, p = {against['p_value']:.3f}")
    if interval["low"] <= 0 <= interval["high"]:
        print("this text does not tell the two apart")
    else:
        print(f"{own if interval['low'] > 0 else other} is better")

"""`ner-plugins check`: describe annotated files and find their faults."""

import argparse
import logging
from pathlib import Path
from typing import Any

from ner_plugins.commands.format_options import (
    add_reading_options,
    input_of,
    refuse_unused_options,
)
from ner_plugins.commands.tables import Cell, counted, print_json, print_table
from ner_plugins.core.files import STANDARD_STREAM, guard_outputs
from ner_plugins.workflows.check import check_inputs

logger = logging.getLogger(__name__)

_HEADINGS = {
    "labels": "mentions by label",
    "shapes": "mentions by shape",
    "sentence_length": "tokens in a sentence",
    "mention_length": "tokens in a mention",
    "findings": "findings",
    "best_recall": "best possible recall",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="files or folders, training data first",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with recall as a fraction")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs = [input_of(path, arguments) for path in dict.fromkeys(arguments.inputs)]
    refuse_unused_options(arguments, inputs)
    guard_outputs([STANDARD_STREAM], inputs)
    report = check_inputs(inputs)
    for kind in ("error", "warning"):
        for message in report[f"{kind}s"]:
            logger.warning("%s: %s", kind, message)
    if arguments.json:
        print_json(report)
    elif report["files"]:
        _print_report(report["files"], report["overlap"])
    return 1 if report["errors"] else 0


def _print_report(files: dict[str, dict[str, Any]], overlap: list[dict[str, Any]]) -> None:
    reports = list(files.values())
    names = [Path(path).name for path in files]
    rows: list[list[Cell]] = [["", *(names if len(set(names) - {""}) == len(names) else files)]]
    for key in reports[0]:
        if key not in _HEADINGS:
            rows.append([key.replace("_", " "), *(report[key] for report in reports)])
            continue
        rows.append([_HEADINGS[key]])
        for name in dict.fromkeys(name for report in reports for name in report[key]):
            title = name if key in ("labels", "best_recall") else name.replace("_", " ")
            rows.append([f"  {title}", *(report[key].get(name, 0) for report in reports)])
    print_table(rows)
    if overlap:
        print()
    for shared in overlap:
        print(
            f"{shared['file']} shares {counted(shared['documents'], 'document')} and "
            f"{counted(shared['sentences'], 'sentence')} with {shared['shares_with']}"
        )

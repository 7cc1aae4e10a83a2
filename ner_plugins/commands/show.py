"""`ner-plugins show`: draw mentions, and with gold the mistakes, in one HTML page."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ner_plugins.commands.format_options import Input, flag
from ner_plugins.commands.gold_options import (
    add_input_options,
    inputs_of,
    loaded,
    needs_scores,
    paired,
)
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, guard_outputs, is_stream
from ner_plugins.evaluation.curve import has_scores
from ner_plugins.evaluation.folds import FOLD_FIELD
from ner_plugins.evaluation.report import (
    confusion_table,
    curve_report,
    interval_of,
    score_report,
    shown,
    tables_of,
)
from ner_plugins.viewer import Scores, comparison_page, page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predicted", type=Path, metavar="PREDICTED", help="any annotated input")
    parser.add_argument("--gold", type=Path, help="mark and score the mistakes against this")
    parser.add_argument("-o", "--output", required=True, metavar="PAGE.html")
    parser.add_argument(
        "--order",
        choices=("document", "disputed"),
        help="disputed: the model's surest mistakes first (the default after cross-validate)",
    )
    add_input_options(parser)


def run(arguments: argparse.Namespace) -> None:
    inputs, output = inputs_of(arguments), arguments.output
    guard_outputs([output], inputs)
    if not output.lower().endswith((".html", ".htm")) and not is_stream(output):
        raise InputError("is no name for a page; name a file that ends in .html", output)
    pieces = (_comparison if arguments.gold else _annotations)(inputs, arguments)
    with (
        atomic_output(output) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(pieces)
    print(f"wrote {output}")


def _annotations(inputs: list[Input], arguments: argparse.Namespace) -> Iterator[str]:
    for name, value in vars(arguments).items():
        if name.startswith("gold_") and value:
            raise InputError(f"{flag(name)} describes a gold file; name that with --gold")
    if arguments.order == "disputed":
        raise InputError("--order disputed compares with a gold file; name that with --gold")
    [documents] = loaded(inputs, arguments.labels)
    return page(documents, _name(arguments.predicted))


def _comparison(inputs: list[Input], arguments: argparse.Namespace) -> Iterator[str]:
    corpora = loaded(inputs, arguments.labels)
    [pairs] = paired(inputs, corpora)
    is_scored, is_out_of_fold = has_scores(pairs), all(FOLD_FIELD in d.fields for d in corpora[1])
    if arguments.order == "disputed" and not is_scored:
        raise needs_scores("--order disputed", arguments.predicted)
    disputes_first = arguments.order == "disputed" if arguments.order else is_out_of_fold
    report = score_report(pairs)
    *tables, confusions = (
        [list(map(shown, row)) for row in table]
        for table in (*tables_of(report), confusion_table(report))
    )
    _, precision, recall, f1, *_ = tables[0][-1]
    headline = {"F1": f1, "precision": precision, "recall": recall}
    title = f"{_name(arguments.predicted)} against {_name(arguments.gold)}"
    curve = curve_report(pairs) if is_scored else []
    scores = Scores(headline, interval_of(report), tables, confusions, curve)
    return comparison_page(pairs, title, scores, disputes_first)


def _name(path: Path) -> str:
    """Pages get passed on, so they tell nothing of the folders around a file."""
    return path.absolute().name

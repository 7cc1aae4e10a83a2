"""`ner-plugins show`: draw mentions, and with gold the mistakes, in one HTML page."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ner_plugins.commands.format_options import Input, flag
from ner_plugins.commands.gold_options import add_input_options, inputs_of, loaded, paired
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, guard_outputs, is_stream
from ner_plugins.evaluation.report import interval_of, score_report, shown, tables_of
from ner_plugins.viewer import Scores, comparison_page, page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predicted", type=Path, metavar="PREDICTED", help="any annotated input")
    parser.add_argument("--gold", type=Path, help="mark and score the mistakes against this")
    parser.add_argument("-o", "--output", required=True, metavar="PAGE.html")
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
    [documents] = loaded(inputs, arguments.labels)
    return page(documents, _name(arguments.predicted))


def _comparison(inputs: list[Input], arguments: argparse.Namespace) -> Iterator[str]:
    [pairs] = paired(inputs, loaded(inputs, arguments.labels))
    report = score_report(pairs)
    tables = [[list(map(shown, row)) for row in table] for table in tables_of(report)]
    _, precision, recall, f1, *_ = tables[0][-1]
    headline = {"F1": f1, "precision": precision, "recall": recall}
    title = f"{_name(arguments.predicted)} against {_name(arguments.gold)}"
    return comparison_page(pairs, title, Scores(headline, interval_of(report), tables))


def _name(path: Path) -> str:
    """Pages get passed on, so they tell nothing of the folders around a file."""
    return path.absolute().name

"""`ner-plugins show`: draw mentions, and with gold the mistakes, in one HTML page."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from ner_plugins.commands import score
from ner_plugins.commands.convert import refuse_to_replace
from ner_plugins.commands.format_options import flag, input_of, refuse_unused_options
from ner_plugins.commands.tables import shown
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output
from ner_plugins.viewer import Scores, comparison_page, page


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predicted", type=Path, metavar="PREDICTED", help="any annotated input")
    parser.add_argument("--gold", type=Path, help="mark and score the mistakes against this")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="PAGE.html")
    score.add_input_options(parser)


def run(arguments: argparse.Namespace) -> None:
    output = arguments.output
    for path in filter(None, (arguments.predicted, arguments.gold)):
        refuse_to_replace(path, output)
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise InputError("is no name for a page; name a file that ends in .html", output)
    pieces = _comparison(arguments) if arguments.gold else _annotations(arguments)
    with (
        atomic_output(output) as scratch,
        scratch.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        file.writelines(pieces)
    print(f"wrote {output}")


def _annotations(arguments: argparse.Namespace) -> Iterator[str]:
    for name, value in vars(arguments).items():
        if name.startswith("gold_") and value:
            raise InputError(f"{flag(name)} describes a gold file; name that with --gold")
    source = input_of(arguments.predicted, arguments)
    refuse_unused_options(arguments, [source])
    [documents] = score.loaded([source], arguments.labels)
    return page(documents, _name(source.path))


def _comparison(arguments: argparse.Namespace) -> Iterator[str]:
    pairs = score.paired(arguments)
    report = score.score(pairs)
    tables = [[list(map(shown, row)) for row in table] for table in score.tables_of(report)]
    _, precision, recall, f1, *_ = tables[0][-1]
    headline = {"F1": f1, "precision": precision, "recall": recall}
    title = f"{_name(arguments.predicted)} against {_name(arguments.gold)}"
    return comparison_page(pairs, title, Scores(headline, score.interval_of(report), tables))


def _name(path: Path) -> str:
    """Pages get passed on, so they tell nothing of the folders around a file."""
    return path.absolute().name

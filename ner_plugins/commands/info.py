"""`ner-plugins info`: print a model's card."""

import argparse
from pathlib import Path

from ner_plugins.commands.tables import Cell, print_json, print_table
from ner_plugins.core.files import STANDARD_STREAM, guard_outputs
from ner_plugins.workflows.loading import card_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model.ner or a model.tar.gz")
    parser.add_argument("--json", action="store_true", help="print JSON, with scores as fractions")


def run(arguments: argparse.Namespace) -> None:
    guard_outputs([STANDARD_STREAM], [arguments.model])
    card = card_of(arguments.model)
    if arguments.json:
        print_json(card)
        return
    rows: list[list[Cell]] = []
    for key, value in card.items():
        title = key.replace("held_out", "held-out").replace("_", " ")
        if isinstance(value, list):
            rows.append([title])
            rows.extend([f"  {each}"] for each in value)
        elif isinstance(value, dict) and value:
            rows += [[title], *([f"  {name}", each] for name, each in value.items())]
        else:
            rows.append([title, value or "none"])
    print_table(rows)

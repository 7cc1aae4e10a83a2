"""The `ner-plugins` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import logging
import sys
from collections.abc import Sequence

from ner_plugins.core.errors import InputError
from ner_plugins.resources.sources import with_download_advice

COMMANDS = {
    "convert": "rewrite annotations in another format",
    "check": "describe annotated files and find their faults",
    "score": "compare predictions with gold annotations",
    "init": "write a training config that suits your files",
    "annotate": "label files or folders with a trained model",
    "show": "draw mentions, and mistakes, in one HTML page",
    "download": "fetch the open corpora, vectors and tables that the recipes read",
    "vectors": "train and evaluate Chinese word vectors",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="ner-plugins")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, to keep start-up short.
        if name in arguments[:1]:
            command = importlib.import_module(f"{__name__}.{name}")
            command.add_arguments(subparser)
    options = parser.parse_args(arguments)
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        return command.run(options) or 0
    except (InputError, OSError) as error:
        print(f"error: {with_download_advice(error)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130

"""The `ner-plugins` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import importlib
import io
import logging
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from types import ModuleType

from ner_plugins.core.errors import InputError, described
from ner_plugins.core.files import discard_output, is_standard_output
from ner_plugins.resources.sources import with_download_advice

COMMANDS = {
    "convert": "rewrite annotations in another format",
    "check": "describe annotated files and find their faults",
    "score": "compare predictions with gold annotations",
    "init": "write a training config that suits your files",
    "cross-validate": "score a config on every annotated document, a fold at a time",
    "annotate": "label files or folders with a trained model",
    "select": "choose the documents most worth annotating next",
    "export": "make a model.ner, which runs without torch, from an archive",
    "info": "describe a trained model",
    "serve": "answer requests for a model over HTTP, with a page to try it",
    "show": "draw mentions, and mistakes, in one HTML page",
    "download": "fetch the open corpora, vectors and tables that the recipes read",
    "vectors": "train and evaluate Chinese word vectors",
}

# A shell gives these statuses to programs that SIGINT and SIGPIPE end.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with _unwinding_on_sigterm(), _flushing():
            return _run(*_parsed(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        return _PIPE_CLOSED
    except (InputError, OSError) as error:
        print(f"error: {described(with_download_advice(error))}", file=sys.stderr)
        return 1
    except ModuleNotFoundError as error:
        if str(error.name).startswith("ner_plugins"):
            raise
        print(
            f"error: this needs {error.name}, which is not installed; an install that only runs "
            "models leaves it out, so install by the README's first lines",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parsed(arguments: Sequence[str]) -> tuple[ModuleType, argparse.Namespace]:
    parser = argparse.ArgumentParser(prog="ner-plugins")
    parser.add_argument("--version", action="version", version=_version(arguments))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, to keep start-up short.
        if name in arguments[:1]:
            command = importlib.import_module(f"{__name__}.{name.replace('-', '_')}")
            command.add_arguments(subparser)
    options = parser.parse_args(arguments)
    return command, options


def _version(arguments: Sequence[str]) -> str:
    if arguments and arguments[0] in COMMANDS:
        return ""  # Looking it up would slow every command.
    from importlib.metadata import version

    return f"ner-plugins {version('ner-plugins')}"


def _run(command: ModuleType, options: argparse.Namespace) -> int:
    """Where the output goes to standard output, what the command says goes to standard error."""
    logging.basicConfig(format="%(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    output = getattr(options, "output", None)
    with redirect_stdout(sys.stderr if output and is_standard_output(output) else sys.stdout):
        return command.run(options) or 0


@contextmanager
def _flushing() -> Iterator[None]:
    """A closed pipe or a full disk shows here, and not in Python's own words as it exits."""
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            discard_output(sys.stdout)
            raise


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default the signal ends Python on the spot, and unfinished outputs would stay."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)

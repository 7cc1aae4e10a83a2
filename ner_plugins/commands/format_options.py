"""The options with which commands read annotation files."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats import FORMATS, format_of, options_of, read_documents
from ner_plugins.formats.findings import Findings


def columns(value: str) -> list[int]:
    return [int(column) for column in value.split(",")]


def names(value: str) -> list[str]:
    return [name.strip() for name in value.split(",")]


_FORMAT_OPTIONS: dict[str, dict[str, Any]] = {
    "text_column": {"metavar": "C", "help": "tables: the texts' column, by name or number from 1"},
    "id_column": {"metavar": "C", "help": "tables: the column that names each document"},
    "sheet": {"metavar": "NAME", "help": "xlsx: the sheet to read (default: the first)"},
    "token_column": {
        "type": int,
        "metavar": "N",
        "help": "conll, tables: the tokens' column, from 1",
    },
    "tag_columns": {
        "type": columns,
        "metavar": "N,...",
        "help": "conll, tables: the columns of tags",
    },
    "tag_names": {
        "type": names,
        "metavar": "O,B-PER,...",
        "help": "huggingface: the tags that the numbers stand for, from 0",
    },
    "position_digits": {
        "action": argparse.BooleanOptionalAction,
        "help": "conll: whether digits follow each character, as in Weibo",
    },
    "code_points": {"action": "store_true", "help": "doccano: offsets count an emoji as one"},
    "text_key": {"metavar": "KEY", "help": "label-studio: the field that holds the text"},
    "annotator": {"metavar": "ID", "help": "annotation tools: whose work to read"},
    "layer": {"metavar": "NAME[:FEATURE]", "help": "webanno, xmi: the one layer to read"},
    "texts": {"metavar": "FOLDER", "help": "knowtator: where the texts are"},
    "spans_key": {"metavar": "KEY", "help": "spacy: the one span group to read"},
    "split": {"metavar": "NAME", "help": "genia: train, dev or test of the standard split"},
    "coordinations": {"action": "store_true", "help": "genia: read 'B and T cells' as two terms"},
    "all_classes": {"action": "store_true", "help": "genia: all 36 classes, not the five types"},
    "each_line": {"action": "store_true", "help": "text: take each line as a document"},
}


class Input(NamedTuple):
    path: Path
    format: str
    encoding: str
    options: dict[str, Any]

    def read(self, findings: Findings | None = None) -> Iterator[Document]:
        path, format, encoding, options = self
        return read_documents(path, format, encoding, findings=findings, **options)

    def empty(self) -> InputError:
        return InputError(f"holds no {self.format} documents; check the path and format", self.path)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading")
    group.add_argument(
        "--from",
        dest="format",
        choices=FORMATS,
        metavar="FORMAT",
        help=f"needed only where the content is ambiguous: {', '.join(FORMATS)}",
    )
    group.add_argument("--encoding", default="utf-8", help="such as gbk (default: utf-8)")
    for name, settings in _FORMAT_OPTIONS.items():
        group.add_argument(flag(name), default=None, **settings)


def input_of(
    path: Path, arguments: argparse.Namespace, format: str | None = None, announce: bool = True
) -> Input:
    """The path with those of the given options that its format takes.

    The format is announced unless the user, or the path's extension, has named it.
    """
    given = {
        name: value for name in _FORMAT_OPTIONS if (value := getattr(arguments, name)) is not None
    }
    format = (
        format or arguments.format or format_of(path, encoding=arguments.encoding, options=given)
    )
    if announce and format != arguments.format and f".{format}" not in path.suffixes:
        print(f"reading {path} as {format}", file=sys.stderr)
    taken = {name: value for name, value in given.items() if name in options_of(format, "read")}
    return Input(path, format, arguments.encoding, taken)


def refuse_unused_options(arguments: argparse.Namespace, inputs: Sequence[Input]) -> None:
    used = {name for each in inputs for name in each.options}
    for name in _FORMAT_OPTIONS:
        if getattr(arguments, name) is not None and name not in used:
            formats = " or ".join(dict.fromkeys(each.format for each in inputs))
            raise InputError(f"{flag(name)} does not apply to {formats}; leave it out")

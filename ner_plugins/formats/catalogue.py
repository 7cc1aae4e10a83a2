"""Every format: where its reader and writer are, and what it can hold besides mentions."""

import importlib
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from ner_plugins.core.errors import InputError, require_choice

DETAILS = ("attributes", "concepts", "notes")
LINKS = ("relations", "events")
# "unlabelled" is the difference between a document that nobody read and one without mentions.
EVERYTHING = (
    *("unlabelled", "document ids", "fields of documents"),
    *("mention ids", "scores", "fields of mentions", *DETAILS, *LINKS),
)
_IN_A_RECORD = ("unlabelled", "document ids", "fields of documents")
_IN_A_TABLE = set(EVERYTHING) - {"mention ids", "fields of mentions", *LINKS}


class Format(NamedTuple):
    reader: str  # MODULE.FUNCTION, imported only when it is needed
    writer: str | None = None
    holds: Collection[str] = ()
    reads_folders: bool = False  # The others are given a folder's files one by one.
    # Raw text comes in the same form as annotated text, so only mentions prove that anyone read it.
    also_raw: bool = False


CATALOGUE = {
    "jsonl": Format("jsonl.read", "jsonl.write", EVERYTHING),
    "brat": Format(
        "brat.read",
        "brat_writing.write",
        ("unlabelled", "document ids", "mention ids", *DETAILS, *LINKS),
        reads_folders=True,
    ),
    "conll": Format("conll.read", "conll.write", ("document ids",)),
    "text": Format("text.read", "text.write", ("unlabelled",)),
    "csv": Format("delimited.read_csv", "delimited.write_csv", _IN_A_TABLE),
    "tsv": Format("delimited.read_csv", "delimited.write_tsv", _IN_A_TABLE),
    "xlsx": Format("xlsx.read", "xlsx.write", _IN_A_TABLE),
    "doccano": Format("doccano.read", "doccano.write", _IN_A_RECORD, reads_folders=True),
    "label-studio": Format(
        "label_studio.read",
        "label_studio.write",
        set(EVERYTHING) - {"fields of mentions", "attributes", "concepts", "events"},
    ),
    "prodigy": Format("prodigy.read"),
    "webanno": Format("webanno.read", reads_folders=True, also_raw=True),
    "xmi": Format("xmi.read", reads_folders=True, also_raw=True),
    "spacy": Format("spacy.read", "spacy.write", _IN_A_RECORD),
    "spacy-json": Format("record_layouts.read_spacy_json", also_raw=True),
    "huggingface": Format("huggingface.read", "huggingface.write", _IN_A_RECORD),
    "gliner": Format("record_layouts.read_gliner"),
    "dygie": Format("record_layouts.read_dygie"),
    "spert": Format("record_layouts.read_spert"),
    "cluener": Format("record_layouts.read_cluener"),
    "cmeee": Format("record_layouts.read_cmeee", also_raw=True),
    "w2ner": Format("w2ner.read", "w2ner.write", ("document ids",)),
    "inline": Format("inline.read", "inline.write"),
    "pubtator": Format(
        "pubtator.read",
        "pubtator.write",
        ("document ids", "attributes", "concepts", "relations"),
        also_raw=True,
    ),
    "bioc": Format(
        "bioc.read",
        "bioc_writing.write",
        set(EVERYTHING) - {"fields of mentions"},
        also_raw=True,
    ),
    "knowtator": Format("knowtator.read", reads_folders=True),
    "i2b2": Format("i2b2.read", also_raw=True),
    "genia": Format("genia.read", "genia.write", ("document ids",), reads_folders=True),
}
FORMATS = tuple(CATALOGUE)
WRITABLE = tuple(name for name, format in CATALOGUE.items() if format.writer)
TABLES = ("csv", "tsv", "xlsx")


def options_of(format: str, action: str) -> set[str]:
    """The options that a format takes to "read" or to "write"."""
    parameters = inspect.signature(function_of(format, action)).parameters.values()
    return {each.name for each in parameters if each.default is not each.empty}


def function_of(format: str, action: str, options: Iterable[str] = ()) -> Callable[..., Any]:
    require_choice("format", format, FORMATS)
    entry = CATALOGUE[format]
    if (name := entry.reader if action == "read" else entry.writer) is None:
        raise InputError(f"{format} is read but not written; choose from {', '.join(WRITABLE)}")
    for option in options:
        if option not in options_of(format, action):
            raise InputError(f"the option {option!r} does not apply to {format}; leave it out")
    module, function = name.split(".")
    return getattr(importlib.import_module(f"ner_plugins.formats.{module}"), function)

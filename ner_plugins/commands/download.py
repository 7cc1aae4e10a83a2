"""`ner-plugins download`: lay the open data that the recipes read into `data/`."""

import argparse
import logging
import tempfile
from pathlib import Path

from ner_plugins.core.errors import InputError, require_choice
from ner_plugins.core.files import UNFINISHED
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.formats.craft import craft_articles
from ner_plugins.formats.findings import Findings
from ner_plugins.formats.genia_w2ner import as_w2ner_sentences
from ner_plugins.resources.checksums import CHECKSUMS
from ner_plugins.resources.fetching import fault_of, lay_out
from ner_plugins.resources.sources import SOURCES, DataSource, File

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="without any, list what there is")
    parser.add_argument(
        "--into", type=Path, default=Path("data"), metavar="FOLDER", help="default: data"
    )


def run(arguments: argparse.Namespace) -> int:
    if not arguments.names:
        for name, source in SOURCES.items():
            print(_described(name, source))
    for name in arguments.names:
        require_choice("data source", name, SOURCES)
    status = 0
    for name in dict.fromkeys(arguments.names):
        print(_described(name, SOURCES[name]), flush=True)
        try:
            _bring(SOURCES[name], arguments.into / name)
        except InputError as error:  # one dead address should not hold up the other sources
            logger.error("error: %s", error)
            status = 1
    return status


def _described(name: str, source: DataSource) -> str:
    return f"{name}: {source.summary}\n  terms: {source.terms}"


def _bring(source: DataSource, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=folder) as downloads:
        for file in source.files:
            path, key = folder / file.name, f"{folder.name}/{file.name}"
            if path.exists():
                if fault := fault_of(path, key, file.signature):
                    raise InputError(f"{fault}; move it away to get the makers' file", path)
                outcome = "already there, " + ("checksum right" if key in CHECKSUMS else "kept")
            elif source.by_hand:
                raise InputError(f"is missing, and only you may fetch it; {source.by_hand}", path)
            else:
                lay_out(file, folder, Path(downloads))
                outcome = f"fetched, {_assurance(file, folder)}"
            print(f"  {path}: {outcome}", flush=True)
    for name in source.conversions:
        path = folder / name
        outcome = "already there, kept"
        if not path.exists():
            outcome = _convert(folder / source.files[0].name, path)
        print(f"  {path}: {outcome}", flush=True)


def _assurance(file: File, folder: Path) -> str:
    keys = (f"{folder.name}/{name}" for name in (file.name, Path(file.url).name))
    return "checksum right" if any(key in CHECKSUMS for key in keys) else "no checksum is known"


def _convert(corpus: Path, path: Path) -> str:
    findings, split = Findings(), path.name.partition(".")[0]
    if corpus.parent.name == "craft":
        write_documents(craft_articles(corpus, split, findings), path)
    else:
        articles = read_documents(corpus, "genia", split=split)
        write_documents(as_w2ner_sentences(articles, findings), path, "w2ner")
    return ", ".join(["converted", *(f"{count} {kind}" for kind, count in (+findings).items())])

"""`ner-plugins convert`: rewrite annotations in another format."""

import argparse
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ner_plugins.commands.format_options import (
    add_reading_options,
    input_of,
    refuse_unused_options,
)
from ner_plugins.commands.tables import counted
from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.tags import SCHEMES
from ner_plugins.core.tokens import TOKENIZERS
from ner_plugins.formats import FORMATS, format_of, write_documents
from ner_plugins.formats.findings import LEFT_OUT, Findings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a file, a folder or a zip")
    parser.add_argument("output", type=Path, metavar="OUTPUT", help="a file; for brat, a folder")
    add_reading_options(parser)
    group = parser.add_argument_group("writing")
    group.add_argument("--to", choices=FORMATS, metavar="FORMAT", help="the output's format")
    group.add_argument(
        "--scheme", type=str.upper, choices=SCHEMES, help="conll: by default, the extension or BIO"
    )
    group.add_argument(
        "--tokens", choices=TOKENIZERS, help="how to split text that has no tokens (default: words)"
    )


def run(arguments: argparse.Namespace) -> None:
    source, output = input_of(arguments.input, arguments), arguments.output
    refuse_unused_options(arguments, [source])
    refuse_to_replace(source.path, output)
    format = arguments.to or format_of(output, "--to", writing=True)
    options = {name: value for name in ("scheme", "tokens") if (value := getattr(arguments, name))}
    totals: Counter[str] = Counter()

    def tallied(documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            totals["documents"] += 1
            totals["mentions"] += len(document.mentions)
            yield document
        if not totals:
            raise source.empty()

    repairs = Findings()
    losses = write_documents(tallied(source.read(repairs)), output, format, **options)
    print(
        f"read {counted(totals['documents'], 'document')} with "
        f"{counted(totals['mentions'], 'mention')} from {source.path} ({source.format})"
    )
    _print_findings(repairs)
    written = counted(totals["mentions"] - losses[LEFT_OUT], "mention")
    print(f"wrote {written} to {output} ({format})")
    _print_findings(losses)


def refuse_to_replace(input: Path, output: Path) -> None:
    if not (input.exists() and output.exists()):
        return
    # One file of a brat pair brings in the other.
    pair = [input.with_suffix(suffix) for suffix in (".txt", ".ann")] if input.is_file() else []
    related = [input, *pair] if pair and all(path.exists() for path in pair) else [input]
    inside = output.is_file() and input.resolve() in output.resolve().parents
    if inside or any(map(output.samefile, related)):
        raise InputError("is the input, or a file of it; name another output", output)


def _print_findings(findings: Findings) -> None:
    for kind, count in findings.items():
        print(f"  {kind}: {count:,}")

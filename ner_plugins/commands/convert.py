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
from ner_plugins.commands.tables import counted, print_counts
from ner_plugins.core.document import Document, Mention
from ner_plugins.core.files import guard_outputs
from ner_plugins.core.tokens import TOKENIZERS
from ner_plugins.decoding.tags import SCHEMES
from ner_plugins.formats import WRITABLE, output_format, output_kind, write_documents
from ner_plugins.formats.findings import LEFT_OUT, Findings
from ner_plugins.formats.nesting import nest, unnest

_ONE_WAY = "mentions that would not come back"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="INPUT", help="a file, folder or zip, or -")
    parser.add_argument("output", metavar="OUTPUT", help="a file or -; for brat, a folder")
    add_reading_options(parser)
    group = parser.add_argument_group("writing")
    group.add_argument("--to", choices=WRITABLE, metavar="FORMAT", help="the output's format")
    group.add_argument(
        "--scheme",
        type=str.upper,
        choices=SCHEMES,
        help="conll, huggingface: by default, the extension or BIO",
    )
    group.add_argument(
        "--tokens", choices=TOKENIZERS, help="how to split text that has no tokens (default: words)"
    )
    rewriting = group.add_mutually_exclusive_group()
    rewriting.add_argument(
        "--nest",
        action="store_true",
        help="write each discontinuous mention as an enclosing span and its parts",
    )
    rewriting.add_argument("--unnest", action="store_true", help="undo --nest")


def run(arguments: argparse.Namespace) -> None:
    source, output = input_of(arguments.input, arguments, announce=False), arguments.output
    refuse_unused_options(arguments, [source])
    format = arguments.to or output_format(output, source.format)
    guard_outputs([output], [source], output_kind(output, format))
    options = {name: value for name in ("scheme", "tokens") if (value := getattr(arguments, name))}
    totals: Counter[str] = Counter()
    repairs, rewritings = Findings(), Findings()

    def tallied(documents: Iterable[Document]) -> Iterator[Document]:
        for document in documents:
            totals["documents"] += 1
            totals["mentions"] += len(document.mentions)
            totals["unlabelled"] += not document.labelled
            if arguments.nest or arguments.unnest:
                rewrite = _nested if arguments.nest else _unnested
                document = rewrite(document, rewritings, source.path)
            totals["offered"] += len(document.mentions)
            yield document
        if not totals:
            raise source.empty()

    losses = write_documents(tallied(source.read(repairs)), output, format, **options)
    print(
        f"read {counted(totals['documents'], 'document')} with "
        f"{counted(totals['mentions'], 'mention')} from {source.path} ({source.format})"
    )
    if totals["unlabelled"]:
        print(f"  unlabelled documents: {totals['unlabelled']:,}")
    print_counts(repairs)
    print_counts(rewritings)
    written = counted(totals["offered"] - losses[LEFT_OUT], "mention")
    print(f"wrote {written} to {output} ({format})")
    print_counts(losses)


def _nested(document: Document, findings: Findings, path: Path) -> Document:
    nested, lost = nest(document)
    findings["discontinuous mentions nested"] += _discontinuous(document)
    findings[_ONE_WAY] += 0
    for mention in lost:
        cause = "would not come back, since --unnest takes labels such as X__first for parts"
        findings.warn(_ONE_WAY, f"{_named(mention, document)} {cause}; rename them", path, None)
    return nested


def _unnested(document: Document, findings: Findings, path: Path) -> Document:
    restored, strays = unnest(document)
    findings["discontinuous mentions restored"] += _discontinuous(restored) - _discontinuous(
        document
    )
    for mention in strays:
        cause = "a mention needs a whole, a first part at its start and a last part at its end"
        message = f"left out {_named(mention, document)}: {cause}"
        findings.warn("stray parts left out", message, path, None)
    findings.count_left_out(restored.drop_loose_links())
    return restored


def _discontinuous(document: Document) -> int:
    return sum(mention.is_discontinuous for mention in document.mentions)


def _named(mention: Mention, document: Document) -> str:
    place = "" if document.id is None else f" of document {document.id}"
    return f"the {mention.label!r} mention {mention.text_in(document.text)!r}{place}"

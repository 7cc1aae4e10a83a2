"""`ner-plugins select`: the documents most worth annotating next, with a model's suggestions."""

import argparse
from pathlib import Path

from ner_plugins.commands.format_options import add_reading_options, input_of, refuse_unused_options
from ner_plugins.commands.tables import counted, print_counts
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import atomic_output, guard_outputs, is_stream, model_files
from ner_plugins.formats import WRITABLE, output_format, output_kind, write_documents
from ner_plugins.formats.label_studio import labelling_config
from ner_plugins.workflows.selection import select


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model.ner or a model.tar.gz")
    parser.add_argument("pool", type=Path, metavar="POOL", help="the texts, in any format")
    parser.add_argument("output", metavar="OUTPUT", help="a file; for brat, a folder")
    parser.add_argument("-n", type=int, default=50, help="how many documents (default: 50)")
    parser.add_argument("--to", choices=WRITABLE, metavar="FORMAT", help="the output's format")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    pool, output = input_of(arguments.pool, arguments), arguments.output
    refuse_unused_options(arguments, [pool])
    if arguments.n < 1:
        raise InputError(f"-n {arguments.n} would choose nothing; give 1 or more")
    format = arguments.to or output_format(output, pool.format)
    has_config = format == "label-studio" and not is_stream(output)
    config = Path(f"{output}.config.xml") if has_config else None
    kind = output_kind(output, format)
    guard_outputs([output, config], [pool, *model_files(arguments.model)], kind)
    chosen, labels, candidates, passed_over = select(arguments.model, pool, arguments.n)
    options = {"labels": labels} if format == "brat" else {}
    losses = write_documents(chosen, output, format, **options)
    print(f"chose {len(chosen):,} of {counted(candidates, 'document')} for {output} ({format})")
    print_counts(passed_over + losses)
    if config:
        with atomic_output(config) as scratch:
            scratch.write_text(labelling_config(labels), encoding="utf-8")
        print(f"wrote {config}; paste it into the project's labelling interface")

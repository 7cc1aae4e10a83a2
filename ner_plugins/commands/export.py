"""`ner-plugins export`: make a model.ner from an archive."""

import argparse
from pathlib import Path

from ner_plugins.commands.format_options import add_reading_options, input_of, refuse_unused_options
from ner_plugins.core.files import guard_outputs, model_files, reading
from ner_plugins.workflows.loading import register


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, metavar="ARCHIVE", help="a trained model.tar.gz")
    parser.add_argument("output", metavar="MODEL.ner", help="the file to write")
    parser.add_argument(
        "--dev", type=Path, help="annotated files; a transformer that scores as well gets 8 bits"
    )
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> None:
    inputs = [input_of(arguments.dev, arguments)] if arguments.dev else []
    refuse_unused_options(arguments, inputs)
    guard_outputs([arguments.output], [*inputs, *model_files(arguments.archive)])
    with reading(arguments.archive):
        arguments.archive.stat()
    dev = [document for source in inputs for document in source.read()]
    register()
    from ner_plugins.workflows.exporting import export

    card = export(arguments.archive, arguments.output, dev)
    bits = (
        f", with its transformer in {card['encoder_bits']} bits" if "encoder_bits" in card else ""
    )
    print(f"wrote {arguments.output}{bits}")

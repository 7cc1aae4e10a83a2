"""`ner-plugins annotate`: label files or folders with a trained model."""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from ner_plugins.commands.format_options import (
    Input,
    add_reading_options,
    input_of,
    refuse_unused_options,
)
from ner_plugins.commands.tables import counted, print_counts
from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import guard_outputs, model_files
from ner_plugins.formats import WRITABLE, output_format, output_kind, write_documents
from ner_plugins.formats.findings import LEFT_OUT
from ner_plugins.workflows.annotate_on_ray import annotate_on_ray
from ner_plugins.workflows.loading import load, terms_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("archive", type=Path, metavar="MODEL", help="a model.ner or a model.tar.gz")
    parser.add_argument("input", type=Path, metavar="INPUT", help="the texts, in any format")
    parser.add_argument("output", metavar="OUTPUT", help="a file or -; for brat, a folder")
    parser.add_argument("--to", choices=WRITABLE, metavar="FORMAT", help="the output's format")
    parser.add_argument(
        "--threshold", type=float, metavar="T", help="the least score of a mention, such as 0.7"
    )
    parser.add_argument(
        "--terms", type=Path, metavar="FILE", help="in place of the list that init was given"
    )
    parser.add_argument(
        "--keep-mentions",
        action="store_true",
        help="find no mentions, but add codes and attributes to those of INPUT",
    )
    add_reading_options(parser)
    group = parser.add_argument_group("running")
    group.add_argument(
        "--cuda-device", type=int, default=-1, metavar="N", help="a GPU (default: -1, the CPU)"
    )
    group.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster to run on, auto, or local")
    group.add_argument(
        "--workers", type=int, metavar="N", help="with --ray (default: one for each CPU or GPU)"
    )


def run(arguments: argparse.Namespace) -> None:
    source, output = input_of(arguments.input, arguments), arguments.output
    refuse_unused_options(arguments, [source])
    if arguments.workers is not None and (arguments.ray is None or arguments.workers < 1):
        raise InputError("--workers counts Ray's workers; give at least 1, and --ray")
    format = arguments.to or output_format(output, source.format)
    guard_outputs(
        [output],
        [source, arguments.terms, *model_files(arguments.archive)],
        output_kind(output, format),
    )
    totals: Counter[str] = Counter()
    losses = write_documents(_annotated(source, arguments, totals), output, format)
    print(
        f"wrote {counted(totals['documents'], 'document')} with "
        f"{counted(totals['mentions'] - losses[LEFT_OUT], 'mention')} to {output} ({format})"
    )
    print_counts(losses)


def _annotated(
    source: Input, arguments: argparse.Namespace, totals: Counter[str]
) -> Iterator[Document]:
    # A wrong input is refused before the wait for the model.
    unread = source.read()
    if (first := next(unread, None)) is None:
        raise source.empty()
    documents = chain([first], unread)
    options = arguments.threshold, terms_of(arguments.terms), arguments.keep_mentions
    if arguments.ray is None:
        found = load(arguments.archive, arguments.cuda_device, *options).pipe(documents)
    else:
        on_gpu = arguments.cuda_device >= 0
        found = annotate_on_ray(
            arguments.archive, documents, arguments.ray, arguments.workers, on_gpu, *options
        )
    for document in tqdm(found, "annotating", unit=" documents", leave=False, disable=None):
        totals["documents"] += 1
        totals["mentions"] += len(document.mentions)
        yield document
    if arguments.keep_mentions and not totals["mentions"]:
        raise InputError("has no mentions to keep; leave out --keep-mentions", source.path)

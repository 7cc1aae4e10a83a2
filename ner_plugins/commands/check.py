"""`ner-plugins check`: describe annotated files and find their faults."""

import argparse
import logging
from itertools import combinations
from pathlib import Path
from typing import Any

from ner_plugins.commands.format_options import (
    Input,
    add_reading_options,
    input_of,
    refuse_unused_options,
)
from ner_plugins.commands.tables import Cell, counted, print_json, print_table
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.census import Census, length_summary
from ner_plugins.formats.findings import DUPLICATES, REPAIRED_TAGS, STALE, Findings
from ner_plugins.resources.sources import with_download_advice

logger = logging.getLogger(__name__)

_HEADINGS = {
    "labels": "mentions by label",
    "shapes": "mentions by shape",
    "sentence_length": "tokens in a sentence",
    "mention_length": "tokens in a mention",
    "findings": "findings",
    "best_recall": "best possible recall",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        type=Path,
        nargs="+",
        metavar="INPUT",
        help="files or folders, training data first",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with recall as a fraction")
    add_reading_options(parser)


def run(arguments: argparse.Namespace) -> int:
    inputs = [input_of(path, arguments) for path in dict.fromkeys(arguments.inputs)]
    refuse_unused_options(arguments, inputs)
    censuses, files, errors = {}, {}, []
    for source in inputs:
        try:
            census, findings = _count(source)
        except InputError as error:
            logger.error("error: %s", with_download_advice(error))
            errors.append(str(error))
        else:
            censuses[str(source.path)] = census
            files[str(source.path)] = _description(census, findings)
    overlap = [
        {"file": later, "shares_with": earlier, **censuses[later].shared_with(censuses[earlier])}
        for earlier, later in combinations(censuses, 2)
    ]
    warnings = _doubtful_labels(censuses)
    for warning in warnings:
        logger.warning("warning: %s", warning)
    if arguments.json:
        print_json({"files": files, "overlap": overlap, "warnings": warnings, "errors": errors})
    elif files:
        _print_report(files, overlap)
    return 1 if errors else 0


def _count(source: Input) -> tuple[Census, Findings]:
    census, findings = Census(), Findings()
    for document in source.read(findings):
        census.add(document)
    if not census.documents:
        raise source.empty()
    return census, findings


def _description(census: Census, findings: Findings) -> dict[str, Any]:
    mentions, lengths = census.labels.total(), census.sentence_lengths
    return {
        "documents": census.documents,
        "sentences": lengths.total(),
        "tokens": sum(length * count for length, count in lengths.items()),
        "mentions": mentions,
        "labels": dict(census.labels.most_common()),
        "shapes": census.shapes,
        "sentence_length": length_summary(lengths),
        "mention_length": length_summary(census.mention_lengths),
        "findings": {
            **dict.fromkeys((REPAIRED_TAGS, STALE, DUPLICATES), 0),
            "duplicate documents": census.repeated_documents,
            "duplicates labelled differently": census.conflicting_documents,
            **findings,
        },
        "best_recall": {
            model: reached / mentions if mentions else None
            for model, reached in census.reached.items()
        },
    }


def _doubtful_labels(censuses: dict[str, Census]) -> list[str]:
    warnings = [f"{name} has no mentions" for name, each in censuses.items() if not each.labels]
    names = list(censuses)
    for name in names[1:]:
        if unseen := sorted(censuses[name].labels.keys() - censuses[names[0]].labels.keys()):
            warnings.append(
                f"{name} has labels that a model trained on {names[0]} never sees: "
                + ", ".join(unseen)
            )
    spellings: dict[str, str] = {}
    for label in sorted({label for each in censuses.values() for label in each.labels}):
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            warnings.append(
                f"{other!r} and {label!r} count as two labels; respell one if it is not"
            )
    return warnings


def _print_report(files: dict[str, dict[str, Any]], overlap: list[dict[str, Any]]) -> None:
    reports = list(files.values())
    names = [Path(path).name for path in files]
    rows: list[list[Cell]] = [["", *(names if len(set(names) - {""}) == len(names) else files)]]
    for key in reports[0]:
        if key not in _HEADINGS:
            rows.append([key, *(report[key] for report in reports)])
            continue
        rows.append([_HEADINGS[key]])
        for name in dict.fromkeys(name for report in reports for name in report[key]):
            title = name if key in ("labels", "best_recall") else name.replace("_", " ")
            rows.append([f"  {title}", *(report[key].get(name, 0) for report in reports)])
    print_table(rows)
    if overlap:
        print()
    for shared in overlap:
        print(
            f"{shared['file']} shares {counted(shared['documents'], 'document')} and "
            f"{counted(shared['sentences'], 'sentence')} with {shared['shares_with']}"
        )

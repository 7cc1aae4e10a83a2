"""Describing annotated files as a model would read them, and finding their faults."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ner_plugins.core.errors import InputError
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.evaluation.census import Census, length_summary
from ner_plugins.evaluation.problems import label_problems, shifted_offsets
from ner_plugins.evaluation.reach import choose_tokenizer
from ner_plugins.evaluation.unfinished import unfinished_work
from ner_plugins.formats.findings import DUPLICATES, REPAIRED_TAGS, STALE, Findings
from ner_plugins.resources.sources import with_download_advice
from ner_plugins.workflows.inputs import Input


def check_inputs(inputs: Sequence[Input]) -> dict[str, Any]:
    """The first input that can be read is the training data, which settles the tokenizer."""
    censuses: dict[str, Census] = {}
    files, warnings, errors = {}, [], []
    for source in inputs:
        name, findings = str(source.path), Findings()
        try:
            if not (documents := list(source.read(findings))):
                raise source.empty()
            labelled = [document for document in documents if document.labelled]
            if not censuses:
                segmenter = Segmenter(choose_tokenizer(labelled or documents).name)
                non_breaking = segmenter.learn_non_breaking(labelled)
            censuses[name] = Census(documents, segmenter, non_breaking)
        except InputError as error:
            errors.append(with_download_advice(error))
            continue
        files[name] = _description(censuses[name], segmenter.tokenizer, findings)
        warnings += [problem.message for problem in shifted_offsets(name, documents)]
        if doubt := unfinished_work(labelled):
            warnings.append(f"{name}: {doubt}")
    if labels := {name: census.labels for name, census in censuses.items()}:
        warnings += [problem.message for problem in label_problems(labels)]
    overlap = [
        {"file": later, "shares_with": earlier, **censuses[later].shared_with(censuses[earlier])}
        for earlier, later in combinations(censuses, 2)
    ]
    return {"files": files, "overlap": overlap, "warnings": warnings, "errors": errors}


def _description(census: Census, tokenizer: str, findings: Findings) -> dict[str, Any]:
    mentions, lengths = census.labels.total(), census.sentence_lengths
    return {
        "documents": census.documents,
        "unlabelled_documents": census.unlabelled_documents,
        "empty_documents": census.empty_documents,
        "sentences": lengths.total(),
        "tokenizer": tokenizer,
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

"""The folds of a cross-validation, and what their scores come to."""

import random
from collections import Counter
from collections.abc import Sequence
from statistics import mean, stdev
from typing import Any

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.pairing import Pair, visible
from ner_plugins.evaluation.report import figures_of, overall_counts, score_report

# The field of a predicted document that has the number of the fold that it was held out in.
FOLD_FIELD = "held_out_in_fold"

GOLD_FILE, PREDICTIONS_FILE = "gold.jsonl", "predictions.jsonl"

MEASURES = ("precision", "recall", "f1")


def folds_of(documents: Sequence[Document], count: int) -> list[int]:
    """Each document's fold, counted from 1. Copies of a text share one, and the folds get about
    equally many texts and mentions."""
    texts = [visible(document.text) for document in documents]
    mentions: Counter[str] = Counter()
    for text, document in zip(texts, documents, strict=True):
        mentions[text] += len(document.mentions)
    if len(+mentions) < count:
        raise InputError(
            f"{count} folds need as many different documents with mentions, and the data has "
            f"{len(+mentions)}; give fewer folds, or cut the text into more documents"
        )
    shuffled = random.Random(0).sample(sorted(mentions), len(mentions))
    richest_first = sorted(shuffled, key=lambda text: -mentions[text])
    there_and_back = [*range(1, count + 1), *range(count, 0, -1)]
    fold_of = {text: there_and_back[rank % (2 * count)] for rank, text in enumerate(richest_first)}
    return [fold_of[text] for text in texts]


def not_in(train: Sequence[Document], documents: Sequence[Document]) -> list[Document]:
    trained = {visible(document.text) for document in train}
    return [document for document in documents if visible(document.text) not in trained]


def folds_report(pairs: list[Pair], folds: Sequence[int]) -> dict[str, Any]:
    """Each fold's figures, their mean and sample standard deviation, and the pooled report."""
    figures = []
    for fold in sorted(set(folds)):
        own = [pair for pair, each in zip(pairs, folds, strict=True) if each == fold]
        figures.append({"fold": fold, "documents": len(own)} | figures_of(overall_counts(own)))
    by_measure = {measure: [each[measure] for each in figures] for measure in MEASURES}
    return {
        "folds": figures,
        "mean": {measure: mean(values) for measure, values in by_measure.items()},
        "standard_deviation": {measure: stdev(values) for measure, values in by_measure.items()},
        "pooled": score_report(pairs),
    }

"""A recipe's score on the raw text of a file, without any tokens or sentences that it gives.

The archive's own reader supplies the gold. Give the archives of several seeds for their mean. See
docs/results.md.
"""

import argparse
from dataclasses import replace
from statistics import mean, stdev

from allennlp.models import load_archive
from allennlp.predictors import Predictor

import ner_plugins
from ner_plugins.evaluation.bootstrap import f1_interval
from ner_plugins.evaluation.scoring import Scorer


def gold_and_found(archive_path, path):
    archive = load_archive(archive_path)
    gold = list(archive.dataset_reader.documents(path))
    texts = [ner_plugins.Document(document.text) for document in gold]
    return gold, Predictor.from_archive(archive).predict_documents(texts)


def scores_of(gold, found):
    scorer = Scorer()
    for document, predicted in zip(gold, found, strict=True):
        scorer.add_document(document, predicted.mentions)
    return {name: 100 * value for name, value in scorer.metrics().items()}


def discontinuous_interval(gold, runs):
    """Of all runs together: a document is drawn with what each of them found in it."""

    def of_every_run(documents):
        return [
            replace(mention, label=f"{run} {mention.label}")
            for run, document in enumerate(documents)
            for mention in document.mentions
            if mention.is_discontinuous
        ]

    pairs = [
        (
            ner_plugins.Document(document.text, of_every_run([document] * len(runs))),
            of_every_run(found),
        )
        for document, *found in zip(gold, *runs, strict=True)
    ]
    return f1_interval(pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", nargs="+")
    parser.add_argument("path", help="what `allennlp evaluate` would be given")
    arguments = parser.parse_args()
    ner_plugins.register()
    runs, scores = [], []
    for archive in arguments.archives:
        gold, found = gold_and_found(archive, arguments.path)
        runs.append(found)
        scores.append(scores_of(gold, found))
        print(", ".join(f"{name} {value:.2f}" for name, value in scores[-1].items()), flush=True)
    if len(scores) > 1:
        columns = {name: [each[name] for each in scores] for name in scores[0]}
        print(", ".join(f"{n} {mean(c):.2f} ± {stdev(c):.2f}" for n, c in columns.items()))
    if any(mention.is_discontinuous for document in gold for mention in document.mentions):
        low, high, *_ = discontinuous_interval(gold, runs)
        print(f"95% interval of f1_discontinuous: {100 * low:.1f} to {100 * high:.1f}")


if __name__ == "__main__":
    main()

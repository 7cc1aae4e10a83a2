"""A recipe's score on the raw text of a file, without any tokens or sentences that it gives.

The archive's own reader supplies the gold. See docs/results.md.
"""

import argparse

from allennlp.models import load_archive
from allennlp.predictors import Predictor

import ner_plugins
from ner_plugins.evaluation.scoring import Scorer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive")
    parser.add_argument("path", help="what `allennlp evaluate` would be given")
    arguments = parser.parse_args()
    ner_plugins.register()
    archive, scorer = load_archive(arguments.archive), Scorer()
    gold = list(archive.dataset_reader.documents(arguments.path))
    texts = [ner_plugins.Document(document.text) for document in gold]
    found = Predictor.from_archive(archive).predict_documents(texts)
    for document, predicted in zip(gold, found, strict=True):
        scorer.add_document(document, predicted.mentions)
    print(", ".join(f"{name} {100 * value:.2f}" for name, value in scorer.metrics().items()))


if __name__ == "__main__":
    main()

"""What `init` makes of a little annotated text, through the commands with no other option.

Run it from a folder that has data/. A run sees only its sample of the training set, and its
model.ner is scored on raw text. The samples are disjoint, and the same every time.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
from pathlib import Path

from new_user import documents

import ner_plugins
from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.formats import write_documents

# A document is a post of CADEC, and a sentence of the others.
SAMPLE_SIZES = {"cadec": 50, "genia": 500, "weibo": 200}


def sample(corpus, size, number):
    train = documents(corpus, "train")
    random.Random(0).shuffle(train)
    if size * (number + 1) > len(train):
        sys.exit(f"{corpus} has {len(train)} documents, too few for {number + 1} samples of {size}")
    return train[size * number : size * (number + 1)]


def train(folder, encoder):
    """The CPU seconds of both commands."""
    before = os.times()
    options = ["--encoder", encoder] if encoder else []
    for tool, *arguments in (
        ["ner-plugins", "init", "--train", "train.jsonl", "-o", "ner.jsonnet", "--force", *options],
        ["allennlp", "train", "ner.jsonnet", "-s", "run", "--force"],
    ):
        subprocess.run([Path(sys.executable).with_name(tool), *arguments], cwd=folder, check=True)
    after = os.times()
    return sum(getattr(after, n) - getattr(before, n) for n in ("children_user", "children_system"))


def f1(model, gold):
    scorer, found = Scorer(), ner_plugins.load(model).pipe(each.text for each in gold)
    for document, predicted in zip(gold, found, strict=True):
        scorer.add_document(document, predicted.mentions)
    return 100 * scorer.overall.f1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=SAMPLE_SIZES)
    parser.add_argument("--encoder", help="for init, such as auto")
    parser.add_argument("--size", type=int, help="the documents in a sample")
    parser.add_argument("--samples", type=int, default=3)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    corpus, encoder = arguments.corpus, arguments.encoder
    size, gold = arguments.size or SAMPLE_SIZES[corpus], documents(corpus, arguments.split)
    name, scores = f"{corpus}-{size}-{Path(encoder or 'plain').name}", []
    for number in range(arguments.samples):
        folder = Path("runs/few-documents", f"{name}-{number}")
        folder.mkdir(parents=True, exist_ok=True)
        write_documents(sample(corpus, size, number), folder / "train.jsonl")
        seconds = train(folder, encoder)
        scores.append(f1(folder / "run/model.ner", gold))
        print(f"{folder.name}: F1 {scores[-1]:.1f} after {seconds:.0f} CPU seconds", flush=True)
    print(f"{name}: mean {arguments.split} F1 {statistics.mean(scores):.1f}")


if __name__ == "__main__":
    main()

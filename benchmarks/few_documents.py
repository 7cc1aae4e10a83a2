"""What `init` makes of a little annotated text, through the commands with no other option.

Run it from a folder that has data/. A run sees only its sample of the training set, and its
model.ner is scored on raw text. The samples are disjoint, and the same every time. A student needs
the run of `encoder` on its sample. Each result stays in its run's folder, for learning_curve.py.
See docs/few-documents.md.
"""

import argparse
import csv
import json
import os
import random
import statistics
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

from new_user import documents, spacy_peer

import ner_plugins
from ner_plugins import Document
from ner_plugins.evaluation.calibration import calibration_error
from ner_plugins.evaluation.report import overall_counts
from ner_plugins.formats import write_documents

RUNS = Path("runs/few-documents").resolve()
# A document is a post of CADEC, and a sentence of the others.
SAMPLE_SIZES = {"cadec": 50, "genia": 500, "weibo": 200}
SAMPLES, NAMES, SPACY_STEPS = 3, 200, 500


@cache
def shuffled(corpus):
    train = documents(corpus, "train")
    random.Random(0).shuffle(train)
    return train


class Run:
    """Each system is a method that trains, and returns a function from texts to mentions."""

    def __init__(self, corpus, size, system, number):
        self.corpus, self.size, self.number = corpus, size, number
        self.folder, train = self.folder_of(system), shuffled(corpus)
        if size * (number + 1) > len(train):
            sys.exit(f"{corpus} has {len(train)} documents, too few for another sample of {size}")
        self.sample = train[size * number : size * (number + 1)]
        self.others = train[: size * number] + train[size * (number + 1) :]
        self.folder.mkdir(parents=True, exist_ok=True)

    def folder_of(self, system):
        return RUNS / f"{self.corpus}-{self.size}-{system}-{self.number}"

    def plain(self, *options):
        write_documents(self.sample, self.folder / "train.jsonl")
        for tool, *arguments in (
            ["ner-plugins", "init", "--train", "train.jsonl", "-o", "ner.jsonnet", *options],
            ["allennlp", "train", "ner.jsonnet", "-s", "run"],
        ):
            command = [Path(sys.executable).with_name(tool), *arguments, "--force"]
            subprocess.run(command, cwd=self.folder, check=True)
        annotator = ner_plugins.load(self.folder / "run/model.ner")
        return lambda texts: [each.mentions for each in annotator.pipe(texts)]

    def encoder(self):
        return self.plain("--encoder", "auto")

    def terms(self):
        """Unbroken mentions are drawn from the documents of no sample, until enough differ."""
        rows = [
            (mention.text_in(document.text), mention.label)
            for document in shuffled(self.corpus)[self.size * SAMPLES :]
            for mention in document.mentions
            if not mention.is_discontinuous
        ]
        random.Random(self.number).shuffle(rows)
        distinct = {name.lower(): (name, label) for name, label in rows}
        with open(self.folder / "terms.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("name", "label"), *list(distinct.values())[:NAMES]])
        return self.plain("--terms", "terms.csv")

    def student(self):
        write_documents([Document(each.text) for each in self.others], self.folder / "pool.jsonl")
        teacher = self.folder_of("encoder") / "run/model.ner"
        return self.plain("--teacher", teacher, "--unlabelled", "pool.jsonl")

    def spacy(self):
        find = spacy_peer(self.corpus, self.folder, SPACY_STEPS, self.sample)
        return lambda texts: [list(find(Document(text))) for text in texts]

    def huggingface(self):
        from token_classification import tuned_on_dev

        return tuned_on_dev(self.sample, documents(self.corpus, "dev"))


def measured(run, system, gold):
    start = sum(os.times()[:4])
    find = getattr(run, system)()
    trained, start = sum(os.times()[:4]) - start, time.process_time()
    pairs = list(zip(gold, find([each.text for each in gold]), strict=True))
    result = {"f1": 100 * overall_counts(pairs).f1, "cpu_seconds_to_train": trained}
    result["cpu_seconds_to_annotate"] = time.process_time() - start
    if system not in ("spacy", "huggingface"):
        result["calibration_error"] = calibration_error(pairs)
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=SAMPLE_SIZES)
    parser.add_argument(
        "system", choices=["plain", "terms", "encoder", "student", "huggingface", "spacy"]
    )
    parser.add_argument("--size", type=int, help="the documents in a sample")
    parser.add_argument("--samples", type=int, nargs="+", default=range(SAMPLES), help="from 0")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    arguments = parser.parse_args()
    corpus, system, split = arguments.corpus, arguments.system, arguments.split
    size, gold, scores = arguments.size or SAMPLE_SIZES[corpus], documents(corpus, split), []
    for number in arguments.samples:
        run = Run(corpus, size, system, number)
        result = measured(run, system, gold)
        (run.folder / f"{split}.json").write_text(json.dumps(result))
        figures = ", ".join(f"{name} {value:.3f}" for name, value in result.items())
        print(f"{run.folder.name} on {split}: {figures}", flush=True)
        scores.append(result["f1"])
    print(f"{corpus}-{size}-{system} on {split}: mean F1 {statistics.mean(scores):.1f}")


if __name__ == "__main__":
    main()

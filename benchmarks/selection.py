"""The posts that `select` chooses, against a random choice of as many tokens.

It needs the runs of `few_documents.py cadec plain`. Each of their models chooses 50 of the other
training posts. A new model is then trained on its sample and the chosen posts, with their gold, as
`init` sets it up but with 20 epochs, no folds and the default threshold.
"""

import random
import statistics
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from itertools import islice
from pathlib import Path

from few_documents import SAMPLES, Run
from new_user import documents

import ner_plugins
from ner_plugins.commands import main as command
from ner_plugins.core.tokens import split_words
from ner_plugins.evaluation.report import overall_counts
from ner_plugins.formats import write_documents
from ner_plugins.workflows.selection import LEAST_SCORE, doubts_in, most_doubted

SPLITS, EPOCHS = ("dev", "test"), 20


def tokens_in(posts):
    return sum(len(split_words(post.text)) for post in posts)


def scores_after_training(posts, gold):
    from allennlp.commands.train import train_model
    from allennlp.common import Params

    with (
        tempfile.TemporaryDirectory() as name,
        redirect_stdout(StringIO()),
        redirect_stderr(StringIO()),
    ):
        data, config, run = (Path(name, each) for each in ("all.jsonl", "ner.jsonnet", "run"))
        write_documents(posts, data)
        command(["init", "--train", str(data), "-o", str(config)])
        whole = {"train_data_path": str(data), "validation_data_path": None, "folds": 0}
        whole |= {"trainer.num_epochs": EPOCHS, "trainer.checkpointer.save_completed_epochs": False}
        train_model(Params.from_file(config, whole), run)
        annotator = ner_plugins.load(run / "model.tar.gz")
    scores = []
    for split in SPLITS:
        found = (each.mentions for each in annotator.pipe(post.text for post in gold[split]))
        scores.append(100 * overall_counts(list(zip(gold[split], found, strict=True))).f1)
    return scores


def main():
    ner_plugins.register()
    gold, results = {split: documents("cadec", split) for split in SPLITS}, {}
    for number in range(SAMPLES):
        run = Run("cadec", 50, "plain", number)
        annotator = ner_plugins.load(run.folder / "run/model.ner", threshold=LEAST_SCORE)
        doubts = list(map(doubts_in, annotator.pipe(post.text for post in run.others)))
        selected = [run.others[index] for index in islice(most_doubted(doubts), 50)]
        drawn, budget = [], tokens_in(selected)
        for post in random.Random(number).sample(run.others, len(run.others)):
            if tokens_in(drawn) < budget:
                drawn.append(post)
        for name, posts in (("selected", selected), ("random", drawn)):
            scores = scores_after_training(run.sample + posts, gold)
            results.setdefault(name, []).append(scores)
            print(
                f"sample {number}, {name}: {len(posts)} posts, {tokens_in(posts):,} tokens, "
                f"{sum(len(post.mentions) for post in posts)} mentions; "
                f"dev F1 {scores[0]:.1f}, test F1 {scores[1]:.1f}",
                flush=True,
            )
    for name, rows in results.items():
        dev, test = map(statistics.mean, zip(*rows, strict=True))
        print(f"{name}: mean dev F1 {dev:.1f}, mean test F1 {test:.1f}")


if __name__ == "__main__":
    main()

"""The parser's speed on CADEC, at the paper's sizes and at those of `cadec/transition_glove`.

Run it from a folder that has data/cadec, data/cadec-split and data/glove; see docs/speed.md.
"""

import argparse
import json

import _jsonnet
import timing
from allennlp.common import Params
from allennlp.data import DatasetReader
from allennlp.predictors import Predictor

PAPER = """
    (import 'transition.libsonnet')((import 'cadec/paper_sizes.libsonnet') + { %s })
    + import 'cadec/corpus.libsonnet'
"""
SETTINGS = {
    "paper": PAPER % "",
    "paper-32": PAPER % "batch_size: 32",
    "recipe": "import 'cadec/transition_glove.jsonnet'",
}


def measure(name: str) -> None:
    config = _jsonnet.evaluate_snippet(str(timing.RECIPES / "benchmark"), SETTINGS[name])
    params = Params(json.loads(config))
    reader = DatasetReader.from_params(params["dataset_reader"].duplicate())
    sentences = sum(1 for _ in reader.read(params["train_data_path"]))
    posts = reader.documents(params.pop("validation_data_path"))
    texts = [post.text[start:end] for post in posts for start, end in post.sentences]
    params["trainer"]["patience"] = None
    params["trainer"]["checkpointer"] = {"save_completed_epochs": False}
    model, epoch = timing.train(params, epochs=1)
    predictor = Predictor.by_name("mentions")(model, reader)
    print(f"{name}: training {sentences / epoch:.0f} sentences/s")
    for batch_size in (8, 256, 1024):
        rate = len(texts) / timing.predict(predictor, texts, batch_size)
        print(f"{name}: raw text to mentions, batches of {batch_size}, {rate:.0f} sentences/s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    for name in parser.parse_args().settings:
        measure(name)

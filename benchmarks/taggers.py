"""The taggers' accuracy on EWT and PMB, and the speed of the deep encoders.

Run it from a folder that has data/ud-english-ewt, data/pmb and data/glove; see docs/taggers.md.
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from functools import partial

import timing
import torch
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import lazy_groups_of, prepare_environment
from allennlp.data import DataLoader, DatasetReader
from allennlp.modules import Seq2SeqEncoder
from allennlp.training.util import evaluate

from ner_plugins.tagging.reader import TokenTagsReader

# What RECIPE:VARIANT changes in the recipe's `dynamic_window`.
VARIANTS = {
    "": {},
    **{name: {"gating": name} for name in ("fixed", "per_dimension", "two_layer", "average")},
    **{
        place: {"encoder.skip_to": place, "encoder.gated": False}
        for place in ("none", "gates", "state", "output")
    },
    **{name: {"encoder.topology": name} for name in ("from_first", "skip_two")},
}
ENCODERS = {
    "shortcut_lstm": {"type": "shortcut_lstm"},
    "skip_lstm": {"type": "skip_lstm"},
    "skip_lstm, plain": {"type": "skip_lstm", "gated": False},
    "stacked_bidirectional_lstm": {"type": "stacked_bidirectional_lstm"},
    "the same without highways": {"type": "stacked_bidirectional_lstm", "use_highway": False},
}
SPEED_SENTENCES = "data/ud-english-ewt/en_ewt-ud-dev.conllu.gz"


def train_and_score(run: str, seed: int, on_test: bool) -> dict[str, float]:
    """Accuracies in percent, of the epoch that is best on dev."""
    name, _, variant = run.partition(":")
    changes = {f"model.encoder.{key}": value for key, value in VARIANTS[variant].items()}
    changes |= dict.fromkeys(("random_seed", "numpy_seed", "pytorch_seed"), seed)
    params = Params.from_file(timing.RECIPES / f"{name}.jsonnet", changes)
    params.pop("include_in_archive", None)
    paths = {"dev": params["validation_data_path"]}
    if on_test:
        paths["test"] = paths["dev"].replace("dev", "test")
    reader = DatasetReader.from_params(params["dataset_reader"].duplicate())
    loading = params["validation_data_loader"].duplicate()
    prepare_environment(params)
    with tempfile.TemporaryDirectory() as folder:
        loop = TrainModel.from_params(params, serialization_dir=folder, local_rank=0)
        start = time.process_time()
        epochs = loop.run()["epoch"] + 1
        scores = {"epoch_cpu_seconds": (time.process_time() - start) / epochs}
    model = loop.model
    for split, path in paths.items():
        loader = DataLoader.from_params(loading.duplicate(), reader=reader, data_path=path)
        loader.index_with(model.vocab)
        metrics = evaluate(model, loader)
        scores[split] = 100 * metrics["accuracy"]
        if "accuracy_unknown" in metrics:
            scores[f"{split}_unknown"] = 100 * metrics["accuracy_unknown"]
        if getattr(model, "tag_embedding", None) is not None:
            beam_size, model.beam_size = model.beam_size, 1
            scores[f"{split}_greedy"] = 100 * evaluate(model, loader)["accuracy"]
            model.beam_size = beam_size
    return scores


def accuracy(arguments: argparse.Namespace) -> None:
    for run in arguments.runs:
        results = [train_and_score(run, seed, arguments.test) for seed in arguments.seeds]
        by_seed = {key: [round(result[key], 2) for result in results] for key in results[0]}
        print(json.dumps({"run": run, "seeds": arguments.seeds} | by_seed), flush=True)


def masks_of_real_batches(count: int) -> list[torch.Tensor]:
    """Batches of 32 sentences of like length, evenly spread from the shortest to the longest."""
    lengths = sorted(len(one["tokens"]) for one in TokenTagsReader().read(SPEED_SENTENCES))
    batches = list(lazy_groups_of(lengths, 32))
    chosen = [batches[int((index + 0.5) * len(batches) / count)] for index in range(count)]
    return [torch.arange(max(batch)) < torch.tensor(batch)[:, None] for batch in chosen]


def time_batches(encoder: Seq2SeqEncoder, masks: list[torch.Tensor], trains: bool) -> float:
    inputs = [torch.randn(*m.shape, encoder.get_input_dim(), requires_grad=trains) for m in masks]
    encoder.train(trains)
    start = time.perf_counter()
    with torch.inference_mode(not trains):
        for batch, mask in zip(inputs, masks, strict=True):
            outputs = encoder(batch, mask)
            if trains:
                encoder.zero_grad()
                outputs.backward(torch.ones_like(outputs))
    return time.perf_counter() - start


def speed(arguments: argparse.Namespace) -> None:
    masks = masks_of_real_batches(arguments.batches)
    tokens = sum(int(mask.sum()) for mask in masks)
    for width in arguments.widths:
        sizes = {"input_size": width, "hidden_size": width, "num_layers": arguments.layers}
        jobs = {}
        for name, config in ENCODERS.items():
            encoder = Seq2SeqEncoder.from_params(Params(config | sizes))
            time_batches(encoder, masks[:1], trains=True)
            for trains in (True, False):
                jobs[name, trains] = partial(time_batches, encoder, masks, trains)
        seconds = {key: [] for key in jobs}
        # In a new order each round, so that a drift in the machine's speed favours none.
        for _ in range(arguments.repeats):
            for key in random.sample(list(jobs), len(jobs)):
                seconds[key].append(jobs[key]())
        for name in ENCODERS:
            rates = [tokens / statistics.median(seconds[name, trains]) for trains in (True, False)]
            print(
                f"{arguments.layers} × {width}, {torch.get_num_threads()} thread(s), {name}: "
                f"trains {rates[0]:,.0f} and predicts {rates[1]:,.0f} tokens/s",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("accuracy", help="train recipes; print a JSON line for each")
    command.add_argument("runs", nargs="+", metavar="RECIPE[:VARIANT]")
    command.add_argument("--seeds", nargs="+", type=int, default=[1])
    command.add_argument("--test", action="store_true", help="score the test split too")
    command.set_defaults(run=accuracy)
    command = commands.add_parser("speed", help="time the encoders alone")
    command.add_argument("--widths", nargs="+", type=int, default=[64, 128, 256])
    command.add_argument("--layers", type=int, default=7)
    command.add_argument("--batches", type=int, default=4)
    command.add_argument("--repeats", type=int, default=3)
    command.set_defaults(run=speed)
    arguments = parser.parse_args()
    arguments.run(arguments)

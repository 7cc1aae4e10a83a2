"""Timing a config's training epochs and a predictor, the same way for us and for peers."""

import logging
import statistics
import tempfile
import time
from pathlib import Path

from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import lazy_groups_of, prepare_environment

import ner_plugins

RECIPES = Path(__file__).parents[1] / "training_config"

ner_plugins.register()
logging.disable(logging.WARNING)


def train(params: Params, epochs: int):
    """The trained model, and the median seconds of an epoch with its validation and checkpoint.
    One more epoch runs first, untimed, to compile kernels and fill caches."""
    params["trainer"]["num_epochs"] = epochs + 1
    prepare_environment(params)
    with tempfile.TemporaryDirectory() as folder:
        loop = TrainModel.from_params(params, serialization_dir=folder, local_rank=0)
        train_epoch, starts = loop.trainer._train_epoch, []

        def timed_epoch(epoch):
            starts.append(time.perf_counter())
            return train_epoch(epoch)

        loop.trainer._train_epoch = timed_epoch
        loop.run()
        ends = [*starts[2:], time.perf_counter()]
    seconds = statistics.median(end - start for start, end in zip(starts[1:], ends, strict=True))
    return loop.model.eval(), seconds


def predict(predictor, texts, batch_size: int, repeats: int = 3) -> float:
    """The median seconds from raw texts to output lines, as `allennlp predict` goes about it."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        for batch in lazy_groups_of(({"sentence": text} for text in texts), batch_size):
            for output in predictor.predict_batch_json(batch):
                predictor.dump_line(output)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)

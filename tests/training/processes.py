"""Runs in processes of their own, and a callback that watches or kills them from inside."""

import json
import multiprocessing
import os
import signal
from pathlib import Path

import torch
from allennlp.training.callbacks import TrainerCallback

from tests.support import ROOT, recipe

multiprocessing.set_forkserver_preload(["tests.training.preloaded"])

MENTION_RECIPES = sorted(
    path.stem
    for path in (ROOT / "training_config/demo").glob("*.jsonnet")
    if recipe(f"demo/{path.stem}")["trainer"]["validation_metric"] == "+f1"
)


def start_workers(function, args, nprocs):
    torch.multiprocessing.start_processes(function, args, nprocs, start_method="forkserver")


def exit_code_of(function, *arguments, **options):
    process = multiprocessing.get_context("forkserver").Process(
        target=function, args=arguments, kwargs=options
    )
    process.start()
    process.join()
    return process.exitcode


class Witness(TrainerCallback):
    """Writes down what one worker has read, and what it ends with."""

    def on_start(self, trainer, **_):
        self.read = []

    def on_batch(self, trainer, inputs, outputs, metrics, epoch, number, is_training, **_):
        if is_training and epoch == 0:
            self.read += [identity(passage) for one in inputs for passage in one["batch"].passages]

    def on_epoch(self, trainer, **_):
        weights = [weight.sum().item() for weight in trainer.model.parameters()]
        report = {"read": self.read, "weights": weights, "threads": torch.get_num_threads()}
        Path(self.serialization_dir, f"witness{trainer._rank}.json").write_text(json.dumps(report))


def identity(passage):
    return f"{passage.document.id} {passage.sentence_offsets} {passage.document.text}"


def die_at(owner, name, call, damage=lambda *_, **__: None):
    """Kill this process in place of the numbered call of `owner.name`."""
    original, calls = getattr(owner, name), []

    def counted(*arguments, **options):
        calls.append(None)
        if len(calls) == call:
            damage(*arguments, **options)
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments, **options)

    setattr(owner, name, counted)

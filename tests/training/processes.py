"""Runs in processes of their own, and a callback that watches or kills them from inside."""

import json
import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

import torch
from allennlp import commands
from allennlp.common.util import install_sigterm_handler
from allennlp.training import GradientDescentTrainer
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


def die_at(owner, name, call):
    """Kill this process in place of the numbered call of `owner.name`."""
    original, calls = getattr(owner, name), []

    def counted(*arguments, **options):
        calls.append(None)
        if len(calls) == call:
            os.kill(os.getpid(), signal.SIGKILL)
        return original(*arguments, **options)

    setattr(owner, name, counted)


def _limit_files(size):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def _close_the_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    for descriptor in (1, 2):
        os.dup2(writing, descriptor)


_MISHAPS = {
    None: lambda: None,
    "SIGINT": lambda: signal.raise_signal(signal.SIGINT),
    "SIGTERM": lambda: signal.raise_signal(signal.SIGTERM),
    "no room for weights": lambda: _limit_files(50_000),
    "no room at all": lambda: _limit_files(300),  # The screen's few lines still fit.
    "closed pipe": _close_the_pipe,
}


def stopped_training(folder, mishap, *options):
    """`allennlp train` as the interpreter runs it, with a mishap in the second epoch."""
    short = {"dataset_reader.max_instances": 8, "trainer.num_epochs": 3}
    recipe("demo/transition", **short).to_file(folder / "ner.json")
    os.chdir(folder)
    os.dup2(os.open("screen", os.O_WRONLY | os.O_CREAT), 2)
    usual = GradientDescentTrainer._train_epoch

    def train_epoch(trainer, epoch):
        _MISHAPS[mishap if epoch == 1 else None]()
        return usual(trainer, epoch)

    GradientDescentTrainer._train_epoch = train_epoch
    commands.import_plugins = lambda: None
    signal.signal(signal.SIGINT, signal.default_int_handler)
    install_sigterm_handler()
    sys.argv = ["allennlp", "train", "ner.json", "-s", "run", *options]
    try:
        commands.main()
    except BaseException:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)

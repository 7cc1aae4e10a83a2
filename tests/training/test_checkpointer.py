"""A run is killed outright, and `--recover` ends where an unbroken run does."""

import signal
import tarfile
from pathlib import Path

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.training import GradientDescentTrainer, gradient_descent_trainer

from tests.support import load, recipe
from tests.training.processes import MENTION_RECIPES, die_at, exit_code_of

# With nothing to validate on, each epoch is the best so far.
SHORT = {
    "dataset_reader.max_instances": 8,
    "data_loader.batch_sampler.batch_size": 4,
    "validation_data_path": None,
    "trainer.num_epochs": 3,
    "trainer.callbacks": [],
}


def write_half(_content, path):
    Path(path).write_bytes(b"PK\3\4")


MOMENTS = {
    "in the first epoch": (GradientDescentTrainer, "batch_outputs", 2),
    "in a later epoch": (GradientDescentTrainer, "batch_outputs", 4),
    "saving the trainer": (torch, "save", 3, write_half),
    "saving the weights": (torch, "save", 4, write_half),
    "keeping the best": (gradient_descent_trainer, "hardlink_or_copy", 3),
    "keeping the best average": (GradientDescentTrainer, "_save_model_state", 3),
    "archiving": (tarfile.TarFile, "add", 3),
}


def run(name, folder, overrides, moment=None, recover=False):
    torch.set_num_threads(1)
    if moment:
        die_at(*MOMENTS[moment])
    train_model(recipe(f"demo/{name}", **SHORT | overrides), folder, recover=recover)


def assert_recovers(name, tmp_path, moment, overrides):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    assert exit_code_of(run, name, whole, overrides) == 0
    assert exit_code_of(run, name, broken, overrides, moment) == -signal.SIGKILL
    assert not (broken / "model.tar.gz").exists()
    assert exit_code_of(run, name, broken, overrides, recover=True) == 0
    expected, recovered = (load(f / "model.tar.gz")._model.state_dict() for f in (whole, broken))
    torch.testing.assert_close(recovered, expected, rtol=0, atol=0)
    assert {path.name for path in broken.iterdir()} == {path.name for path in whole.iterdir()}


@pytest.mark.parametrize("name", MENTION_RECIPES)
def test_every_model_recovers(tmp_path, name):
    assert_recovers(name, tmp_path, "saving the weights", {})


@pytest.mark.parametrize(
    "moment", ["in the first epoch", "saving the trainer", "keeping the best", "archiving"]
)
def test_a_run_recovers_from_any_moment(tmp_path, moment):
    assert_recovers("transition", tmp_path, moment, {})


@pytest.mark.parametrize("moment", ["in a later epoch", "keeping the best average"])
def test_a_moving_average_recovers(tmp_path, moment):
    averaged = {"trainer.moving_average": {"type": "exponential", "decay": 0.5}}
    assert_recovers("transition", tmp_path, moment, averaged)

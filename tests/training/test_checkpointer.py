"""A run is killed outright, and `--recover` ends where an unbroken run does."""

import os
import signal
import tarfile
from functools import cache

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
AVERAGED = {"trainer.moving_average": {"type": "exponential", "decay": 0.5}}


MOMENTS = {
    "in the first epoch": (GradientDescentTrainer, "batch_outputs", 2),
    "in a later epoch": (GradientDescentTrainer, "batch_outputs", 4),
    "saving the trainer": (torch, "save", 3),
    "saving the weights": (torch, "save", 4),
    "keeping the best": (gradient_descent_trainer, "hardlink_or_copy", 3),
    "keeping the best average": (GradientDescentTrainer, "_save_model_state", 3),
    "archiving": (tarfile.TarFile, "add", 3),
}


def run(name, folder, averaged, moment=None, recover=False):
    torch.set_num_threads(1)
    if moment:
        die_at(*MOMENTS[moment])
    overrides = SHORT | AVERAGED if averaged else SHORT
    train_model(recipe(f"demo/{name}", **overrides), folder, recover=recover)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    @cache
    def folder_of(name, averaged):
        folder = tmp_path_factory.mktemp(name)
        assert exit_code_of(run, name, folder, averaged) == 0
        return folder

    return folder_of


@pytest.mark.parametrize(
    ("name", "averaged", "moment"),
    [
        *((name, False, "saving the weights") for name in MENTION_RECIPES),
        ("transition", False, "in the first epoch"),
        ("transition", False, "saving the trainer"),
        ("transition", False, "keeping the best"),
        ("transition", False, "archiving"),
        ("transition", True, "in a later epoch"),
        ("transition", True, "keeping the best average"),
    ],
)
def test_a_killed_run_recovers(unbroken, tmp_path, name, averaged, moment):
    assert exit_code_of(run, name, tmp_path, averaged, moment) == -signal.SIGKILL
    assert not (tmp_path / "model.tar.gz").exists()
    assert exit_code_of(run, name, tmp_path, averaged, recover=True) == 0
    folders = tmp_path, unbroken(name, averaged)
    recovered, expected = (load(each / "model.tar.gz")._model.state_dict() for each in folders)
    torch.testing.assert_close(recovered, expected, rtol=0, atol=0)
    assert sorted(os.listdir(folders[0])) == sorted(os.listdir(folders[1]))

"""Two workers on the CPU, on each of the models."""

import json
from functools import wraps
from itertools import islice

import pytest
import torch
from allennlp.commands import train as train_command
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.data import DatasetReader

from ner_plugins.core.errors import InputError
from ner_plugins.models.transition_ner import TransitionNer
from ner_plugins.training.distributed import EvenBatchLoader
from tests.support import recipe, train
from tests.training.processes import MENTION_RECIPES, identity, start_workers

TWO_WORKERS = {"distributed": {"cuda_devices": [-1, -1]}}
THREADS = 3


def work_with_threads_to_share(*arguments):
    torch.set_num_threads(THREADS)
    train_command._train_worker(*arguments)


def start_workers_as(worker, monkeypatch):
    monkeypatch.setattr(
        train_command.mp, "spawn", lambda _, args, nprocs: start_workers(worker, args, nprocs)
    )


@pytest.fixture(autouse=True)
def quick_workers(monkeypatch):
    start_workers_as(work_with_threads_to_share, monkeypatch)


@pytest.mark.parametrize("name", MENTION_RECIPES)
def test_workers_read_each_sentence_once_and_score_as_one_process(tmp_path, name):
    params = recipe(f"demo/{name}")
    dev, reader = params["validation_data_path"], params["dataset_reader"].as_dict(quiet=True)
    # 81 and 33 sentences leave the first worker one batch more than the second.
    overrides = TWO_WORKERS | {
        "dataset_reader.max_instances": 81,
        "validation_dataset_reader": reader | {"max_instances": 33},
        "data_loader.batch_sampler.batch_size": 4,
        "validation_data_loader": {"batch_size": 8},
        "trainer.num_epochs": 4,
        "trainer.optimizer.lr": 0.02,
        "trainer.learning_rate_scheduler.warmup_steps": 2,
        "trainer.callbacks": [{"type": "tests.training.processes.Witness"}],
        "test_data_path": dev,
        "evaluate_on_test": True,
    }
    archive = train(f"demo/{name}", tmp_path, **overrides)

    first, second = (json.loads((tmp_path / f"witness{n}.json").read_text()) for n in (0, 1))
    instances = DatasetReader.from_params(params["dataset_reader"]).read(params["train_data_path"])
    expected = [identity(instance["batch"].passage) for instance in islice(instances, 81)]
    assert sorted(first["read"] + second["read"]) == sorted(expected)
    assert first["weights"] == second["weights"]
    assert first["threads"] == second["threads"] == THREADS // 2

    together, alone = (
        json.loads((tmp_path / "metrics.json").read_text()),
        evaluate_from_archive(archive, dev),
    )
    assert alone["f1"] > 0
    for metric in alone.keys() - {"loss"}:
        assert together[f"best_validation_{metric}"] == together[f"test_{metric}"] == alone[metric]


def add_an_idle_weight_and_work(*arguments):
    build = TransitionNer.__init__

    @wraps(build)
    def with_idle_weight(model, *positional, **options):
        build(model, *positional, **options)
        model.idle = torch.nn.Parameter(torch.ones(2))

    TransitionNer.__init__ = with_idle_weight
    train_command._train_worker(*arguments)


def test_a_weight_that_a_batch_does_not_use_stalls_nothing(tmp_path, monkeypatch):
    start_workers_as(add_an_idle_weight_and_work, monkeypatch)
    short = {"dataset_reader.max_instances": 8, "trainer.num_epochs": 2}
    train("demo/transition", tmp_path, **TWO_WORKERS, **short)
    assert torch.load(tmp_path / "best.th")["idle"].tolist() == pytest.approx([1, 1], abs=0.01)


def test_a_worker_with_nothing_to_read_is_refused(tmp_path):
    overrides = TWO_WORKERS | {"dataset_reader.max_instances": 1}
    with pytest.raises(torch.multiprocessing.ProcessRaisedException, match="use fewer workers"):
        train("demo/transition", tmp_path, **overrides)


def test_streaming_is_refused_as_it_would_drop_sentences():
    with pytest.raises(InputError, match="max_instances_in_memory"):
        EvenBatchLoader(DatasetReader(), "train", batch_size=2, max_instances_in_memory=4)

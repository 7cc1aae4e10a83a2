import json
import pickle

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.training import GradientDescentTrainer
from allennlp.training.learning_rate_schedulers import LearningRateScheduler

from tests.support import load, recipe, train, write_transformer


def test_the_hosts_own_transformer_embedder_trains_and_predicts(tmp_path):
    write_transformer(folder := tmp_path / "bert", "bert")
    stock = {"type": "pretrained_transformer_mismatched", "model_name": str(folder)}
    overrides = {
        "dataset_reader.token_indexers": {"pieces": stock},
        "dataset_reader.max_instances": 8,
        "model.text_field_embedder.token_embedders": {"pieces": stock},
        "model.encoder.input_size": 32,
        "trainer.num_epochs": 1,
    }
    predictor = load(train("demo/span_grid", tmp_path / "run", **overrides))
    assert predictor.predict_json({"text": "hip pain"})["text"] == "hip pain"


def test_reduce_on_plateau_lowers_the_rate():
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.zeros(1))], lr=1)
    params = Params({"type": "reduce_on_plateau", "mode": "max", "patience": 0, "factor": 0.5})
    scheduler = LearningRateScheduler.from_params(params, optimizer=optimizer)
    for metric in (0.5, 0.6, 0.4):
        scheduler.step(metric)
    assert optimizer.param_groups[0]["lr"] == 0.5


@pytest.mark.parametrize("name", ["transition", "wc_lstm"])
def test_training_recovers_with_the_cosine_scheduler(tmp_path, monkeypatch, name):
    overrides = {
        "trainer.num_epochs": 3,
        "trainer.learning_rate_scheduler": {"type": "cosine", "t_initial": 3},
        "dataset_reader.max_instances": 20,
    }
    train_epoch = GradientDescentTrainer._train_epoch

    def crash_in_the_last_epoch(trainer, epoch):
        if epoch == 2:
            raise MemoryError
        return train_epoch(trainer, epoch)

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(GradientDescentTrainer, "_train_epoch", crash_in_the_last_epoch)
        train_model(recipe(f"demo/{name}", **overrides), tmp_path)
    train_model(recipe(f"demo/{name}", **overrides), tmp_path, recover=True)
    assert json.loads((tmp_path / "metrics.json").read_text())["epoch"] == 2


def test_weights_only_loading_stays_on(tmp_path):
    torch.save({"object": Params({})}, tmp_path / "weights.th")
    with pytest.raises(pickle.UnpicklingError):
        torch.load(tmp_path / "weights.th")

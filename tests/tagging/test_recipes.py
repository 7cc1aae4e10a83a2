"""The taggers' recipes on stand-ins, and their parts with other readers and models."""

import pytest
from allennlp.commands.train import TrainModel
from allennlp.common.util import prepare_environment

from tests.support import ROOT, load, recipe, train
from tests.tagger_support import DEV, QUICK, write_workspace

NAMES = [
    f"{corpus}/{path.stem}"
    for corpus in ("ewt", "pmb", "ccgbank")
    for path in sorted((ROOT / "training_config" / corpus).glob("*.jsonnet"))
]
VECTORS = "model.text_field_embedder.token_embedders.tokens.word_embedding.pretrained_file"
ONCE = QUICK | {"trainer.num_epochs": 1}
ENCODERS = ["dynamic_window", "skip_lstm", "shortcut_lstm"]


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(write_workspace(tmp_path))


@pytest.fixture
def peers():
    pytest.importorskip("allennlp_models.tagging")


def encoder(name, input_size):
    sizes = {} if name == "dynamic_window" else {"hidden_size": 8, "num_layers": 3}
    return {"type": name, "input_size": input_size} | sizes


def run(params):
    """Trains and validates with no checkpoint or archive, which are slow at the papers' sizes."""
    prepare_environment(params)
    params["trainer"]["checkpointer"] = {"save_completed_epochs": False}
    loop = TrainModel.from_params(params, serialization_dir=".", local_rank=0)
    metrics = loop.trainer._train_epoch(0)
    loop.trainer._validation_loss(0)
    return loop.model, metrics | loop.model.get_metrics()


@pytest.mark.parametrize("name", NAMES)
def test_the_recipe_trains_and_never_looks_at_test(name, tmp_path, request):
    changes = dict(ONCE)
    if name.startswith("ccgbank"):
        request.getfixturevalue("peers")
    if name.endswith(("best", "large")):
        changes[VECTORS] = "data/glove/glove.6B.200d.txt"
    if name == "pmb/beam_pos":
        train("ewt/window_mlp", tmp_path / "runs/ewt-pos", **ONCE)
    params = recipe(name, **changes)
    assert params["datasets_for_vocab_creation"] == ["train"]
    assert params["train_data_path"].startswith("data/")
    assert "dev" in params["validation_data_path"] and "test_data_path" not in params
    model, metrics = run(params)
    assert "wow" not in model.vocab.get_token_to_index_vocabulary("tokens")
    assert metrics["loss"] > 0
    assert metrics["accuracy"] <= 1 - 1 / sum(map(len, DEV))


@pytest.mark.parametrize(
    ("reader", "files", "namespace"),
    [
        (
            {"type": "ccgbank", "feature_labels": ["original_pos"]},
            "ccgbank/{}.auto",
            "original_pos",
        ),
        ({"type": "conll2000", "feature_labels": ["pos"]}, "conll2000/{}.txt", "pos"),
    ],
)
def test_allennlp_models_readers_feed_the_tagger(peers, tmp_path, reader, files, namespace):
    dev = "data/" + files.format("dev")
    changes = {f"dataset_reader.{key}": value for key, value in reader.items()}
    changes |= {"train_data_path": "data/" + files.format("train"), "validation_data_path": dev}
    changes |= {"model.pos_namespace": f"{namespace}_tags", "model.hidden_dim": 8}
    predictor = load(train("ccgbank/beam", tmp_path / "run", **ONCE | changes))
    words, pos, _ = map(list, zip(*DEV[0], strict=True))
    from_file = predictor.predict_instance(next(iter(predictor._dataset_reader.read(dev))))
    from_text = predictor.predict_json({"text": "Tom walks.", "pos": pos})
    assert from_text["tokens"] == from_file["tokens"] == words
    assert from_text["tags"] == from_file["tags"] and len(from_text["tags"]) == 3


def assert_trained(model):
    gradients = [weight.grad for weight in model.encoder.parameters()]
    assert gradients and all(one.isfinite().all() and one.any() for one in gradients)


@pytest.mark.parametrize("name", ENCODERS)
def test_the_encoder_works_in_crf_tagger(peers, name):
    params = recipe("ewt/simple_tagger", **ONCE, **{"model.type": "crf_tagger"})
    params["model"]["encoder"] = encoder(name, params["model"]["encoder"]["input_size"])
    assert_trained(run(params)[0])


@pytest.mark.parametrize("name", ENCODERS)
@pytest.mark.parametrize("demo", ["demo/transition", "demo/span_grid"])
def test_the_encoder_works_under_our_ner_models(demo, name):
    params = recipe(demo, **ONCE, **{"dataset_reader.max_instances": 16})
    params["model"]["encoder"] = encoder(name, params["model"]["encoder"]["input_size"])
    assert_trained(run(params)[0])

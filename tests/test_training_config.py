"""Every shipped recipe trains, on small stand-ins laid out as its real data would be."""

import gzip
import json
import shutil

import _jsonnet
import pytest
from allennlp.commands.train import TrainModel
from allennlp.common import Params
from allennlp.common.util import prepare_environment

from tests.support import (
    DEMO,
    ROOT,
    load,
    recipe,
    train,
    write_cadec,
    write_elmo,
    write_transformer,
)

PIECES = "model.text_field_embedder.token_embedders.pieces"
CONFIGS = ROOT / "training_config"
# The taggers' recipes are in tagging/test_recipes.py.
NAMES = sorted(
    f"{corpus}/{path.stem}"
    for corpus in ("cadec", "craft", "demo", "genia", "resume", "weibo")
    for path in (CONFIGS / corpus).glob("*.jsonnet")
)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder, scratch = tmp_path_factory.mktemp("workspace"), tmp_path_factory.mktemp("scratch")
    corpus, split = write_cadec(scratch)
    options, weights = write_elmo(scratch, dim=512)
    (scratch / "glove").write_text("pain 0.5 1.5\nhip 1.5 0.5\n")
    (scratch / "glove.gz").write_bytes(gzip.compress((scratch / "glove").read_bytes()))
    elmo = "elmo/elmo_2x4096_512_2048cnn_2xhighway_5.5B"
    sources = {
        "cadec/CADEC.v2.zip": corpus,
        "cadec-split/train.id": split,
        "cadec-split/dev.id": split,
        "glove/glove.6B.50d.subset.txt.gz": scratch / "glove.gz",
        "glove/glove.6B.100d.txt": scratch / "glove",
        f"{elmo}_options.json": options,
        f"{elmo}_weights.hdf5": weights,
        "jieba/dict.txt": DEMO / "chinese/lexicon.txt",
    }
    for name in ("train.char.bmes", "dev.char.bmes"):
        sources |= {f"{corpus}/{name}": DEMO / "chinese" / name for corpus in ("resume", "weibo")}
    (scratch / "craft.gz").write_bytes(gzip.compress((DEMO / "english/dev.jsonl").read_bytes()))
    for split in ("train", "dev"):
        sources[f"craft/{split}.jsonl.gz"] = scratch / "craft.gz"
        sources[f"genia/w2ner/{split}.json"] = scratch / "genia.json"
    (scratch / "genia.json").write_text(
        json.dumps([{"sentence": ["IL", "2", "gene"], "ner": [{"index": [0, 1], "type": "DNA"}]}])
    )
    for name, source in sources.items():
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / "data" / name)
    write_transformer(folder / "transformer", "bert", layers=12)
    return folder


def small_transformer(params, workspace):
    """The stand-in has enough layers for each recipe to keep and freeze those that it names."""
    return {
        f"{PIECES}.pretrained_file": str(workspace / "transformer"),
        "model.encoder.input_size": params["model"]["encoder"]["input_size"] - 768 + 32,
    }


@pytest.mark.parametrize("name", NAMES)
def test_the_recipe_trains_and_never_looks_at_test(workspace, tmp_path, monkeypatch, name):
    params = recipe(name)
    assert params["datasets_for_vocab_creation"] == ["train"]
    assert "dev" in params["validation_data_path"] and "test_data_path" not in params
    monkeypatch.chdir(workspace)
    overrides = {"trainer.num_epochs": 1, "dataset_reader.max_instances": 20}
    for key, value in params.as_flat_dict().items():
        if str(value).startswith("spacy:"):
            overrides[key] = "data/jieba/dict.txt"
    if name.endswith("best"):
        overrides |= small_transformer(params, workspace)
    archive = train(name, tmp_path, **overrides)
    assert json.loads((tmp_path / "metrics.json").read_text())["training_loss"] > 0
    monkeypatch.chdir(tmp_path)
    predictor = load(archive)
    assert predictor.predict_json({"text": "hip pain 苏州"})["text"] == "hip pain 苏州"
    if name.endswith("best"):
        weights = predictor._model.text_field_embedder.token_embedder_pieces.parameters()
        assert {weight.requires_grad for weight in weights} == {False}


def test_layers_that_an_override_thaws_train_at_the_transformers_rate(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.chdir(workspace)
    (config := tmp_path / "tuned.jsonnet").write_text(
        f"(import '{CONFIGS}/chinese_best.libsonnet')({{mixed_layers: null, frozen_layers: 12}})"
        "{train_data_path: 'data/weibo/dev.char.bmes', validation_data_path: self.train_data_path}"
    )
    overrides = small_transformer(recipe("weibo/best"), workspace) | {f"{PIECES}.frozen_layers": 8}
    params = Params.from_file(config, overrides)
    prepare_environment(params)
    place = {"serialization_dir": str(tmp_path), "local_rank": 0, "ddp_accelerator": None}
    run = TrainModel.from_params(params, **place)
    groups = run.trainer.optimizer.param_groups
    rates = {weight: group["initial_lr"] for group in groups for weight in group["params"]}
    weights = run.model.text_field_embedder.token_embedder_pieces.parameters()
    assert {rates[weight] for weight in weights if weight.requires_grad} == {5e-5}


def test_more_epochs_need_no_other_setting():
    assert recipe("demo/span_grid", **{"trainer.num_epochs": 99})["trainer"]["patience"] is None


@pytest.mark.parametrize(
    ("template", "setting", "nearest"),
    [
        ("span_grid", "epoch", "epochs"),
        ("transition", "num_epochs", "epochs"),
        ("wc_lstm", "lexikon", "lexicon"),
        ("tagger", "beam", "beam_size"),
        ("chinese_best", "frozen_layer", "frozen_layers"),
        ("ewt/corpus", "learning_rte", "learning_rate"),
    ],
)
def test_an_unknown_setting_is_refused_with_the_nearest(template, setting, nearest):
    code = f"(import '{template}.libsonnet')({{{setting}: 99}})"
    with pytest.raises(RuntimeError, match=f"'{setting}' is no setting .* nearest is '{nearest}'"):
        _jsonnet.evaluate_snippet(str(CONFIGS / "mine.jsonnet"), code)

"""Every shipped recipe trains, on small stand-ins laid out as its real data would be."""

import gzip
import json
import shutil

import pytest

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
# The taggers' recipes are in test_tagger_recipes.py.
NAMES = sorted(
    f"{corpus}/{path.stem}"
    for corpus in ("cadec", "demo", "genia", "resume", "weibo")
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
    for split in ("train", "dev"):
        sources[f"genia/w2ner/{split}.json"] = scratch / "genia.json"
    (scratch / "genia.json").write_text(
        json.dumps([{"sentence": ["IL", "2", "gene"], "ner": [{"index": [0, 1], "type": "DNA"}]}])
    )
    for name, source in sources.items():
        (folder / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, folder / "data" / name)
    write_transformer(folder / "transformer", "bert")
    return folder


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
        overrides[f"{PIECES}.pretrained_file"] = str(workspace / "transformer")
        overrides |= {f"{PIECES}.layers": 2, f"{PIECES}.frozen_layers": 1}
        size = params["model"]["encoder"]["input_size"]
        overrides["model.encoder.input_size"] = size - 768 + 32
    archive = train(name, tmp_path, **overrides)
    assert json.loads((tmp_path / "metrics.json").read_text())["training_loss"] > 0
    monkeypatch.chdir(tmp_path)
    assert load(archive).predict_json({"text": "hip pain 苏州"})["text"] == "hip pain 苏州"

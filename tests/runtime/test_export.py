"""A model.ner finds what its archive finds."""

import json
import shutil

import numpy as np
import pytest
from allennlp.commands import train as train_command

import ner_plugins
from ner_plugins.commands import main
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents
from ner_plugins.formats.jsonl import document_to_json
from ner_plugins.runtime.model_file import read_model_file
from ner_plugins.workflows import exporting
from ner_plugins.workflows.exporting import export
from tests.support import DEMO, ROOT, assert_same_predictions, recipe, train, write_transformer

STORED = ROOT / "fixtures/archives/1"
ENGLISH, CHINESE = DEMO / "english/test.jsonl", DEMO / "chinese/test.char.bmes"
ODD = ["", " ", "a", "好", "x" * 300, "pain " * 700, "好" * 1300 + "苏州", "\ud83d ache"]
EMBEDDERS = "model.text_field_embedder.token_embedders"
SHORT = {"trainer.num_epochs": 3, "trainer.learning_rate_scheduler": None}
SHORT |= {"dataset_reader.max_instances": 160, "trainer.optimizer.lr": 0.02}


def predictions(model, texts):
    return list(map(document_to_json, ner_plugins.load(model).pipe(texts)))


def assert_exports_alike(archive, model, file):
    texts = [document.text for document in read_documents(file)] + ODD
    expected = predictions(archive, texts)
    assert sum(len(each["mentions"]) for each in expected) > 5
    assert_same_predictions(predictions(model, texts), expected)
    one_by_one = map(ner_plugins.load(model), texts)
    assert_same_predictions(list(map(document_to_json, one_by_one)), expected)


@pytest.mark.parametrize("name", ["span_grid", "transition", "wc_lstm"])
def test_each_model_alone_and_in_batches_on_two_threads(
    demo_archive, demo_model, monkeypatch, name
):
    model = demo_model(name)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr("ner_plugins.runtime.array_model._BATCH_TOKENS", 700)
    monkeypatch.setattr("ner_plugins.runtime.array_model.FEWEST_STEPPED_SENTENCES", 3)
    assert_exports_alike(demo_archive(name), model, CHINESE if "wc" in name else ENGLISH)


@pytest.mark.parametrize(
    "name", ["span_grid", "transition", "wc_lstm", "transformer", "own_tokens"]
)
def test_released_archives_export_and_answer_as_they_did(tmp_path, name):
    assert main(["export", str(STORED / f"{name}.tar.gz"), str(tmp_path / "model.ner")]) == 0
    for path in STORED.glob(f"{name}.*jsonl"):
        stored = list(read_documents(path))
        expected = list(map(document_to_json, stored))
        assert_same_predictions(predictions(tmp_path / "model.ner", stored), expected)


@pytest.mark.parametrize("strategy", ["shortest", "longest", "attention", "soft"])
def test_each_lexicon_strategy_with_bigrams(tmp_path, strategy):
    bigrams = {"type": "word_embedding", "embedding_dim": 4, "vocab_namespace": "bigrams"}
    changes = {"model.strategy": strategy, "dataset_reader.bigrams": True}
    changes[EMBEDDERS] = {
        "tokens": {"type": "word_embedding", "embedding_dim": 16},
        "bigrams": bigrams,
    }
    archive = train("demo/wc_lstm", tmp_path, **SHORT | changes)
    export(archive, tmp_path / "model.ner")
    assert_exports_alike(archive, tmp_path / "model.ner", CHINESE)


def test_a_large_table_stays_in_the_file_in_16_bits(tmp_path, monkeypatch):
    for name in ("_MAPPED_BYTES", "_HALVED_BYTES"):
        monkeypatch.setattr(f"ner_plugins.modules.onnx_export.{name}", 10_000)
    export(STORED / "vectors.tar.gz", model := tmp_path / "model.ner")
    tables = read_model_file(model.read_bytes())["functions"]["embed"]["tables"].values()
    assert tables and {table.dtype for table in tables} == {np.dtype("float16")}
    texts = [document.text for document in read_documents(ENGLISH)]
    ours, theirs = (
        ner_plugins.load(each).pipe(texts) for each in (model, STORED / "vectors.tar.gz")
    )
    assert list(ours) == list(theirs)


def test_a_transformer_gets_8_bits_only_if_it_scores_as_well(tmp_path, monkeypatch):
    folder = write_transformer(tmp_path / "bert", "roberta", dim=128, layers=1)
    embedder = {"type": "transformer", "pretrained_file": folder, "frozen_layers": 1}
    changes = {"dataset_reader.token_indexers": {"pieces": "word_pieces"}, "trainer.num_epochs": 12}
    changes |= {"trainer.optimizer.lr": 0.01, "model.dropout": 0}
    changes |= {EMBEDDERS: {"pieces": embedder | {"precision": "float32"}}}
    archive = train(
        "demo/span_grid", tmp_path / "run", **SHORT | changes, **{"model.encoder.input_size": 128}
    )
    dev, sizes = list(read_documents(ENGLISH)), {}
    for bits, tolerated in ((32, -1), (8, 1)):
        monkeypatch.setattr(exporting, "_TOLERATED_LOSS", tolerated)
        assert export(archive, model := tmp_path / f"{bits}.ner", dev)["encoder_bits"] == bits
        sizes[bits] = model.stat().st_size
    assert sizes[8] < sizes[32] - 150_000
    assert_exports_alike(archive, tmp_path / "32.ner", ENGLISH)
    annotator = ner_plugins.load(tmp_path / "8.ner")
    alone, together = (
        list(map(document_to_json, each)) for each in (map(annotator, dev), annotator.pipe(dev))
    )
    assert_same_predictions(alone, together)
    assert exporting._f1(exporting.StoredModel(**read_model_file(model.read_bytes())), dev) > 0.2
    assert annotator.card["encoder"] == "bert"


def test_the_file_holds_no_training_word_and_no_path(demo_model):
    for name, words in (("span_grid", ["nausea", "Simvastatin"]), ("wc_lstm", ["苏州"])):
        content = demo_model(name).read_bytes().lower()
        for word in (*words, str(ROOT), "site-packages"):
            spelt = json.dumps(word.lower())[1:-1].encode()
            assert word.lower().encode() not in content and spelt not in content


def trained_by_command(folder, **changes):
    recipe("demo/span_grid", **SHORT | {"trainer.num_epochs": 1} | changes).to_file(
        folder / "c.json"
    )
    train_command.train_model_from_file(folder / "c.json", folder / "run")
    return folder / "run"


def test_training_leaves_a_model_with_its_card(tmp_path, capsys):
    run = trained_by_command(tmp_path)
    f1 = json.loads((run / "metrics.json").read_text())["best_validation_f1"]
    cards = []
    for name in ("model.ner", "model.tar.gz"):
        capsys.readouterr()
        assert main(["info", str(run / name), "--json"]) == 0
        cards.append(json.loads(capsys.readouterr().out))
    assert cards[0] == cards[1] == ner_plugins.load(run / "model.ner").card
    assert (cards[0]["labels"], cards[0]["held_out_scores"]["f1"]) == (["ADR", "Drug"], f1)
    assert cards[0]["training_data"]["sentences"] == 160
    assert main(["info", str(run / "model.ner")]) == 0
    assert "span_grid" in capsys.readouterr().out


def test_a_part_that_cannot_be_exported_costs_one_line_and_no_run(tmp_path, capsys):
    encoder = {"type": "gru", "input_size": 114, "hidden_size": 8}
    run = trained_by_command(tmp_path, **{"model.encoder": encoder})
    assert "cannot hold the model's GruSeq2SeqEncoder" in capsys.readouterr().err
    assert not (run / "model.ner").exists() and ner_plugins.load(run / "model.tar.gz").labels


def test_export_refuses_elmo_and_its_own_input(tmp_path, capsys):
    with pytest.raises(InputError, match="CachedElmo"):
        export(STORED / "elmo.tar.gz", tmp_path / "model.ner")
    archive = shutil.copy(STORED / "span_grid.tar.gz", tmp_path)
    assert main(["export", archive, archive]) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["span_grid.tar.gz"]

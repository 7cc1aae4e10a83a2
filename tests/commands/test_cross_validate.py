"""Cross-validation, and training from Python."""

import json
import logging
import random
import sys
from collections import Counter
from itertools import islice
from statistics import mean, stdev

import pytest
from allennlp.commands import train as host

import ner_plugins
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.folds import FOLD_FIELD, folds_of
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.modules.embedders.frozen_transformer import FrozenTransformer
from ner_plugins.training.config_data import training_on
from ner_plugins.workflows.configs import fresh
from ner_plugins.workflows.cross_validation import _labelled_documents
from tests.formats.samples import document, run, save
from tests.support import DEMO, recipe, write_cadec, write_transformer

DOCUMENTS = list(islice(read_documents(DEMO / "english/train.jsonl"), 100))


@pytest.fixture
def config(tmp_path):
    """Its validation data repeats ten training documents, and has an unlabelled one."""
    train, dev = tmp_path / "data/train.jsonl", tmp_path / "data/dev.jsonl"
    write_documents(DOCUMENTS[:80], train)
    write_documents([*DOCUMENTS[70:], ner_plugins.Document("Nobody has read this.")], dev)
    settings = recipe("demo/transition").as_dict(quiet=True)
    settings |= {"train_data_path": str(train), "validation_data_path": str(dev)}
    settings["trainer"] |= {"num_epochs": 6, "learning_rate_scheduler": None, "patience": 1}
    return save(tmp_path / "ner.json", settings)


def test_folds_are_even_and_keep_copies_together():
    chance = random.Random(0)
    for count in range(2, 8):
        documents = chance.sample(DOCUMENTS, 40)
        documents += [document(f" {each.text}\n") for each in documents[:9]]
        folds = folds_of(documents, count)
        assert folds[40:] == folds[:9]
        assert folds_of(documents[::-1], count) == folds[::-1]
        sizes, mentions = Counter(folds[:40]), Counter()
        for fold, each in zip(folds, documents, strict=True):
            mentions[fold] += len(each.mentions)
        assert len(sizes) == count and max(sizes.values()) - min(sizes.values()) <= 1
        richest = max(len(each.mentions) for each in documents)
        assert max(mentions.values()) - min(mentions.values()) <= richest


def test_each_document_is_read_by_a_model_that_never_saw_it(config, tmp_path, monkeypatch, capsys):
    seen, train_model = [], host.train_model

    def watched(params, *arguments, **options):
        assert "validation_data_path" not in params
        seen.append({each.text for each in read_documents(params["train_data_path"])})
        return train_model(params, *arguments, **options)

    monkeypatch.setattr(host, "train_model", watched)
    folder = tmp_path / "folds"
    assert run("cross-validate", config, "-s", folder, "--folds", 2) == 0
    printed = capsys.readouterr()
    assert "left out 1 unlabelled" in printed.err
    gold, predictions, scores = sorted(folder.iterdir())
    assert list(read_documents(gold)) == DOCUMENTS
    for each in read_documents(predictions):
        own = each.fields[FOLD_FIELD] - 1
        assert each.text not in seen[own] and each.text in seen[1 - own]

    report = json.loads(scores.read_text())
    f1 = [fold["f1"] for fold in report["folds"]]
    assert min(f1) > 0.1 and max(f1) < 1
    assert (report["mean"]["f1"], report["standard_deviation"]["f1"]) == (mean(f1), stdev(f1))
    assert f"{100 * mean(f1):.2f}" in printed.out
    assert run("score", gold, predictions, "--json") == 0
    assert json.loads(capsys.readouterr().out)["counts"] == report["pooled"]["counts"]
    assert run(*printed.out.splitlines()[-1].split()[1:]) == 0
    assert 'id="order"' in (folder / "disputes.html").read_text(encoding="utf-8")


def test_a_frozen_transformer_reads_each_text_once_for_all_folds(tmp_path, monkeypatch):
    write_documents(DOCUMENTS[:30], data := tmp_path / "train.jsonl")
    source = write_transformer(tmp_path / "bert", "bert")
    settings = {"transformer": source, "transformer_dim": 32, "mixed_layers": [1, 2], "epochs": 3}
    config = fresh("span_grid", settings) | {"train_data_path": str(data)}
    config["trainer"]["callbacks"].append({"type": "saving_interval", "epochs": 2})
    read, measures = Counter(), set()
    vectors = FrozenTransformer._vectors

    def watched(self, excerpts):
        read.update(excerpts)
        measures.add(self.means.numpy().tobytes())
        return vectors(self, excerpts)

    monkeypatch.setattr(FrozenTransformer, "_vectors", watched)
    path = save(tmp_path / "ner.json", config)
    assert run("cross-validate", path, "-s", tmp_path / "folds", "--folds", 3) == 0
    assert list(read.values()) == [1] * 30 and len(measures) == 1


def test_a_fold_of_cadec_reads_as_its_split_does(tmp_path):
    corpus, split = write_cadec(tmp_path)
    reader = {"type": "cadec", "corpus": str(corpus), "types": ["ADR"]}
    config = {"dataset_reader": reader, "train_data_path": str(split)}
    posts = _labelled_documents(config, print)
    assert _labelled_documents(training_on(posts, config, tmp_path), print) == posts
    assert len(posts[0].mentions) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--folds", "1"], "at least 2 folds"),
        (["--folds", "101"], "101 folds need as many"),
        (["-s", "."], "holds the input"),
        (["-s", "data"], "is not an empty folder"),
        (["-o", '{"dataset_reader.type": "token_tags"}'], "needs one of the readers"),
        (["-o", '{"model.type": "spam"}'], "spam"),
        (["-o", "{"], "cannot be read as a config"),
    ],
)
def test_refusals_leave_nothing(config, tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    before = set(tmp_path.rglob("*"))
    assert run("cross-validate", config, "-s", "folds", *options) == 1
    assert message in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == before


def test_training_from_python(config, tmp_path):
    root, folder = logging.getLogger(), tmp_path / "run"
    before = root.handlers[:], root.level, sys.excepthook
    model = ner_plugins.train(config, folder, {"trainer.num_epochs": 1})
    assert model == folder / "model.ner"
    assert ner_plugins.load(model).card["training_data"]["documents"] == 80
    assert json.loads((folder / "metrics.json").read_text())["epoch"] == 0
    with pytest.raises(InputError, match="already exists"):
        ner_plugins.train(config, folder)
    with pytest.raises(InputError, match="holds the input"):
        ner_plugins.train(config, tmp_path / "data", force=True)
    with pytest.raises(InputError, match="absent.jsonnet: cannot be read"):
        ner_plugins.train(tmp_path / "absent.jsonnet", folder)
    assert (root.handlers, root.level, sys.excepthook) == before

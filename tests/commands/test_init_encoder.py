import numpy as np
import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params

from ner_plugins import Document
from ner_plugins.commands import main
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.modules.embedders.frozen_transformer import (
    FrozenTransformer,
    frozen_transformer_in,
)
from ner_plugins.workflows import encoders
from ner_plugins.workflows.choices import Survey
from ner_plugins.workflows.layer_probe import best_layers, layer_scores
from tests.support import DEMO, ROOT, load, write_transformer

ENGLISH = DEMO / "english/train.jsonl"


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_transformer(tmp_path_factory.mktemp("bert"), "bert", layers=4)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Pt seen for chest pain, started on aspirin 81 mg daily.", encoders.ENGLISH),
        ("我现在住在苏州,平时用iPhone。", encoders.CHINESE),
        (
            "Der Patient klagt seit gestern über starke Schmerzen in der Brust.",
            encoders.OTHER_LANGUAGE,
        ),
        ("私は東京に住んでいます。", encoders.OTHER_LANGUAGE),
        ("12 34", encoders.OTHER_LANGUAGE),
    ],
)
def test_the_language_decides_what_auto_means(text, language):
    assert Survey([Document(text)]).language == language


def test_an_encoder_is_frozen_unless_tuning_is_asked_for(encoder, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(encoders.ENCODERS, encoders.ENGLISH, encoder)
    config = tmp_path / "ner.jsonnet"
    command = ["init", "--train", str(ENGLISH), "-o", str(config), "--force"]

    def pieces(*options):
        assert main([*command, *options]) == 0
        return Params.from_file(config)["model"]["text_field_embedder"]["token_embedders"].get(
            "pieces", None
        )

    assert pieces() is None and "--encoder auto" in capsys.readouterr().out
    frozen = pieces("--encoder", "auto")
    assert (frozen["type"], frozen["pretrained_file"]) == ("frozen_transformer", encoder)
    assert frozen["layers"] in ([1, 3], [2, 4])
    assert "--encoder auto" not in capsys.readouterr().out
    tuned = pieces("--encoder", "auto", "--tune-encoder")
    assert (tuned["type"], tuned["frozen_layers"]) == ("transformer", 0)
    assert main([*command, "--tune-encoder"]) == 1
    assert "needs an encoder" in capsys.readouterr().err


def test_the_probe_finds_the_layers_that_know_the_mentions(encoder, monkeypatch):
    read = FrozenTransformer.layer_vectors

    def with_noise_for_two_layers(self, excerpts):
        vectors, random = read(self, excerpts), np.random.default_rng(0)
        for each in vectors:
            each[:, 1::2] = random.normal(size=each[:, 1::2].shape)
        return vectors

    monkeypatch.setattr(FrozenTransformer, "layer_vectors", with_noise_for_two_layers)
    texts = [Segmenter()(document) for document in read_documents(ENGLISH) if document.mentions]
    scores = layer_scores(encoder, 4, texts)
    assert min(scores[::2]) > max(scores[1::2]) + 0.1 and best_layers(scores) == [1, 3]


def test_with_no_evidence_or_few_layers():
    assert [best_layers([0] * depth) for depth in (1, 2, 3, 12)] == [[1], [1, 2], [1, 3], [6, 8]]


def test_fine_tuning_keeps_the_encoder_and_its_standardising(tmp_path):
    earlier, config = ROOT / "fixtures/archives/2/frozen_transformer.tar.gz", tmp_path / "a.jsonnet"
    write_documents(list(read_documents(ENGLISH))[:20], few := tmp_path / "few.jsonl")
    assert main(["init", "--train", str(few), "-o", str(config), "--start-from", str(earlier)]) == 0
    params = Params.from_file(config, {"trainer.num_epochs": 1})
    assert "saving_interval" in [each["type"] for each in params["trainer"]["callbacks"]]
    models = load(earlier)._model, train_model(params, tmp_path / "run")
    before, after = (frozen_transformer_in(model).state_dict() for model in models)
    assert before["scales"].all() and all(before[key].equal(after[key]) for key in before)

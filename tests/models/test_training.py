"""Training, archiving and evaluating, on each of the models."""

import json
import shutil

import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import TrainModel, train_model
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import prepare_environment

from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.formats import read_documents
from tests.support import (
    DEMO,
    assert_same_predictions,
    load,
    recipe,
    record,
    train,
    write_elmo,
    write_jsonl,
)

TEST_FILES = {"transition": DEMO / "english/test.jsonl", "wc_lstm": DEMO / "chinese/test.char.bmes"}
TEST_FILES["span_grid"] = TEST_FILES["transition"]
EMBEDDERS = "model.text_field_embedder.token_embedders"
SHORT = {"trainer.num_epochs": 1, "dataset_reader.max_instances": 60}

each_model = pytest.mark.parametrize("name", list(TEST_FILES))


def metrics_of(archive):
    return json.loads((archive.parent / "metrics.json").read_text())


@each_model
def test_evaluate_equals_scoring_the_predictions(demo_archive, name, tmp_path):
    archive = demo_archive(name)
    metrics = evaluate_from_archive(
        archive, str(TEST_FILES[name]), predictions_output_file=str(tmp_path / "out.jsonl")
    )
    gold, scorer = list(read_documents(TEST_FILES[name])), Scorer()
    for document, predicted in zip(gold, load(archive).predict_documents(gold), strict=True):
        scorer.add_document(document, predicted.mentions)
    assert metrics.pop("loss") > 0
    assert metrics == scorer.metrics()
    assert metrics["f1"] > 0.5
    written = json.loads((tmp_path / "out.jsonl").read_text())["documents"]
    assert sum(len(document["mentions"]) for document in written) == scorer.overall.predicted


@pytest.mark.parametrize(
    ("name", "findable", "label", "span"),
    [
        ("transition", "I had nausea.", "ADR", [6, 12]),
        ("span_grid", "I had nausea.", "ADR", [6, 12]),
        ("wc_lstm", "我住在苏州", "LOC", [3, 5]),
    ],
)
def test_gold_that_no_model_could_find_still_counts(
    demo_archive, tmp_path, name, findable, label, span
):
    path = write_jsonl(
        tmp_path / "test.jsonl",
        [
            record(findable, (label, span)),
            record("an unseen label", ("Colour", [3, 9])),
            record("bad headachetoday", (label, [4, 12])) | {"tokens": ["bad", "headachetoday"]},
            record("two\nlines", (label, [0, 9])),
            record("   ", (label, [0, 2])),
        ],
    )
    metrics = evaluate_from_archive(demo_archive(name), path, extend_vocab=True)
    assert metrics["recall"] == 1 / 5


@pytest.mark.parametrize(
    ("name", "left_out"), [("transition", 1), ("wc_lstm", 4), ("span_grid", 0)]
)
def test_training_takes_long_texts_and_reports_what_it_cannot_express(tmp_path, name, left_out):
    crossed = [("X", [a, a + 1], [b, b + 1]) for a in (0, 2) for b in (4, 6)]
    path = write_jsonl(
        tmp_path / "train.jsonl",
        [record("甲和乙的丙和丁", *crossed), record("好" * 5000 + "苏州", ("LOC", [5000, 5002]))],
    )
    archive = train(f"demo/{name}", tmp_path / "run", **SHORT, train_data_path=path)
    assert metrics_of(archive)["training_mentions_left_out"] == left_out


@each_model
def test_one_seed_repeats_and_dev_and_test_leave_no_trace(tmp_path, name):
    models = []
    for run, text in enumerate(["plain 好", "plain 好 zyzzyva 鼹鼠 洛阳"]):
        path = write_jsonl(tmp_path / f"{run}.jsonl", [record(text, (f"L{run}", [0, 5]))])
        paths = {"validation_data_path": path, "test_data_path": path, "evaluate_on_test": True}
        archive = train(f"demo/{name}", tmp_path / str(run), **SHORT, **paths)
        models.append((load(archive)._model, metrics_of(archive)["training_loss"]))
    (first, first_loss), (second, second_loss) = models
    assert first.vocab == second.vocab and first_loss == second_loss
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


@each_model
def test_a_nan_loss_stops_training(tmp_path, name):
    params = recipe(f"demo/{name}", **SHORT)
    prepare_environment(params)
    loop = TrainModel.from_params(params, serialization_dir=str(tmp_path), local_rank=0)
    loop.model.text_field_embedder.token_embedder_tokens.trained.data.fill_(torch.nan)
    with pytest.raises(ValueError, match="nan loss"):
        loop.run()


@each_model
def test_data_with_no_mentions_is_refused(tmp_path, name):
    path = write_jsonl(tmp_path / "train.jsonl", [record("nothing 苏州")])
    with pytest.raises(ConfigurationError, match="no mentions"):
        train(f"demo/{name}", tmp_path / "run", train_data_path=path)


@each_model
def test_an_archive_needs_none_of_its_files_and_keeps_unseen_vectors(tmp_path, name):
    (files := tmp_path / "files").mkdir()
    vectors = files / "vectors.txt"
    vectors.write_text("3 2\nzyzzyva 1 2\n鼹鼠 3 4\n苏州 5 6\n", encoding="utf-8")
    options, weights = write_elmo(files)
    overrides = {
        "dataset_reader.token_indexers": {"tokens": "words", "elmo": "elmo_characters"},
        "dataset_reader.max_instances": 200,
        "trainer.num_epochs": 5,
        "trainer.optimizer.lr": 0.03,
        "trainer.learning_rate_scheduler": None,
        EMBEDDERS: {
            "tokens": {
                "type": "word_embedding",
                "embedding_dim": 32,
                "pretrained_file": str(vectors),
            },
            "elmo": {"type": "cached_elmo", "options_file": options, "pretrained_file": weights},
        },
    }
    if name != "wc_lstm":
        overrides |= {"model.encoder.input_size": 32 + 16}
    else:
        overrides |= {"dataset_reader.lexicon": str(vectors), "dataset_reader.bigrams": False}
        overrides |= {"model.word_embedding.pretrained_file": str(vectors)}
    trained = train_model(recipe(f"demo/{name}", **overrides), tmp_path / "run")
    moved = shutil.move(tmp_path / "run/model.tar.gz", tmp_path / "moved.tar.gz")
    shutil.rmtree(files)
    shutil.rmtree(tmp_path / "run")

    predictor = load(moved)
    inputs = [{"text": document.text} for document in read_documents(TEST_FILES[name])]
    outputs = predictor.predict_batch_json(inputs)
    assert any(output["mentions"] for output in outputs)
    before = type(predictor)(trained, predictor._dataset_reader)
    assert_same_predictions(outputs, [before.predict_json(one) for one in inputs[::-1]][::-1])

    model, seen = predictor._model, []
    embedding = (
        model.lexicon.words
        if name == "wc_lstm"
        else model.text_field_embedder.token_embedder_tokens
    )
    embedding.register_forward_hook(lambda _, __, embedded: seen.append(embedded.flatten()))
    text, vector = ("鼹鼠", [3.0, 4.0]) if name == "wc_lstm" else ("Zyzzyva", [1.0, 2.0])
    predictor.predict_json({"text": text})
    expected = embedding.trained[1] + embedding.scale * embedding.projection @ torch.tensor(vector)
    torch.testing.assert_close(seen, [expected])


def test_the_parser_takes_allennlps_own_embedders_and_encoders(tmp_path):
    characters = {
        "type": "character_encoding",
        "embedding": {"embedding_dim": 4, "vocab_namespace": "token_characters"},
        "encoder": {"type": "gru", "input_size": 4, "hidden_size": 6},
    }
    overrides = {
        "dataset_reader.token_indexers": {
            "tokens": "single_id",
            "characters": {"type": "characters", "min_padding_length": 1},
        },
        EMBEDDERS: {"tokens": {"embedding_dim": 10}, "characters": characters},
        "model.encoder": {"type": "gru", "input_size": 16, "hidden_size": 8, "bidirectional": True},
        "trainer.run_confidence_checks": True,
    }
    archive = train("demo/transition", tmp_path, **SHORT | overrides | {"trainer.num_epochs": 3})
    first = json.loads((tmp_path / "metrics_epoch_0.json").read_text())
    assert metrics_of(archive)["training_loss"] < first["training_loss"]
    assert load(archive).predict_json({"text": "sore knees"})["text"] == "sore knees"


def test_a_lexicon_that_the_model_would_ignore_is_refused(tmp_path):
    with pytest.raises(ConfigurationError, match="or neither"):
        train("demo/wc_lstm", tmp_path, **SHORT, **{"dataset_reader.lexicon": None})


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@each_model
def test_a_gpu_gives_the_same_scores(demo_archive, name):
    on_cpu, on_gpu = (
        evaluate_from_archive(demo_archive(name), str(TEST_FILES[name]), cuda_device=device)
        for device in (-1, 0)
    )
    assert on_gpu == pytest.approx(on_cpu, abs=0.02)

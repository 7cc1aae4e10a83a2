"""The tagger and its predictor, from a recipe to an archive and its answers."""

import json
import shutil
import signal

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common.checks import ConfigurationError
from allennlp.data.data_loaders import SimpleDataLoader
from allennlp.models import Model
from allennlp.predictors import Predictor
from allennlp.training.util import evaluate
from hypothesis import given, settings
from hypothesis import strategies as st

from ner_plugins.commands import main
from ner_plugins.core.errors import InputError
from tests.support import load, recipe, train
from tests.tagger_support import QUICK, TRAIN, as_rows, write_workspace
from tests.training.processes import die_at, exit_code_of

LEARN = QUICK | {
    "trainer.num_epochs": 6,
    "trainer.optimizer.lr": 0.02,
    "data_loader.batch_sampler.batch_size": 4,
    "model.hidden_dim": 32,
    "validation_data_path": None,
    "trainer.patience": None,
}
SENTENCE = "The duck can duck."


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    """A POS tagger and a supertagger that holds it, with every file of their training gone."""
    folder, kept = write_workspace(tmp_path_factory.mktemp("run")), tmp_path_factory.mktemp("kept")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        gated = LEARN | {"model.encoder.gating": "scalar"}
        shutil.copy(train("ewt/beam", folder / "runs/ewt-pos", **gated), kept / "pos.tar.gz")
        shutil.copy(train("pmb/beam_pos", folder / "runs/ccg", **LEARN), kept / "ccg.tar.gz")
    shutil.rmtree(folder)
    return kept


@pytest.fixture(scope="module")
def tagger(archives):
    return load(archives / "pos.tar.gz")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(write_workspace(tmp_path))
    return tmp_path


def metrics_on(predictor, path):
    loader = SimpleDataLoader.from_dataset_reader(predictor._dataset_reader, path, 2)
    loader.index_with(predictor._model.vocab)
    return evaluate(predictor._model, loader)


def test_raw_text_is_split_as_the_treebank_is(tagger):
    output = tagger.predict_json({"id": 7, "text": f"{SENTENCE}  Tom doesn't walk."})
    assert output["id"] == 7 and output["sentences"] == [[0, 18], [20, 37]]
    assert output["tokens"][5:] == ["Tom", "does", "n't", "walk", "."]
    assert [output["text"][start:end] for start, end in output["offsets"]] == output["tokens"]
    assert " ".join(output["tags"]) == "DET NOUN AUX VERB PUNCT PROPN AUX PART VERB PUNCT"


def test_given_tokens_stay_one_sentence(tagger):
    output = tagger.predict_json({"tokens": ["flu-like", ".", "Aches"]})
    assert output["tokens"] == ["flu-like", ".", "Aches"] and len(output["sentences"]) == 1


def test_empty_and_long_texts_leave_their_neighbours_alone(tagger):
    texts = [SENTENCE, "", "  ", "\ufeff", "cat " * 5000, "\ufeffShe \ud83d\x00 \u200b.", SENTENCE]
    outputs = tagger.predict_batch_json([{"text": text} for text in texts])
    assert [len(output["tags"]) for output in outputs] == [5, 0, 0, 0, 5000, 3, 5]
    assert outputs[0] == outputs[-1] == tagger.predict_json({"sentence": SENTENCE})
    assert tagger.predict_json({"text": ""})["tags"] == []


def test_the_n_best_are_a_distribution_and_the_gates_follow_the_window(archives):
    predictor = Predictor.from_path(
        archives / "pos.tar.gz", import_plugins=False, n_best=99, gates=True
    )
    output = json.loads(predictor.dump_line(predictor.predict_json({"text": SENTENCE})))
    assert [ranking[0]["tag"] for ranking in output["n_best"]] == output["tags"]
    for ranking in output["n_best"]:
        assert {one["tag"] for one in ranking} == {pos for one in TRAIN for _, pos, _ in one}
        probabilities = [one["probability"] for one in ranking]
        assert probabilities == sorted(probabilities, reverse=True)
        assert sum(probabilities) == pytest.approx(1, abs=1e-5)
    gates = torch.tensor(output["gates"])
    assert gates.shape == (5, 7) and 0 <= gates.min() < gates.max() <= 1


def test_accuracy_is_decoded_and_an_unseen_tag_is_an_error(tagger, workspace):
    # Wrong gold tags would mislead a tagger that was scored with them as its history.
    sentences = [[(w, "NOUN" if n % 2 else pos) for n, (w, pos, _) in enumerate(s)] for s in TRAIN]
    sentences.append([("Wow", "INTJ"), ("goose", "NOUN"), ("cow", "NOUN")])
    path = workspace / "gold.conllu"
    path.write_text(as_rows(sentences, "{0}\t{1}\t_\t{2}\t_\t_\t_\t_\t_\t_"))
    outputs = tagger.predict_batch_instance(list(tagger._dataset_reader.read(path)))
    gold = [tag for sentence in sentences for _, tag in sentence]
    found = [tag for output in outputs for tag in output["tags"]]
    right = [a == b for a, b in zip(gold, found, strict=True)]
    metrics = metrics_on(tagger, path)
    assert outputs[-1]["tokens"] == ["Wow", "goose", "cow"] and not right[-3]
    assert metrics["accuracy"] == pytest.approx(sum(right) / len(right))
    assert metrics["accuracy_unknown"] == pytest.approx(sum(right[-3:]) / 3)


def test_an_archive_holds_the_tagger_of_its_parts_of_speech(archives):
    supertagger = Predictor.from_path(archives / "ccg.tar.gz", import_plugins=False, n_best=1)
    words = ["The", "duck", "can", "duck", "."]
    predicted, given, odd = (
        supertagger.predict_json({"tokens": words, "pos": pos})
        for pos in (None, ["DET", "NOUN", "AUX", "VERB", "PUNCT"], ["NEW"] * 5)
    )
    assert predicted["tags"] == ["np/n", "n", "(s\\np)/(s\\np)", "s\\np", "."]
    assert predicted["n_best"] == given["n_best"] != odd["n_best"]
    with pytest.raises(InputError, match="for 5 tokens; give one string for each"):
        supertagger.predict_json({"tokens": words, "pos": ["DET"]})


def test_pretrained_tag_and_pos_vectors_come_from_vectors_train(workspace):
    for name, column in {"pos": 1, "tags": 2}.items():
        lines = [" ".join(token[column] for token in sentence) + "\n" for sentence in TRAIN]
        (workspace / f"{name}.txt").write_text("".join(lines))
        options = "--method skipgram --segmented --sample 0 --min-count 1 --dimension 8"
        assert main(["vectors", "train", f"{name}.txt", f"{name}.vec", *options.split()]) == 0
    overrides = LEARN | {
        "trainer.num_epochs": 1,
        "trainer.optimizer.lr": 0.0,
        "dataset_reader.pos_column": 4,
        "model.encoder.input_size": 113,
        "model.tag_embedding": {"embedding_dim": 8, "pretrained_file": "tags.vec"},
        "model.pos_embedding": {"embedding_dim": 8, "pretrained_file": "pos.vec"},
    }
    archive = train("pmb/beam", workspace / "run", **overrides)
    vectors = {}
    for path in workspace.glob("*.vec"):
        vectors |= {name: row for name, *row in map(str.split, path.read_text().splitlines())}
        path.unlink()
    predictor = load(archive)
    model = predictor._model
    for table, tag, namespace in [
        (model.tag_embedding, "s\\np", "labels"),
        (model.pos_embedding, "VERB", "pos_tags"),
    ]:
        row = table.weight[model.vocab.get_token_index(tag, namespace)]
        assert row.tolist() == pytest.approx(list(map(float, vectors[tag])))
    with pytest.raises(InputError, match='has no parts of speech.*give "pos"'):
        predictor.predict_json({"text": SENTENCE})


def test_chinese_is_tagged_by_word(workspace):
    people, cities = ["我", "他", "老师", "我们"], ["苏州", "北京", "上海", "南京"]
    sentences = [
        [(a, "PN"), ("喜欢", "VV"), (b, "NR"), ("。", "PU")] for a in people for b in cities
    ]
    (workspace / "zh.txt").write_text(as_rows(sentences, "{1} {2}"), encoding="utf-8")
    changes = {"train_data_path": "zh.txt", "dataset_reader.tokenizer": "jieba"}
    changes |= {"dataset_reader.tag_column": 2}
    predictor = load(train("pmb/beam", workspace / "run", **LEARN | changes))
    output = predictor.predict_json({"text": "老师 喜欢苏州。"})
    assert output["tags"] == ["PN", "VV", "NR", "PU"] and output["offsets"][2] == [5, 7]
    assert "苏州" in predictor.dump_line(output)


def test_one_seed_gives_the_same_weights_whatever_dev_holds(workspace):
    short = QUICK | {"trainer.num_epochs": 1, "model.encoder.encoder.hidden_size": 8}
    first = load(train("pmb/skip_lstm", workspace / "a", **short))._model
    dev = workspace / "data/pmb/dev.conll"
    dev.write_text(dev.read_text().replace("Wow", "Zounds"))
    second = load(train("pmb/skip_lstm", workspace / "b", **short))._model
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def test_parts_of_speech_that_no_reader_gives_are_refused(tagger):
    params = recipe("ewt/beam", **{"model.pos_embedding": {"embedding_dim": 4}})["model"]
    del params["text_field_embedder"]["token_embedders"]["tokens"]["word_embedding"][
        "pretrained_file"
    ]
    with pytest.raises(ConfigurationError, match="give the reader `pos_column` or `pos_tagger`"):
        Model.from_params(params, vocab=tagger._model.vocab)


def test_windows_give_the_tags_of_the_whole_sentence(tagger, monkeypatch):
    record = {"tokens": SENTENCE.replace(".", " .").split() * 40}
    whole = tagger.predict_json(record)
    monkeypatch.setattr("ner_plugins.tagging.predictor.WINDOW", 64)
    assert tagger.predict_json(record) == whole


@settings(max_examples=30)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=4))
def test_any_text_gives_valid_offsets_and_the_same_in_any_company(tagger, texts):
    records = [{"text": text} for text in texts]
    for output, record in zip(tagger.predict_batch_json(records), records, strict=True):
        assert [record["text"][start:end] for start, end in output["offsets"]] == output["tokens"]
        assert output == tagger.predict_json(record)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_the_same_tags(archives, tagger):
    on_gpu = Predictor.from_path(archives / "pos.tar.gz", cuda_device=0, import_plugins=False)
    assert on_gpu.predict_json({"text": SENTENCE}) == tagger.predict_json({"text": SENTENCE})


def run_supertagger(workspace, folder, killed=False, recover=False):
    torch.set_num_threads(1)
    if killed:
        die_at(torch, "save", 4)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(workspace)
        params = recipe("pmb/beam_pos", **LEARN | {"trainer.num_epochs": 3})
        train_model(params, folder, recover=recover)


def test_a_killed_run_recovers_with_the_tagger_that_it_bundled(archives, workspace):
    (pos_tagger := workspace / "runs/ewt-pos/model.tar.gz").parent.mkdir(parents=True)
    shutil.copy(archives / "pos.tar.gz", pos_tagger)
    assert exit_code_of(run_supertagger, workspace, "unbroken") == 0
    assert exit_code_of(run_supertagger, workspace, "broken", killed=True) == -signal.SIGKILL
    pos_tagger.unlink()
    assert exit_code_of(run_supertagger, workspace, "broken", recover=True) == 0
    recovered, expected = (load(f"{name}/model.tar.gz") for name in ("broken", "unbroken"))
    weights = recovered._model.state_dict(), expected._model.state_dict()
    torch.testing.assert_close(*weights, rtol=0, atol=0)
    assert recovered.predict_json({"text": SENTENCE}) == expected.predict_json({"text": SENTENCE})

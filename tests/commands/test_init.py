import json
import shutil

import pytest
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import train_model
from allennlp.common import Params

from ner_plugins.commands import main
from ner_plugins.formats import read_documents, write_documents
from tests.support import DEMO, found, load, record, write_jsonl, write_transformer

ENGLISH, CHINESE = DEMO / "english/train.jsonl", DEMO / "chinese/train.char.bmes"
LEXICON = DEMO / "chinese/lexicon.txt"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(train, *options, output="ner.jsonnet"):
    assert main(["init", "--train", str(train), "-o", output, *map(str, options)]) == 0
    return Params.from_file(output).as_dict(quiet=True)


def trained(config, epochs):
    config["trainer"] |= {"num_epochs": epochs, "patience": None}
    train_model(Params(config), "run")
    return "run/model.tar.gz"


def texts(path):
    return [document.text for document in read_documents(path)]


def test_it_holds_out_documents_says_why_and_names_the_next_command(tmp_path, capsys):
    (tmp_path / "my work").mkdir()
    (tmp_path / "my work/.allennlp_plugins").write_text("other_plugin")
    rows = ENGLISH.read_text(encoding="utf-8")
    (tmp_path / "twice.jsonl").write_text(rows + rows, encoding="utf-8")
    config = init("twice.jsonl", output="my work/ner.jsonnet")
    train, dev = texts(config["train_data_path"]), texts(config["validation_data_path"])
    assert sorted(train + dev) == sorted(2 * texts(ENGLISH))
    assert not set(train) & set(dev) and 0.08 < len(dev) / len(train + dev) <= 0.1
    printed = capsys.readouterr().out
    assert "span_grid, because it finds overlapping and discontinuous mentions" in printed
    assert printed.endswith("cd 'my work' && allennlp train ner.jsonnet -s runs/ner\n")
    assert (tmp_path / "my work/.allennlp_plugins").read_text() == "other_plugin\nner_plugins\n"


def test_one_long_document_is_split_by_sentence_and_keeps_its_mentions(tmp_path):
    text = "".join(f"Ο Νίκος είδε {number} πλοία. " for number in range(30))
    starts = [place for place in range(len(text)) if text.startswith("Νίκος", place)]
    write_jsonl(tmp_path / "one.jsonl", [record(text, *(("PER", [s, s + 5]) for s in starts))])
    config = init("one.jsonl")
    sides = [list(read_documents(config[f"{s}_data_path"])) for s in ("train", "validation")]
    assert [len(side) for side in sides] == [27, 3]
    assert {m.text_in(d.text) for side in sides for d in side for m in d.mentions} == {"Νίκος"}
    assert evaluate_from_archive(trained(config, 40), "ner.dev.jsonl")["f1"] == 1


@pytest.mark.parametrize(
    ("rows", "model", "tokenizer", "has_lexicon"),
    [
        (("我在苏州大学", ("ORG", [2, 6])), "wc_lstm_crf", "characters", True),
        (("我在苏州大学", ("ORG", [2, 6]), ("LOC", [2, 4])), "span_grid", "characters", True),
        (("わたしは東京にいます", ("LOC", [4, 6])), "span_grid", "characters", False),
        (("ฉันอยู่กรุงเทพ", ("LOC", [7, 14])), "span_grid", "characters", False),
        (("Я живу в Москве", ("LOC", [9, 15])), "span_grid", "words", False),
    ],
)
def test_the_script_and_the_shapes_choose(tmp_path, rows, model, tokenizer, has_lexicon):
    path = write_jsonl(tmp_path / "rows.jsonl", [record(*rows)])
    config = init(path, "--dev", path)
    assert (config["model"]["type"], config["dataset_reader"]["tokenizer"]) == (model, tokenizer)
    assert ("dict.txt" in json.dumps(config)) == has_lexicon


@pytest.mark.parametrize("model", ["span_grid", "transition_ner", "wc_lstm_crf"])
def test_every_model_trains_with_every_option(tmp_path, model):
    name = 'it\'s "mine"\n.txt'
    sentences = CHINESE.read_text(encoding="utf-8").split("\n\n")[:20]
    (tmp_path / name).write_text("\n\n".join(sentences), encoding="gbk")
    (tmp_path / "vectors").write_text("苏 1 2\n州 3 4\n", encoding="utf-8")
    encoder = write_transformer(tmp_path / "bert", "bert")
    options = ["--from", "conll", "--encoding", "gbk", "--model", model, "--encoder", encoder]
    config = init(name, "--dev", name, "--lexicon", LEXICON, "--vectors", "vectors", *options)
    loaded = load(trained(config, 1))._model
    assert loaded.text_field_embedder.token_embedder_tokens.table.shape == (3, 2)
    assert loaded.text_field_embedder.token_embedder_pieces.get_output_dim() == 32
    assert "苏州" in loaded.vocab.get_token_to_index_vocabulary("lexicon_known")


@pytest.mark.parametrize("name", ["span_grid", "transition", "wc_lstm"])
def test_fine_tuning_keeps_what_was_learnt_and_gains_a_label(demo_archive, tmp_path, name):
    old, text = (CHINESE, "我住在苏州") if name == "wc_lstm" else (ENGLISH, "I had nausea.")
    new = record("鼹鼠 zyzzyva", ("Animal", [0, 2]))
    write_documents(list(read_documents(old))[:12], tmp_path / "old.jsonl")
    write_jsonl(tmp_path / "new.jsonl", [new] * 4)
    both = (tmp_path / "old.jsonl").read_bytes() + (tmp_path / "new.jsonl").read_bytes()
    (tmp_path / "both.jsonl").write_bytes(both * 25)
    earlier = shutil.copy(demo_archive(name), tmp_path / "earlier.tar.gz")
    expected = found(load(earlier).predict_json({"text": text}))
    config = init("both.jsonl", "--dev", "both.jsonl", "--start-from", earlier)
    config["trainer"]["learning_rate_scheduler"]["warmup_steps"] = 1
    archive = trained(config, 2)
    earlier.unlink()
    outputs = load(archive).predict_batch_json([{"text": text}, {"text": new["text"]}])
    assert list(map(found, outputs)) == [expected, [("Animal", [[0, 2]])]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--train", "plain.jsonl"], "has no mentions"),
        (["--train", "one.jsonl"], "only one sentence"),
        (["--train", "missing.jsonl"], "cannot be read"),
        (["--train", ENGLISH, "--vectors", "missing"], "cannot be read"),
        (["--train", ENGLISH, "--start-from", "one.jsonl"], "is no model archive"),
        (["--train", ENGLISH, "--start-from", "x", "--model", "span_grid"], "keeps its archive"),
        (["--train", ENGLISH, "-o", "one.jsonl"], "give --force"),
        (["--train", "one.jsonl", "-o", "one.jsonl", "--force"], "is an input"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(tmp_path, capsys, arguments, message):
    write_jsonl(tmp_path / "plain.jsonl", [record("nothing")])
    write_jsonl(tmp_path / "one.jsonl", [record("nausea", ("ADR", [0, 6]))])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["init", "-o", "ner.jsonnet", *map(str, arguments)]) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

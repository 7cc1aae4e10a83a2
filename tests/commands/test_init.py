import json
import shutil

import pytest
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.data import DatasetReader
from transformers import AutoConfig

from ner_plugins import Document, Mention
from ner_plugins.commands import main
from ner_plugins.formats import read_documents, write_documents
from tests.support import DEMO, ROOT, found, load, record, write_jsonl, write_transformer

ENGLISH, CHINESE = DEMO / "english/train.jsonl", DEMO / "chinese/train.char.bmes"
LEXICON = DEMO / "chinese/lexicon.txt"
STORED = ROOT / "fixtures/archives/1"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def init(train, *options, output="ner.jsonnet"):
    assert main(["init", "--train", str(train), "-o", output, *map(str, options)]) == 0
    return Params.from_file(output).as_dict(quiet=True)


def trained(config, epochs):
    config["trainer"]["num_epochs"] = epochs
    train_model(Params(config | {"folds": 0}), "run")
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
    assert config["model"]["restyled_share"] > 0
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
        (("서울에서 만났다", ("LOC", [0, 2])), "span_grid", "characters", False),
        (("यादवले भने", ("PER", [0, 4])), "span_grid", "characters", False),
        (("Я живу в Москве", ("LOC", [9, 15])), "span_grid", "words", False),
    ],
)
def test_the_script_and_the_shapes_choose(tmp_path, capsys, rows, model, tokenizer, has_lexicon):
    path = write_jsonl(tmp_path / "rows.jsonl", [record(*rows)])
    config = init(path, "--dev", path)
    assert (config["model"]["type"], config["dataset_reader"]["tokenizer"]) == (model, tokenizer)
    assert ("dict.txt" in json.dumps(config)) == has_lexicon
    capsys.readouterr()
    assert main(["check", path, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)["files"][path]
    assert (report["tokenizer"], report["best_recall"][model]) == (tokenizer, 1)


def test_a_few_slips_inside_words_do_not_change_the_tokenizer(tmp_path, caplog):
    rows = [record(f"{day} headaches", ("ADR", [3, 12 - (day < 13)])) for day in range(10, 40)]
    config = init(write_jsonl(tmp_path / "rows.jsonl", rows))
    assert config["dataset_reader"]["tokenizer"] == "words"
    assert "training mentions are out of reach" in caplog.text


def test_a_files_own_tokens_do_not_hide_that_raw_text_needs_characters(tmp_path):
    seoul, morphemes = Mention("LOC", ((0, 2),)), [(0, 2), (2, 4), (5, 8)]
    write_documents([Document("서울에서 만났다", [seoul], tokens=morphemes)], "rows.jsonl")
    assert init("rows.jsonl", "--dev", "rows.jsonl")["dataset_reader"]["tokenizer"] == "characters"


def test_five_documents_give_a_model_that_finds_their_mentions(tmp_path):
    write_documents(list(read_documents(ENGLISH))[:5], "five.jsonl")
    config = init("five.jsonl")
    epochs = config["trainer"]["num_epochs"]
    config["trainer"]["checkpointer"] = {"save_completed_epochs": False}
    assert evaluate_from_archive(trained(config, epochs), "ner.train.jsonl")["f1"] == 1
    assert json.loads((tmp_path / "run/metrics.json").read_text())["best_epoch"] == epochs - 1


def test_enough_held_out_mentions_choose_the_epoch():
    documents = list(read_documents(ENGLISH))
    write_documents(documents[:300], "train.jsonl")
    write_documents(documents[300:], "dev.jsonl")
    config = init("train.jsonl", "--dev", "dev.jsonl")
    assert "keep_last_epoch" not in json.dumps(config)


def test_training_keeps_the_only_example_of_a_label(tmp_path):
    rows = [record(f"rash {day}", (f"L{min(day, 18)}", [0, 4])) for day in range(20)]
    config = init(write_jsonl(tmp_path / "rows.jsonl", rows))
    assert texts(config["validation_data_path"]) in (["rash 18"], ["rash 19"])


def test_blank_edges_and_half_characters_pass_through_the_held_out_files(tmp_path):
    rows = [
        record("I had nausea \n", ("ADR", [6, 13])),
        record("pain \ud83d", ("ADR", [0, 4])),
        record("a \ud83d rash", ("ADR", [2, 8])),
    ]
    config = init(write_jsonl(tmp_path / "rows.jsonl", rows))
    both = [d for s in ("train", "validation") for d in read_documents(config[f"{s}_data_path"])]
    quoted = {each.text_in(d.text).strip() for d in both for each in d.mentions}
    assert quoted == {"nausea", "pain", "\ud83d rash"}


def test_unlabelled_documents_are_left_out_and_counted(tmp_path, capsys):
    unlabelled = [Document(f"I had nausea on day {day}.") for day in range(1000)]
    write_documents([*read_documents(ENGLISH), *unlabelled], "all.jsonl")
    config = init("all.jsonl")
    both = texts(config["train_data_path"]) + texts(config["validation_data_path"])
    assert sorted(both) == sorted(texts(ENGLISH))
    assert "1,000 of the 1,400 documents of all.jsonl are unlabelled" in capsys.readouterr().out


def test_unfinished_work_stops_it_until_the_user_says_how_to_read_it(capsys):
    documents = list(read_documents(ENGLISH))
    write_documents(documents[:40] + [Document(d.text, []) for d in documents[40:]], "some.jsonl")
    options = ["--dev", str(DEMO / "english/dev.jsonl"), "--force"]
    assert main(["init", "--train", "some.jsonl", "-o", "ner.jsonnet", *options]) == 1
    message = capsys.readouterr().err
    assert "--empty-documents skip" in message and "--empty-documents keep" in message
    skipped = init("some.jsonl", *options, "--empty-documents", "skip")
    assert texts(skipped["train_data_path"]) == [d.text for d in documents[:40] if d.mentions]
    kept = init("some.jsonl", *options, "--empty-documents", "keep")
    assert texts(kept["train_data_path"]) == texts(ENGLISH)


def test_dev_documents_that_are_in_train_do_not_count(caplog):
    documents = list(read_documents(ENGLISH))
    write_documents(documents[:60], "train.jsonl")
    write_documents(documents[50:80], "dev.jsonl")
    config = init("train.jsonl", "--dev", "dev.jsonl")
    assert texts(config["validation_data_path"]) == texts(ENGLISH)[60:80]
    assert "10 of the 30 documents of dev.jsonl are also in train.jsonl" in caplog.text
    config = init("train.jsonl", "--dev", "train.jsonl", "--force")
    train, dev = texts(config["train_data_path"]), texts(config["validation_data_path"])
    assert (len(train), len(dev)) == (55, 5) and not set(train) & set(dev)


def test_with_nothing_to_hold_out_it_trains_without_a_score(tmp_path, caplog):
    path = write_jsonl(tmp_path / "one.jsonl", [record("a rash", ("ADR", [2, 6]))])
    config = init(path, "--dev", path)
    assert "validation_data_path" not in config and "gives no score" in caplog.text
    assert evaluate_from_archive(trained(config, 60), path)["f1"] == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("x.conll", []),
        ("x.txt", ["--from", "conll"]),
        ("x.txt", ["--from", "conll", "--dev-from", "jsonl"]),
        ("x.conll", ["--encoding", "utf-16", "--dev-encoding", "utf-8"]),
    ],
)
def test_train_and_dev_are_each_read_in_their_own_way(tmp_path, capsys, name, options):
    encoding = "utf-16" if "utf-16" in options else "utf-8"
    (tmp_path / name).write_text("a O B-NP\nrash B-ADR I-NP\n", encoding=encoding)
    write_jsonl(tmp_path / "y.jsonl", [record("my rash", ("ADR", [3, 7]))])
    config = init(name, "--tag-columns", 2, "--dev", "y.jsonl", *options)
    assert "The config has no reading options" in capsys.readouterr().out
    reader = DatasetReader.from_params(Params(config["dataset_reader"]))
    for side in ("train", "validation"):
        [document] = reader.documents(config[f"{side}_data_path"])
        assert [(m.label, m.text_in(document.text)) for m in document.mentions] == [("ADR", "rash")]


def test_it_names_a_run_folder_that_is_free(tmp_path, capsys):
    for name in ("ner", "ner-2"):
        (tmp_path / "runs" / name).mkdir(parents=True)
    init(ENGLISH)
    assert capsys.readouterr().out.endswith("allennlp train ner.jsonnet -s runs/ner-3\n")


def test_vectors_of_single_characters_leave_the_lexicon_to_jieba(tmp_path):
    (tmp_path / "vectors").write_text("苏 1 2\n州 3 4\n", encoding="utf-8")
    assert init(CHINESE, "--vectors", "vectors")["dataset_reader"]["lexicon"].endswith("dict.txt")


@pytest.mark.parametrize(("kind", "cause"), [("xlnet", "how much text"), ("t5", "with a decoder")])
def test_a_transformer_that_cannot_serve_is_refused_at_once(tmp_path, capsys, kind, cause):
    AutoConfig.for_model(kind).save_pretrained(tmp_path / kind)
    assert main(["init", "--train", str(ENGLISH), "-o", "ner.jsonnet", "--encoder", kind]) == 1
    assert cause in capsys.readouterr().err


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
    archive = trained(config, 4)
    earlier.unlink()
    outputs = load(archive).predict_batch_json([{"text": text}, {"text": new["text"]}])
    assert list(map(found, outputs)) == [expected, [("Animal", [[0, 2]])]]


@pytest.mark.parametrize("is_released", [False, True])
def test_fine_tuning_a_lexicon_model_needs_only_the_archive(demo_archive, tmp_path, is_released):
    archive = STORED / "wc_lstm.tar.gz" if is_released else demo_archive("wc_lstm")
    write_documents(list(read_documents(CHINESE))[:30], "new.jsonl")
    config = init("new.jsonl", "--start-from", archive)
    assert "lexicon.txt" not in json.dumps(config)
    assert found(load(trained(config, 1)).predict_json({"text": "我住在苏州"})) == [
        ("LOC", [[3, 5]])
    ]


def test_fine_tuning_says_first_which_labels_would_be_lost(tmp_path, caplog, capsys):
    archive = str(STORED / "span_grid.tar.gz")
    for name, label in (("same", "ADR"), ("respelt", "adr")):
        rows = [record(f"rash {day}", (label, [0, 4])) for day in range(20)]
        write_jsonl(tmp_path / f"{name}.jsonl", rows)
    init("same.jsonl", "--start-from", archive)
    assert "marks no Drug, so the model will forget" in caplog.text
    assert main(["init", "--train", "respelt.jsonl", "-o", "b", "--start-from", archive]) == 1
    assert "'ADR' and 'adr' count as two labels" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--train", "plain.jsonl"], "has no mentions"),
        (["--train", "one.jsonl"], "only one sentence"),
        (["--train", "missing.jsonl"], "cannot be read"),
        (["--train", ENGLISH, "--vectors", "missing"], "cannot be read"),
        (["--train", ENGLISH, "--start-from", "one.jsonl"], "or no model"),
        (["--train", ENGLISH, "--start-from", "x", "--model", "span_grid"], "keeps its archive"),
        (["--train", ENGLISH, "-o", "one.jsonl"], "give --force"),
        (["--train", "one.jsonl", "-o", "one.jsonl", "--force"], "is the input"),
        (["--train", ENGLISH, "-o", "runs/"], "is a folder"),
        (["--train", ENGLISH, "-o", ".", "--force"], "is a folder"),
        (["--train", ENGLISH, "-o", "-"], "name a file"),
        (["--train", ENGLISH, "--lexicon", LEXICON], "is in the training text"),
        (["--train", "cases.jsonl"], "'ADR' and 'adr' count as two labels"),
        (["--train", ENGLISH, "--dev", "shouted.jsonl"], "'DRUG' and 'Drug' count as two"),
        (["--train", "one.jsonl", "--dev", "shouted.jsonl"], "never sees: DRUG"),
        (["--train", "half.jsonl"], "has half a character"),
        (["--train", "shifted.jsonl"], "such as 'usea to'; correct their offsets"),
        (["--train", "stacked.jsonl", "--model", "wc_lstm_crf"], "out of reach for wc_lstm_crf"),
    ],
)
def test_a_mistake_is_one_message_and_writes_nothing(tmp_path, capsys, arguments, message):
    write_jsonl(tmp_path / "plain.jsonl", [record("nothing")])
    write_jsonl(tmp_path / "one.jsonl", [record("nausea", ("ADR", [0, 6]))])
    write_jsonl(tmp_path / "cases.jsonl", [record("a b", ("ADR", [0, 1]), ("adr", [2, 3]))])
    write_jsonl(tmp_path / "shouted.jsonl", [record("Zorvex", ("DRUG", [0, 6]))])
    stacked = [record(text, *((label, [0, 4]) for label in "ABC")) for text in ("rash", "pain")]
    write_jsonl(tmp_path / "stacked.jsonl", stacked)
    write_jsonl(tmp_path / "shifted.jsonl", [record("nausea today", ("ADR", [2, 9]))] * 2)
    write_jsonl(tmp_path / "half.jsonl", [record("rash", ("A\ud83d", [0, 4]))])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(["init", "-o", "ner.jsonnet", *map(str, arguments)]) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("places", "marked", "is_pooled"), [(5, 5, True), (5, 3, False), (1, 1, False)]
)
def test_repeats_are_pooled_where_they_are_common_and_keep_their_label(
    tmp_path, capsys, places, marked, is_pooled
):
    mentions = [("Gene", [14 * place, 14 * place + 5]) for place in range(marked)]
    rows = [record(f"Gen{number} linked. " * places, *mentions) for number in range(10, 30)]
    assert init(write_jsonl(tmp_path / "genes.jsonl", rows))["model"]["pool_repeats"] == is_pooled
    assert ("scores are pooled" in capsys.readouterr().out) == is_pooled

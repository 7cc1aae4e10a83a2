"""Folds, calibration, terms and a teacher, from `init` to the model's file."""

import json
import pickle
import tarfile
from statistics import median

import pytest
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.commands.train import train_model
from allennlp.common import Params

import ner_plugins
from ner_plugins import Document, Mention
from ner_plugins.commands import main
from ner_plugins.core.errors import InputError
from ner_plugins.evaluation.scoring import Scorer
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.resources.terms import Term
from tests.support import DEMO, ROOT, train

POSTS = list(read_documents(DEMO / "english/train.jsonl"))
GOLD, OTHERS = POSTS[:70], POSTS[70:130]
STORED = ROOT / "fixtures/models/1"
QUICK = {
    "trainer.num_epochs": 10,
    "trainer.optimizer.lr": 0.02,
    "trainer.learning_rate_scheduler.warmup_steps": 5,
    "trainer.checkpointer.save_completed_epochs": False,
    "model.encoder.hidden_size": 32,
    "model.cell_dim": 32,
    "model.dropout": 0.1,
}


def init(folder, *options):
    write_documents(GOLD, train := folder / "gold.jsonl")
    arguments = ["init", "--train", train, "-o", folder / "ner.jsonnet", *options]
    return main(list(map(str, arguments)))


def mentions(model, documents, **options):
    found = ner_plugins.load(model, **options).pipe(each.text for each in documents)
    return [{mention: mention.score for mention in each.mentions} for each in found]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("few")
    (folder / "terms.csv").write_text("name,label\nQuuxifen Forte,Drug\nbrain fog,ADR\n")
    assert init(folder, "--terms", folder / "terms.csv") == 0
    ner_plugins.train(folder / "ner.jsonnet", folder / "run", QUICK)
    (folder / "terms.csv").unlink()
    return folder / "run"


def test_it_trains_on_every_document_and_is_scored_out_of_fold(run):
    card, scorer = ner_plugins.load(run / "model.ner").card, Scorer()
    assert card["training_data"]["documents"] == len(GOLD)
    gold, found = (
        list(read_documents(run / f"held_out/{n}.jsonl")) for n in ("gold", "predictions")
    )
    assert sorted(each.text for each in gold) == sorted(each.text for each in GOLD)
    assert {each.fields["held_out_in_fold"] for each in found} == {1, 2, 3}
    for document, predicted in zip(gold, found, strict=True):
        scorer.add_document(document, predicted.mentions)
    scores = card["held_out_scores"]
    assert 0 < scores["f1_low"] < scores["f1"] == scorer.overall.f1 < scores["f1_high"]


@pytest.mark.parametrize("name", ["model.ner", "model.tar.gz"])
def test_it_says_once_that_it_was_trained_on_the_validation_file(run, name, caplog):
    annotator = ner_plugins.load(run / name)
    annotator("Some new text.")
    assert "was trained on" not in caplog.text
    for document in read_documents(run.parent / "ner.dev.jsonl"):
        annotator(document)
    assert caplog.text.count("was trained on this text") == 1


def test_both_files_have_the_calibration_and_the_threshold(run):
    learnt = json.loads((run / "vocabulary/description.json").read_text())
    assert learnt["threshold"] != 0.4 and learnt["rescoring"]["calibration"]["slope"] != 1
    exported, archived = (mentions(run / name, OTHERS) for name in ("model.ner", "model.tar.gz"))
    assert any(exported) and exported == [pytest.approx(each, abs=1e-3) for each in archived]
    least = median(score for each in exported for score in each.values()) + 1e-4
    surer = [{m: score for m, score in each.items() if score >= least} for each in exported]
    assert any(surer) and surer != exported
    assert mentions(run / "model.ner", OTHERS, threshold=least) == surer


def test_an_override_replaces_the_chosen_threshold(run, tmp_path):
    write_documents(OTHERS, others := tmp_path / "others.jsonl")
    usual, strict = (
        evaluate_from_archive(run / "model.tar.gz", str(others), cmd_overrides=overrides)
        for overrides in ("", {"model.threshold": 0.95})
    )
    assert strict["recall"] < usual["recall"]


@pytest.mark.parametrize("name", ["model.ner", "model.tar.gz"])
def test_a_longer_list_finds_new_names_with_no_retraining(run, name):
    def drugs(annotator):
        found = annotator(text := "Then the green tea. And the QUUXIFEN forte.").mentions
        return {mention.text_in(text) for mention in found if mention.label == "Drug"}

    assert drugs(ner_plugins.load(run / name)) == {"QUUXIFEN forte"}
    terms = [Term("Then the green tea", "Drug"), Term("And the Quuxifen Forte", "Drug")]
    longer = pickle.loads(pickle.dumps(ner_plugins.load(run / name, terms=terms)))
    assert drugs(longer) == {"Then the green tea", "And the QUUXIFEN forte"}


def test_annotate_takes_a_list_and_says_which_terms_it_cannot_use(run, tmp_path, caplog):
    (terms := tmp_path / "terms.tsv").write_text("name\tlabel\n绿茶\tDrug\nOslo\tCity\n", "utf-8")
    (text := tmp_path / "post.txt").write_text("绿茶", "utf-8")
    command = ["annotate", str(run / "model.ner"), str(text), "--terms", str(terms)]
    assert main([*command, str(tmp_path / "found.jsonl")]) == 0
    [found] = read_documents(tmp_path / "found.jsonl")
    assert [(each.label, each.spans) for each in found.mentions] == [("Drug", ((0, 2),))]
    assert "1 of the terms (City) add no mentions" in caplog.text
    assert main([*command, str(terms), "--to", "jsonl"]) == 1
    with pytest.raises(InputError, match="trained without terms"):
        ner_plugins.load(STORED / "span_grid.ner", terms=terms)


def test_the_files_name_no_path_and_no_term(run):
    with tarfile.open(run / "model.tar.gz") as archive:
        archived = b"".join(archive.extractfile(each).read() for each in archive if each.isfile())
    for content in (archived, (run / "model.ner").read_bytes()):
        assert b"terms.csv" not in content and b"brain fog" not in content


def test_a_student_learns_from_its_teacher_and_is_scored_on_gold_alone(tmp_path, capsys):
    write_documents([Document(each.text) for each in POSTS[60:]], pool := tmp_path / "pool.jsonl")
    write_documents(OTHERS, dev := tmp_path / "dev.jsonl")
    options = ["--teacher", STORED / "span_grid.ner", "--unlabelled", pool]
    assert init(tmp_path, *options) == 0
    assert "validation_data_path" not in Params.from_file(tmp_path / "ner.jsonnet")
    assert main(["cross-validate", str(tmp_path / "ner.jsonnet"), "-s", str(tmp_path / "x")]) == 1
    assert "its teacher has learnt" in capsys.readouterr().err
    assert init(tmp_path, *options, "--dev", dev, "--force") == 0
    taught = {each.text for each in read_documents(tmp_path / "ner.taught.jsonl")}
    assert taught == {each.text for each in POSTS[130:]} - {each.text for each in POSTS[:130]}
    params = Params.from_file(tmp_path / "ner.jsonnet", QUICK | {"trainer.num_epochs": 4})
    model = train_model(params, tmp_path / "run")
    assert model.description.documents == len(GOLD)
    words = model.vocab.get_token_to_index_vocabulary("tokens")
    assert {word for text in taught for word in text.lower().split() if word.isalpha()} <= set(
        words
    )
    reported = json.loads((tmp_path / "run/metrics.json").read_text())["best_validation_f1"]
    assert 0 < reported == evaluate_from_archive(tmp_path / "run/model.tar.gz", str(dev))["f1"]


def test_a_student_learns_its_teachers_scores_and_takes_the_gold_as_certain(tmp_path):
    def posts(word, score):
        return [Document(f"{word} {n}", [Mention("ADR", ((0, 4),), score)]) for n in range(150)]

    write_documents(posts("rash", 0.1), gold := tmp_path / "gold.jsonl")
    write_documents(posts("itch", 0.5), taught := tmp_path / "taught.jsonl")
    changes = {"train_data_path": str(gold), "validation_data_path": None, "model.dropout": 0}
    changes |= {"taught_data_path": str(taught), "trainer.num_epochs": 12}
    annotator = ner_plugins.load(
        train("demo/span_grid", tmp_path / "run", **changes), threshold=0.1
    )
    assert annotator("rash 1").mentions[0].score > 0.85
    assert 0.3 < annotator("itch 1").mentions[0].score < 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--teacher", STORED / "span_grid.ner"], "give both"),
        (["--teacher", STORED / "span_grid.ner", "--unlabelled", "gold.jsonl"], "name other text"),
        (
            ["--teacher", STORED / "wc_lstm.ner", "--unlabelled", DEMO / "english/new.jsonl"],
            "never marks ADR, Drug",
        ),
        (["--terms", "missing.csv"], "cannot be read"),
    ],
)
def test_a_mistake_is_one_message(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert init(tmp_path, *options) == 1
    assert message in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["gold.jsonl"]

import json

from ner_plugins import Document
from ner_plugins.formats import write_documents
from tests.formats.samples import FIXTURES, document, run, save


def test_shapes_lengths_and_best_recall(tmp_path, capsys):
    documents = [
        document("neck and hip pain", ("ADR", "neck", "pain"), ("ADR", "hip pain")),
        document("rash", ("ADR", "rash"), ("Symptom", "rash")),
        document("bad headachetoday", ("ADR", "headache")),
        document("My back\npain", ("ADR", "back\npain")),
    ]
    documents[-1].sentences = [(0, 7), (8, 12)]
    write_documents(documents, tmp_path / "a.jsonl")
    assert run("check", tmp_path / "a.jsonl", "--json") == 0
    [report] = json.loads(capsys.readouterr().out)["files"].values()
    assert [report[key] for key in ("documents", "sentences", "tokens")] == [4, 5, 10]
    assert report["labels"] == {"ADR": 5, "Symptom": 1}
    assert report["shapes"] == {
        "nested": 4,
        "discontinuous": 1,
        "multi_type": 2,
        "off_token_edges": 1,
        "across_sentences": 1,
    }
    assert report["sentence_length"] == {"median": 2, "percentile_99": 4, "longest": 4}
    # The tagger reaches hip pain and one rash; the parser both pains and one rash.
    assert report["best_recall"] == {
        "wc_lstm_crf": 2 / 6,
        "transition_ner": 3 / 6,
        "span_grid": 4 / 6,
    }


def test_repairs_duplicates_overlap_and_doubtful_labels(tmp_path, capsys):
    train = save(tmp_path / "train.bio", "rash B-ADR\n\nrash O\n\nmy O\nleg I-ADR\n")
    twice = [{"label": "adr", "spans": [[3, 6]]}] * 2
    test = save(tmp_path / "test.jsonl", {"text": "my leg\nfine", "mentions": twice})
    assert run("check", train, test, "--json") == 0
    report = json.loads(capsys.readouterr().out)
    assert report["files"][str(train)]["findings"] == {
        "repaired tags": 1,
        "stale quotations": 0,
        "duplicate mentions": 0,
        "duplicate documents": 1,
        "duplicates labelled differently": 1,
    }
    assert report["files"][str(test)]["findings"]["duplicate mentions"] == 1
    assert report["overlap"] == [
        {"file": str(test), "shares_with": str(train), "documents": 0, "sentences": 1}
    ]
    unseen, spelling = report["warnings"]
    assert unseen.endswith("never sees: adr")
    assert spelling.startswith("'ADR' and 'adr'")


def test_an_error_in_one_file_fails_the_check_but_the_others_are_described(
    tmp_path, capsys, caplog
):
    broken, empty = save(tmp_path / "a.bio", "my O\nleg\n"), save(tmp_path / "b.bio", "")
    assert run("check", broken, empty, FIXTURES / "brat") == 1
    assert "a.bio, line 2" in caplog.text
    assert "b.bio: holds no conll documents" in caplog.text
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["mentions", "4"] in lines
    assert lines[-3:] == [
        ["wc_lstm_crf", "50.00"],
        ["transition_ner", "100.00"],
        ["span_grid", "100.00"],
    ]


def test_a_break_that_training_learns_to_pass_puts_no_mention_out_of_reach(tmp_path, capsys):
    write_documents([document("I use Yahoo! Japan", ("ORG", "Yahoo! Japan"))], tmp_path / "a.jsonl")
    assert run("check", tmp_path / "a.jsonl", "--json") == 0
    [report] = json.loads(capsys.readouterr().out)["files"].values()
    assert (report["sentences"], report["shapes"]["across_sentences"]) == (1, 0)
    assert set(report["best_recall"].values()) == {1}


def test_unlabelled_and_unfinished_documents_are_counted_apart(tmp_path, capsys):
    done = [document(f"{day} days of rash", ("ADR", "rash")) for day in range(20)]
    empty = [Document(f"note {number}", []) for number in range(30)]
    write_documents([*done, *empty, Document("0 days of rash")], tmp_path / "a.jsonl")
    assert run("check", tmp_path / "a.jsonl", "--json") == 0
    report = json.loads(capsys.readouterr().out)
    [counts] = report["files"].values()
    assert (counts["unlabelled_documents"], counts["empty_documents"]) == (1, 30)
    assert counts["findings"]["duplicates labelled differently"] == 0
    [warning] = report["warnings"]
    assert "30 of 50 documents are empty, and look unfinished" in warning

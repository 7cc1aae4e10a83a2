import json
import random
import unicodedata

import pytest
from seqeval import scheme as seqeval_schemes
from seqeval.metrics import classification_report

from ner_plugins.core.document import Document, Mention
from ner_plugins.decoding.tags import Run, encode_tags
from ner_plugins.formats import write_documents
from tests.formats.samples import FIXTURES, document, run, save

NECK = [("ADR", "neck", "pain"), ("ADR", "hip pain")]


@pytest.fixture
def score(capsys):
    def report(*arguments):
        assert run("score", *arguments, "--json") == 0
        return json.loads(capsys.readouterr().out)

    return report


@pytest.fixture
def files(tmp_path):
    def paths(gold, predicted):
        write_documents(gold, tmp_path / "gold.jsonl")
        write_documents(predicted, tmp_path / "predicted.jsonl")
        return tmp_path / "gold.jsonl", tmp_path / "predicted.jsonl"

    return paths


def test_a_missed_discontinuous_mention(score, files):
    text = "neck and hip pain"
    report = score(*files([document(text, *NECK)], [document(text, NECK[1])]))
    assert report["f1"] == report["f1_discontinuous_sentences"] == pytest.approx(2 / 3)
    assert (report["precision"], report["recall"], report["f1_discontinuous"]) == (1, 0.5, 0)


@pytest.mark.parametrize(("ours", "theirs"), [("BIO", "IOB2"), ("BIOES", "IOBES"), ("BILOU",) * 2])
def test_agreement_with_strict_seqeval(score, tmp_path, ours, theirs):
    chance = random.Random(0)

    def sentence():
        starts = [start for start in (0, 2, 4) if chance.random() < 0.7]
        runs = [Run(chance.choice("AB"), start, start + chance.randint(1, 2)) for start in starts]
        return encode_tags(runs, 6, ours)

    gold, predicted = ([sentence() for _ in range(200)] for _ in range(2))
    rows = [
        "".join(f"word {wanted} {found}\n" for wanted, found in zip(*pair, strict=True))
        for pair in zip(gold, predicted, strict=True)
    ]
    both = save(tmp_path / "both.conll", "\n".join(rows))
    report = score(both, both, "--gold-tag-columns", "2", "--tag-columns", "3")
    expected = classification_report(
        gold, predicted, mode="strict", scheme=getattr(seqeval_schemes, theirs), output_dict=True
    )
    for name, figures in {**report["labels"], "micro avg": report}.items():
        assert [figures[key] for key in ("precision", "recall", "f1")] == pytest.approx(
            [expected[name][key] for key in ("precision", "recall", "f1-score")]
        )


def test_mistakes_are_sorted_and_listed(files, capsys):
    text = "rash, leg pain, Ulm, cough, fever"
    gold = document(text, ("ADR", "rash"), ("ADR", "leg pain"), ("地名", "Ulm"), ("ADR", "cough"))
    found = document(text, ("ADR", "rash"), ("ADR", "pain"), ("ADR", "Ulm"), ("ADR", "fever"))
    assert run("score", *files([gold], [found]), "--examples", "1") == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[:4] == [
        "label precision recall f1 correct predicted gold",
        "ADR 25.00 33.33 28.57 1 4 3",
        "地名 - 0.00 0.00 0 0 1",
        "all 25.00 25.00 25.00 1 4 4",
    ]
    assert lines[-9:] == [
        *("missed 1", "spurious 1", "wrong label 1", "wrong boundary 1", ""),
        "missed in document 1: gold ADR 'cough' at 21",
        "spurious in document 1: predicted ADR 'fever' at 28",
        "wrong label in document 1: gold 地名 'Ulm' at 16, predicted ADR 'Ulm' at 16",
        "wrong boundary in document 1: gold ADR 'leg pain' at 6, predicted ADR 'pain' at 10",
    ]


def test_files_in_formats_that_space_their_text_differently(score):
    report = score(FIXTURES / "post.jsonl", FIXTURES / "w2ner.json", "--from", "w2ner")
    assert report["counts"] == {"correct": 4, "predicted": 4, "gold": 4}


def test_predictions_move_onto_the_gold_text(score, files):
    gold = document("\ufeff(neck,\r\n hip pain)", *NECK)
    found = document("( neck , hip  pain )", NECK[0], ("ADR", "hip  pain"), ("ADR", "  "))
    assert score(*files([gold], [found]))["counts"] == {"correct": 2, "predicted": 3, "gold": 2}


def test_only_the_chosen_labels_count(score, capsys):
    paths = FIXTURES / "post.jsonl", FIXTURES / "post.conll"
    assert score(*paths, "--labels", "Place, Provider")["f1"] == 1
    assert run("score", *paths, "--labels", "place") == 1
    assert "choose among Place, Provider, Symptom" in capsys.readouterr().err


def test_ids_pair_documents_in_any_order(score, files):
    gold = [document("rash", ("ADR", "rash"), id=1), document("rash", id=2), document("ok", id=3)]
    shuffled = [document("ok"), document("rash", id="2"), gold[0]]
    assert score(*files(gold, shuffled))["f1"] == 1


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["rash"], "gold document 2 (id 1), 'fine', has no partner"),
        (["rash", "fine", "more"], "predicted document 3 (id 2), 'more', has no partner"),
        (["rash", "Fine"], "'Fine', differ in their text"),
    ],
)
def test_documents_that_do_not_pair_up_are_an_error(files, capsys, texts, message):
    sides = (["rash", "fine"], texts)
    paths = files(*([document(text, id=n) for n, text in enumerate(side)] for side in sides))
    assert run("score", *paths) == 1
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out


@pytest.mark.parametrize("forms", [("NFC", "NFD"), ("NFD", "NFC")])
def test_composed_and_decomposed_accents_pair_up(tmp_path, capsys, forms):
    for form, id in zip(forms, ("a", "b"), strict=True):
        parts = ("Chloé met Zoë at the café in 서울", "Chloé", "café", "서울")
        text, *names = (unicodedata.normalize(form, part) for part in parts)
        labelled = document(text, ("X", names[0]), ("Y", *names[1:]), id=id)
        write_documents([labelled], tmp_path / f"{form}.jsonl")
    assert run("score", *(tmp_path / f"{form}.jsonl" for form in forms), "--json") == 0
    assert json.loads(capsys.readouterr().out)["counts"] == {
        "correct": 2,
        "predicted": 2,
        "gold": 2,
    }


def scored(text, *mentions):
    """Each mention is a label, its text and its score."""
    spans = [((text.index(part), text.index(part) + len(part)),) for _, part, _ in mentions]
    return Document(text, [Mention(m[0], at, m[2]) for m, at in zip(mentions, spans, strict=True)])


RASH = "bad rash on aspirin"
RASH_GOLD = document(RASH, ("ADR", "bad rash"), ("Drug", "aspirin"))
RASH_FOUND = scored(RASH, ("ADR", "bad", 0.5), ("ADR", "rash", 0.62), ("ADR", "aspirin", 0.55))


def test_overlap_forgives_a_boundary_once_and_no_label(score, files):
    paths = files([RASH_GOLD], [RASH_FOUND])
    assert score(*paths)["counts"] == {"correct": 0, "predicted": 3, "gold": 2}
    report = score(*paths, "--match", "overlap")
    assert report["counts"] == {"correct": 1, "predicted": 3, "gold": 2}
    assert report["errors"] == {"missed": 0, "spurious": 1, "wrong_label": 1, "wrong_boundary": 0}
    assert report["confusions"] == [{"gold": "Drug", "predicted": "ADR", "count": 1}]


def test_the_curve(score, files, capsys):
    paths = files([RASH_GOLD], [RASH_FOUND])
    curve = score(*paths, "--match", "overlap", "--curve")["curve"]
    points = [(point["threshold"], point["correct"], point["predicted"]) for point in curve]
    assert points == [(0.5, 1, 3), (0.55, 1, 2), (0.6, 1, 1)]
    assert run("score", *paths, "--match", "overlap", "--curve") == 0
    assert "best F1 66.67, at a threshold of 0.60" in capsys.readouterr().out
    assert run("score", paths[0], paths[0], "--curve") == 1
    assert "each have a score" in capsys.readouterr().err


def test_two_systems(score, files, capsys):
    gold, worse = files([RASH_GOLD] * 30, [RASH_FOUND] * 10 + [RASH_GOLD] * 20)
    against = score(gold, worse, "--against", gold)["against"]
    assert (against["f1"], against["f1_difference"]) == pytest.approx((1, 80 / 130 - 1))
    assert against["difference_interval"]["high"] < 0 and against["p_value"] < 0.01
    for other, verdict in ((gold, f"{gold} is better"), (worse, "does not tell the two apart")):
        assert run("score", gold, worse, "--against", other) == 0
        assert verdict in capsys.readouterr().out
    assert run("score", gold, worse, "--against", FIXTURES / "post.conll") == 1
    assert "post.conll: does not pair up" in capsys.readouterr().err


def test_unlabelled_gold_makes_no_prediction_spurious(score, files, caplog):
    report = score(*files([RASH_GOLD, Document(RASH), Document(RASH, [])], [RASH_GOLD] * 3))
    assert report["counts"] == {"correct": 2, "predicted": 4, "gold": 2}
    assert "left out 1 unlabelled of 3 documents" in caplog.text

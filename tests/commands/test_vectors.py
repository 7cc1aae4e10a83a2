import json
import logging
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cosine
from scipy.stats import spearmanr

from ner_plugins.commands import main

FIXTURES = Path(__file__).parents[2] / "fixtures" / "vectors"
TRAIN = "train corpus.txt out.txt --segmented --sample 0 --dimension 16 --threads 1"


@pytest.fixture(autouse=True)
def among_the_fixtures(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "work"))
    yield
    logging.getLogger("ner_plugins.vectors").setLevel(logging.NOTSET)


def rows_by_word(name):
    header, *rows = (line.split(" ") for line in Path(name).read_text("utf-8").splitlines())
    assert header == [str(len(rows)), str(len(rows[0]) - 1)]
    return {word: np.array(numbers, float) for word, *numbers in rows}


def vectors(arguments):
    return main(["vectors", *shlex.split(arguments)])


def test_train_compose_and_evaluate(capsys, caplog):
    Path("new.txt").write_text("海水\n沙漠\n河水\n", encoding="utf-8")
    options = "--method jwe --components components.txt --epochs 20 --compose new.txt"
    assert vectors(f"{TRAIN} {options}") == 0
    words = rows_by_word("out.txt")
    characters = rows_by_word("out.characters.txt")
    assert (len(words), len(characters)) == (18 + 1, 19)
    np.testing.assert_allclose(words["海水"], (characters["海"] + characters["水"]) / 2, atol=2e-6)
    assert "nothing for 1 words with unknown characters, such as 沙漠" in caplog.text
    assert "nothing for 5 of the text's 19 characters" in caplog.text

    assert vectors("evaluate out.txt similarity.txt analogy.txt job_place.txt --json") == 0
    scores = json.loads(capsys.readouterr().out)
    pairs = [line.split() for line in Path("similarity.txt").read_text("utf-8").splitlines()]
    known = [(a, b, rating) for a, b, rating in pairs if a in words and b in words]
    likeness = [(-cosine(words[a], words[b]), float(rating)) for a, b, rating in known]
    assert scores[0]["value"] == pytest.approx(spearmanr(likeness).statistic)
    assert [(s["kind"], s["section"], s["covered"], s["total"]) for s in scores] == [
        ("similarity", "all", 7, 8),
        ("analogy", "water", 2, 2),
        ("analogy", "trees", 1, 2),
        ("analogy", "all", 3, 4),
        ("job-place", "all", 10, 10),
    ]
    assert vectors("evaluate out.txt similarity.txt") == 0
    assert f"{scores[0]['value']:.4f}  7 of 8 covered" in capsys.readouterr().out


def test_each_option_changes_the_vectors():
    Path("plain.txt").write_text("海洋\n", encoding="utf-8")
    choices = [
        *("cbow", "cbow --window 2", "cbow --negatives 3", "cbow --rate 0.05", "cbow --seed 0"),
        *("skipgram", "cwe", "cwe --no-positions", "cwe --non-compositional plain.txt"),
        "mge --radicals radicals.txt",
        "jwe --radicals radicals.txt",
        "jwe --components components.txt",
        "jwe --components components.txt --subcharacters-from context",
        "jwe --components components.txt --subcharacters-from both",
        "jwe --subcharacters-from none",
    ]
    outputs = set()
    for choice in choices:
        assert vectors(f"{TRAIN} --method {choice}") == 0
        outputs.add(Path("out.txt").read_bytes())
    assert len(outputs) == len(choices)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train empty.txt out.txt --method cbow", "empty.txt: holds no words"),
        ("train absent.txt out.txt --method cbow", "absent.txt: cannot be read"),
        ("train out.txt out.txt --method cbow", "is the input"),
        ("train corpus.txt . --method cbow", "is a folder"),
        (f"{TRAIN} --method jwe", "needs exactly one of --components"),
        (f"{TRAIN} --method mge", "needs radicals"),
        (f"{TRAIN} --method jwe --components analogy.txt", "analogy.txt, line 1: expected"),
        (f"{TRAIN} --method cbow --radicals radicals.txt", "has no use for --radicals"),
        (f"{TRAIN} --method gwe-target", "give a Chinese font as --font"),
        (f"{TRAIN} --method rnn-glove --font absent.ttf", "absent.ttf: cannot be read as a font"),
        (f"{TRAIN} --method gwe-target --glyphs out.txt", "is the input"),
        (f"{TRAIN} --method cwe --rate 1000", "diverged"),
        (f"{TRAIN} --method cwe --sample 1e-12", "nothing was learnt"),
        (f"{TRAIN} --method cwe --encoding latin-1", "has no Chinese word"),
    ],
)
def test_a_failure_is_one_message_and_keeps_the_old_output(arguments, message, capsys):
    Path("empty.txt").touch()
    Path("out.txt").write_text("old")
    before = set(Path().iterdir())
    assert vectors(arguments) == 1
    assert message in capsys.readouterr().err
    assert Path("out.txt").read_text() == "old"
    assert set(Path().iterdir()) == before


def test_the_kernel_methods_and_evaluation_load_no_torch():
    script = f"""
import sys
from ner_plugins.commands import main
assert main("vectors {TRAIN} --method cwe".split()) == 0
assert main("vectors evaluate out.txt similarity.txt analogy.txt".split()) == 0
print("torch" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.endswith("False\n")

import shutil

import pytest

from tests.formats.samples import FIXTURES, run, save


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("post.jsonl -o post.jsonl", "is the input"),
        ("post.jsonl --gold post.conll -o post.conll", "is the input"),
        ("post.jsonl -o post.conll", "ends in .html"),
        ("post.jsonl --gold-from conll -o old.html", "name that with --gold"),
        ("post.jsonl --gold genia.xml -o old.html", "does not pair up"),
        ("post.jsonl --labels Drug -o old.html", "choose among Place, "),
        ("post.jsonl --order disputed -o old.html", "name that with --gold"),
        ("post.jsonl --gold post.conll --order disputed -o old.html", "each have a score"),
        ("absent.jsonl -o old.html", "cannot be read"),
    ],
)
def test_refusals_write_nothing(tmp_path, monkeypatch, capsys, command, message):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path, dirs_exist_ok=True))
    save(tmp_path / "old.html", "kept")
    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    assert run("show", *command.split()) == 1
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before


def test_a_blank_prediction_and_half_a_character_are_still_listed(tmp_path):
    gold = save(tmp_path / "gold.jsonl", {"text": "a \ud83d"})
    blank = {"text": "a  \ud83d", "mentions": [{"label": "X", "spans": [[1, 3]]}]}
    page = tmp_path / "page.html"
    assert run("show", save(tmp_path / "a.jsonl", blank), "--gold", gold, "-o", page) == 0
    assert page.read_text(encoding="utf-8").count('class="note spurious"') == 1

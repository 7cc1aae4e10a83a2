"""The `allennlp` commands harm nothing that they read."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
from allennlp.commands import main

from ner_plugins.core.errors import InputError
from tests.support import DEMO, ROOT, recipe


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("run").mkdir()
    shutil.copy(ROOT / "fixtures/archives/1/span_grid.tar.gz", "run/model.tar.gz")
    shutil.copytree(ROOT / "fixtures/formats/brat", "notes/sub")
    for name in ("x.jsonl", "y.jsonl", "y.preds", "run/data.jsonl"):
        shutil.copy(DEMO / "english/test.jsonl", name)
    for name in ("ner.json", "run/config.json"):
        recipe("demo/span_grid").to_file(name)
    Path("again.jsonnet").write_text("import 'run/config.json'")
    Path("link.jsonl").symlink_to("run/data.jsonl")


@pytest.fixture
def allennlp(monkeypatch):
    def run(line):
        monkeypatch.setattr("sys.argv", ["allennlp", *shlex.split(line)])
        monkeypatch.setattr("allennlp.commands.import_plugins", lambda: None)
        main()

    return run


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    "line",
    [
        "predict run/model.tar.gz x.jsonl --output-file x.jsonl",
        "predict run/model.tar.gz x.jsonl --output-file run/model.tar.gz",
        "predict run x.jsonl --output-file run/config.json",
        "predict run/model.tar.gz absent.jsonl --output-file y.jsonl",
        "evaluate run/model.tar.gz x.jsonl --output-file x.jsonl",
        "evaluate run/model.tar.gz x.jsonl --predictions-output-file x.jsonl",
        "evaluate run/model.tar.gz x.jsonl,y.jsonl --output-file a.json,x.jsonl",
        "evaluate run/model.tar.gz x.jsonl --output-file a --predictions-output-file a",
        "evaluate run/model.tar.gz y.preds --predictions-output-file a --auto-names PREDS",
        "evaluate run/model.tar.gz x.jsonl --weights-file y.jsonl --output-file y.jsonl",
        "train run/config.json -s run --force",
        "train again.jsonnet -s run --force",
        "train ner.json -s . --force",
        """train ner.json -s run --force -o '{"model.pretrained_file": "run/model.tar.gz"}'""",
        """train ner.json -s run/ --force -o '{train_data_path: "link.jsonl"}'""",
        """train ner.json -s notes/sub --force -o '{train_data_path: "notes"}'""",
        """train ner.json -s notes/run -o '{train_data_path: "notes"}'""",
    ],
)
def test_a_refusal_changes_nothing(allennlp, line):
    before = contents()
    with pytest.raises((InputError, FileNotFoundError), match="input|outputs|current|absent"):
        allennlp(line)
    assert contents() == before


def test_force_still_clears_an_earlier_run(allennlp):
    allennlp("train ner.json -s run --force --dry-run")
    assert not Path("run/model.tar.gz").exists()


def test_a_dash_is_standard_output(allennlp, capfd):
    allennlp("predict run/model.tar.gz x.jsonl --output-file -")
    assert len(list(map(json.loads, capfd.readouterr().out.splitlines()))) == 50
    allennlp("evaluate run/model.tar.gz x.jsonl --output-file -")
    assert json.loads(capfd.readouterr().out)["f1"] > 0
    assert not Path("-").exists()

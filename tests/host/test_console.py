"""How the `allennlp` command ends on a user's mistake, a signal or a full disk."""

import json
import logging
import sys
from functools import partial

import pytest
from allennlp import commands

import ner_plugins
from ner_plugins.core.errors import InputError
from ner_plugins.host import last_words as ending
from tests.support import recipe
from tests.training.processes import exit_code_of, start_workers, stopped_training


def last_words(monkeypatch, capsys, *arguments):
    """What the interpreter would show as the command dies."""
    monkeypatch.setattr(sys, "argv", ["allennlp", *map(str, arguments)])
    monkeypatch.setattr(commands, "import_plugins", lambda: None)
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    with pytest.raises(BaseException) as raised:
        commands.main()
    capsys.readouterr()
    sys.excepthook(raised.type, raised.value, raised.tb)
    return capsys.readouterr().err


@pytest.mark.parametrize("workers", [1, 2])
def test_train_names_a_bad_line_and_logs_the_traceback(tmp_path, monkeypatch, capsys, workers):
    (dev := tmp_path / "dev.jsonl").write_text('{"text": "fine"}\n{"text": \n')
    params = recipe("demo/transition", validation_data_path=str(dev)).as_dict(quiet=True)
    if workers > 1:
        params["distributed"] = {"cuda_devices": [-1] * workers}
        monkeypatch.setattr("torch.multiprocessing.spawn", start_workers)
    (config := tmp_path / "config.json").write_text(json.dumps(params))
    shown = last_words(monkeypatch, capsys, "train", config, "-s", tmp_path / "run")
    assert shown.startswith(f"error: {dev}, line 2: ") and shown.count("\n") == 1
    assert "Traceback" in (tmp_path / "run/out.log").read_text()


@pytest.mark.parametrize(
    ("line", "cause"),
    [(b'{"words": "fine"}', "give one of them"), (b'{"text', "not whole JSON"), (b"\xff", "utf-8")],
)
def test_predict_names_a_bad_line(demo_archive, tmp_path, monkeypatch, capsys, line, cause):
    (texts := tmp_path / "in.jsonl").write_bytes(b"fine\n\nfine\n" + line + b"\nfine\n")
    shown = last_words(monkeypatch, capsys, "predict", demo_archive("transition"), texts)
    assert shown.startswith(f"error: {texts}, line 4: ") and cause in shown
    assert shown.count("\n") == 1


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        ("SIGINT", "interrupted"),
        ("SIGTERM", "interrupted"),
        ("no room for weights", "error: "),
        ("no room at all", "error: "),
    ],
)
def test_a_stopped_run_says_how_to_go_on_and_does(tmp_path, mishap, message):
    assert exit_code_of(stopped_training, tmp_path, mishap) == 1
    *epochs, last = (tmp_path / "screen").read_text().splitlines()
    assert last.startswith(message) and last.endswith("repeat the command with --recover")
    assert all(line.startswith("epoch") for line in epochs)
    assert not list(tmp_path.glob("run/.*"))
    assert exit_code_of(stopped_training, tmp_path, None, "--recover") == 0


def test_a_run_outlives_the_reader_of_its_lines(tmp_path):
    assert exit_code_of(stopped_training, tmp_path, "closed pipe") == 0
    assert (tmp_path / "run/model.tar.gz").exists()


def test_a_fault_of_ours_keeps_its_traceback(monkeypatch, capsys):
    monkeypatch.setattr("allennlp.commands.predict._get_predictor", lambda _: 1 / 0)
    monkeypatch.setattr(sys, "excepthook", partial(ending._report, sys.__excepthook__, None))
    assert "Traceback" in last_words(monkeypatch, capsys, "predict", "archive", "input")


def test_a_program_that_uses_the_library_keeps_its_traceback(capsys):
    with pytest.raises(InputError) as raised:
        ner_plugins.load("absent.tar.gz")
    ending._report(sys.__excepthook__, None, raised.type, raised.value, raised.tb)
    assert "Traceback" in capsys.readouterr().err

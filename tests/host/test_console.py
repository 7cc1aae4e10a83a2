"""How the `allennlp` command ends on a user's mistake."""

import json
import logging
import sys
from functools import partial

import pytest
from allennlp import commands

import ner_plugins
from ner_plugins.core.errors import InputError
from ner_plugins.host import console
from tests.support import recipe
from tests.training.processes import start_workers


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


def test_a_fault_of_ours_keeps_its_traceback(monkeypatch, capsys):
    monkeypatch.setattr("allennlp.commands.predict._get_predictor", lambda _: 1 / 0)
    monkeypatch.setattr(sys, "excepthook", partial(console._report, sys.__excepthook__))
    assert "Traceback" in last_words(monkeypatch, capsys, "predict", "archive", "input")


def test_a_program_that_uses_the_library_keeps_its_traceback(capsys):
    with pytest.raises(InputError) as raised:
        ner_plugins.load("absent.tar.gz")
    console._report(sys.__excepthook__, raised.type, raised.value, raised.tb)
    assert "Traceback" in capsys.readouterr().err

"""What training shows and keeps."""

import json
import re

from ner_plugins.host.compatibility import IDLE_WARNINGS
from tests.support import train, write_jsonl

SHORT = {"dataset_reader.max_instances": 16, "trainer.num_epochs": 2}


def test_the_screen_has_a_line_an_epoch_and_the_log_has_the_rest(tmp_path, capsys, recwarn):
    train("demo/transition", tmp_path, **SHORT)
    out, err = capsys.readouterr()
    line = r"epoch (\d)/2  loss +(\S+)  f1 (\S+)  \d\d:\d\d(?:  at most \S+ left)?(?:  best)?"
    shown = [re.fullmatch(line, each).groups() for each in err.splitlines()]
    assert ["left" in each for each in err.splitlines()] == [True, False]
    for epoch, (number, loss, f1) in zip((0, 1), shown, strict=True):
        metrics = json.loads((tmp_path / f"metrics_epoch_{epoch}.json").read_text())
        assert int(number) == epoch + 1 and loss == f"{metrics['training_loss']:.4f}"
        assert f1 == f"{metrics['validation_f1']:.4f}"
    assert re.fullmatch(r"best on validation: f1 \S+, in epoch \d\nwriting .+model.tar.gz\n", out)
    log = (tmp_path / "out.log").read_text()
    assert "Validating" in log and " pain" not in log
    warned = [
        str(each.message) for each in recwarn if each.category in (UserWarning, FutureWarning)
    ]
    assert not [message for message in warned if not re.match(IDLE_WARNINGS, message)]
    [events] = (tmp_path / "log/validation").iterdir()
    assert events.read_bytes().count(b"validation/precision") == 2


def test_a_terminal_gets_one_bar_for_the_whole_run(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    train("demo/transition", tmp_path, **SHORT, **{"data_loader.batch_sampler.batch_size": 4})
    assert re.search(r"training: +50%.* 4/8", capsys.readouterr().err)


def test_mentions_that_cannot_be_learnt_are_reported_once(tmp_path, capsys):
    record = {"text": "甲和乙在苏州", "mentions": [{"label": "X", "spans": [[0, 1], [2, 3]]}]}
    path = write_jsonl(tmp_path / "train.jsonl", [record])
    train("demo/wc_lstm", tmp_path / "run", **SHORT, train_data_path=path)
    assert capsys.readouterr().err.count("cannot express 1 of the training mentions") == 1


def test_a_run_stops_early_but_not_before_it_has_scored(tmp_path, capsys):
    frozen = SHORT | {"trainer.num_epochs": 4, "trainer.patience": 1, "trainer.optimizer.lr": 0}
    empty = {"text": "all fine", "mentions": []}
    frozen["validation_data_path"] = write_jsonl(tmp_path / "dev.jsonl", [empty])
    train("demo/transition", tmp_path / "zero", **frozen)
    assert "epoch 4/4" in capsys.readouterr().err
    train("demo/transition", tmp_path / "flat", **frozen, **{"trainer.validation_metric": "-loss"})
    assert capsys.readouterr().err.endswith("stopping early: no gain since epoch 1\n")

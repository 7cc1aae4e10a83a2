"""The command as a process of its own: a real model, its log, and how it stops."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.server import stand_ins
from tests.server.stand_ins import Client, answer, wait_until

MODEL = Path(__file__).parents[2] / "fixtures/models/1/span_grid.ner"


@contextmanager
def running(*command):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            announced = re.search(r"http://127\.0\.0\.1:(\d+)", process.stdout.readline())
            process.client = Client(int(announced[1]))
            yield process
        finally:
            process.kill()


@pytest.fixture
def process():
    with running(sys.executable, stand_ins.__file__) as process:
        yield process


def test_a_stored_model_gives_its_stored_mentions_to_clients_that_ask_together():
    stored = [json.loads(line) for line in MODEL.with_suffix(".jsonl").read_bytes().splitlines()]
    command = Path(sys.executable).with_name("ner-plugins")
    with running(command, "serve", MODEL, "--port", "0") as process:
        connections = [process.client.send("/annotate", each["text"]) for each in stored]
        for expected, connection in zip(stored, connections, strict=True):
            assert answer(connection).json["mentions"] == [
                each | {"score": pytest.approx(each["score"], abs=0.01)}
                for each in expected["mentions"]
            ]
        assert process.client("/info").json["labels"] == ["ADR", "Drug"]
        process.terminate()
        assert (process.communicate(timeout=30), process.returncode) == (("", ""), 0)


def has_stopped_listening(client):
    try:
        client("/health")
    except ConnectionError:
        return True
    return False


def signalled_while_busy(process, number):
    connection = process.client.send("/annotate", "wait for a rash")
    assert process.stdout.readline() == "waiting\n"
    process.send_signal(number)
    wait_until(lambda: has_stopped_listening(process.client))
    return connection


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_quietly_after_it_has_answered(process, number):
    connection = signalled_while_busy(process, number)
    assert process.communicate("go on\n", timeout=30) == ("", "")
    assert (process.returncode, answer(connection).json["mentions"][0]["text"]) == (0, "rash")


def test_a_second_signal_ends_it_at_once(process):
    signalled_while_busy(process, signal.SIGINT)
    process.send_signal(signal.SIGINT)
    assert (process.wait(30), process.stderr.read()) == (-signal.SIGINT, "")


def test_no_text_reaches_the_log(process):
    client = process.client
    misquoted = {"text": "secret", "mentions": [{"label": "A", "spans": [[0, 3]], "text": "cret"}]}
    for body in ("secret", "fail secret", "refuse secret", "warn secret", b"secret", misquoted):
        client("/annotate", body)
        client("/draw", body)
    client("/secret?text=secret")
    client("/setup", {"schema": "<secret"})
    client.send("/annotate", b'"secret', Content_Length="99").close()
    client("/annotate", b"secret", Content_Length="secret")
    process.terminate()
    log = "".join(process.communicate(timeout=30))
    assert "failed with KeyError" in log and "in _annotated" in log
    assert "cret" not in log and "Traceback" not in log

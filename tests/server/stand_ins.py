"""A model without weights and a plain HTTP client. As a script, it serves that model."""

import json
import logging
import re
import sys
import threading
import time
import warnings
from http.client import HTTPConnection
from typing import NamedTuple

from ner_plugins.core.document import Mention
from ner_plugins.core.errors import InputError

PATTERNS = {"ADR": "(neck) and hip (pain)|(hip pain)|(rash)", "Drug": "(aspirin)"}


class WordSpotter:
    """It fails on texts that ask it to, and waits while `may_work` is cleared."""

    labels = tuple(PATTERNS)
    card = {"labels": list(PATTERNS), "date": "2027-01-04"}

    def __init__(self):
        self.batches, self.may_work, self.is_working = [], threading.Event(), threading.Event()
        self.may_work.set()

    def pipe(self, documents):
        self.batches.append([each.text for each in documents])
        self.is_working.set()
        assert self.may_work.wait(30)
        return map(self._annotated, documents)

    def _annotated(self, document):
        text = document.text
        if text.startswith("fail"):
            raise KeyError(text)
        if text.startswith("refuse"):
            raise InputError(f"cannot read {text!r}")
        if text.startswith("warn"):
            logging.getLogger("ner_plugins.runtime").warning("odd text: %s", text)
            warnings.warn(text, stacklevel=1)
        if text.startswith("wait"):
            print("waiting", flush=True)
            sys.stdin.readline()
        return document.with_mentions(
            Mention(label, tuple(span for span in match.regs[1:] if span[0] >= 0), 0.75)
            for label, pattern in PATTERNS.items()
            for alternative in pattern.split("|")
            for match in re.finditer(alternative, text)
        )


class Answer(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def send(self, path, body=None, **headers):
        """Posts the body, or gets the path if there is none. `answer` reads the outcome."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        if isinstance(body, str | list | dict):
            body = json.dumps(body).encode()
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request("GET" if body is None else "POST", path, body, headers)
        return connection

    def __call__(self, path, body=None, **headers):
        return answer(self.send(path, body, **headers))


def answer(connection):
    response = connection.getresponse()
    outcome = Answer(response.status, response.headers, response.read())
    connection.close()
    return outcome


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.01)
    raise TimeoutError


if __name__ == "__main__":
    from ner_plugins.commands import main, serve

    serve.load = lambda path: WordSpotter()
    status = main(["serve", "model.ner", "--port", "0"])
    sys.exit("torch was imported" if "torch" in sys.modules else status)

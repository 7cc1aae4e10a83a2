import threading
from contextlib import ExitStack

import pytest

from ner_plugins.server.app import create_app
from ner_plugins.server.listening import Server, address_of, listen
from tests.server.stand_ins import Client, WordSpotter
from tests.viewer.chromium import browser  # noqa: F401


@pytest.fixture
def model():
    return WordSpotter()


@pytest.fixture
def start(model):
    """Runs a server on a free loopback port, in a thread, and gives a client for it."""
    with ExitStack() as stack:

        def started(token=None, annotator=model):
            listener = stack.enter_context(listen(address_of("127.0.0.1", 0, token)))
            client = Client(listener.getsockname()[1])
            server = client.server = Server(create_app(annotator, "<b>model.ner", token))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            stack.callback(model.may_work.set)
            return client

        yield started


@pytest.fixture
def client(start):
    return start()

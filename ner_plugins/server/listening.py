"""The socket that the server listens on, and its life from start to stop."""

import ipaddress
import logging
import signal
import socket
from types import FrameType
from typing import NamedTuple

import uvicorn
from starlette.types import ASGIApp

from ner_plugins.core.errors import InputError
from ner_plugins.server.gate import TOKEN_VARIABLE

MIN_TOKEN_CHARACTERS = 16
GRACE_SECONDS = 10

_MAKE_A_TOKEN = f"export {TOKEN_VARIABLE}=$(openssl rand -hex 24)"
_LOGGERS_THAT_QUOTE_NO_TEXT = ("ner_plugins.server", "uvicorn")


class Address(NamedTuple):
    family: socket.AddressFamily
    host: str
    port: int


def address_of(host: str, port: int, token: str | None) -> Address:
    """Where to listen. Beyond loopback, that takes a token."""
    if token is not None and len(token) < MIN_TOKEN_CHARACTERS:
        raise InputError(
            f"{TOKEN_VARIABLE} has under {MIN_TOKEN_CHARACTERS} characters, so it could be "
            f"guessed; run `{_MAKE_A_TOKEN}`"
        )
    if not 0 <= port <= 65535:
        raise InputError(f"{port} is not a port; give one from 1 to 65535, or 0 for any free one")
    try:
        choices = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        raise InputError(f"{host!r} is not an address; give one such as 127.0.0.1") from None
    # A name such as localhost has both kinds of address, and more clients reach IPv4.
    family, _, _, _, (numeric, *_) = min(choices)
    if token is None and not ipaddress.ip_address(numeric).is_loopback:
        raise InputError(
            f"other machines could reach {host}, so the server needs a token; run "
            f"`{_MAKE_A_TOKEN}` first, and give that to its clients"
        )
    return Address(family, str(numeric), port)


def listen(address: Address) -> socket.socket:
    try:
        listener = socket.create_server((address.host, address.port), family=address.family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"cannot listen on port {address.port} of {address.host}: {reason}; "
            "choose another with --port or --host"
        ) from None
    # Connections inherit this. Without it an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class Server(uvicorn.Server):
    """It stops at a signal, after answering what it has accepted. A second signal ends it."""

    def __init__(self, app: ASGIApp) -> None:
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level=logging.WARNING,
            access_log=False,  # A URL can hold text.
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.should_exit = True
        _let_signals_kill()


def serve(app: ASGIApp, listener: socket.socket, announcement: str) -> None:
    """Take over this process's log and signals, and answer until it is told to stop."""
    log = logging.StreamHandler()
    # Readers and models quote the text that they warn of.
    log.addFilter(lambda record: record.name.startswith(_LOGGERS_THAT_QUOTE_NO_TEXT))
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[log], force=True)
    logging.captureWarnings(True)
    server = Server(app)
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, server.handle_exit)
    print(announcement, flush=True)
    server.run([listener])
    _let_signals_kill()


def _let_signals_kill() -> None:
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_DFL)

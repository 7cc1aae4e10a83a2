"""`ner-plugins serve`: answer requests for a model over HTTP."""

import argparse
import os
from pathlib import Path

from ner_plugins.server.app import create_app
from ner_plugins.server.gate import TOKEN_VARIABLE
from ner_plugins.server.listening import address_of, listen, serve, url_of
from ner_plugins.workflows.loading import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a model.ner or a model.tar.gz")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help=f"the address to listen on (default: %(default)s); one that other machines can reach "
        f"needs a token in the environment variable {TOKEN_VARIABLE}",
    )
    parser.add_argument(
        "--port", type=int, default=8000, help="0 takes any free one (default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> None:
    token = os.environ.get(TOKEN_VARIABLE)
    token = None if token is None else token.strip()
    # The port comes first, since an archive takes seconds to load.
    with listen(address_of(arguments.host, arguments.port, token)) as listener:
        name = arguments.model.name
        app = create_app(load(arguments.model), name, token)
        serve(app, listener, f"serving {name} at {url_of(listener)} until Ctrl-C")

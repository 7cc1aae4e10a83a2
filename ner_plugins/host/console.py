"""What the `allennlp` command shows: a log kept off screen, and bars only where they help."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from allennlp.common import Tqdm
from allennlp.common import logging as host_logging
from allennlp.common.util import SigTermReceived
from tqdm import tqdm

from ner_plugins.core.files import PathLike, discard_output
from ner_plugins.host.last_words import report_briefly

# The `type` of a config that trains with a quiet console.
QUIET_TRAINING = "ner_plugins"

# The host gives these in a healthy run.
_IDLE_WARNINGS = re.compile(
    "completed its entire epoch|patience was set to None|Parameter local_rank for class"
    "|vocabulary serialization directory|When constructing parameter groups"
)

_host_prepare_logging = host_logging.prepare_global_logging


def quiet_console() -> None:
    """Leave the screen to warnings and errors. The log file still gets everything."""
    for handler in logging.getLogger().handlers:
        if type(handler) is logging.StreamHandler:
            handler.stream = sys.stderr
            handler.setLevel(max(handler.level, logging.WARNING))
            handler.setFormatter(logging.Formatter())
            handler.addFilter(lambda record: not _IDLE_WARNINGS.search(record.getMessage()))


@contextmanager
def host_bars(**options: Any) -> Iterator[None]:
    """Give these tqdm options to every progress bar that the host starts."""
    original = Tqdm.tqdm
    Tqdm.tqdm = partial(original, **options)
    try:
        yield
    finally:
        Tqdm.tqdm = original


def say(line: str, stream: TextIO) -> None:
    """A run outlives a reader that has had enough of its lines, such as `head`."""
    try:
        tqdm.write(line, file=stream)
        stream.flush()
    except BrokenPipeError:
        discard_output(stream)


def _bear_failure(handler: logging.StreamHandler, record: logging.LogRecord) -> None:
    """logging would print a traceback for each line that a full disk or a closed pipe refuses."""
    error = sys.exc_info()[1]
    if isinstance(error, BrokenPipeError):
        discard_output(handler.stream)
    elif isinstance(error, SigTermReceived):
        raise error
    elif not isinstance(error, OSError):
        logging.Handler.handleError(handler, record)


def _prepare_logging(serialization_dir: PathLike, rank: int = 0, world_size: int = 1) -> None:
    _host_prepare_logging(serialization_dir, rank, world_size)  # This replaces the hook.
    report_briefly(serialization_dir)
    for handler in logging.getLogger().handlers:
        handler.handleError = partial(_bear_failure, handler)  # type: ignore[method-assign, arg-type]
    config = Path(serialization_dir, "config.json")
    if config.exists() and json.loads(config.read_bytes()).get("type") == QUIET_TRAINING:
        quiet_console()


host_logging.prepare_global_logging = _prepare_logging

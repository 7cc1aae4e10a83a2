"""What the `allennlp` command shows: a user's mistake as one message, and a log kept off screen."""

import json
import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any

from allennlp import commands
from allennlp.common import Tqdm
from allennlp.common import logging as host_logging
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived
from torch.multiprocessing import ProcessRaisedException

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike
from ner_plugins.resources.sources import with_download_advice

# The `type` of a config that trains with a quiet console.
QUIET_TRAINING = "ner_plugins"

_MISTAKES = (InputError, ConfigurationError, FileNotFoundError)
# A worker's exception reaches its parent as the text of a traceback.
_WORKER_MISTAKE = re.compile(rf"\n[\w.]*(?:{'|'.join(m.__name__ for m in _MISTAKES)}): (.*)\n\Z")
# The host gives these in a healthy run.
_IDLE_WARNINGS = re.compile(
    "completed its entire epoch|patience was set to None|Parameter local_rank for class"
    "|vocabulary serialization directory"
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


def _brief_message(error: BaseException) -> str | None:
    if isinstance(error, _MISTAKES):
        return f"error: {with_download_advice(error)}"
    if isinstance(error, ProcessRaisedException) and (found := _WORKER_MISTAKE.search(str(error))):
        return f"error: {found[1]}"
    return "interrupted" if isinstance(error, KeyboardInterrupt | SigTermReceived) else None


def _report(
    usual_hook: Callable[..., Any],
    kind: type[BaseException],
    error: BaseException,
    trace: TracebackType | None,
) -> None:
    # A program that uses us as a library keeps its tracebacks.
    in_command = any(
        frame.f_code is commands.main.__code__ for frame, _ in traceback.walk_tb(trace)
    )
    if not in_command or (message := _brief_message(error)) is None:
        usual_hook(kind, error, trace)
        return
    quiet_console()
    logging.getLogger(__name__).info("stopped", exc_info=error)
    print(message, file=sys.stderr)


def _prepare_logging(serialization_dir: PathLike, rank: int = 0, world_size: int = 1) -> None:
    _host_prepare_logging(serialization_dir, rank, world_size)  # This replaces the hook.
    sys.excepthook = partial(_report, sys.excepthook)
    config = Path(serialization_dir, "config.json")
    if config.exists() and json.loads(config.read_bytes()).get("type") == QUIET_TRAINING:
        quiet_console()


host_logging.prepare_global_logging = _prepare_logging
sys.excepthook = partial(_report, sys.excepthook)

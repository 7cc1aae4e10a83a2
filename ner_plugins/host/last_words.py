"""How the `allennlp` command ends on a mistake, a signal or a full disk: with one line."""

import logging
import multiprocessing
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import TracebackType
from typing import Any

from allennlp import commands
from allennlp.common.checks import ConfigurationError
from allennlp.common.util import SigTermReceived
from torch.multiprocessing import ProcessRaisedException

from ner_plugins.core.errors import InputError, described
from ner_plugins.core.files import NO_ROOM, PathLike, discard_output
from ner_plugins.resources.sources import with_download_advice

_MISTAKES = (InputError, ConfigurationError, OSError)
# A worker's exception reaches its parent as the text of a traceback.
_WORKER_MISTAKE = re.compile(
    r"\n[\w.]*(?:InputError|MissingFile|ConfigurationError|FileNotFoundError|OSError): (.*)\n\Z"
)
# torch reports a failed write in these words, without the system's reason.
_FAILED_SAVE = re.compile("PytorchStreamWriter failed|unexpected pos")


def report_briefly(run_folder: PathLike | None = None) -> None:
    sys.excepthook = partial(_report, sys.excepthook, run_folder)


def _report(
    usual_hook: Callable[..., Any],
    run_folder: PathLike | None,
    kind: type[BaseException],
    error: BaseException,
    trace: TracebackType | None,
) -> None:
    # A program that uses us as a library keeps its tracebacks.
    in_command = any(
        frame.f_code is commands.main.__code__ for frame, _ in traceback.walk_tb(trace)
    )
    if in_command and isinstance(error, BrokenPipeError):
        discard_output(sys.stdout)
    elif in_command and (message := _brief_message(error, run_folder)):
        _log_off_screen(error)
        print(message, file=sys.stderr)
        if isinstance(error, SigTermReceived):
            _stop_workers()
    else:
        usual_hook(kind, error, trace)


def _brief_message(error: BaseException, run_folder: PathLike | None) -> str | None:
    option = "--recover in place of --force" if {"-f", "--force"} & {*sys.argv} else "--recover"
    going_on = f"; to go on, repeat the command with {option}" if run_folder else ""
    if isinstance(error, KeyboardInterrupt | SigTermReceived):
        return f"interrupted{going_on}"
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        place = error.filename or run_folder or "the output"
        return f"error: {place}: {error.strerror}{going_on}"
    if run_folder and _FAILED_SAVE.search(str(error)):
        return f"error: {run_folder}: no weights could be saved, as on a full disk{going_on}"
    if isinstance(error, _MISTAKES):
        return f"error: {described(with_download_advice(error))}"
    if isinstance(error, ProcessRaisedException) and (found := _WORKER_MISTAKE.search(str(error))):
        return f"error: {found[1]}"
    return None


def _stop_workers() -> None:
    """Ctrl-C reaches them by itself, and lets them tidy up. A job in the background ignores it."""
    is_ignored = signal.getsignal(signal.SIGINT) is signal.SIG_IGN
    for worker in multiprocessing.active_children():
        if worker.pid:
            os.kill(worker.pid, signal.SIGTERM if is_ignored else signal.SIGINT)


def _log_off_screen(error: BaseException) -> None:
    root = logging.getLogger()
    root.handlers = [each for each in root.handlers if type(each) is not logging.StreamHandler]
    logging.getLogger(__name__).info("stopped", exc_info=error)


report_briefly()

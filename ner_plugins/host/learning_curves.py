"""Learning curves give way on a full disk, and the next checkpoint stops the run with a message.

tensorboardX writes in a thread. A failure ends that thread with a traceback, and training then
waits for ever on the thread's full queue.
"""

from collections.abc import Callable
from typing import Any

from tensorboardX.record_writer import RecordWriter

from ner_plugins.core.files import NO_ROOM


def _giving_way(step: Callable[..., None]) -> Callable[..., None]:
    def attempt(*arguments: Any) -> None:
        try:
            step(*arguments)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise

    return attempt


for _step in ("write", "flush", "close"):
    setattr(RecordWriter, _step, _giving_way(getattr(RecordWriter, _step)))

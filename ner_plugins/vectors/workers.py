"""Running a stream of jobs side by side, and showing how far they are."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future

from tqdm import tqdm


def stream_map[Job, Outcome](
    executor: Executor, function: Callable[[Job], Outcome], jobs: Iterable[Job], workers: int
) -> Iterator[Outcome]:
    """`executor.map`, but drawing only a few jobs ahead, so that the stream is never held whole."""
    pending: deque[Future[Outcome]] = deque()
    for job in jobs:
        pending.append(executor.submit(function, job))
        if len(pending) > 2 * workers:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def progress(description: str, total: int | None, unit: str) -> tqdm:
    """A bar with the time left. It keeps quiet for short jobs, and writes seldom to a log file."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(
        desc=description,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        mininterval=interval,
        delay=1,
    )

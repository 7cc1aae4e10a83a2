"""The queue in front of the model. Requests that wait together are labelled in one batch."""

import asyncio
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http import HTTPStatus
from itertools import islice

from starlette.requests import ClientDisconnect

from ner_plugins.core.document import Document
from ner_plugins.features.batching import BATCH_CHARACTERS
from ner_plugins.server.messages import Posted, Refusal
from ner_plugins.workflows.loading import Annotator

MAX_WAITING_REQUESTS = 256
MAX_WAITING_BYTES = 20_000_000
# Asking whether a client has left takes time, so it is asked only after such a wait.
_LONG_WAIT_SECONDS = 1.0


@dataclass(slots=True)
class _Job:
    documents: list[Document]
    posted: Posted
    result: asyncio.Future[list[Document]] = field(default_factory=asyncio.Future)
    arrived: float = field(default_factory=time.monotonic)


class Batcher:
    """The model runs in a thread of its own, so that the server answers while it works."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator = annotator
        self._thread = ThreadPoolExecutor(1, "model")
        self._waiting: deque[_Job] = deque()
        self._waiting_bytes = 0
        self._work: asyncio.Task[None] | None = None

    async def annotate(self, documents: list[Document], posted: Posted) -> list[Document]:
        if (
            len(self._waiting) >= MAX_WAITING_REQUESTS
            or self._waiting_bytes + posted.size > MAX_WAITING_BYTES
        ):
            message = "the model's queue is full; ask again shortly, or send fewer at a time"
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, message, {"Retry-After": "1"})
        job = _Job(documents, posted)
        self._waiting.append(job)
        self._waiting_bytes += posted.size
        if self._work is None or self._work.done():
            self._work = asyncio.create_task(self._empty_queue())
        return await job.result

    async def _empty_queue(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            await self._let_arrivals_in()
            jobs = await self._next_batch()
            outcomes = await loop.run_in_executor(self._thread, self._outcomes, jobs)
            for job, outcome in zip(jobs, outcomes, strict=True):
                _settle(job, outcome)

    async def _let_arrivals_in(self) -> None:
        """Read the requests that have already come. No timer runs, so a lone one never waits."""
        seen = 0
        while seen < len(self._waiting):
            seen = len(self._waiting)
            # One turn of the loop sends answers, one reads sockets, and one runs the handlers.
            for _ in range(3):
                await asyncio.sleep(0)

    async def _next_batch(self) -> list[_Job]:
        jobs, size = [], 0
        while self._waiting and size < BATCH_CHARACTERS:
            job = self._waiting.popleft()
            self._waiting_bytes -= job.posted.size
            if (
                time.monotonic() - job.arrived > _LONG_WAIT_SECONDS
                and await job.posted.client_left()
            ):
                _settle(job, ClientDisconnect())
            elif not job.result.cancelled():
                jobs.append(job)
                size += job.posted.size
        return jobs

    def _outcomes(self, jobs: list[_Job]) -> list[list[Document] | Exception]:
        try:
            found = iter(self._annotator.pipe([each for job in jobs for each in job.documents]))
            return [list(islice(found, len(job.documents))) for job in jobs]
        except Exception as error:
            if len(jobs) == 1:
                return [error]
        # Each goes alone, so that no request fails for another's text, or gets to see it.
        return [self._outcomes([job])[0] for job in jobs]


def _settle(job: _Job, outcome: list[Document] | Exception) -> None:
    if job.result.cancelled():
        return
    if isinstance(outcome, Exception):
        job.result.set_exception(outcome)
    else:
        job.result.set_result(outcome)

"""The server's queues, which the page and the API share. A job can be watched, and ended, at any moment."""

import asyncio
import contextlib
import contextvars
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any

from core.errors import LimnerError
from core.system.cancellation import Cancelled, Token
from core.tool import Frames, Result

QUEUE_LENGTH = 40
_PREVIEW_INTERVAL = 0.7
_POLL_SECONDS = 0.01
_GRACE_SECONDS = 1.5
"""A cancelled job that is inside a long library call gives up its place after this, and ends when the call does."""
_ABANDONED_SECONDS = 15
_WIDTHS = {"files": 2}
"""Every other queue runs one job at a time, since one job already uses every core."""


class Job:
    """Runs `work` on a thread of its own, and keeps what it yields in `updates`."""

    def __init__(self, work: Callable[["Job"], Iterator[Any]], uploads: Collection[Path]) -> None:
        self.uploads, self.token = uploads, Token()
        self.updates: list[Any] = []
        self.place: int | None = 0
        """In its queue, from 1. None once it has started."""
        self.error: LimnerError | None = None
        self.finished = self.keep = False
        self.watched = self.cancelled_at = time.monotonic()
        self._work: Callable[[Job], Iterator[Any]] | None = work

    def cancel(self, keep: bool = False) -> None:
        """With `keep`, the work may still hand over what it has."""
        if not self.token.cancelled:
            self.keep, self.cancelled_at = keep, time.monotonic()
            self.token.cancel()

    @property
    def version(self) -> list[Any]:
        """Changes whenever there is something new to see."""
        return [self.place, len(self.updates), int(self.finished)]

    async def changed(self, version: Any, seconds: float) -> None:
        """Wait until the job has moved on from that version, or that long."""
        deadline = time.monotonic() + seconds
        while self.version == version and time.monotonic() < deadline:
            await asyncio.sleep(_POLL_SECONDS)
        self.watched = time.monotonic()

    def run(self) -> None:
        """To its end, whatever that is."""
        # The work holds the job's inputs, which should go when it ends.
        work, self._work = self._work, None
        try:
            with self.token.scope():
                self.token.check()
                for update in work(self) if work else ():
                    self.updates.append(update)
        except Cancelled:
            pass
        except LimnerError as error:
            self.error = type(error)(*error.args)
        except Exception:
            logging.getLogger("limner").exception("A job failed")
            self.error = LimnerError("Limner failed on this input, through a fault of its own; try another")
        self.finished = True


class Queues:
    """First come, first served, within each queue."""

    def __init__(self) -> None:
        self._jobs: defaultdict[str, list[Job]] = defaultdict(list)
        self._changed = threading.Condition()
        self.submitted = 0

    def submit(self, queue: str, work: Callable[[Job], Iterator[Any]], uploads: Collection[Path]) -> Job:
        """The job runs in the caller's context, from which ZeroGPU learns whose quota to use."""
        job = Job(work, uploads)
        with self._changed:
            if sum(each.place is not None for each in self.jobs()) >= QUEUE_LENGTH:
                raise LimnerError("Queue is full; try again in a minute")
            self._jobs[queue].append(job)
            self.submitted += 1
            self._advance(queue)
        threading.Thread(target=contextvars.copy_context().run, args=(self._run, queue, job), daemon=True).start()
        return job

    def jobs(self) -> list[Job]:
        """All that wait or run."""
        with self._changed:
            return [job for jobs in self._jobs.values() for job in jobs]

    def cancel_abandoned(self) -> None:
        """End the jobs that nobody has watched for a while: their page was closed."""
        for job in self.jobs():
            if time.monotonic() - job.watched > _ABANDONED_SECONDS:
                job.cancel()

    def _run(self, queue: str, job: Job) -> None:
        with self._changed:
            while job.place is not None and not job.token.cancelled:
                self._changed.wait(0.1)
                self._advance(queue)
        job.run()
        with self._changed:
            self._jobs[queue].remove(job)
            self._advance(queue)
            self._changed.notify_all()

    def _advance(self, queue: str) -> None:
        limit = time.monotonic() - _GRACE_SECONDS
        ahead = [job for job in self._jobs[queue] if not job.token.cancelled or job.cancelled_at > limit]
        for place, job in enumerate(ahead, 1 - _WIDTHS.get(queue, 1)):
            job.place = place if place > 0 and job.place is not None else None


def paced(frames: Frames, token: Token) -> Frames:
    """The result, the milestones, each stage's first picture, and one or two previews a second of the rest."""
    shown, showing = 0.0, None
    with contextlib.closing(frames):
        for frame in frames:
            if isinstance(frame, Result):
                yield frame
                continue
            token.check()
            kind = frame.stage, frame.view is None
            if frame.milestone or kind != showing or time.monotonic() - shown >= _PREVIEW_INTERVAL:
                shown, showing = time.monotonic(), kind
                yield frame

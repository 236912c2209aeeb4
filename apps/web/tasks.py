"""The page's whole conversation with the server.

The page names a task with an id of its own, and watches it. Every answer holds the task's whole state, and asking
again for a task that the server knows starts nothing, so a lost request or answer does no harm.
"""

import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from apps.web.cache import Cache, MissingUploadError
from apps.web.jobs import Job, Queues, paced
from apps.web.orders import Id, Order
from core import project
from core.catalog import BY_NAME
from core.errors import IncompleteError, LimnerError, OptionError
from core.media import encode, pyramid
from core.media.book import book_in
from core.media.file import File
from core.media.picture import read_picture
from core.request import Request, page_of, picture_of
from core.system import compiling
from core.system.cancellation import Cancelled, Token
from core.tool import Preview, Result, finish, result_of

_WATCH_SECONDS, _TASK_SECONDS = 4, 60
_KEPT_SECONDS, _KEPT_PIXELS, _LEAST_PIXELS = 180, 60_000_000, 1_500_000
"""Results wait in memory for their downloads. One that has gone is made again from its order."""

State = dict[str, Any]


class Task(BaseModel):
    """`show`, `open` and `select` take a file. `run` takes an order, and `export` also `what` to make of its result."""

    id: Id
    kind: Literal["show", "open", "select", "run", "export"] | None = None
    file: dict[str, str] = {}
    order: Order | None = None
    what: str = ""
    page: int | None = None
    point: tuple[float, float] = (0, 0)
    version: Any = None


@dataclass
class _Kept:
    request: Request
    result: Result[Any]
    used: float


class Tasks:
    """Its public methods are the page's server functions."""

    def __init__(self, cache: Cache, queues: Queues) -> None:
        self._cache, self._queues, self._lock = cache, queues, threading.Lock()
        self._jobs: dict[str, Job] = {}
        self._kept: dict[str, _Kept] = {}

    async def watch(self, asked: Any) -> State:
        """Start the task unless it is known, and answer once its state is not that of `version`."""
        try:
            task = Task.model_validate(asked)
            if (job := self._jobs.get(task.id)) is None:
                if task.kind is None:
                    return {"status": "unknown"}
                job = self._jobs[task.id] = self._submit(task)
        except ValidationError:
            return _failed(LimnerError("the page sent something that this server cannot read; reload it"))
        except LimnerError as error:
            return _failed(error)
        await job.changed(task.version, _WATCH_SECONDS)
        version = job.version
        latest: State = job.updates[version[1] - 1] if version[1] else {"status": "running"}
        if latest["status"] == "running" and compiling.is_compiling():
            latest = latest | {"stage": compiling.NOTICE}
        if version[2] and latest["status"] != "done":
            latest = {"status": "stopped" if job.keep else "unknown"} if job.error is None else _failed(job.error)
            if not job.keep:
                self._jobs.pop(task.id, None)
        return ({"status": "queued", "place": job.place} if job.place and not version[2] else latest) | {
            "version": version
        }

    async def stop(self, asked: Any) -> State:
        """End a task, even one whose start is still on its way. With `keep`, it ends with its result so far."""
        name = str(asked["id"])[:64]
        if name not in self._jobs:
            self._jobs[name] = Job(lambda _: iter(()), ())
            self._jobs[name].finished = True
        self._jobs[name].cancel(keep=bool(asked.get("keep")))
        self._jobs[name].keep |= self._jobs[name].finished
        return {"status": "stopped"}

    def forget_old(self) -> bool:
        """Whether any result was let go."""
        now = time.monotonic()
        for name, job in list(self._jobs.items()):
            if job.finished and now - job.watched > _TASK_SECONDS:
                self._jobs.pop(name, None)
        with self._lock:
            count, pixels = len(self._kept), 0
            for number, (name, kept) in enumerate(sorted(self._kept.items(), key=lambda item: -item[1].used)):
                pixels += max(kept.result.facts.size[0] * kept.result.facts.size[1], _LEAST_PIXELS)
                if now - kept.used > _KEPT_SECONDS or (number and pixels > _KEPT_PIXELS):
                    del self._kept[name]
            return len(self._kept) < count

    def files_in_use(self) -> list[Path]:
        """The uploads that kept results may still read."""
        return [path for kept in list(self._kept.values()) for path in kept.request.sources]

    def _submit(self, task: Task) -> Job:
        if task.order is None:
            file = self._cache.uploaded(task.file.get("path"))
            on_file = {"open": self._open, "select": self._select}.get(task.kind or "", self._show)
            return self._queues.submit("files", partial(on_file, file, task), [file])
        ready = task.order.id in self._kept or (task.order.base is not None and task.order.base.id in self._kept)
        work = partial(self._run if task.kind == "run" else self._export, task.order, task)
        return self._queues.submit(
            "files" if ready else task.order.declaration.queue, work, task.order.uploads(self._cache)
        )

    def _show(self, file: Path, task: Task, _: Job) -> Iterator[State]:
        book = book_in(given := File.at(file))
        picture = picture_of(page_of(given, book, task.page))
        levels = pyramid.levels(picture, detail=task.what == "levels")
        yield {
            "status": "done",
            "size": picture.size,
            "frames": picture.frames,
            "pages": book and len(book.pages),
            "levels": self._pictures(levels),
        }

    def _select(self, file: Path, task: Task, _: Job) -> Iterator[State]:
        from core.edit.select import outline_at

        outline = finish(outline_at(picture_of(File.at(file)), *task.point))
        yield {"status": "done", "points": outline.round(2).tolist()}

    def _open(self, file: Path, task: Task, _: Job) -> Iterator[State]:
        work = project.read(File.at(file))
        given: dict[str, Any] = {"image": work.image, **work.inputs}
        if work.drawing is not None:
            given = {name: given[name] for name in given.keys() - {"image", "mask", "hints"}} | {
                **work.drawing.unmarked
            }

        def sent(each: project.Given) -> Any:
            if isinstance(each, tuple):
                return list(map(sent, each))
            return (
                each
                if isinstance(each, str)
                else {"path": str(self._cache.put(each.name, each.read())), "name": each.name}
            )

        options = BY_NAME[work.tool].validate(work.options).model_dump(mode="json")
        strokes = [stroke.model_dump(exclude_defaults=True) for stroke in work.drawing.strokes] if work.drawing else []
        files = {name: sent(each) for name, each in given.items()}
        yield {"status": "done", "tool": work.tool, "options": options, "files": files, "strokes": strokes}

    def _run(self, order: Order, _: Task, job: Job) -> Iterator[State]:
        started, request, so_far = time.monotonic(), self._request(order), None
        state: State = {"status": "running"}

        def remembering() -> Any:
            nonlocal so_far
            for frame in self._frames(order, request):
                so_far = (frame.so_far or so_far) if isinstance(frame, Preview) else so_far
                yield frame

        try:
            for frame in paced(remembering(), job.token):
                if isinstance(frame, Result):
                    yield self._done(order, request, frame, started)
                else:
                    state = state | {"stage": frame.stage, "progress": frame.progress, "keeps": so_far is not None}
                    state |= {"preview": str(self._cache.preview(frame.view()))} if frame.view else {}
                    yield state
        except Cancelled:
            if job.keep and so_far is not None:
                with Token().scope():
                    result = so_far()
                    yield self._done(
                        order,
                        request,
                        replace(result, summary=f"Stopped early · {result.summary}"),
                        started,
                        stopped=True,
                    )

    def _export(self, order: Order, task: Task, _: Job) -> Iterator[State]:
        kept = self._result(order)
        result, (kind, _slash, name) = kept.result, task.what.partition(":")
        if kind == "levels":
            picture = read_picture(File("result", result.encoders["png"]))
            yield {"status": "done", "levels": self._pictures(pyramid.levels(picture, detail=True))}
        elif kind == "picture" and name in result.pictures:
            yield {"status": "done", "levels": self._pictures([result.pictures[name]()])}
        else:
            file = self._cache.put(f"{kept.request.output_stem}.{task.what[:10]}", result.encode(task.what[:10]))
            yield {"status": "done", "path": str(file), "name": file.name}

    def _request(self, order: Order) -> Request:
        if order.base is None:
            return order.request(self._cache)
        return self._result(order.base).request.followed_by(order.checked_values(self._cache))

    def _frames(self, order: Order, request: Request) -> Any:
        if order.base is None:
            yield from request.run()
        else:
            yield request.finished(self._result(order.base).result, request.pending)

    def _result(self, order: Order) -> _Kept:
        if (kept := self._kept.get(order.id)) is None:
            request = self._request(order)
            kept = self._keep(order, request, result_of(self._frames(order, request)))
        kept.used = time.monotonic()
        return kept

    def _keep(self, order: Order, request: Request, result: Result[Any]) -> _Kept:
        with self._lock:
            self._kept[order.id] = kept = _Kept(request, result, time.monotonic())
        self.forget_old()
        return kept

    def _done(
        self, order: Order, request: Request, result: Result[Any], started: float, stopped: bool = False
    ) -> State:
        levels = self._pictures([result.view()])
        self._keep(order, request, result)
        facts = {
            "summary": result.summary,
            "facts": result.facts.model_dump(mode="json"),
            "pictures": list(result.pictures),
        }
        return {"status": "done", "levels": levels, "seconds": time.monotonic() - started, "stopped": stopped, **facts}

    def _pictures(self, levels: Any) -> list[State]:
        return [{"path": str(self._cache.put("view.png", encode.png(each))), "width": each.shape[1]} for each in levels]


def _failed(error: LimnerError) -> State:
    status = {MissingUploadError: "missing", IncompleteError: "incomplete"}.get(type(error), "failed")
    if isinstance(error, OptionError):
        return {"status": status, "option": error.option, "message": error.problem}
    return {"status": status, "message": str(error)}

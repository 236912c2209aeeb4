"""The right-hand side of every tab: progress, the live picture, Stop, before and after, and downloads."""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import gradio as gr
from gradio.components import Component

from apps.web import status
from apps.web.jobs import Outbox, outbox, queue_of
from apps.web.zero_gpu import frames_of
from core.errors import LimnerError
from core.media.encode import writable
from core.media.picture import read_picture
from core.tool import Frames, Preview, Result, Tool

Form = Mapping[Component, Any]
Updates = dict[Any, Any]

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
"""For the page's own events."""
DESTINATIONS = {"edit": "Vector edit", "pattern": "Pattern", "paint": "Paint", "manga": "Manga", "garment": "Fabric"}
"""Where a result can go next, by the id of the tab."""

_FORMAT_LABELS = {"webp": "Time-lapse", "ora": "Layers (ORA)"}


@dataclass(frozen=True)
class Request:
    """A tool, its picture, and its other values."""

    tool: Tool
    image: Path
    values: Mapping[str, Any]


class Panel(Protocol):
    """What a tab shows under its result. The result itself is not kept, since a page can take a gigabyte."""

    outputs: list[Any]

    def describe(self, result: Result, request: Request, box: Outbox) -> Updates:
        """Bring the panel up to date."""


@dataclass
class _Job:
    """One visitor's job. Stop sets the flag and the job ends itself, so no late preview can follow its result."""

    stopped: bool = False

    def stop(self) -> None:
        self.stopped = True

    def until_stopped(self, frames: Frames) -> Frames:
        """The frames, cut short by the result so far if Stop is pressed."""
        so_far = None
        with contextlib.closing(frames):
            for frame in frames:
                if isinstance(frame, Preview):
                    so_far = frame.so_far or so_far
                    if self.stopped:
                        break
                yield frame
            else:
                return
        if so_far is not None:
            result = so_far()
            yield replace(result, summary=f"Stopped early · {result.summary}")


class Workbench:
    """Lays itself out where it is made. `connect` then ties it to a tab's form."""

    def __init__(self, *tools: Tool, before: int = 15) -> None:
        """Jobs wait in the first tool's queue. `before` is the percentage of the input that shows at first."""
        self._tool, self._job = tools[0], gr.State(_Job())
        self.panel: Panel | None = None
        self._status = gr.HTML(status.EMPTY, elem_classes="limner-status")
        shown: dict[str, Any] = {"visible": "hidden", "show_label": False, "interactive": False}
        self._live = gr.Image(buttons=[], elem_classes="limner-live", **shown)
        self._compare = gr.ImageSlider(
            max_height=640, slider_position=before, elem_classes="limner-compare", buttons=["fullscreen"], **shown
        )
        self._stop = gr.Button("Stop and keep", variant="stop", visible="hidden")
        with gr.Row(elem_classes="limner-downloads"):
            self.downloads = {
                name: gr.DownloadButton(
                    _FORMAT_LABELS.get(name, name.upper()), visible="hidden", size="md", min_width=90
                )
                for name in dict.fromkeys(name for tool in tools for name in tool.formats)
            }
        with gr.Row(visible=False, elem_classes="limner-onward") as self._onward:
            self.onward = {
                tab: gr.Button(f"→ {label}", size="sm", min_width=0, scale=0) for tab, label in DESTINATIONS.items()
            }
        self._results = [self._compare, self._onward, *self.downloads.values()]
        # Outside the queue, so that Stop works when the queue is full.
        self._stop.click(_Job.stop, self._job, queue=False, **PRIVATE)

    @property
    def outputs(self) -> list[Any]:
        """All that a job may change."""
        return [self._status, self._live, self._stop, *self._results, *(self.panel.outputs if self.panel else ())]

    def connect(
        self,
        triggers: Sequence[Any],
        form: Sequence[Component],
        read: Callable[[Form, Outbox], Request],
        live: bool = False,
        queue: Tool | None = None,
    ) -> None:
        """Run a job on `triggers`. `read` may put files in the box for it. A `live` job leaves the page where it is."""

        def run(values: Form) -> Iterator[Updates]:
            job = values[self._job]
            job.stopped = False
            try:
                with outbox("form") as scratch:
                    request = read(values, scratch)
                    frames = frames_of(request.tool, request.image, request.values, job.until_stopped)
                    yield from self._work(request, frames, live)
            except LimnerError as error:
                yield self.failure(error)

        # Gradio's own indicator tells a waiting visitor their place in the queue.
        waiting = {"show_progress": "minimal", "show_progress_on": self._status, "scroll_to_output": True}
        manner = PRIVATE | queue_of(queue or self._tool) | ({"trigger_mode": "always_last"} if live else waiting)
        for on in triggers:
            on(run, {*form, self._job}, self.outputs, **manner)

    def cleared(self) -> Updates:
        """Take an error off the page. An earlier result stays until the next one replaces it."""
        return {self._status: ""}

    def failure(self, error: LimnerError) -> Updates:
        """Show an error, and leave the form and any earlier result as they are."""
        return {self._status: status.error(str(error)), **_hidden(self._stop, self._live)}

    def present(self, request: Request, result: Result, note: str = "", live: bool = False) -> Iterator[Updates]:
        """Show a result at once, then offer each download as it is encoded."""
        after = result.view()
        before = read_picture(request.image).pixels((after.shape[1], after.shape[0]))
        with outbox(request.tool.output_stem(request.image)) as box:
            pair = box.picture(before, "before"), box.picture(after, "after")
            yield {
                **_hidden(self._live, self._stop),
                # Between strokes the buttons stay, or the page would jump.
                **({} if live else _hidden(self._onward, *self.downloads.values())),
                self._status: status.done(result.summary + note),
                self._compare: gr.update(value=pair, visible=True),
            }
            for name, path in box.files(result, list(filter(writable, result.encoders))):
                yield {self.downloads[name]: gr.update(value=path, visible=True)}
            yield {
                self._onward: gr.update(visible=True),
                **(self.panel.describe(result, request, box) if self.panel else {}),
            }

    def _work(self, request: Request, frames: Frames, live: bool) -> Iterator[Updates]:
        started, clock = time.monotonic(), status.Clock()
        with outbox("preview") as box, contextlib.closing(frames):
            for frame in frames:
                if isinstance(frame, Result):
                    yield from self.present(request, frame, f" · {time.monotonic() - started:.1f} s", live)
                    return
                if live:
                    continue
                updates: Updates = {self._status: clock.bar(frame), self._stop: gr.update(visible=True)}
                if frame.view is not None:
                    updates |= _hidden(*self._results)
                    updates[self._live] = gr.update(value=box.preview(frame.view()), visible=True)
                yield updates
        yield _hidden(self._live, self._stop) | {self._status: status.done("Stopped.")}


def _hidden(*components: Any) -> Updates:
    """A hidden component keeps its value on the page. A row cannot be hidden, only left out."""
    return {
        component: gr.update(visible=False if isinstance(component, gr.Row) else "hidden") for component in components
    }

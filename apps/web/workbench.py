"""The right-hand side of every tab: progress, the live picture, Stop, before and after, and downloads."""

import contextlib
import html
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component

from apps.web.jobs import Outbox, outbox, paced, queue_of
from core.errors import LimnerError
from core.media.encode import writable
from core.media.picture import read_picture
from core.tool import Frames, Preview, Result, Tool

Form = Mapping[Component, Any]
Updates = dict[Any, Any]
Request = tuple[Path, Mapping[str, Any]]
"""The picture, and the tool's values."""

PRIVATE: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
"""For the page's own events."""

_FORMAT_LABELS = {"webp": "Time-lapse"}
_EMPTY = '<div class="limner-empty">Your result will appear here.</div>'


@dataclass(frozen=True)
class Shown:
    """The result on a visitor's page, and the file that it came from."""

    result: Result
    image: Path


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

    def __init__(self, tool: Tool) -> None:
        self._job = gr.State(_Job())
        self.shown = gr.State(None)
        self._status = gr.HTML(_EMPTY, elem_classes="limner-status")
        shown: dict[str, Any] = {"visible": "hidden", "show_label": False, "interactive": False}
        self._live = gr.Image(buttons=[], elem_classes="limner-live", **shown)
        self._compare = gr.ImageSlider(
            max_height=640, slider_position=15, elem_classes="limner-compare", buttons=["fullscreen"], **shown
        )
        self._stop = gr.Button("Stop and keep", variant="stop", visible="hidden")
        with gr.Row(elem_classes="limner-downloads"):
            self._downloads = {
                name: gr.DownloadButton(
                    _FORMAT_LABELS.get(name, name.upper()), visible="hidden", size="md", min_width=90
                )
                for name in tool.formats
            }
        self.outputs = [self._status, self._live, self._compare, self._stop, self.shown, *self._downloads.values()]
        self._stop.click(_Job.stop, self._job, concurrency_limit=None, **PRIVATE)

    def connect(
        self, tool: Tool, triggers: Sequence[Any], form: Sequence[Component], read: Callable[[Form, Outbox], Request]
    ) -> list[Any]:
        """Run a tool on `triggers`. `read` turns the form into a request, and may put files in the box for it."""

        def run(values: Form) -> Iterator[Updates]:
            job = values[self._job]
            job.stopped = False
            try:
                with outbox(tool, Path("form")) as scratch:
                    image, request = read(values, scratch)
                    yield from self._work(tool, image, job.until_stopped(tool.run(image, request)))
            except LimnerError as error:
                yield self.failure(error)

        # Gradio's own indicator tells a waiting visitor their place in the queue.
        waiting = PRIVATE | {"show_progress": "minimal", "show_progress_on": self._status, "scroll_to_output": True}
        return [on(run, {*form, self._job}, self.outputs, **queue_of(tool), **waiting) for on in triggers]

    def cleared(self) -> Updates:
        """Take an error off the page. An earlier result stays until the next one replaces it."""
        return {self._status: ""}

    def failure(self, error: LimnerError) -> Updates:
        """Show an error, and leave the form and any earlier result as they are."""
        message = f'<div class="limner-error" role="alert">{html.escape(str(error))}</div>'
        return {self._status: message, self._stop: gr.update(visible="hidden")}

    def present(self, tool: Tool, result: Result, image: Path, note: str = "") -> Iterator[Updates]:
        """Show a result at once, then offer each download as it is encoded."""
        after = result.view()
        before = read_picture(image).pixels((after.shape[1], after.shape[0]))
        with outbox(tool, image) as box:
            yield {
                **self._hidden(self._live, self._stop, *self._downloads.values()),
                self._status: f'<div class="limner-done">{html.escape(result.summary)}{note}</div>',
                self._compare: gr.update(
                    value=(box.picture(before, "before"), box.picture(after, "after")), visible=True
                ),
                self.shown: Shown(result, image),
            }
            for name, path in box.files(result, list(filter(writable, result.encoders))):
                yield {self._downloads[name]: gr.update(value=path, visible=True)}

    def _work(self, tool: Tool, image: Path, frames: Frames) -> Iterator[Updates]:
        started, clock = time.monotonic(), _Clock()
        with outbox(tool, image) as box:
            for frame in paced(frames):
                if isinstance(frame, Result):
                    yield from self.present(tool, frame, image, f" · {time.monotonic() - started:.1f} s")
                    return
                updates: Updates = {self._status: clock.bar(frame), self._stop: gr.update(visible=True)}
                if frame.view is not None:
                    updates |= self._hidden(self._compare, *self._downloads.values())
                    updates[self._live] = gr.update(value=box.preview(frame.view()), visible=True)
                yield updates
        yield self._hidden(self._live, self._stop) | {self._status: '<div class="limner-done">Stopped.</div>'}

    @staticmethod
    def _hidden(*components: Component) -> Updates:
        return {component: gr.update(visible="hidden") for component in components}


class _Clock:
    """Estimates the time left from the pace of the current stage."""

    def __init__(self) -> None:
        self._stage, self._since, self._from = "", 0.0, 0.0

    def bar(self, preview: Preview) -> str:
        now, left = time.monotonic(), ""
        if preview.stage != self._stage:
            self._stage, self._since, self._from = preview.stage, now, preview.progress
        elif now - self._since > 1.5 and preview.progress > self._from:
            seconds = (1 - preview.progress) * (now - self._since) / (preview.progress - self._from)
            left = f" · about {seconds:.0f} s left"
        text = html.escape(preview.stage) + left
        return f'<div class="limner-busy">{text}<progress value="{preview.progress:.3f}"></progress></div>'

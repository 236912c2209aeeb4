"""Sends a result on to another tab, as the file that loses nothing: SVG where there is one, and PNG otherwise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from apps.web.workbench import DESTINATIONS, PRIVATE, Updates, Workbench
from core.errors import LimnerError
from core.media.picture import read_picture

_TO_TOP = "() => window.scrollTo({ top: 0, behavior: 'smooth' })"


@dataclass(frozen=True)
class Tab:
    """What a tab offers the others."""

    bench: Workbench
    receive: Callable[[str], Updates]
    """Puts a file in its form."""
    form: Sequence[Any]
    """What `receive` changes."""


def join(bar: gr.Tabs, tabs: Mapping[str, Tab]) -> None:
    """Wire every tab's onward buttons."""
    for source in tabs.values():
        files = [source.bench.downloads[name] for name in ("svg", "png") if name in source.bench.downloads]
        for name in DESTINATIONS:
            # A tab is not drawn until it is first shown, so it is opened before it is given anything.
            opened = source.bench.onward[name].click(partial(gr.Tabs, selected=name), None, bar, **PRIVATE)
            outputs = [*tabs[name].form, *tabs[name].bench.outputs]
            opened.success(partial(_send, tabs[name]), files, outputs, **PRIVATE).then(None, js=_TO_TOP, **PRIVATE)


def _send(to: Tab, *files: str) -> Updates:
    for file in files:
        try:
            read_picture(Path(file))
            return to.receive(file) | to.bench.cleared()
        except LimnerError as error:
            # A painting of many textured strokes is over the limit for an SVG, and goes on as its PNG.
            refusal = error
    return to.bench.failure(refusal)

"""The left-hand side of every tab: choosing a picture, and drawing on it."""

import base64
import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr
from gradio.components import Component
from pydantic import Base64Bytes, BaseModel, ValidationError

from apps.web.jobs import Outbox
from apps.web.workbench import PRIVATE, Form, Updates, Workbench
from core.errors import LimnerError
from core.media import encode
from core.media.picture import read_picture
from core.media.pixels import fitted

EXAMPLES = Path(__file__).parent / "examples"
STATIC = Path(__file__).parent / "static"
_SIDE = 720


@dataclass(frozen=True)
class Example:
    """A file in examples/, and the values of the form's controls that go with it."""

    file: str
    caption: str
    values: Mapping[Component, Any] = field(default_factory=dict)


class _Marks(BaseModel):
    """What sketchpad.js sends: regions as the API takes them, and its layers as PNG."""

    regions: list[str] = []
    mask: Base64Bytes = b""
    hints: Base64Bytes = b""
    sketch: Base64Bytes = b""


class Picker:
    """Every file goes through Limner's own reader, so the page shows HEIC, TIFF and SVG as the tools see them."""

    def __init__(self, label: str = "Picture or SVG", **tools: str) -> None:
        """`tools` labels the pad's: `region`, `mask`, `hints`, and `pen`, which brings a blank canvas."""
        self.file = gr.File(label=label, height=130, elem_classes="limner-file")
        self.pad = gr.HTML(
            "{}",
            html_template="<div class='limner-pad'></div>",
            js_on_load=(STATIC / "sketchpad.js").read_text(),
            apply_default_css=False,
            picture=None,
            tools=json.dumps(tools),
        )
        self._first_step = "Draw a garment" if "pen" in tools else "Choose a picture"
        self.form = [self.file, self.pad]

    def connect(self, bench: Workbench) -> Callable[..., Any]:
        """Show each chosen file, or say on the workbench why it cannot be read. Returns the event that follows."""

        def show(file: str | None) -> Updates:
            try:
                return self._showing(file) | bench.cleared()
            except LimnerError as error:
                return self._showing(None) | bench.failure(error)

        self.file.clear(show, self.file, [self.pad, *bench.outputs], **PRIVATE)
        shown: Callable[..., Any] = self.file.upload(show, self.file, [self.pad, *bench.outputs], **PRIVATE).success
        return shown

    def offer(self, examples: Sequence[Example]) -> Callable[..., Any]:
        """Lay out a gallery. Returns the event that follows a click, once the form holds that example."""
        gallery = thumbnails("Or try an example", len(examples), [(EXAMPLES / e.file, e.caption) for e in examples])
        defaults = {control: control.value for example in examples for control in example.values}

        def choose(event: gr.SelectData) -> Updates:
            example = examples[event.index]
            values = {
                c: c.move_resource_to_block_cache(v) if isinstance(v, Path) else v for c, v in example.values.items()
            }
            return {
                **defaults,
                **values,
                **self.holding(str(EXAMPLES / example.file)),
                gallery: gr.update(selected_index=None),
            }

        chosen: Callable[..., Any] = gallery.select(choose, None, [*self.form, gallery, *defaults], **PRIVATE).success
        return chosen

    def holding(self, file: str) -> Updates:
        """The form as if that file had been uploaded."""
        return {self.file: self.file.move_resource_to_block_cache(file), **self._showing(file)}

    def read(self, form: Form, box: Outbox) -> tuple[Path, dict[str, Any]]:
        """The picture, and the `region`, `mask` and `hints` that are drawn on it."""
        try:
            marks = _Marks.model_validate_json(form[self.pad])
        except ValidationError:
            raise LimnerError("The marks on the picture could not be read; clear them and draw them again.") from None
        file = form[self.file]
        if marks.sketch:
            file = box.put(f"{Path(file or 'sketch').stem}.png", marks.sketch)
        if file is None:
            raise LimnerError(f"{self._first_step} first, or try an example.")
        layers = {
            name: Path(box.put(f".{name}/{name}.png", png))
            for name in ("mask", "hints")
            if (png := getattr(marks, name))
        }
        return Path(file), {"region": marks.regions, **layers}

    def _showing(self, file: str | None) -> Updates:
        if file is None:
            return {self.pad: gr.update(value="{}", picture=None)}
        picture = read_picture(Path(file))
        png = base64.b64encode(encode.png(picture.pixels(fitted(*picture.size, _SIDE)))).decode()
        shown = {"url": f"data:image/png;base64,{png}", "width": picture.size[0], "height": picture.size[1]}
        # The stamp makes the pad start afresh when the same picture is chosen again.
        return {self.pad: gr.update(value="{}", picture=json.dumps(shown | {"stamp": time.time()}))}


def thumbnails(label: str, columns: int, pictures: Sequence[tuple[Path, str]] = (), **settings: Any) -> gr.Gallery:
    """A row of small pictures to click on."""
    return gr.Gallery(
        [(str(file), caption) for file, caption in pictures],
        label=label,
        columns=columns,
        allow_preview=False,
        interactive=False,
        buttons=[],
        **{"object_fit": "cover", "elem_classes": "limner-examples"} | settings,
    )


def optional_file(file: str | None) -> Path | None:
    """The value of a `gr.File` as a tool's input."""
    return Path(file) if file else None

"""The left-hand side of every tab: choosing a picture, and drawing regions and a mask on it."""

import base64
import json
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
    """What sketchpad.js sends: regions as the API takes them, and the mask as a PNG."""

    regions: list[str] = []
    mask: Base64Bytes = b""


class Picker:
    """Every file goes through Limner's own reader, so the page shows HEIC, TIFF and SVG as the tools see them."""

    def __init__(self, regions: bool = False, mask: str = "") -> None:
        """`mask` is the label of the mask brush, if the tab has one."""
        self.file = gr.File(label="Picture or SVG", height=130, elem_classes="limner-file")
        self._pad = gr.HTML(
            "{}",
            html_template="<div class='limner-pad'></div>",
            js_on_load=(STATIC / "sketchpad.js").read_text(),
            apply_default_css=False,
            picture=None,
            regions=regions,
            mask=mask,
        )
        self.form = [self.file, self._pad]

    def connect(self, bench: Workbench) -> None:
        """Show each chosen file, or say on the workbench why it cannot be read."""

        def show(file: str | None) -> Updates:
            try:
                return self._showing(file) | bench.cleared()
            except LimnerError as error:
                return self._showing(None) | bench.failure(error)

        gr.on([self.file.upload, self.file.clear], show, self.file, [self._pad, *bench.outputs], **PRIVATE)

    def offer(self, examples: Sequence[Example]) -> Callable[..., Any]:
        """Lay out a gallery. Returns the event that follows a click, once the form holds that example."""
        thumbnails = [(str(EXAMPLES / example.file), example.caption) for example in examples]
        gallery = gr.Gallery(
            thumbnails,
            label="Or try an example",
            columns=len(examples),
            allow_preview=False,
            interactive=False,
            buttons=[],
            object_fit="cover",
            elem_classes="limner-examples",
        )
        defaults = {control: control.value for example in examples for control in example.values}

        def choose(event: gr.SelectData) -> Updates:
            example = examples[event.index]
            path = str(EXAMPLES / example.file)
            cleared = {self.file: self.file.move_resource_to_block_cache(path), gallery: gr.update(selected_index=None)}
            return {**defaults, **example.values, **self._showing(path), **cleared}

        chosen: Callable[..., Any] = gallery.select(choose, None, [*self.form, gallery, *defaults], **PRIVATE).success
        return chosen

    def read(self, form: Form, box: Outbox) -> tuple[Path, dict[str, Any]]:
        """The picture, and the `region` and `mask` that are drawn on it."""
        if form[self.file] is None:
            raise LimnerError("Choose a picture first, or try an example.")
        try:
            marks = _Marks.model_validate_json(form[self._pad])
        except ValidationError:
            raise LimnerError("The marks on the picture could not be read; clear them and draw them again.") from None
        mask = Path(box.put("mask.png", marks.mask)) if marks.mask else None
        return Path(form[self.file]), {"region": marks.regions, "mask": mask}

    def _showing(self, file: str | None) -> Updates:
        if file is None:
            return {self._pad: gr.update(value="{}", picture=None)}
        picture = read_picture(Path(file))
        png = base64.b64encode(encode.png(picture.pixels(fitted(*picture.size, _SIDE)))).decode()
        shown = {"url": f"data:image/png;base64,{png}", "width": picture.size[0], "height": picture.size[1]}
        return {self._pad: gr.update(value="{}", picture=json.dumps(shown))}

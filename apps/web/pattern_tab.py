"""The Pattern tab."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import gradio as gr

from apps.web.flow import Tab
from apps.web.jobs import Outbox, queue_of
from apps.web.picker import Example, Picker
from apps.web.workbench import PRIVATE, Form, Request, Updates, Workbench
from core.errors import LimnerError
from core.media.picture import read_picture
from core.media.pixels import css_colour
from core.pattern.motif import LIBRARY, Motif, library
from core.pattern.output import diagnostics
from core.pattern.output.artwork import artwork_of
from core.pattern.output.design import Design
from core.pattern.run import result_of
from core.pattern.spec import PATTERN
from core.tool import Result


def build() -> Tab:
    """Lay the tab out."""
    gr.Markdown("Find the motifs in an ornament. Each is drawn once and reused, so change one and every copy follows.")
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            picker = Picker()
            start = gr.Button("Find the motifs", variant="primary")
            chosen = picker.offer(
                [
                    Example("medallion.png", "Medallion"),
                    Example("scatter.png", "Scatter"),
                    Example("tiles.png", "Tiles"),
                ]
            )
            with gr.Accordion("More options", open=False):
                motifs = gr.File(
                    label="Your own motifs: SVG, or PNG with transparency", file_count="multiple", height=160
                )
        with gr.Column(scale=3, min_width=300):
            bench = Workbench(PATTERN)
            _Findings(bench)

    def read(form: Form, box: Outbox) -> Request:
        own = [Path(file) for file in form[motifs]] if form[motifs] else None
        return Request(PATTERN, picker.read(form, box)[0], {"motifs": own})

    picker.connect(bench)
    bench.connect([start.click, chosen], [*picker.form, motifs], read)
    return Tab(bench, picker.holding, picker.form)


class _Findings:
    """What was found, under the result, with the means to recolour or swap a motif."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        plain = {"show_label": False, "interactive": False, "buttons": []}
        with gr.Tabs(visible="hidden") as self._panel:
            with gr.Tab("Motifs"):
                self._gallery = gr.Gallery(
                    columns=5, allow_preview=False, object_fit="contain", elem_classes="limner-motifs", **plain
                )
                self._motif = gr.Dropdown(label="Motif to change")
                with gr.Row(equal_height=True):
                    with gr.Column(min_width=180):
                        colour = gr.ColorPicker("#d18f1c", label="New colour")
                        recolour = gr.Button("Recolour")
                    with gr.Column(min_width=180):
                        self._other = gr.Dropdown(label="New motif")
                        swap = gr.Button("Swap")
            with gr.Tab("Copies"):
                self._overlay = gr.Image(**plain)
            with gr.Tab("Error"):
                self._heat = gr.Image(**plain)
        self._kept = gr.State(None)
        self.outputs = [self._panel, self._gallery, self._motif, self._other, self._overlay, self._heat, self._kept]
        bench.panel = self
        self._gallery.select(self._select, self._kept, self._motif, **PRIVATE)
        for button, change, value in ((recolour, _recoloured, colour), (swap, _swapped, self._other)):
            inputs = [self._kept, self._motif, value]
            button.click(partial(self._apply, change), inputs, bench.outputs, **queue_of(PATTERN), **PRIVATE)

    def describe(self, result: Result, request: Request, box: Outbox) -> Updates:
        design: Design = result.details
        if not (counts := design.counts()):
            return {self._panel: gr.update(visible="hidden")}
        picture, names = read_picture(request.image), [motif.id for motif in counts]
        others = list(
            dict.fromkeys([*(m.id for m in design.artwork), *(file.stem for file in sorted(LIBRARY.glob("*.svg")))])
        )
        thumbnails = [
            (box.picture(diagnostics.thumbnail(design.artwork[motif]), f"motif-{number}"), f"{count} × {motif.id}")  # noqa: RUF001
            for number, (motif, count) in enumerate(counts.items())
        ]
        selected = request.values.get("selected")
        return {
            self._kept: (design, request.image),
            self._panel: gr.update(visible=True),
            self._gallery: thumbnails,
            self._motif: gr.update(choices=names, value=selected if selected in names else names[0]),
            self._other: gr.update(choices=others, value=next(name for name in others[::-1] if name not in names)),
            self._overlay: box.picture(diagnostics.overlay(design, picture), "copies"),
            self._heat: box.picture(diagnostics.heat_map(design, picture), "error"),
        }

    @staticmethod
    def _select(kept: tuple[Design, Path], event: gr.SelectData) -> str:
        return str(list(kept[0].counts())[event.index].id)

    def _apply(
        self, change: Callable[[Design, Motif, str], Design], kept: tuple[Design, Path], name: str, value: str
    ) -> Iterator[Updates]:
        design, image = kept
        try:
            changed = change(design, next(motif for motif in design.counts() if motif.id == name), value)
            yield from self._bench.present(Request(PATTERN, image, {"selected": name}), result_of(changed))
        except LimnerError as error:
            yield self._bench.failure(error)


def _recoloured(design: Design, motif: Motif, colour: str) -> Design:
    return design.recoloured(motif, css_colour(colour)[:3])


def _swapped(design: Design, motif: Motif, name: str) -> Design:
    other = next(each for each in (*design.artwork, *library()) if each.id == name)
    return design.swapped(motif, other, design.artwork[other] if other in design.artwork else artwork_of(other))

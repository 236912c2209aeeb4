"""The Pattern tab."""

from collections.abc import Callable, Iterator
from pathlib import Path

import gradio as gr

from apps.web.jobs import Outbox, outbox, queue_of
from apps.web.picker import Example, Picker
from apps.web.workbench import PRIVATE, Form, Request, Shown, Updates, Workbench
from core.errors import LimnerError
from core.media.picture import read_picture
from core.media.pixels import css_colour
from core.pattern import insight
from core.pattern.artwork import artwork_of
from core.pattern.design import Design
from core.pattern.motif import LIBRARY, Motif, library
from core.pattern.run import result_of
from core.pattern.spec import PATTERN


def build() -> None:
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
            findings = _Findings(bench)

    def read(form: Form, box: Outbox) -> Request:
        return picker.read(form, box)[0], {"motifs": [Path(file) for file in form[motifs]] if form[motifs] else None}

    picker.connect(bench)
    for event in bench.connect(PATTERN, [start.click, chosen], [*picker.form, motifs], read):
        findings.follow(event)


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
        self._gallery.select(self._select, bench.shown, self._motif, **PRIVATE)
        for button, change, value in ((recolour, _recoloured, colour), (swap, _swapped, self._other)):
            inputs = [bench.shown, self._motif, value]
            self.follow(button.click(self._changer(change), inputs, bench.outputs, **queue_of(PATTERN), **PRIVATE))

    def follow(self, event: gr.events.Dependency) -> None:
        """Bring the panel up to date after the event."""
        outputs = [self._panel, self._gallery, self._motif, self._other, self._overlay, self._heat]
        event.then(self._describe, [self._bench.shown, self._motif], outputs, concurrency_limit=2, **PRIVATE)

    def _describe(self, shown: Shown | None, selected: str | None) -> Iterator[Updates]:
        if shown is None or not (counts := shown.result.details.counts()):
            yield {self._panel: gr.update(visible="hidden")}
            return
        design, picture, names = shown.result.details, read_picture(shown.image), [motif.id for motif in counts]
        others = list(
            dict.fromkeys([*(m.id for m in design.artwork), *(file.stem for file in sorted(LIBRARY.glob("*.svg")))])
        )
        with outbox(PATTERN, shown.image) as box:
            thumbnails = [
                (box.picture(insight.thumbnail(design.artwork[motif]), f"motif-{number}"), f"{count} × {motif.id}")  # noqa: RUF001
                for number, (motif, count) in enumerate(counts.items())
            ]
            yield {
                self._panel: gr.update(visible=True),
                self._gallery: thumbnails,
                self._motif: gr.update(choices=names, value=selected if selected in names else names[0]),
                self._other: gr.update(choices=others, value=next(name for name in others[::-1] if name not in names)),
                self._overlay: box.picture(insight.overlay(design, picture), "copies"),
                self._heat: box.picture(insight.heat_map(design, picture), "error"),
            }

    @staticmethod
    def _select(shown: Shown, event: gr.SelectData) -> str:
        return str(list(shown.result.details.counts())[event.index].id)

    def _changer(self, change: Callable[[Design, Motif, str], Design]) -> Callable[..., Iterator[Updates]]:
        def apply(shown: Shown, name: str, value: str) -> Iterator[Updates]:
            design = shown.result.details
            try:
                changed = change(design, next(motif for motif in design.counts() if motif.id == name), value)
                yield from self._bench.present(PATTERN, result_of(changed), shown.image)
            except LimnerError as error:
                yield self._bench.failure(error)

        return apply


def _recoloured(design: Design, motif: Motif, colour: str) -> Design:
    return design.recoloured(motif, css_colour(colour)[:3])


def _swapped(design: Design, motif: Motif, name: str) -> Design:
    other = next(each for each in (*design.artwork, *library()) if each.id == name)
    return design.swapped(motif, other, design.artwork[other] if other in design.artwork else artwork_of(other))

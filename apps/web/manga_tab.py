"""The Manga tab."""

import json

import gradio as gr

from apps.web.controls import Controls
from apps.web.flow import Tab
from apps.web.jobs import Outbox
from apps.web.picker import EXAMPLES, Example, Picker, optional_file
from apps.web.workbench import PRIVATE, Form, Request, Updates, Workbench
from core.manga.diagnostics import Diagnostics
from core.manga.spec import COLORIZE, RETONE, SCREEN
from core.tool import Result

_TOOLS = {"Add tone": SCREEN, "Add colour": COLORIZE, "Change tone": RETONE}
_PAD_TOOLS = {"Add tone": {}, "Add colour": {"hints": "Scribble a colour"}, "Change tone": {"mask": "Mark an area"}}
_KINDS = {name.capitalize(): name for name in ("dots", "lines", "cross", "sand", "waves", "stars")}


def build() -> Tab:
    """Lay the tab out."""
    gr.Markdown("Turn colour art into screentone for print, colour a manga page, or change the tone that it has.")
    screen, colorize, retone = map(Controls, _TOOLS.values())
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            picker = Picker("Page or picture")
            mode = gr.Radio(list(_TOOLS), value="Add tone", show_label=False, elem_classes="limner-mode")
            with gr.Column() as screening:
                tones = screen.add("tones", "Tones")
                screen.add("dpi", "Print", {"For a screen": "", "300 dpi": 300, "600 dpi": 600}, info=None)
            with gr.Column(visible=False) as colouring:
                reference = gr.File(label="Take the colours from a picture (optional)", height=130)
                seed = colorize.add("seed", "Colour scheme", info="Each number gives other colours.")
            with gr.Column(visible=False) as retoning:
                retone.add("tones", "New tone", {"As it is": "", **_KINDS, "Erase and fill": "fill"}, info=None)
                flat = retone.add("flat", "Even grey, in place of tone", info=None)
                retone.add("scale", "Resize", step=0.05, maximum=4, info=None)
            start = gr.Button("Make the page", variant="primary")
            chosen = picker.offer([
                Example("comic.png", "Tone", {mode: "Add tone", tones: "mixed"}),
                Example("comic-toned.png", "Colour", {mode: "Add colour", reference: EXAMPLES / "comic.png"}),
                Example("comic-lines.png", "Line art", {mode: "Add colour", seed: 0}),
                Example("comic-toned.png", "Flatten", {mode: "Change tone", flat: True}),
            ])  # fmt: skip
            with gr.Accordion("More options", open=False):
                angle = screen.add("angle", "Angle of the tone")
                screen.add("lpi", "Lines per inch")
                retone.add("density", "Density of a new tone")
        with gr.Column(scale=3, min_width=300):
            bench = Workbench(*_TOOLS.values())
            bench.panel = _Details()

    panels = dict(zip(_TOOLS, (screening, colouring, retoning), strict=True))

    def switch(name: str) -> Updates:
        shown = {panel: gr.update(visible=own == name) for own, panel in panels.items()}
        return {**shown, picker.pad: gr.update(tools=json.dumps(_PAD_TOOLS[name]))}

    def read(form: Form, box: Outbox) -> Request:
        image, marks = picker.read(form, box)
        tool = _TOOLS[form[mode]]
        values = {SCREEN.name: screen, COLORIZE.name: colorize, RETONE.name: retone}[tool.name].read(form)
        # The folded options apply where they can, so that one left over from another job is no error.
        of_a_kind = values.get("tones") in _KINDS.values()
        values |= {"angle": form[angle]} if of_a_kind else {"angle": None, "density": None}
        return Request(tool, image, values | marks | {"reference": optional_file(form[reference])})

    mode.change(switch, mode, [*panels.values(), picker.pad], **PRIVATE)
    picker.connect(bench)
    controls = [control for each in (screen, colorize, retone) for control in each.by_name.values()]
    bench.connect([start.click, chosen], [*picker.form, mode, reference, *controls], read)
    return Tab(bench, picker.holding, picker.form)


class _Details:
    """The tone at its true size, which a whole page on a screen cannot show; and the page's map."""

    def __init__(self) -> None:
        plain = {"interactive": False, "buttons": []}
        with gr.Row(visible=False) as self._row:
            self._close_up = gr.Image(label="Close-up, pixel for pixel", elem_classes="limner-close-up", **plain)
            self._map = gr.Image(label="Tone map", height=320, **plain)
        self.outputs = [self._row, self._close_up, self._map]

    def describe(self, result: Result, request: Request, box: Outbox) -> Updates:
        diagnostics: Diagnostics = result.details
        return {
            self._row: gr.update(visible=True),
            self._close_up: box.picture(diagnostics.close_up(), "close-up"),
            self._map: box.picture(diagnostics.tone_map(), "map"),
        }

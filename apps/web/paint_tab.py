"""The Paint tab."""

import gradio as gr

from apps.web.controls import Controls
from apps.web.flow import Tab
from apps.web.jobs import Outbox
from apps.web.picker import Example, Picker, optional_file
from apps.web.workbench import Form, Request, Workbench
from core.paint.spec import BRUSHES, PAINT


def build() -> Tab:
    """Lay the tab out."""
    gr.Markdown("Turn a photo into a painting, stroke by stroke, from the broad ground to the last highlights.")
    controls = Controls(PAINT)
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            picker = Picker(mask="Mark for detail")
            brush = gr.Radio([(name.capitalize(), name) for name in BRUSHES], value=BRUSHES[0], label="Brush")
            strokes = controls.add("strokes", "Strokes", step=1, info=None)
            start = gr.Button("Paint", variant="primary")
            chosen = picker.offer([
                Example("cat.jpg", "Oil", {brush: "oil", strokes: 2000}),
                Example("coffee.jpg", "Watercolour", {brush: "watercolour", strokes: 1500}),
                Example("astronaut.jpg", "Pastel", {brush: "pastel"}),
                Example("rocket.jpg", "Flat", {brush: "flat", strokes: 800}),
            ])  # fmt: skip
            with gr.Accordion("More options", open=False):
                controls.add("refine", "Refine")
                controls.add("size", "Size", {"As the picture": "", "2,048": 2048, "4,096": 4096, "8,192": 8192})
                own_brush = gr.File(label="Your own brush: a picture of one stroke", height=130)
                controls.add("seed", "Seed")
        with gr.Column(scale=3, min_width=300):
            bench = Workbench(PAINT)

    def read(form: Form, box: Outbox) -> Request:
        image, marks = picker.read(form, box)
        values = controls.read(form) | marks | {"brush": optional_file(form[own_brush]) or form[brush]}
        return Request(PAINT, image, values)

    picker.connect(bench)
    bench.connect([start.click, chosen], [*picker.form, *controls.by_name.values(), brush, own_brush], read)
    return Tab(bench, picker.holding, picker.form)

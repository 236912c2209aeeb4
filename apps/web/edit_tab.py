"""The Vector edit tab."""

from functools import partial

import gradio as gr

from apps.web.controls import Controls
from apps.web.flow import Tab
from apps.web.jobs import Outbox
from apps.web.picker import Example, Picker
from apps.web.workbench import Form, Request, Workbench
from core.edit.spec import EDIT, TRACE
from core.tool import Tool


def build() -> Tab:
    """Lay the tab out."""
    gr.Markdown("Say what a picture should become. It is traced into shapes, which then move and change colour.")
    controls = Controls(EDIT)
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            picker = Picker(region="Add region", mask="Paint a mask")
            prompt = controls.add("prompt", "Turn it into", info=None, placeholder="a zombie, stained glass, winter…")
            with gr.Row():
                start = gr.Button("Edit", variant="primary", scale=2, min_width=120)
                trace = gr.Button("Just trace", min_width=130)
            chosen = picker.offer([
                Example("astronaut.jpg", "Zombie", {prompt: "zombie"}),
                Example("coffee.jpg", "Van Gogh", {prompt: "Van Gogh oil painting of a cup of coffee"}),
                Example("rocket.jpg", "Cathedral", {prompt: "a gothic cathedral"}),
                Example("horse.png", "Zebra", {prompt: "zebra"}),
            ])  # fmt: skip
            with gr.Accordion("More options", open=False):
                controls.add("strength", "Strength", step=0.1)
                controls.add(
                    "only", "Change", {"Everything": "", "Shapes only": "shape", "Colours only": "color"}, info=None
                )
                controls.add("quality", "Quality")
                controls.add("source", "What it is now", placeholder="a cat")
                controls.add("seed", "Seed")
        with gr.Column(scale=3, min_width=300):
            bench = Workbench(EDIT)

    def read(tool: Tool, form: Form, box: Outbox) -> Request:
        image, marks = picker.read(form, box)
        return Request(tool, image, controls.read(form) | marks)

    picker.connect(bench)
    form = [*picker.form, *controls.by_name.values()]
    bench.connect([start.click, prompt.submit, chosen], form, partial(read, EDIT))
    bench.connect([trace.click], form, partial(read, TRACE), queue=TRACE)
    return Tab(bench, picker.holding, picker.form)

"""The Garment tab."""

import gradio as gr

from apps.web.controls import Controls
from apps.web.flow import Tab
from apps.web.jobs import Outbox
from apps.web.picker import EXAMPLES, Example, Picker, optional_file, thumbnails
from apps.web.workbench import PRIVATE, Form, Request, Updates, Workbench
from core.garment.run import Design
from core.garment.spec import GARMENT
from core.media.pixels import fitted
from core.tool import Result

_VARIATIONS, _THUMBNAIL_SIDE = 4, 240
_PRINTS = {"Waves": "tiles.png", "Scatter": "scatter.png", "Medallion": "medallion.png"}


def build() -> Tab:
    """Lay the tab out."""
    gr.Markdown("Draw a top, a dress, a skirt or trousers, or upload a sketch. It is sewn up after every stroke.")
    controls = Controls(GARMENT)
    with gr.Row():
        with gr.Column(scale=2, min_width=300):
            picker = Picker("Sketch or SVG flat (optional)", pen="Pen", hints="Colour a panel")
            with gr.Row(equal_height=True):
                colour = gr.ColorPicker("#3f78b5", label="Colour", min_width=120)
                any_colour = gr.Checkbox(
                    True, label="Surprise me", info="Each variation has its own colour.", min_width=120
                )
            fabric = gr.File(label="Fabric or print (optional)", height=130, elem_classes="limner-fabric")
            start = gr.Button("Sew it", variant="primary")
            chosen = picker.offer([
                Example("shirt.png", "Shirt", {colour: "#6d93b8", any_colour: False}),
                Example("dress.png", "Dress", {colour: "#7a3247", any_colour: False}),
                Example("trousers.png", "Trousers", {colour: "#59613a", any_colour: False}),
                Example("hoodie.png", "Hoodie", {colour: "#b5483c", any_colour: False}),
            ])  # fmt: skip
            prints = thumbnails("Or try a print", 4, [(EXAMPLES / file, name) for name, file in _PRINTS.items()])
            with gr.Accordion("More options", open=False):
                scale = controls.add("scale", "Size of the print", step=0.05, maximum=4, info=None)
                size = controls.add(
                    "size", "Size", {"720": 720, "1,024": 1024, "2,048": 2048, "As the sketch": ""}, value=720
                )
                transparent = controls.add("transparent", "Transparent background", info=None)
                seed = controls.add("seed", "Seed")
        with gr.Column(scale=3, min_width=300):
            bench = Workbench(GARMENT, before=3)
            bench.panel = variations = _Variations()

    def read(form: Form, box: Outbox) -> Request:
        image, marks = picker.read(form, box)
        cloth = {"color": None if form[any_colour] else form[colour], "fabric": optional_file(form[fabric])}
        return Request(GARMENT, image, controls.read(form) | marks | cloth)

    def vary(event: gr.SelectData) -> Updates:
        return {seed: int(event.value["caption"].split()[-1]), variations.gallery: gr.update(selected_index=None)}

    def use_print(event: gr.SelectData) -> Updates:
        file = fabric.move_resource_to_block_cache(EXAMPLES / [*_PRINTS.values()][event.index])
        return {fabric: file, prints: gr.update(selected_index=None)}

    prints.select(use_print, None, [fabric, prints], **PRIVATE)
    form = [*picker.form, colour, any_colour, fabric, *controls.by_name.values()]
    varied = variations.gallery.select(vary, None, [seed, variations.gallery], **PRIVATE).success
    picked = colour.release(lambda: False, None, any_colour, **PRIVATE).success
    bench.connect([start.click, chosen], form, read)
    changes = [picked, any_colour.input, fabric.change, scale.release, size.input, transparent.input]
    bench.connect([picker.pad.input, picker.connect(bench), varied, *changes], form, read, live=True)
    return Tab(bench, lambda file: {fabric: file}, [fabric])


class _Variations:
    """The same design with the next few seeds."""

    def __init__(self) -> None:
        self.gallery = thumbnails("Variations", _VARIATIONS, visible="hidden", object_fit="contain")
        self.outputs = [self.gallery]

    def describe(self, result: Result, request: Request, box: Outbox) -> Updates:
        design: Design = result.details
        size, seeds = fitted(*design.sketch.size, _THUMBNAIL_SIDE), design.options.seed + 1
        pictures = [
            (box.picture(design.photo(seed % 2**32, size), f"seed-{seed}"), f"Seed {seed % 2**32}")
            for seed in range(seeds, seeds + _VARIATIONS)
        ]
        return {self.gallery: gr.update(value=pictures, visible=True)}

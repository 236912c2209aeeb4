"""The Paint tab."""

from apps.web.layout import Control, Example, Mode, Tab
from core.paint.spec import PAINT, strokes_for

TAB = Tab(
    "Paint",
    4,
    "Turn a photo into a painting, stroke by stroke, from the broad ground to the last highlights.",
    [
        Mode(
            PAINT,
            "Paint",
            [
                Control("brush", "Brush", settings={"help": "Your own is a picture of one stroke."}),
                Control("fidelity", "Loose to faithful", step=0.05, settings={"help": ""}),
            ],
            more=[
                Control("strokes", "Strokes", step=1, settings={"unset": strokes_for(0.5)}),
                Control("refine", "Refine"),
                Control("size", "Size", {"As the picture": None, "2,048": 2048, "4,096": 4096, "8,192": 8192}),
                Control("seed", "Seed"),
            ],
            brushes=[Control("mask", "Mark for detail")],
            examples=[
                Example("cat.jpg", "Oil", {"brush": "oil"}),
                Example("coffee.jpg", "Watercolour", {"brush": "watercolour"}),
                Example("astronaut.jpg", "Pastel", {"brush": "pastel"}),
                Example("rocket.jpg", "Flat", {"brush": "flat", "strokes": 800}),
            ],
        )
    ],
)

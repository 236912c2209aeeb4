"""The Trace tab."""

from apps.web.layout import Control, Example, Mode, Off, Tab
from core.edit.spec import TRACE

TAB = Tab(
    "Trace",
    2,
    "Turn a logo, a drawing or a photo into shapes to edit, cut or print.",
    [
        Mode(
            TRACE,
            "Trace",
            [
                Control(
                    "colors", "Colours", settings={"unset": "Its own", "help": "A number, or a list: navy, #e2553d"}
                ),
                Control("layout", "Shapes"),
                Control("drop_background", "Drop the background", settings={"help": ""}),
                Control("centerline", "Lines as strokes", settings={"help": ""}),
                Control("recolor", "Inks", settings={"kind": "hidden", "default": None}),
            ],
            [
                Control("width", "Width", settings={"unset": "The picture's own"}),
                Control("separations", "A PDF page for each ink", settings={"help": ""}),
                Control("paths", "Most paths", off=[Off("Strokes are never left out.", "centerline")]),
            ],
            examples=[
                Example("logo.jpg", "Logo"),
                Example("shirt.png", "Strokes", {"centerline": True}),
                Example("astronaut.jpg", "Poster", {"colors": "5"}),
                Example("cat.jpg", "Photo"),
            ],
        )
    ],
)

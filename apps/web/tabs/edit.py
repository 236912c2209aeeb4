"""The Vector edit tab."""

from apps.web.layout import Control, Example, Mode, Tab
from core.edit.spec import EDIT

TAB = Tab(
    "Vector edit",
    1,
    "Say what a picture should become. It is traced into shapes, which then move and change colour.",
    [
        Mode(
            EDIT,
            "Edit",
            [Control("prompt", "Turn it into", settings={"help": "", "unset": "a zombie, stained glass, winter…"})],
            more=[
                Control("strength", "Strength", step=0.1),
                Control(
                    "only",
                    "Change",
                    {"Everything": None, "Shapes only": "shape", "Colours only": "color"},
                    settings={"help": ""},
                ),
                Control("quality", "Quality"),
                Control("source", "What it is now", settings={"unset": "a cat"}),
                Control("seed", "Seed"),
                Control("size", "Size of the PNG", settings={"unset": "The picture's own"}),
            ],
            brushes=[Control("region", "Add region"), Control("select", "Select"), Control("mask", "Paint a mask")],
            examples=[
                Example("astronaut.jpg", "Zombie", {"prompt": "zombie"}),
                Example("coffee.jpg", "Van Gogh", {"prompt": "Van Gogh oil painting of a cup of coffee"}),
                Example("rocket.jpg", "Cathedral", {"prompt": "a gothic cathedral"}),
                Example("logo.jpg", "Colourways", {"prompt": "autumn", "only": "color"}),
            ],
        )
    ],
)

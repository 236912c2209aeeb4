"""The Manga tab."""

from typing import get_args

from apps.web.layout import Control, Example, Mode, Off, Tab
from core.manga.spec import COLORIZE, RETONE, SCREEN, Kind
from core.tool import EXAMPLES

_KINDS = {name.capitalize(): name for name in get_args(Kind)}
_NO_HELP = {"help": ""}
_FLAT = Off("Even grey has no tone.", "flat")
_NO_KIND = Off("Choose a new tone first.", "tones", [None, "fill"])

TAB = Tab(
    "Manga",
    5,
    "Turn colour art into screentone for print, colour a manga page, or change the tone that it has.",
    [
        Mode(
            SCREEN,
            "Make the page",
            [
                Control("tones", "Tones"),
                Control("dpi", "Print", {"For a screen": None, "300 dpi": 300, "600 dpi": 600}, settings=_NO_HELP),
                Control("skin", "Light skin", settings=_NO_HELP),
            ],
            more=[
                Control(
                    "angle", "Angle of the tone", off=[Off("Mixed tones have their own angles.", "tones", ["mixed"])]
                ),
                Control("levels", "Most densities of tone", settings={"help": "", "unset": "Any"}),
                Control("lpi", "Lines per inch", off=[Off("Choose a resolution for print first.", "dpi", [None])]),
            ],
            examples=[Example("comic.png", "Tone")],
            label="Add tone",
        ),
        Mode(
            COLORIZE,
            "Make the page",
            [
                Control("reference", "Take the colours from pictures"),
                Control(
                    "seed",
                    "Colour scheme",
                    settings={"help": "Each number gives other colours."},
                ),
            ],
            brushes=[Control("hints", "Scribble a colour")],
            examples=[
                Example("witches-toned.png", "Colour", {"reference": [EXAMPLES / "witches.jpg"]}),
                Example("comic-lines.png", "Line art"),
            ],
            label="Add colour",
            live=True,
        ),
        Mode(
            RETONE,
            "Make the page",
            [
                Control(
                    "tones",
                    "New tone",
                    {"As it is": None, **_KINDS, "Erase and fill": "fill"},
                    settings=_NO_HELP,
                    off=[_FLAT],
                ),
                Control("density", "Density of the new tone", off=[_FLAT, _NO_KIND]),
                Control("flat", "Even grey, in place of tone", settings=_NO_HELP),
                Control("scale", "Resize", step=0.05, settings={"help": "", "maximum": 4}),
            ],
            more=[Control("angle", "Angle of the tone", off=[_FLAT, _NO_KIND])],
            brushes=[Control("mask", "Mark an area", off=[Off("Even grey covers the whole page.", "flat")])],
            examples=[Example("comic-toned.png", "Flatten", {"flat": True})],
            label="Change tone",
        ),
    ],
    picture="Page or picture",
)

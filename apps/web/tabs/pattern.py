"""The Pattern tab."""

from apps.web.layout import Control, Example, Mode, Tab
from core.pattern.spec import PATTERN

TAB = Tab(
    "Pattern",
    3,
    "Turn a scan or a photo of wallpaper, cloth or tiles into a seamless repeat, in inks that you can change.",
    [
        Mode(
            PATTERN,
            "Find the repeat",
            [
                Control(
                    "colors", "Colours", settings={"unset": "Its own", "help": "A number, or a list: navy, #e2553d"}
                ),
                Control("area", "Draw", settings={"kind": "area", "help": ""}),
                Control("width", "Width of a tile", settings={"unset": "The picture's own", "help": "Such as 64cm."}),
            ],
            [
                Control("separations", "A PDF page for each ink", settings={"help": ""}),
                Control("dpi", "Resolution of the PNG"),
                Control("motifs", "Your own motifs", settings={"help": "SVG, or PNG with transparency."}),
            ],
            brushes=[Control("tile", "Set the tile")],
            examples=[
                Example("strawberry-thief.jpg", "Scan"),
                Example("medallion.png", "Medallion"),
                Example("scatter.png", "Scatter"),
                Example("tiles.png", "Tiles"),
            ],
        )
    ],
)

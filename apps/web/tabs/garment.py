"""The Garment tab."""

from apps.web.layout import Control, Example, Mode, Off, Tab
from core.garment.spec import GARMENT
from core.tool import EXAMPLES

_PRINTS = {"Waves": "tiles.png", "Scatter": "scatter.png", "Medallion": "medallion.png"}

TAB = Tab(
    "Garment",
    6,
    "Draw a top, a dress, a skirt or trousers, or upload a sketch. It is sewn up after every stroke.",
    [
        Mode(
            GARMENT,
            "Sew it",
            [
                Control("color", "Colour", settings={"kind": "colour", "unset": "Surprise me", "help": ""}),
                Control(
                    "fabric",
                    "Fabric or print",
                    settings={"samples": {n: (EXAMPLES / f).as_posix() for n, f in _PRINTS.items()}},
                ),
            ],
            more=[
                Control(
                    "scale",
                    "Size of the print",
                    step=0.05,
                    settings={"maximum": 4, "help": ""},
                    off=[Off("Choose a print first.", "fabric", [None])],
                ),
                Control("size", "Size", {"As the sketch": None, "720": 720, "1,024": 1024, "2,048": 2048}),
                Control("transparent", "Transparent background", settings={"help": ""}),
                Control("seed", "Seed"),
            ],
            brushes=[Control("pen", "Pen"), Control("hints", "Colour a panel")],
            examples=[
                Example("shirt.png", "Shirt", {"color": "#6d93b8"}),
                Example("dress.png", "Dress", {"color": "#7a3247"}),
                Example("trousers.png", "Trousers", {"color": "#59613a"}),
                Example("hoodie.png", "Hoodie", {"color": "#b5483c"}),
            ],
            live=True,
        )
    ],
    picture="Sketch or SVG flat",
    receives=("fabric", "Fabric"),
)

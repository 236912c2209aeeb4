"""The Garment tab."""

from apps.web.layout import Control, Example, Mode, Off, Tab
from core.garment.spec import COLOURWAYS, GARMENT
from core.tool import EXAMPLES

_PRINTS = {"Waves": "tiles.png", "Scatter": "scatter.png", "Medallion": "medallion.png"}
_FLAT = Off("A flat has no light.", "style", ["flat"])

TAB = Tab(
    "Garment",
    6,
    "Draw a top, a dress, a skirt or trousers, or upload a sketch. It is sewn up after every stroke.",
    [
        Mode(
            GARMENT,
            "Sew it",
            [
                Control(
                    "color",
                    "Colour",
                    settings={"kind": "colour", "unset": "Surprise me", "help": "", "spare": COLOURWAYS[1:10]},
                ),
                Control("style", "Style", {"Photo": "photo", "Filled flat": "flat"}, settings={"help": ""}),
                Control("material", "Material", settings={"help": ""}, off=[_FLAT]),
                Control("folds", "Folds", step=0.05, off=[_FLAT]),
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
                Control("contrast", "Fabric for the coloured panels"),
                Control("size", "Size", {"As the sketch": None, "720": 720, "1,024": 1024, "2,048": 2048}),
                Control("transparent", "Transparent background", settings={"help": ""}),
                Control("seed", "Seed"),
            ],
            brushes=[Control("pen", "Pen"), Control("hints", "Colour a panel")],
            examples=[
                Example("shirt.png", "Shirt", {"color": "#6d93b8"}),
                Example("dress.png", "Dress", {"color": "#7a3247", "material": "satin"}),
                Example("trousers.png", "Trousers", {"color": "#3d5a80", "material": "denim"}),
                Example("hoodie.png", "Hoodie", {"color": "#b5483c", "material": "jersey"}),
            ],
            live=True,
            sends="png",
        )
    ],
    picture="Sketch or SVG flat",
    receives=("fabric", "Fabric"),
)

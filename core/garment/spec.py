"""What the interfaces know of `garment`."""

from typing import Literal

from pydantic import Field

from core.tool import EXAMPLES, Facts, Input, Options, Repeated, Sample, Seed, Tool

COLOURWAYS = (
    "#2f4a73", "#b5483c", "#5f7f5c", "#d9a441", "#3b3b40", "#c98b94", "#6d93b8", "#7a3247", "#d8cdb6", "#2f6f6a",
    "#8a6a4b", "#8d7bb0", "#d9773f", "#9aa0a6", "#59613a", "#a9c7c0", "#c2364f", "#1f2c4a", "#e3c9b0", "#3f78b5",
)  # fmt: skip


class GarmentOptions(Options):
    """Options of `garment`."""

    color: Repeated = Field(
        default=(),
        max_length=16,
        description="The cloth's CSS colour. Repeat it for a sheet of colourways. By default the seed picks.",
    )
    style: Literal["photo", "flat"] = Field(default="photo", description="A flat keeps the drawing's own lines.")
    material: Literal["poplin", "jersey", "denim", "knit", "satin", "leather"] = Field(
        default="poplin", description="It sets the texture, the shine and the folds."
    )
    folds: float = Field(default=0.4, ge=0, le=1, description="From pressed, 0, to worn, 1.")
    scale: float = Field(
        default=1.0, ge=0.1, le=8, description="The size of the fabric's print. At 1, it spans half the garment."
    )
    size: int | None = Field(default=None, ge=64, le=4096, description="The longer side in pixels.")
    transparent: bool = Field(default=False, description="Leave the background clear, not white.")
    seed: Seed = 0


class GarmentFacts(Facts):
    """What `garment` made."""

    seed: int
    views: int = 1
    panels: int = 0
    buttons: int = 0


GARMENT = Tool(
    "garment",
    "Turn a sketch of a top, dress, skirt or trousers into a product photo.",
    GarmentOptions,
    GarmentFacts,
    ("png", "psd", "svg"),
    "core.garment.run:garment",
    Sample(EXAMPLES / "shirt.png"),
    (
        Input("fabric", "A swatch or a print. Where it is transparent, the colour shows."),
        Input("hints", "A transparent picture of the sketch's size. Each mark colours its panel."),
        Input("contrast", "A second swatch or print, for the panels that are marked."),
    ),
    queue="instant",
    positional=("color", "scale", "size", "transparent", "seed", "fabric", "hints"),
)

"""What the interfaces know of `garment`."""

from pydantic import Field

from core.tool import EXAMPLES, Facts, Input, Options, Sample, Seed, Tool


class GarmentOptions(Options):
    """Options of `garment`."""

    color: str | None = Field(
        default=None, max_length=60, description="The cloth's colour, as CSS writes it. Without it, the seed picks one."
    )
    scale: float = Field(
        default=1.0, ge=0.1, le=8, description="The size of the fabric's print. At 1, it spans half the garment."
    )
    size: int | None = Field(default=None, ge=64, le=4096, description="The longer side in pixels.")
    transparent: bool = Field(default=False, description="Leave the background clear, not white.")
    seed: Seed = 0


class GarmentFacts(Facts):
    """What `garment` made."""

    seed: int


GARMENT = Tool(
    "garment",
    "Turn a sketch of a top, dress, skirt or trousers into a product photo.",
    GarmentOptions,
    GarmentFacts,
    ("png",),
    "core.garment.run:garment",
    Sample(EXAMPLES / "shirt.png"),
    (
        Input("fabric", "A swatch or a print. Where it is transparent, the colour shows."),
        Input("hints", "A transparent picture of the sketch's size. Each mark colours its panel."),
    ),
    queue="instant",
    positional=("color", "scale", "size", "transparent", "seed", "fabric", "hints"),
)

"""What the interfaces know of `paint`."""

from pydantic import Field

from core.tool import Input, Options, Seed, Tool

BRUSHES = ("oil", "watercolour", "pastel", "flat")


class PaintOptions(Options):
    """Options of `paint`."""

    strokes: int = Field(default=3000, ge=1, le=20_000, description="The most strokes. They go where they help most.")
    size: int | None = Field(
        default=None, ge=16, le=8192, description="The longer side in pixels. The same strokes are drawn again, crisp."
    )
    refine: bool = Field(
        default=False, description="Polish the strokes by gradient descent: closer, and a few seconds slower."
    )
    seed: Seed = 0


PAINT = Tool(
    "paint",
    "Turn a photo into a painting of brush strokes.",
    PaintOptions,
    ("png", "svg", "json", "webp"),
    "core.paint.run:paint",
    (
        Input("brush", f"One of {', '.join(BRUSHES)}, or a picture of one stroke.", presets=BRUSHES),
        Input("mask", "A picture that is white where the painting should be most detailed."),
    ),
    pace="instant",
)

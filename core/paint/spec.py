"""What the interfaces know of `paint`."""

from pydantic import Field

from core.tool import EXAMPLES, Facts, Input, Options, Reopener, Sample, Seed, Tool

BRUSHES = ("oil", "watercolour", "pastel", "flat")


def strokes_for(fidelity: float) -> int:
    """On one page."""
    return round(round(400 * 12.5**fidelity, -2))


class PaintOptions(Options):
    """Options of `paint`."""

    strokes: int | None = Field(
        default=None,
        ge=1,
        le=20_000,
        description="The most strokes. Without it, as many as the fidelity calls for.",
    )
    fidelity: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="From 0, loose, with a broad brush and broken colour, to 1, as faithful to the photo as can be.",
    )
    size: int | None = Field(
        default=None, ge=16, le=8192, description="The longer side in pixels. The same strokes are drawn again, crisp."
    )
    refine: bool = Field(
        default=False, description="Polish the strokes by gradient descent: closer, and a few seconds slower."
    )
    seed: Seed = 0


class PaintFacts(Facts):
    """What `paint` made."""

    strokes: int
    brush: str


PAINT = Tool(
    "paint",
    "Turn a photo into a painting of brush strokes.",
    PaintOptions,
    PaintFacts,
    ("png", "svg", "json", "webp"),
    "core.paint.run:paint",
    Sample(EXAMPLES / "cat.jpg"),
    (
        Input("brush", f"One of {', '.join(BRUSHES)}, or a picture of one stroke. Without it, oil.", presets=BRUSHES),
        Input("mask", "A picture that is white where the painting should be most detailed."),
    ),
    reopener=Reopener(lambda content: b'"strokes"' in content, "core.paint.reopen:reopen"),
    queue="instant",
    positional=("strokes", "size", "refine", "seed", "brush", "mask"),
)

"""What the interfaces know of `pattern`."""

import math
import re
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from core.errors import OptionError
from core.ink_options import NUMBER, UNIT, InkOptions
from core.tool import EXAMPLES, Action, Facts, Input, Reopener, Sample, Tool

LIBRARY = Path(__file__).parent / "motifs"
_SMALLEST_TILE = 4


class PatternOptions(InkOptions):
    """Options of `pattern`. Chance plays no part in it."""

    width: str | None = Field(
        default=None, description="The tile's width on paper, such as 64cm or 21in; without a tile, the picture's."
    )
    tile: str | None = Field(
        default=None,
        max_length=200,
        description="X,Y,W,H of one repeat, or X,Y of its four corners, clockwise. By default it is searched for.",
    )
    area: str = Field(
        default="picture",
        description="What is drawn: picture, tile, or an area to fill, such as 2000x1500 or 140x100cm.",
    )
    dpi: int | None = Field(default=None, ge=10, le=2400, description="The PNG's pixels an inch. With a width, 300.")

    @property
    def corners(self) -> list[tuple[float, float]]:
        """Of `tile`."""
        values = [float(number) for number in self.tile.split(",")] if self.tile else []
        if len(values) == 4:
            x, y, width, height = values
            return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
        return list(zip(values[::2], values[1::2], strict=True))

    @property
    def extent(self) -> tuple[tuple[float, float] | None, str | None]:
        """`area` as two numbers, and their unit unless it is pixels."""
        found = re.fullmatch(rf"{NUMBER}[x\u00d7] *{NUMBER}(?:px|{UNIT})?", self.area.lower())
        return ((float(found[1]), float(found[2])), found[3]) if found else (None, None)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.area not in ("picture", "tile") and not all(self.extent[0] or [0]):
            raise OptionError("area", f"{self.area[:40]!r} is not picture, tile, or a size such as 140x100cm")
        try:
            points = [complex(*corner) for corner in self.corners]
        except ValueError:
            points = [0j]
        if points and (len(points) != 4 or not math.isfinite(abs(sum(points)))):
            raise OptionError("tile", f"{str(self.tile)[:60]!r} is not X,Y,W,H, such as 40,25,360,400")
        sides = [point - points[n - 1] for n, point in enumerate(points)]
        if any(
            abs(b) < _SMALLEST_TILE or (sides[n - 1].conjugate() * b).imag <= 0.3 * abs(sides[n - 1] * b)
            for n, b in enumerate(sides)
        ):
            raise OptionError("tile", f"give a tile of at least {_SMALLEST_TILE} px a side, with its corners clockwise")
        return self


class PatternFacts(Facts):
    """What `pattern` found."""

    repeats: bool
    """False if the result is a plain trace."""
    motifs: dict[str, int]
    """The number of copies, by id."""
    lattice: list[list[float]] | None
    residual_paths: int
    border: list[float] | None = None
    """The shift of a design that repeats one way only."""
    turns: int = 1
    """How many times it matches itself in a full turn."""
    mirror: bool = False
    glide: bool = False
    """It matches its mirror image only when that is slid along."""
    tile: list[list[float]] | None = None
    """The corners of one tile in the input, as the `tile` option takes them."""
    inks: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()
    """Given motifs that the picture does not hold."""
    separations: bool = False


PATTERN = Tool(
    "pattern",
    "Turn a scan or a photo of an ornament into a seamless repeat, with each motif drawn once and reused.",
    PatternOptions,
    PatternFacts,
    ("svg", "png", "pdf", "json"),
    "core.pattern.run:pattern",
    Sample(EXAMPLES / "scatter.png"),
    (Input("motifs", "Your own motifs: SVG, or pictures with transparency. Without it they are found.", "pictures"),),
    (
        Action(
            "recolor",
            "OLD=NEW: change an ink, such as #203040=teal; a motif's main colour, MOTIF=teal; or MOTIF:#203040=teal.",
            "core.pattern.output.result:recolour",
        ),
        Action("swap", "MOTIF=MOTIF: put another motif in the place of every copy.", "core.pattern.output.result:swap"),
    ),
    Reopener(lambda content: b'"instances"' in content, "core.pattern.run:reopen"),
    warm_ups=(Sample(EXAMPLES / "tiles.png", {"colors": 3}),),
    positional=("motifs",),
)

"""What the interfaces know of `screen`, `colorize` and `retone`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from core.errors import OptionError
from core.tool import EXAMPLES, Facts, Input, Options, Sample, Seed, Tool

Kind = Literal["dots", "lines", "cross", "sand", "waves", "stars"]
Angle = Annotated[
    float | None, Field(ge=-180, le=180, description="Of the chosen kind, in degrees anticlockwise. Dots take 45.")
]
FINEST_PITCH = 3


class BookOptions(Options):
    """Options of a tool that takes books."""

    page: int = Field(
        default=1, ge=1, le=9999, description="Of a book: the page that is shown, and that any hints lie on."
    )


class ScreenOptions(BookOptions):
    """Options of `screen`."""

    tones: Literal["mixed", Kind] = Field(default="mixed", description="With mixed, each colour gets its own tone.")
    angle: Angle = None
    dpi: int | None = Field(default=None, ge=150, le=1200, description="Make the page for print at this resolution.")
    lpi: float | None = Field(default=None, ge=10, le=150, description="Rows of tone to the printed inch.")
    levels: int | None = Field(default=None, ge=1, le=16, description="Use only so many densities of tone.")
    skin: Literal["white", "toned"] = Field(
        default="white", description="Light skin is left white, so faces stay clear."
    )

    @model_validator(mode="after")
    def _printable(self) -> Self:
        if self.lpi and (self.dpi or 600) / self.lpi < FINEST_PITCH:
            raise OptionError("lpi", f"{self.lpi:g} is too fine for {self.dpi} dpi; it may be a third of dpi at most")
        if self.angle is not None and self.tones == "mixed":
            raise OptionError("angle", "mixed tones have their own angles; choose one kind of tones")
        return self


class ColorizeOptions(BookOptions):
    """Options of `colorize`."""

    seed: Seed = 0


class RetoneOptions(BookOptions):
    """Options of `retone`."""

    flat: bool = Field(default=False, description="Turn tone into even grey.")
    scale: float = Field(
        default=1.0, ge=0.1, le=8, description="Resize the page and lay its tone again, with no moire."
    )
    tones: Literal[Kind, "fill"] | None = Field(
        default=None, description="The kind of tone to lay under the mask. fill erases it into the tone around it."
    )
    angle: Angle = None
    density: float | None = Field(
        default=None, ge=0, le=100, description="The new tone's share of ink, in percent. Without it, as it was."
    )

    @model_validator(mode="after")
    def _of_a_kind(self) -> Self:
        if self.tones in (None, "fill") and (self.angle is not None or self.density is not None):
            raise OptionError("tones", "an angle and a density belong to a kind of tone; choose one")
        return self


class ScreenFacts(Facts):
    """What `screen` made."""

    tones: tuple[str, ...]
    pitch: float
    """Of dots, in pixels."""


class ColorizeFacts(Facts):
    """What `colorize` made."""

    areas: int


SCREEN = Tool(
    "screen",
    "Turn colour art into a black-and-white screentoned page.",
    ScreenOptions,
    ScreenFacts,
    ("png", "tiff", "pdf", "ora", "psd"),
    "core.manga.screen:screen",
    Sample(EXAMPLES / "comic.png"),
    books=True,
    positional=("tones", "angle", "dpi", "lpi"),
)
COLORIZE = Tool(
    "colorize",
    "Colour a toned, grey or bare manga page.",
    ColorizeOptions,
    ColorizeFacts,
    ("png", "ora", "psd"),
    "core.manga.colorize:colorize",
    Sample(EXAMPLES / "comic-toned.png", {"hints": EXAMPLES / "comic-hints.png"}),
    (
        Input("reference", "A colour picture whose characters lend their colours. May be repeated.", "pictures"),
        Input("hints", "A transparent picture of the page's size, with marks in the colours you want."),
    ),
    books=True,
    remembers=True,
    positional=("seed", "reference", "hints"),
)
RETONE = Tool(
    "retone",
    "Flatten, resize, swap or repair a page's screentone.",
    RetoneOptions,
    Facts,
    ("png", "tiff"),
    "core.manga.retone:retone",
    Sample(EXAMPLES / "comic-toned.png"),
    (Input("mask", "A picture that is white where the tone should change."),),
    books=True,
    positional=("flat", "scale", "tones", "angle", "density", "mask"),
)

"""What the interfaces know of `trace` and `edit`."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from core.errors import OptionError
from core.ink_options import InkOptions
from core.tool import EXAMPLES, ONE_OR_MANY, Action, Facts, Input, Options, Repeated, Sample, Seed, Tool

CLIP_FILE = "timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors"
"""open_clip's `ViT-B-32-quickgelu`, pretrained `openai`."""
_LONGEST_PROMPT = 300


class Region(Options):
    """A box in the picture's pixels, with its own prompt."""

    x: float
    y: float
    width: float
    height: float
    prompt: str


def _parse_region(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    box, _, prompt = text.partition("=")
    try:
        x, y, width, height = (float(number) for number in box.split(","))
    except ValueError:
        raise ValueError(f"{text[:80]!r} is not X,Y,W,H=TEXT, such as 120,40,200,200=a tiger") from None
    if not (math.isfinite(x + y + width + height) and min(width, height) >= 1):
        raise ValueError(f"{box[:80]} has no area; give a width and a height of at least 1")
    if not 0 < len(prompt.strip()) <= _LONGEST_PROMPT:
        raise ValueError(f"{box[:80]} needs a prompt of at most {_LONGEST_PROMPT} characters after '='")
    return Region(x=x, y=y, width=width, height=height, prompt=prompt)


Regions = Annotated[tuple[Annotated[Region, BeforeValidator(_parse_region)], ...], ONE_OR_MANY]


class TraceOptions(InkOptions):
    """Options of `trace`."""

    paths: int | None = Field(
        default=None,
        ge=1,
        le=50_000,
        description="The most paths. Without it, flat art and SVG keep all theirs, and a photo has 2,000 a page.",
    )
    layout: Literal["stacked", "cut"] = Field(
        default="stacked",
        description="Stacked shapes run on under one another. Cut ones neither overlap nor leave gaps.",
    )
    drop_background: bool = Field(default=False, description="Leave out the ink that surrounds the art.")
    centerline: bool = Field(default=False, description="Draw lines as open strokes, for plotters and engravers.")
    recolor: Repeated = Field(
        default=(),
        max_length=256,
        description="OLD=NEW: change an ink, merge it into another, or drop it with NEW as none. May be repeated.",
    )

    @property
    def needs_solid_inks(self) -> bool:
        """A cutter, a pen and a plate have no shading."""
        return self.layout == "cut" or self.centerline or self.separations

    @property
    def needs_inks(self) -> bool:
        """Whether even a photo or an SVG is traced in inks."""
        return bool(self.needs_solid_inks or self.colors or self.drop_background or self.recolor)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if wrong := [change for change in self.recolor if "=" not in change]:
            raise OptionError("recolor", f"{wrong[0][:40]!r} is not OLD=NEW, such as #ff0000=teal")
        if self.centerline and self.paths:
            raise OptionError("paths", "a cap would drop strokes; leave it out when lines are drawn as strokes")
        return self


class EditOptions(Options):
    """Options of `edit`."""

    prompt: str = Field(default="", max_length=_LONGEST_PROMPT, description="What the picture should become.")
    region: Regions = Field(
        default=(), max_length=16, description="X,Y,W,H=TEXT: a box with a prompt of its own. May be repeated."
    )
    only: Literal["shape", "color"] | None = Field(
        default=None, description="Change only the shapes, or only the colours."
    )
    quality: Literal["draft", "standard", "paper"] = Field(
        default="standard", description="Draft is three times quicker. Paper is CLIPVG's own recipe, and takes minutes."
    )
    strength: float = Field(default=1.0, ge=0.1, le=2, description="How far the picture may change.")
    source: str = Field(
        default="", max_length=_LONGEST_PROMPT, description="What the picture is now. The edit moves away from it."
    )
    paths: int | None = TraceOptions.model_fields["paths"]  # type: ignore[assignment]
    seed: Seed = 0
    size: int | None = Field(
        default=None, ge=16, le=8192, description="The longer side of the PNG, in pixels. Without it, the input's."
    )

    @property
    def origin(self) -> str:
        """The text that the edit moves away from."""
        return self.source or "photo"

    @model_validator(mode="after")
    def _has_a_goal(self) -> Self:
        if not self.prompt and not self.region:
            raise OptionError("prompt", "the prompt is empty; say what the picture should become")
        if self.source.lower() in {goal.lower() for goal in (self.prompt, *(r.prompt for r in self.region)) if goal}:
            raise OptionError(
                "source", "the prompt is the same as the source, so nothing would change; reword one of them"
            )
        return self


class VectorFacts(Facts):
    """What `trace` and `edit` made."""

    paths: int
    copies: int
    """Of symbols, from a painting or a pattern."""


class EditFacts(VectorFacts):
    """What `edit` made, and where `steer` has put it."""

    shape: float = 1
    color: float = 1
    colorway: int = 1
    colorways: int = 1


class TraceFacts(VectorFacts):
    """What `trace` made."""

    inks: tuple[str, ...]
    """As `#rrggbb`, or `#rrggbbaa`, bottom first. A photo or an SVG has none, unless they were asked for."""
    lost_detail: bool
    """The cap on paths cost something that shows."""


TRACE = Tool(
    "trace",
    "Turn a logo, a drawing or a photo into shapes to edit, cut or print, or tidy an SVG.",
    TraceOptions,
    TraceFacts,
    ("svg", "png", "pdf", "eps", "dxf"),
    "core.edit.trace:trace",
    Sample(EXAMPLES / "cat.jpg"),
    warm_ups=(Sample(EXAMPLES / "logo.jpg"), Sample(EXAMPLES / "shirt.png", {"centerline": True})),
    positional=("paths",),
)
EDIT = Tool(
    "edit",
    "Change a picture or an SVG by describing it, and get a layered SVG.",
    EditOptions,
    EditFacts,
    ("svg", "png", "pdf", "webp"),
    "core.edit.run:edit",
    Sample(EXAMPLES / "astronaut.jpg", {"prompt": "stained glass"}),
    (Input("mask", "A picture that is white where the edit may happen."),),
    (
        Action(
            "steer",
            "shape=0..1.5 or color=0..1.5: how much of the edit shows. colorway=1..4: another for flat art.",
            "core.edit.result:steer",
        ),
    ),
    queue="slow",
    gpu=True,
    positional=("prompt", "region", "only", "quality", "strength", "source", "paths", "seed", "mask"),
)

"""The options that every tool which draws in inks has."""

import re
from typing import TYPE_CHECKING, Self

from pydantic import Field, model_validator

from core.errors import OptionError
from core.tool import Options

if TYPE_CHECKING:
    from core.system.arrays import Floats

MOST_INKS = 64
NUMBER, UNIT = r"(\d{0,5}\.?\d{1,6}) *", "(mm|cm|in|pt)"


class InkOptions(Options):
    """Which inks, and how large on paper."""

    colors: str | int | None = Field(
        default=None,
        description=f"How many inks, up to {MOST_INKS}, or which: '#112233,white'. By default, the art's own.",
    )
    width: str | None = Field(default=None, description="The width on paper, such as 80mm, 12cm or 3.5in.")
    separations: bool = Field(default=False, description="The PDF has one page for each ink.")

    @property
    def paper(self) -> tuple[float, str] | None:
        """`width` as a number and a unit."""
        found = re.fullmatch(NUMBER + UNIT, (self.width or "").lower())
        return (float(found[1]), found[2]) if found and float(found[1]) else None

    def asked_inks(self) -> "int | Floats | None":
        """`colors` as a number, or as straight RGBA."""
        import numpy as np

        from core.media.pixels import option_colour

        return np.array([option_colour("colors", name) for name in self._names]) if self._names else self._count

    @property
    def _count(self) -> int | None:
        return int(text) if re.fullmatch(r"-?\d{1,9}", text := str(self.colors)) else None

    @property
    def _names(self) -> list[str]:
        """A comma within brackets is a colour's own."""
        return re.split(r",(?![^(]*\))", str(self.colors)) if self.colors and self._count is None else []

    @model_validator(mode="after")
    def _has_inks_and_a_width(self) -> Self:
        if not 1 <= (len(self._names) or 1 if self._count is None else self._count) <= MOST_INKS:
            raise OptionError("colors", f"give from 1 to {MOST_INKS} inks")
        if self.width and self.paper is None:
            raise OptionError(
                "width", f"{self.width[:40]!r} is not a length with its unit, such as 80mm, 12cm or 3.5in"
            )
        return self

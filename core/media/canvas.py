"""A picture's size, in pixels and on paper. Every result is written with its input's."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, PositiveFloat, PositiveInt

from core.media import limits

PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4, "pt": 72.0, "pc": 6.0}
_PLAUSIBLE_DPI = 10, 10_000
_NOMINAL_DPI = 72, 96

Size = tuple[int, int]
Dpi = tuple[float, float]


@dataclass(frozen=True)
class Canvas:
    """Width and height in pixels. An SVG's need not be whole."""

    width: float
    height: float
    paper: tuple[float, float] | None = None
    """Width and height in `unit`, if the file states them."""
    unit: str = "mm"
    nominal: bool = False
    """The file says 72 or 96 dpi, as files do when they mean nothing by it."""

    @classmethod
    def of_bitmap(cls, size: Size, dpi: Dpi | None, decimals: int = 1) -> "Canvas":
        """PNG counts pixels a metre, so a resolution is rounded to a tenth."""
        if dpi is None or not all(_PLAUSIBLE_DPI[0] < each < _PLAUSIBLE_DPI[1] for each in dpi):
            return cls(*size)
        across, down = (round(float(each), decimals) for each in dpi)
        paper = size[0] / across * PER_INCH["mm"], size[1] / down * PER_INCH["mm"]
        return cls(*size, paper, nominal=across == down and across in _NOMINAL_DPI)

    @property
    def size(self) -> Size:
        """In whole pixels."""
        return max(1, round(self.width)), max(1, round(self.height))

    @property
    def inches(self) -> tuple[float, float] | None:
        """On paper."""
        return self.paper and (self.paper[0] / PER_INCH[self.unit], self.paper[1] / PER_INCH[self.unit])

    @property
    def dpi(self) -> Dpi | None:
        """Across and down, of the whole pixels."""
        inches = self.inches
        return inches and (self.size[0] / inches[0], self.size[1] / inches[1])

    @property
    def view_box(self) -> tuple[float, float]:
        """An SVG's own units: pixels, in exactly the paper's aspect."""
        return (
            (self.width, self.height)
            if self.paper is None
            else (self.width, self.width * self.paper[1] / self.paper[0])
        )

    @property
    def stretch(self) -> tuple[float, float]:
        """From the whole pixels, in which the tools work, to `view_box`."""
        return self.view_box[0] / self.size[0], self.view_box[1] / self.size[1]

    @property
    def lengths(self) -> tuple[str, str]:
        """An SVG's width and height. With a nominal resolution they stay pixels, so it shows as large as its input."""
        (width, height), unit = (self.paper, self.unit) if self.paper and not self.nominal else (self.view_box, "")
        return f"{width:.9g}{unit}", f"{height:.9g}{unit}"

    def at(self, size: Size) -> "Canvas":
        """The same paper, with another number of pixels."""
        return self if size == self.size else replace(self, width=size[0], height=size[1])

    def with_width(self, width: float, unit: str) -> "Canvas":
        """On paper of that width."""
        return replace(self, paper=(width, width * self.view_box[1] / self.view_box[0]), unit=unit, nominal=False)

    def stored(self) -> dict[str, Any]:
        """As a tool's JSON states it."""
        dpi = {"dpi": [round(each, 4) for each in self.dpi]} if self.dpi else {}
        return {"width": self.size[0], "height": self.size[1], **dpi}


class StoredSize(BaseModel):
    """The inverse of `Canvas.stored`."""

    width: PositiveInt
    height: PositiveInt
    dpi: tuple[PositiveFloat, PositiveFloat] | None = None

    def canvas(self) -> Canvas:
        """Within the limit on pixels."""
        limits.check_pixels(self.width, self.height)
        return Canvas.of_bitmap((self.width, self.height), self.dpi, decimals=4)

"""A tool's files from SVG that we wrote."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from core.media import encode
from core.media.canvas import Canvas, Size
from core.media.svg.resvg import svg_pixels, svg_png
from core.system.arrays import Pixels


class VectorFiles:
    """SVG, PNG and PDF. All are drawn from the SVG that `write` makes for a canvas, so they cannot differ."""

    def __init__(self, write: Callable[[Canvas], str], canvas: Canvas, size: Size | None = None) -> None:
        """`size` is the PNG's, if not the canvas's."""
        self._write, self._canvas, self._size = cache(write), canvas, size or canvas.size
        self.encoders: dict[str, Callable[[], bytes]] = {
            "svg": lambda: self._write(canvas).encode(),
            "png": lambda: encode.with_dpi(svg_png(self._in_pixels(), self._size), canvas.at(self._size).dpi),
            "pdf": lambda: encode.pdf(self._write(replace(canvas, nominal=False))),
        }

    def eps(self) -> bytes:
        """For the tools that offer it."""
        return encode.eps(self._write(replace(self._canvas, nominal=False)))

    def view(self) -> Pixels:
        """At the size of a screen."""
        return svg_pixels(self._in_pixels(), encode.screen_size(self._size))

    def _in_pixels(self) -> str:
        return self._write(Canvas(*self._canvas.size))

"""What a stroke covers. A stroke is a row of x, y, w, h and angle in radians; w is its length."""

import math

from core.system.arrays import Floats
from core.system.threads import inline

X, Y, LENGTH, WIDTH, ANGLE = range(5)


@inline
def rows_of(y: float, length: float, width: float, cos: float, sin: float, height: int) -> tuple[int, int]:
    """The half-open range of pixel rows whose centres the rectangle can hold."""
    reach = 0.5 * (length * abs(sin) + width * abs(cos))
    return max(0, math.ceil(y - reach - 0.5)), min(height, math.ceil(y + reach - 0.5))


@inline
def span_of(x: float, dy: float, length: float, width: float, cos: float, sin: float, limit: int) -> tuple[int, int]:
    """The half-open range of pixel centres inside the rectangle, on the row `dy` below its centre."""
    along, across = -dy * sin / cos, dy * cos / sin
    half_length, half_width = 0.5 * length / abs(cos), 0.5 * width / abs(sin)
    left = x + max(along - half_length, across - half_width)
    right = x + min(along + half_length, across + half_width)
    start = int(min(max(left + 0.5, 0.0), limit))
    return start, max(start, int(min(max(right + 0.5, 0.0), limit)))


@inline
def direction(stroke: Floats) -> tuple[float, float]:
    """Cosine and sine of the stroke's angle, kept off zero so that spans can divide by them."""
    cos, sin = math.cos(stroke[ANGLE]), math.sin(stroke[ANGLE])
    return math.copysign(max(abs(cos), 1e-6), cos), math.copysign(max(abs(sin), 1e-6), sin)

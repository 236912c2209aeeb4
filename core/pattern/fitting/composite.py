"""One copy between what lies below and above it, in its own box: its pixels, its loss, and the gradient of its pose."""

from typing import NamedTuple

import numpy as np

from core.pattern.matching.align import solve_in_place
from core.system.arrays import Floats
from core.system.threads import inline, kernel

SATURATION = 0.16
"""A pixel this far off is simply wrong, and costs 1. So a copy is not pulled by whatever unknown thing hides it."""
_CHROMA = 0.4
"""Colour counts for less than lightness, since JPEG and cameras blur it."""


class Context(NamedTuple):
    """A box of the picture. A copy of premultiplied colour c leaves the error `gap + clear * (c - alpha * below)`."""

    left: int
    top: int
    gap: Floats
    """(h, w, 3): the composite without the copy, less the target."""
    below: Floats
    clear: Floats
    """(h, w): how much shows through the copies above."""
    weight: Floats


@inline
def _opponent(red: float, green: float, blue: float) -> tuple[float, float, float]:
    luma = 0.3 * red + 0.59 * green + 0.11 * blue
    return luma, _CHROMA * (red - luma), _CHROMA * (blue - luma)


@inline
def _cost(red: float, green: float, blue: float) -> float:
    luma, first, second = _opponent(red, green, blue)
    return min((abs(luma) + abs(first) + abs(second)) / SATURATION, 1.0)


@kernel
def pixel_costs(image: Floats, target: Floats) -> Floats:
    """The saturating L1 error at each pixel, from 0 to 1."""
    costs = np.empty(image.shape[:2], np.float32)
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            red, green = image[y, x, 0] - target[y, x, 0], image[y, x, 1] - target[y, x, 1]
            costs[y, x] = _cost(red, green, image[y, x, 2] - target[y, x, 2])
    return costs


@inline
def _texel(texture: Floats, s: float, t: float, channel: int) -> tuple[float, float, float]:
    """The bilinear value, and its slopes across and down."""
    column, row, one = np.uint32(s), np.uint32(t), np.uint32(1)
    a, b = texture[row, column, channel], texture[row, column + one, channel]
    c, d = texture[row + one, column, channel], texture[row + one, column + one, channel]
    right, down = s - column, t - row
    above, below = a + right * (b - a), c + right * (d - c)
    return above + down * (below - above), b - a + down * (d - c - b + a), below - above


@inline
def _locate(texture: Floats, to_texels: Floats, x: float, y: float) -> tuple[float, float, bool]:
    s = to_texels[0, 0] * x + to_texels[0, 1] * y + to_texels[0, 2]
    t = to_texels[1, 0] * x + to_texels[1, 1] * y + to_texels[1, 2]
    return s, t, 0 <= s < texture.shape[1] - 1 and 0 <= t < texture.shape[0] - 1


@kernel
def sprite(texture: Floats, to_texels: Floats, left: int, top: int, width: int, height: int) -> Floats:
    """The copy's premultiplied RGBA in a box."""
    pixels = np.zeros((height, width, 4), np.float32)
    for y in range(height):
        for x in range(width):
            s, t, inside = _locate(texture, to_texels, left + x + 0.5, top + y + 0.5)
            if inside:
                for channel in range(4):
                    pixels[y, x, channel] = _texel(texture, s, t, channel)[0]
    return pixels


@kernel
def lay(image: Floats, pixels: Floats, left: int, top: int) -> None:
    """Composite a sprite over premultiplied RGBA, with its corner at `left`, `top`."""
    for y in range(max(0, top), min(image.shape[0], top + pixels.shape[0])):
        for x in range(max(0, left), min(image.shape[1], left + pixels.shape[1])):
            row, column = np.uint64(y - top), np.uint64(x - left)
            alpha = pixels[row, column, 3]
            if alpha > 0:
                for channel in range(4):
                    image[y, x, channel] += pixels[row, column, channel] - alpha * image[y, x, channel]


@kernel
def descend(
    texture: Floats, to_texels: Floats, context: Context, stride: int, step: float
) -> tuple[float, float, float]:
    """How much the copy lowers the loss, its mean error where it shows, and that area, from every `stride`-th pixel.

    With a `step`, also moves `to_texels` that share of a Gauss-Newton step down the weighted L1 loss.
    """
    gap, below, (height, width) = context.gap, context.below, context.clear.shape
    system, values, terms = np.zeros((6, 6)), np.zeros(6), np.empty(6)
    gain = error = area = 0.0
    for y in range(stride // 2, height, stride):
        for x in range((y // stride) % stride, width, stride):
            s, t, inside = _locate(texture, to_texels, context.left + x + 0.5, context.top + y + 0.5)
            clear = context.clear[y, x]
            if not inside or clear < 0.02:
                continue
            alpha, alpha_s, alpha_t = _texel(texture, s, t, 3)
            if alpha <= 0:
                continue
            r, g, b = _texel(texture, s, t, 0), _texel(texture, s, t, 1), _texel(texture, s, t, 2)
            under_r, under_g, under_b = below[y, x, 0], below[y, x, 1], below[y, x, 2]
            red, green = (
                gap[y, x, 0] + clear * (r[0] - alpha * under_r),
                gap[y, x, 1] + clear * (g[0] - alpha * under_g),
            )
            blue = gap[y, x, 2] + clear * (b[0] - alpha * under_b)
            cost, weight = _cost(red, green, blue), context.weight[y, x]
            gain += weight * (_cost(gap[y, x, 0], gap[y, x, 1], gap[y, x, 2]) - cost)
            error, area = error + weight * clear * alpha * cost, area + weight * clear * alpha
            if step == 0:
                continue
            by_s = _opponent(r[1] - alpha_s * under_r, g[1] - alpha_s * under_g, b[1] - alpha_s * under_b)
            by_t = _opponent(r[2] - alpha_t * under_r, g[2] - alpha_t * under_g, b[2] - alpha_t * under_b)
            ss = by_s[0] ** 2 + by_s[1] ** 2 + by_s[2] ** 2
            tt = by_t[0] ** 2 + by_t[1] ** 2 + by_t[2] ** 2
            if ss + tt < 1e-6:
                continue
            off = _opponent(red, green, blue)
            st = by_s[0] * by_t[0] + by_s[1] * by_t[1] + by_s[2] * by_t[2]
            pull_s = by_s[0] * off[0] + by_s[1] * off[1] + by_s[2] * off[2]
            pull_t = by_t[0] * off[0] + by_t[1] * off[1] + by_t[2] * off[2]
            # Reweighting by the error turns least squares into L1.
            trust = clear * clear / (0.05 + abs(off[0]) + abs(off[1]) + abs(off[2]))
            terms[0], terms[1], terms[2] = (x + 0.5) / width - 0.5, (y + 0.5) / height - 0.5, 1.0
            for row in range(3):
                values[row] -= trust / clear * pull_s * terms[row]
                values[row + 3] -= trust / clear * pull_t * terms[row]
                for column in range(3):
                    both = trust * terms[row] * terms[column]
                    system[row, column] += both * ss
                    system[row + 3, column + 3] += both * tt
                    system[row, column + 3] += both * st
                    system[row + 3, column] += both * st
    if step:
        damping = 1e-3 + 2e-5 * (system[2, 2] + system[5, 5])
        for row in range(6):
            system[row, row] += damping
        solve_in_place(system, values)
        values *= step * min(1.0, 6.0 / (np.abs(values).max() + 1e-9))
        for row in range(2):
            across, down = values[3 * row] / width, values[3 * row + 1] / height
            to_texels[row, 0], to_texels[row, 1] = to_texels[row, 0] + across, to_texels[row, 1] + down
            to_texels[row, 2] += (
                values[3 * row + 2] - across * (context.left + width / 2) - down * (context.top + height / 2)
            )
    return gain * stride**2, error / max(area, 1e-6), area * stride**2

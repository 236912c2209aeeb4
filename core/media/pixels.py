"""Conversions between 8-bit pictures and the float arrays that tools compute with."""

import math

import numpy as np
from tinycss2.color4 import parse_color

from core.arrays import Floats, Pixels
from core.errors import LimnerError


def premultiplied(pixels: Pixels) -> Floats:
    """Straight 8-bit RGBA to premultiplied floats from 0 to 1."""
    image = pixels / np.float32(255)
    image[..., :3] *= image[..., 3:]
    return image


def straight(image: Floats) -> Pixels:
    """The inverse of `premultiplied`."""
    colour = image[..., :3] / np.maximum(image[..., 3:], 1e-4)
    return to_bytes(np.concatenate([colour, image[..., 3:]], axis=-1))


def on_white(image: Floats) -> Floats:
    """Premultiplied RGBA as RGB on white paper."""
    return image[..., :3] + (1 - image[..., 3:])


def to_bytes(image: Floats) -> Pixels:
    """Floats from 0 to 1, rounded to 8 bits."""
    return (image * 255 + 0.5).clip(0, 255).astype(np.uint8)


def hex_colour(colour: Floats) -> str:
    """`#rrggbb` for the first three channels."""
    return "#" + to_bytes(colour[:3]).tobytes().hex()


def css_colour(text: str) -> Floats:
    """RGBA from 0 to 1, from any of CSS's sRGB notations."""
    colour = parse_color(text or "")
    if colour is None or isinstance(colour, str) or colour.space not in ("srgb", "hsl", "hwb"):
        raise LimnerError(f"{(text or '')[:40]!r} is not a colour; write it as #rrggbb")
    return np.clip([*colour.to("srgb").coordinates, colour.alpha], 0, 1)


def psnr(first: Floats, second: Floats) -> float:
    """Peak signal-to-noise ratio in dB, for values from 0 to 1."""
    return -10 * math.log10(max(float(np.square(first - second).mean()), 1e-10))


def fitted(width: float, height: float, long_side: float) -> tuple[int, int]:
    """The size with this aspect and that longer side."""
    scale = long_side / max(width, height)
    return max(1, round(width * scale)), max(1, round(height * scale))


def with_area(width: float, height: float, area: float, longest: int = 4096) -> tuple[int, int]:
    """The size with this aspect and about that many pixels, unless it would be longer than `longest`."""
    return fitted(width, height, min(longest, max(width, height) * math.sqrt(area / (width * height))))

"""Conversions between 8-bit pictures and the float arrays that tools compute with."""

import math
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from core.errors import LimnerError, OptionError
from core.media.svg.colours import srgb_hex
from core.system.arrays import Floats, Pixels

T = TypeVar("T", bound=np.generic)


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


def sample(field: Floats, points: Floats) -> Floats:
    """The (H, W) field at the pixels under `points` (..., 2)."""
    x, y = np.moveaxis(points.clip(0, np.array(field.shape[1::-1]) - 1).astype(int), -1, 0)
    return np.asarray(field[y, x])


def to_bytes(image: Floats) -> Pixels:
    """Floats from 0 to 1, rounded to 8 bits."""
    return (image * 255 + 0.5).clip(0, 255).astype(np.uint8)


def hex_colour(colour: Floats) -> str:
    """`#rrggbb` for the first three channels."""
    return "#" + to_bytes(colour[:3]).tobytes().hex()


def css_colour(text: str) -> Floats:
    """RGBA from 0 to 1, from any of CSS's notations."""
    if (digits := srgb_hex(text or "")) is None:
        raise LimnerError(f"{(text or '')[:40]!r} is not a colour; write it as #rrggbb")
    return np.frombuffer(bytes.fromhex(digits[1:].ljust(8, "f")), np.uint8) / 255


def option_colour(option: str, text: str) -> Floats:
    """As `css_colour`, with an error that names the option."""
    try:
        return css_colour(text.strip())
    except LimnerError:
        raise OptionError(option, f"{text[:40]!r} is not a colour, such as #3f78b5 or teal") from None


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


def border_of(image: NDArray[T]) -> NDArray[T]:
    """The pixels around the edge, whose median is the colour of the paper."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def paper_rgb(pixels: Pixels) -> Pixels:
    """Straight RGBA as RGB on white paper, without the memory that floats would take."""
    if cv2.extractChannel(pixels, 3).min() == 255:
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    page = Image.new("RGB", pixels.shape[1::-1], "white")
    page.paste(image := Image.fromarray(pixels), mask=image)
    return np.asarray(page)


def lab(rgb: Pixels | Floats) -> Floats:
    """(H, W, 3) sRGB, as bytes or from 0 to 1, in CIELAB."""
    return cv2.cvtColor(rgb / np.float32(255) if rgb.dtype == np.uint8 else rgb.astype(np.float32), cv2.COLOR_RGB2Lab)


def from_lab(colours: Floats) -> Floats:
    """The inverse of `lab`, clipped to what sRGB holds."""
    return cv2.cvtColor(np.asarray(colours, np.float32), cv2.COLOR_Lab2RGB)


def resized(image: NDArray[T], size: tuple[int, ...]) -> NDArray[T]:
    """At that width and height: averaged when it shrinks, and interpolated when it grows."""
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR)

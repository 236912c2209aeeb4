"""Depths and colour spaces, to 8-bit sRGB."""

import io
import re
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms

from core.media.pixels import to_bytes
from core.system.arrays import Floats, Pixels

# By ITU-T H.273's numbers, as coloraide names their linear spaces.
_PRIMARIES = {9: "rec2020-linear", 12: "display-p3-linear"}
_HEADER_BYTES, _BAND = 1 << 16, 256


def stated_primaries(content: bytes) -> int | None:
    """From HEIF's and AVIF's `colr` box, or PNG's `cICP` chunk. Pillow reads neither."""
    found = re.search(rb"(?s)(?:colrnclx\0|\0\0\0\x04cICP)(.)", content[:_HEADER_BYTES])
    return found[1][0] if found else None


def samples_as_bytes(samples: NDArray[Any], bits: int = 16) -> Pixels:
    """Integers of that depth, or floats from 0 to 1. Pillow's own conversion clips instead of scaling."""
    if samples.dtype.kind == "f":
        return to_bytes(np.nan_to_num(samples))
    return samples if bits == 8 else to_bytes(samples / np.float32(2**bits - 1))


def eight_bit(image: Image.Image) -> Image.Image:
    """Deep grey as 8-bit grey. Other modes are that already."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    values = np.asarray(image)
    grey = Image.fromarray(samples_as_bytes(values))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def in_srgb(image: Image.Image, profile: bytes | None, primaries: int | None = None) -> Image.Image:
    """RGBA, through the embedded profile or else the stated primaries."""
    srgb = ImageCms.createProfile("sRGB")
    if image.mode == "LAB":
        transform = ImageCms.buildTransform(ImageCms.createProfile("LAB"), srgb, "LAB", "RGB")
        return transform.apply(image).convert("RGBA")
    rgba = image.convert("RGBA")
    if not profile:
        return _from_primaries(rgba, _PRIMARIES[primaries]) if primaries in _PRIMARIES else rgba
    source = image if image.mode == "CMYK" else rgba.convert("L" if image.mode in ("1", "L", "LA") else "RGB")
    try:
        converted = ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode="RGB")
    except ImageCms.PyCMSError:
        return rgba  # Browsers, too, ignore a profile that is broken or for another colour space.
    assert converted is not None
    converted.putalpha(rgba.getchannel("A"))
    return converted


def gamma_encoded(linear: Floats) -> Floats:
    """Linear light through sRGB's curve."""
    linear = linear.clip(0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** np.float32(1 / 2.4) - 0.055)


def _from_primaries(rgba: Image.Image, space: str) -> Image.Image:
    from coloraide import Color

    matrix = np.transpose([Color(space, axis).convert("srgb-linear")[:3] for axis in np.eye(3).tolist()])
    levels = np.arange(256, dtype=np.float32) / 255
    linear = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    pixels = np.array(rgba)
    for top in range(0, len(pixels), _BAND):
        band = pixels[top : top + _BAND, :, :3]
        band[:] = to_bytes(gamma_encoded(cv2.transform(linear[band], matrix)))
    return Image.fromarray(pixels)

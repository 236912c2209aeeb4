"""Photoshop documents. The merged picture is read, and layers are written."""

import io
import logging
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image
from psd_tools import PSDImage
from psd_tools.constants import BlendMode, ColorMode, Resource, Tag
from psd_tools.psd.image_resources import ImageResource, ResoulutionInfo

from core.errors import LimnerError
from core.media import limits
from core.media.canvas import Dpi
from core.media.formats.bitmap import settled
from core.media.formats.colour import gamma_encoded, samples_as_bytes
from core.media.formats.layers import Layer
from core.media.pixels import to_bytes
from core.system.arrays import Pixels

# Every other mode is read from its first channel, as grey.
_MODES = {ColorMode.RGB: "RGB", ColorMode.CMYK: "CMYK", ColorMode.LAB: "LAB", ColorMode.INDEXED: "P"}
_MERGED_ALPHA = (Tag.SAVING_MERGED_TRANSPARENCY, Tag.SAVING_MERGED_TRANSPARENCY16, Tag.SAVING_MERGED_TRANSPARENCY32)
_FIXED_POINT, _LONGEST = 65536, 30_000
logging.getLogger("psd_tools").setLevel(logging.CRITICAL)


def decode(content: bytes) -> Image.Image:
    """RGBA."""
    height, width = struct.unpack_from(">II", content, 14)
    limits.check_pixels(width, height)
    psd: Any = PSDImage.open(io.BytesIO(content), max_alloc_bytes=2 * limits.JOB_BYTES)
    # Without "Maximize compatibility", Photoshop stores the layers and a blank in place of their merger.
    rgba = _merged(psd) if psd.has_preview() else settled(psd.composite())
    if resolution := psd.image_resources.get_data(Resource.RESOLUTION_INFO):
        rgba.info["dpi"] = resolution.horizontal / _FIXED_POINT, resolution.vertical / _FIXED_POINT
    return rgba


def _merged(psd: Any) -> Image.Image:
    """psd-tools' own picture takes any extra channel for transparency, so it is put together from the channels."""
    if psd.color_mode == ColorMode.BITMAP:
        return settled(psd.topil())
    mode, stored = _MODES.get(psd.color_mode, "L"), psd.low_level.image_data.get_data(psd.low_level.header)
    kind = {8: "u1", 16: ">u2", 32: ">f4"}[psd.depth]
    planes = [np.frombuffer(plane, kind).reshape(psd.height, psd.width) for plane in stored]
    # At 32 bits, colours are linear light.
    colours = [samples_as_bytes(gamma_encoded(p) if psd.depth == 32 else p, psd.depth) for p in planes[: len(mode)]]
    alpha = samples_as_bytes(planes[len(mode)], psd.depth) if len(planes) > len(mode) and _has_alpha(psd) else None
    if alpha is not None and mode not in ("LAB", "P"):
        colours = [_without_matte(plane, alpha) for plane in colours]
    bands = [Image.fromarray(255 - plane if mode == "CMYK" else plane) for plane in colours]
    image = Image.merge("L" if mode == "P" else mode, bands)
    if mode == "P":
        image.putpalette(psd.low_level.color_mode_data.interleave())
        if (clear := psd.image_resources.get_data(Resource.TRANSPARENCY_INDEX)) is not None:
            image.info["transparency"] = int(clear)
    if psd.depth != 32:
        image.info["icc_profile"] = psd.image_resources.get_data(Resource.ICC_PROFILE)
    rgba = settled(image)
    if alpha is not None:
        rgba.putalpha(Image.fromarray(alpha))
    return rgba


def _has_alpha(psd: Any) -> bool:
    """Whether the first extra channel is transparency. Unless the file says so, it is a saved selection."""
    layers, names = psd.low_level.layer_and_mask_information.layer_info, Resource.ALPHA_IDENTIFIERS
    return (
        (layers is not None and layers.layer_count < 0)
        or any(key in (psd.tagged_blocks or ()) for key in _MERGED_ALPHA)
        or next(iter(psd.image_resources.get_data(names) or ()), None) == 0
    )


def _without_matte(plane: Pixels, alpha: Pixels) -> Pixels:
    """Photoshop stores the merged colours over white."""
    return to_bytes((plane - np.float32(255) + alpha) / np.maximum(alpha, 1))


def write(layers: Sequence[Layer], merged: Pixels, dpi: Dpi | None) -> bytes:
    """The layers are topmost first."""
    if max(merged.shape) > _LONGEST:
        raise LimnerError(f"a PSD may be {_LONGEST:,} px long at most; write this as ORA")
    # In a document without alpha, psd-tools would turn each layer's transparency into a mask.
    psd: Any = PSDImage.frompil(Image.fromarray(merged).convert("RGBA"))
    for layer in reversed(layers):
        psd.create_pixel_layer(Image.fromarray(layer.pixels), layer.name, blend_mode=BlendMode[layer.blend.upper()])
    if dpi:
        across, down = (round(each * _FIXED_POINT) for each in dpi)
        resolution = ImageResource(
            key=Resource.RESOLUTION_INFO, data=ResoulutionInfo(across, 1, 1, down, 1, 1).tobytes()
        )
        psd.image_resources[Resource.RESOLUTION_INFO] = resolution
    # Its own `save` would merge the layers again, many times more slowly.
    psd.low_level.write(file := io.BytesIO())
    return file.getvalue()

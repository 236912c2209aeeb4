"""Decodes pixel formats to upright 8-bit sRGB with alpha."""

import io
import warnings

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from core.errors import LimnerError
from core.media import limits

pillow_heif.register_heif_opener()
# Pillow refuses at twice its limit, in decoders too, and only warns below that. We refuse the rest ourselves.
Image.MAX_IMAGE_PIXELS = limits.PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

# Named, because some of Pillow's other decoders run outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "ICO", "PSD", "PPM", "JPEG2000", "QOI", "TGA")


def suffixes() -> list[str]:
    """The file extensions of the formats that are read."""
    return [suffix for suffix, name in Image.registered_extensions().items() if name in _FORMATS]


def identify(content: bytes) -> Image.Image | None:
    """Read the header alone. None if the bytes are in no pixel format."""
    try:
        image = Image.open(io.BytesIO(content), formats=_FORMATS)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise LimnerError(f"it is over the limit of {limits.PIXELS // 10**6} megapixels; scale it down") from None
    except Exception as error:
        raise _damaged(error) from error
    limits.check_pixels(*image.size)
    return image


def decode(image: Image.Image) -> Image.Image:
    """The first frame of an identified picture, as RGBA."""
    try:
        ImageOps.exif_transpose(image, in_place=True)
        profile = image.info.get("icc_profile")
        image = _eight_bit(image)
        rgba = image.convert("RGBA")
    except Exception as error:  # Decoders raise many types for a broken file.
        raise _damaged(error) from error
    return _in_srgb(image, rgba, profile) if profile else rgba


def _damaged(error: Exception) -> LimnerError:
    return LimnerError(f"the picture is damaged or cut short ({' '.join(str(error).split())}); save it again")


def _eight_bit(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep greys instead of scaling them."""
    if image.mode != "F" and not image.mode.startswith("I"):
        return image
    values = np.asarray(image)
    scale = np.float32(255 if image.mode == "F" else 1 / 257)
    grey = Image.fromarray((np.nan_to_num(values * scale) + 0.5).clip(0, 255).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _in_srgb(image: Image.Image, rgba: Image.Image, profile: bytes) -> Image.Image:
    source = image if image.mode == "CMYK" else rgba.convert("L" if image.mode in ("1", "L", "LA") else "RGB")
    try:
        converted = ImageCms.profileToProfile(
            source, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
        )
    except ImageCms.PyCMSError:
        return rgba  # Browsers, too, ignore a profile that is broken or for another colour space.
    assert converted is not None
    converted.putalpha(rgba.getchannel("A"))
    converted.info = rgba.info
    return converted

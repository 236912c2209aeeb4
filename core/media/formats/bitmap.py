"""Decodes pixel formats to upright 8-bit sRGB with alpha."""

import contextlib
import io
import warnings
from collections.abc import Iterator

import pillow_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from core.errors import LimnerError
from core.media import limits
from core.media.formats.colour import eight_bit, in_srgb, stated_primaries

pillow_heif.register_heif_opener()
# Pillow refuses at twice its limit, in decoders too, and only warns below that. We refuse the rest ourselves.
Image.MAX_IMAGE_PIXELS = limits.PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)

# Named, because some of Pillow's other decoders run outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "AVIF", "HEIF", "ICO", "PPM", "JPEG2000", "QOI", "TGA")
# Their further frames are the same picture again: other sizes, or a camera's preview and gain map.
_ONE_PICTURE = ("ICO", "MPO")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_CENTIMETRES = 3


def suffixes() -> list[str]:
    """The file extensions of the formats that are read."""
    known = (*_FORMATS, "TIFF", "PSD")
    return [".psb", *(suffix for suffix, name in Image.registered_extensions().items() if name in known)]


def is_bitmap(head: bytes) -> bool:
    """Whether a file that starts so is in a pixel format."""
    if head.startswith((*TIFF_SIGNATURES, b"8BPS")):
        return True
    Image.init()
    return any(accept and accept(head) is True for _, accept in (Image.OPEN[name] for name in _FORMATS))


def decode(content: bytes) -> Image.Image | None:
    """The first frame as RGBA, with `dpi` and `frames` in its `info`. None if the bytes are in no pixel format."""
    with decoding():
        if content.startswith(TIFF_SIGNATURES):
            from core.media.formats import tiff

            return tiff.decode(io.BytesIO(content))
        if content.startswith(b"8BPS"):
            from core.media.formats import psd

            return psd.decode(content)
        try:
            image = Image.open(io.BytesIO(content), formats=_FORMATS)
        except UnidentifiedImageError:
            return None
        limits.check_pixels(*image.size)
        image.info["frames"] = 1 if image.format in _ONE_PICTURE else getattr(image, "n_frames", 1)
        if image.format in ("HEIF", "AVIF", "PNG"):
            image.info["primaries"] = stated_primaries(content)
        return settled(image)


def settled(image: Image.Image) -> Image.Image:
    """Upright RGBA in sRGB, from a picture in any mode. Its `info` is kept."""
    exif, info = image.getexif(), image.info.copy()
    stated = [exif.get(tag) for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution)]
    if "dpi" not in info and all(stated) and (unit := exif.get(ExifTags.Base.ResolutionUnit, 2)) != 1:
        info["dpi"] = tuple(float(each or 0) * (2.54 if unit == _CENTIMETRES else 1) for each in stated)
    if "dpi" in info and exif.get(ExifTags.Base.Orientation, 1) in (5, 6, 7, 8):
        info["dpi"] = info["dpi"][::-1]
    ImageOps.exif_transpose(image, in_place=True)
    rgba = in_srgb(eight_bit(image), info.get("icc_profile"), info.get("primaries"))
    rgba.info = {name: info[name] for name in ("dpi", "frames") if name in info}
    return rgba


@contextlib.contextmanager
def decoding() -> Iterator[None]:
    """Decoders raise many types for a broken file."""
    try:
        yield
    except LimnerError:
        raise
    except Image.DecompressionBombError:
        raise LimnerError(f"it is over the limit of {limits.PIXELS // 10**6} megapixels; scale it down") from None
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        raise LimnerError(f"the picture is damaged or cut short ({cause}); save it again") from error

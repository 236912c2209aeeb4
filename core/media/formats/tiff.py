"""TIFF's pages. Pillow misreads or refuses deep samples and extra channels, so tifffile decodes those."""

import logging
from typing import IO, Any

import numpy as np
import tifffile
from PIL import ExifTags, Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC, RESUNIT

from core.errors import LimnerError
from core.media import limits
from core.media.formats.bitmap import settled
from core.media.formats.colour import samples_as_bytes
from core.media.pixels import to_bytes

_MODES = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
_MOST_CHANNELS = 8
# A damaged file gets one line of ours.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def page_count(file: IO[bytes]) -> int:
    """Thumbnails and masks are not pages."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        return len(_pages(tiff))


def decode(file: IO[bytes], number: int = 0) -> Image.Image:
    """One page as RGBA."""
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        pages = _pages(tiff)
        page = pages[number]
        limits.check_pixels(page.imagewidth, page.imagelength)
        if page.photometric in _MODES and (page.bitspersample > 8 or page.extrasamples):
            rgba = _from_samples(page)
        else:
            image = Image.open(file, formats=["TIFF"])
            image.seek(page.index)
            rgba = settled(image)
    rgba.info["frames"] = len(pages)
    return rgba


def _pages(tiff: tifffile.TiffFile) -> list[Any]:
    pages: list[Any] = list(tiff.pages[: limits.BOOK_FILES + 1])
    return [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]


def _from_samples(page: Any) -> Image.Image:
    if page.samplesperpixel > _MOST_CHANNELS or page.imagedepth > 1:
        raise LimnerError(f"the TIFF has over {_MOST_CHANNELS} channels; flatten it to grey, RGB or CMYK")
    mode, size = _MODES[page.photometric], (page.imagewidth, page.imagelength)
    # Planes, depth, rows, columns and samples, whichever way the file interleaves them.
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]
    planes = [samples_as_bytes(part[..., n], page.bitspersample) for part in stored for n in range(part.shape[-1])]
    colours, extras = planes[: len(mode)], dict(zip(page.extrasamples, planes[len(mode) :], strict=False))
    # An unspecified extra channel is a saved selection or a spot colour, and not transparency.
    alpha = extras.get(EXTRASAMPLE.UNASSALPHA, extras.get(EXTRASAMPLE.ASSOCALPHA))
    if EXTRASAMPLE.ASSOCALPHA in extras:
        colours = [to_bytes(plane / np.maximum(extras[EXTRASAMPLE.ASSOCALPHA], np.float32(1))) for plane in colours]
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colours = [255 - colours[0]]

    def upright(image: Image.Image) -> Image.Image:
        image.getexif()[ExifTags.Base.Orientation] = int(page.tags.valueof("Orientation", 1))
        return settled(image)

    image = Image.frombytes(mode, size, np.dstack(colours))
    image.info["icc_profile"] = page.iccprofile
    if page.resolutionunit != RESUNIT.NONE:
        image.info["dpi"] = page.get_resolution(RESUNIT.INCH)
    rgba = upright(image)
    if alpha is not None:
        rgba.putalpha(upright(Image.fromarray(np.ascontiguousarray(alpha))).getchannel("R"))
    return rgba

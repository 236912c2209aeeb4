"""PDF's pages, drawn by PDFium. It is not thread-safe and cannot be stopped, so it runs in the capped worker."""

import io
import math
from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image

from core.errors import LimnerError
from core.media import limits

SIGNATURE = b"%PDF-"
_VECTOR_DPI, _POINTS_PER_INCH = 300, 72
_SCAN_SHARE = 0.5
"""A picture that covers this much of its page is a scan, and sets the resolution."""


def page_count(source: Path | bytes) -> int:
    """Of a file, or of its content."""
    return limits.within_caps(partial(_count, source), kind="PDF")


def decode(source: Path | bytes, number: int = 0) -> Image.Image:
    """One page as RGBA, on white."""
    side = math.isqrt(limits.PIXELS)
    png, info = limits.within_caps(partial(_draw, source, number), (side, side // 2), kind="PDF")
    image = Image.open(io.BytesIO(png)).convert("RGBA")
    image.info.update(info.items())
    return image


def _open(source: Path | bytes) -> Any:
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(source)
    except pypdfium2.PdfiumError:
        raise LimnerError("the PDF is damaged or needs a password; save it again without one") from None


def _count(source: Path | bytes) -> int:
    with _open(source) as document:
        return len(document)


def _draw(source: Path | bytes, number: int) -> tuple[bytes, dict[str, Any]]:
    import pypdfium2

    with _open(source) as document:
        try:
            page = document[number]
        except pypdfium2.PdfiumError:
            raise LimnerError("the page is damaged; save the PDF again") from None
        width, height = page.get_size()
        scale = _scan_scale(page) or min(
            _VECTOR_DPI / _POINTS_PER_INCH, 0.99 * math.sqrt(limits.PIXELS / width / height)
        )
        size = max(1, round(width * scale)), max(1, round(height * scale))
        limits.check_pixels(*size)
        # `render` rounds the size up, which would resample a scan, and so give its tone a moire.
        bitmap = pypdfium2.PdfBitmap.new_native(*size, pypdfium2.raw.FPDFBitmap_BGR)
        bitmap.fill_rect((255, 255, 255, 255), 0, 0, *size)
        pypdfium2.raw.FPDF_RenderPageBitmap(bitmap, page, 0, 0, *size, 0, pypdfium2.raw.FPDF_ANNOT)
        bitmap.to_pil().save(buffer := io.BytesIO(), "PNG", compress_level=1)
        dpi = (_POINTS_PER_INCH * size[0] / width, _POINTS_PER_INCH * size[1] / height)
        return buffer.getvalue(), {"dpi": dpi, "frames": len(document)}


def _scan_scale(page: Any) -> float:
    """The pixels a point of the finest scan on the page, or 0."""
    import pypdfium2

    scales = [0.0]
    for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        if (area := (right - left) * (top - bottom)) > _SCAN_SHARE * math.prod(page.get_size()):
            scales.append(math.sqrt(math.prod(picture.get_px_size()) / area))
    return max(scales)

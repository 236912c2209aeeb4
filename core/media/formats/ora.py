"""OpenRaster: layers in a zip, beside their merged picture."""

import io
import zipfile
from collections.abc import Sequence

from lxml import etree
from PIL import Image

from core.errors import LimnerError
from core.media import encode
from core.media.archive import members_of, open_archive
from core.media.canvas import Dpi
from core.media.formats import bitmap
from core.media.formats.layers import Layer
from core.media.pixels import fitted, resized
from core.media.svg.values import length
from core.system.arrays import Pixels

_THUMBNAIL_SIDE = 256


def decode(content: bytes) -> Image.Image:
    """The merged picture as RGBA."""
    with open_archive(io.BytesIO(content)) as archive, bitmap.decoding():
        files = {str(path): file for path, file in members_of(archive)}
        if "mergedimage.png" not in files or (image := bitmap.decode(files["mergedimage.png"].read())) is None:
            raise LimnerError("this zip file is not a picture; only screen, colorize and retone take a book, as .cbz")
        stack = etree.fromstring(files["stack.xml"].read(), etree.XMLParser(resolve_entities=False))
    image.info["dpi"] = length(stack.get("xres")), length(stack.get("yres"))
    return image


def write(layers: Sequence[Layer], merged: Pixels, dpi: Dpi | None) -> bytes:
    """The layers are topmost first."""
    height, width = merged.shape[:2]
    resolution = {"xres": str(round(dpi[0])), "yres": str(round(dpi[1]))} if dpi else {}
    image = etree.Element("image", resolution, version="0.0.5", w=str(width), h=str(height))
    stack, buffer = etree.SubElement(image, "stack"), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:

        def put(name: str, content: bytes) -> None:
            # A bare ZipInfo has no date, so the same page gives the same bytes.
            archive.writestr(zipfile.ZipInfo(name), content)

        put("mimetype", b"image/openraster")
        for layer in layers:
            source, blend = f"data/{layer.name.lower()}.png", f"svg:{layer.blend}".replace("normal", "src-over")
            etree.SubElement(stack, "layer", {"composite-op": blend}, name=layer.name, src=source, x="0", y="0")
            put(source, encode.png(layer.pixels))
        put("stack.xml", etree.tostring(image, encoding="utf-8", xml_declaration=True))
        put("mergedimage.png", encode.png(merged))
        put("Thumbnails/thumbnail.png", encode.png(resized(merged, fitted(width, height, _THUMBNAIL_SIDE))))
    return buffer.getvalue()

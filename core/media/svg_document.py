"""A user's SVG, parsed within bounds and made safe to hand to resvg."""

import base64
import copy
import gzip
import io
import math
import re
import urllib.parse
import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from lxml import etree

from core.errors import LimnerError
from core.media import bitmap, limits
from core.media.resvg import svg_pixels
from core.media.svg_values import SVG, Element, href, length, numbers, tag
from core.system.arrays import Pixels

_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_DEFAULT_SIDE = 512
_DEEPEST = 200


@dataclass(frozen=True)
class SvgDocument:
    """The root has a viewBox, and a width and height in pixels. Nothing in it refers outside it."""

    root: Element
    size: tuple[int, int]

    @classmethod
    def parse(cls, content: bytes, nested: bool = False) -> "SvgDocument":
        """Parse plain or gzipped SVG."""
        root = _parse_xml(content)
        _check_expansion(root)
        _check_pictures(root, nested)
        return cls(root, _settle_size(root))

    def __reduce__(self) -> tuple[Callable[..., "SvgDocument"], tuple[bytes, tuple[int, int]]]:
        return _restored, (etree.tostring(self.root), self.size)

    def render(self, size: tuple[int, int]) -> Pixels:
        """Straight RGBA from resvg, stretched to exactly `size`."""
        frame = etree.Element(f"{{{SVG}}}svg", nsmap={None: SVG}, width=str(size[0]), height=str(size[1]))
        scale = f"scale({size[0] / self.size[0]} {size[1] / self.size[1]})"
        etree.SubElement(frame, f"{{{SVG}}}g", transform=scale).append(copy.deepcopy(self.root))
        has_text = self.root.find(f".//{{{SVG}}}text") is not None
        return svg_pixels(etree.tostring(frame, encoding="unicode"), size, has_text)


def _restored(content: bytes, size: tuple[int, int]) -> SvgDocument:
    """From a document's own markup, which has been checked already."""
    return SvgDocument(etree.fromstring(content, etree.XMLParser(huge_tree=True)), size)


def _parse_xml(content: bytes) -> Element:
    too_large = LimnerError(f"it is no known picture, and an SVG may be {limits.SVG_BYTES // 10**6} MB at most")
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(limits.SVG_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise LimnerError("the compressed file is damaged; save it again") from None
    if len(content) > limits.SVG_BYTES:
        raise too_large
    # Illustrator names its namespaces through entities. libxml2 bounds those, and is told to load no outside ones.
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(content.lstrip() if content.lstrip().startswith(b"<") else content, parser)
    except etree.XMLSyntaxError as error:
        if b"<svg" not in content:
            raise LimnerError("this is not a picture; use PNG, JPEG, WebP, HEIC, AVIF, TIFF, GIF, BMP or SVG") from None
        raise LimnerError(f"the SVG is not well-formed ({' '.join(error.msg.split())}); save it again") from None
    if etree.QName(root).localname != "svg":
        raise LimnerError("this XML file is not an SVG; choose a picture or an SVG")
    if len(etree.tostring(root, encoding="utf-8")) > 1.1 * limits.SVG_BYTES:
        raise too_large
    # Old editors leave the namespace out, or use a draft's.
    if (namespace := etree.QName(root).namespace) != SVG:
        for element in root.iter():
            if (name := etree.QName(element)).namespace in (namespace, None):
                element.tag = f"{{{SVG}}}{name.localname}"
    return root


def _check_expansion(root: Element) -> None:
    """Count the elements that there would be with every `<use>` replaced by what it names."""
    named = {element.get("id"): element for element in reversed(list(root.iter()))}
    counts: dict[Element, int] = {}

    def count(element: Element, depth: int) -> int:
        if depth > _DEEPEST:
            raise LimnerError("the SVG nests too deeply, or a <use> refers to itself; flatten it")
        if element not in counts:
            children = list(element)
            if tag(element) == "use" and (used := named.get(href(element))) is not None:
                children.append(used)
            counts[element] = 1 + sum(count(child, depth + 1) for child in children)
        return counts[element]

    if count(root, 0) > limits.SVG_ELEMENTS:
        raise LimnerError(f"the SVG has over {limits.SVG_ELEMENTS:,} elements, counting copies; simplify it")


def _check_pictures(root: Element, nested: bool) -> None:
    """Embed each picture again from what our own reader saw, so that resvg cannot take it for anything else."""
    pixels = 0
    for element in root.iter("{*}image", "{*}feImage"):
        links = [element.attrib.pop(name) for name in element.attrib if etree.QName(name).localname == "href"]
        link = links[-1].strip() if links else ""
        if not link:
            continue
        if tag(element) == "feImage" and (target := re.fullmatch(r"#([\w.-]+)", link)):
            if root.xpath("//*[@id=$name]", name=target[1]):
                element.set(_XLINK_HREF, link)
            continue
        header, _, payload = link.partition(",")
        if not header.startswith("data:"):
            raise LimnerError("the SVG links to a picture outside itself; embed that picture and save it again")
        try:
            content = urllib.parse.unquote_to_bytes(payload)
            content = base64.b64decode(content + b"==") if header.endswith(";base64") else content
        except ValueError:
            raise LimnerError("a picture inside the SVG is damaged; embed it again") from None
        if (image := bitmap.identify(content)) is not None:
            limits.check_pixels(1, pixels := pixels + image.width * image.height)
            bitmap.decode(image).save(buffer := io.BytesIO(), "PNG", compress_level=1)
            kind, content = "png", buffer.getvalue()
        elif nested:
            raise LimnerError("the SVG holds an SVG that holds another; flatten it")
        else:
            kind, content = "svg+xml", etree.tostring(SvgDocument.parse(content, nested=True).root)
        element.set(_XLINK_HREF, f"data:image/{kind};base64,{base64.b64encode(content).decode()}")


def _settle_size(root: Element) -> tuple[int, int]:
    box = numbers(root.get("viewBox", ""))
    box = box if len(box) == 4 and min(box[2:]) > 0 else []
    width, height = (length(root.get(side), reference=0, default=0) for side in ("width", "height"))
    if box and not (width > 0 and height > 0):
        scale = width / box[2] if width > 0 else height / box[3] if height > 0 else 1
        width, height = box[2] * scale, box[3] * scale
    elif not (width > 0 and height > 0):
        width, height = _measure_content(root, width, height)
    if not math.isfinite(width * height):
        raise LimnerError("the SVG's size is not a number; set its width and height")
    size = max(1, round(width)), max(1, round(height))
    limits.check_pixels(*size)
    root.set("viewBox", " ".join(map(str, box or (0, 0, width, height))))
    root.attrib.update({"width": str(size[0]), "height": str(size[1]), "x": "0", "y": "0"})
    return size


def _measure_content(root: Element, width: float, height: float) -> tuple[float, float]:
    """An SVG that states no size is as large as its drawing, which resvg measures."""
    side = 2048
    probe = copy.deepcopy(root)
    probe.attrib.update({"width": str(side // 2), "height": str(side // 2), "viewBox": f"0 0 {side} {side}"})
    alpha = SvgDocument(probe, (side // 2, side // 2)).render((side, side))[..., 3]
    right, bottom = (np.flatnonzero(alpha.any(axis)).max(initial=-1) + 1 or _DEFAULT_SIDE for axis in (0, 1))
    return width if width > 0 else float(right), height if height > 0 else float(bottom)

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
from functools import partial

import numpy as np
from lxml import etree

from core.errors import LimnerError
from core.media import limits
from core.media.canvas import PER_INCH, Canvas, Size
from core.media.formats import bitmap
from core.media.svg.css import resolve_css
from core.media.svg.resvg import svg_pixels
from core.media.svg.values import SVG, Element, href, length, numbers, tag
from core.system.arrays import Pixels

_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_DEFAULT_SIDE = 512
_DEEPEST = 200
# How every release has begun its files. An editor that saves one again writes it in another way.
_OWN_OPENING = re.compile(
    rb'<svg xmlns="http://www.w3.org/2000/svg"( xmlns:xlink="[^"]*")?( xmlns:inkscape="[^"]*")?'
    rb' width="[^"]*" height="[^"]*" viewBox="0 0 [^"]*">'
    rb'\r?\n<(title>|defs>|g id="|rect id="background")'
)


@dataclass(frozen=True)
class SvgDocument:
    """The root has a viewBox, and a width and height in pixels. It has no CSS, and refers to nothing outside."""

    root: Element
    canvas: Canvas
    own: bool = False
    """Limner wrote it."""

    @classmethod
    def parse(cls, content: bytes, nested: bool = False) -> "SvgDocument":
        """Parse plain or gzipped SVG."""
        own = not nested and _OWN_OPENING.match(content) is not None
        times = limits.OWN_SVG_SIZE if own else 1
        root = _parse_xml(content, times * limits.SVG_BYTES)
        if expanded(root, lambda _: 1) > (most := times * limits.SVG_ELEMENTS):
            raise LimnerError(f"the SVG has over {most:,} elements, counting copies; simplify it")
        if root.find(f".//{{{SVG}}}style") is None and b"var(" not in etree.tostring(root):
            resolve_css(root)
        else:
            # Rules times elements, or variables times copies, can be hours of work.
            root = _from_checked(limits.within_caps(partial(_with_css_resolved, etree.tostring(root))))
        _check_pictures(root, nested)
        return cls(root, _settle_size(root, own), own)

    def __reduce__(self) -> tuple[Callable[..., "SvgDocument"], tuple[bytes, Canvas, bool]]:
        return _restored, (etree.tostring(self.root), self.canvas, self.own)

    @property
    def size(self) -> Size:
        """In whole pixels."""
        return self.canvas.size

    def render(self, size: Size) -> Pixels:
        """Straight RGBA from resvg, stretched to exactly `size`."""
        frame = etree.Element(f"{{{SVG}}}svg", nsmap={None: SVG}, width=str(size[0]), height=str(size[1]))
        scale = f"scale({size[0] / self.canvas.width} {size[1] / self.canvas.height})"
        etree.SubElement(frame, f"{{{SVG}}}g", transform=scale).append(copy.deepcopy(self.root))
        has_text = self.root.find(f".//{{{SVG}}}text") is not None
        return svg_pixels(etree.tostring(frame, encoding="unicode"), size, has_text, self.own)


def expanded(root: Element, amount: Callable[[Element], int]) -> int:
    """The sum of `amount` over the elements that there would be with every `<use>` replaced by what it names."""
    named = {element.get("id"): element for element in reversed(list(root.iter()))}
    totals: dict[Element, int] = {}

    def total(element: Element, depth: int) -> int:
        if depth > _DEEPEST:
            raise LimnerError("the SVG nests too deeply, or a <use> refers to itself; flatten it")
        if element not in totals:
            children = list(element)
            if tag(element) == "use" and (used := named.get(href(element))) is not None:
                children.append(used)
            totals[element] = amount(element) + sum(total(child, depth + 1) for child in children)
        return totals[element]

    return total(root, 0)


def _from_checked(markup: bytes) -> Element:
    return etree.fromstring(markup, etree.XMLParser(huge_tree=True))


def _restored(markup: bytes, canvas: Canvas, own: bool) -> SvgDocument:
    return SvgDocument(_from_checked(markup), canvas, own)


def _with_css_resolved(markup: bytes) -> bytes:
    resolve_css(root := _from_checked(markup))
    return etree.tostring(root)


def _parse_xml(content: bytes, most_bytes: int) -> Element:
    too_large = LimnerError(f"it is no known picture, and an SVG may be {most_bytes // 10**6} MB at most")
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most_bytes + 1)
        except (OSError, EOFError, zlib.error):
            raise LimnerError("the compressed file is damaged; save it again") from None
    if len(content) > most_bytes:
        raise too_large
    # Illustrator names its namespaces through entities. libxml2 bounds those, and is told to load no outside ones.
    parser = etree.XMLParser(
        resolve_entities="internal",
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=most_bytes > limits.SVG_BYTES,
    )
    try:
        root = etree.fromstring(content.lstrip() if content.lstrip().startswith(b"<") else content, parser)
    except etree.XMLSyntaxError as error:
        if b"<svg" not in content:
            raise LimnerError("this is not a picture; use PNG, JPEG, WebP, HEIC, AVIF, TIFF, PSD, PDF or SVG") from None
        raise LimnerError(f"the SVG is not well-formed ({' '.join(error.msg.split())}); save it again") from None
    if etree.QName(root).localname != "svg":
        raise LimnerError("this XML file is not an SVG; choose a picture or an SVG")
    if len(etree.tostring(root, encoding="utf-8")) > 1.1 * most_bytes:
        raise too_large
    # Old editors leave the namespace out, or use a draft's.
    if (namespace := etree.QName(root).namespace) != SVG:
        for element in root.iter():
            if (name := etree.QName(element)).namespace in (namespace, None):
                element.tag = f"{{{SVG}}}{name.localname}"
    return root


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
        if (image := bitmap.decode(content)) is not None:
            limits.check_pixels(1, pixels := pixels + image.width * image.height)
            image.save(buffer := io.BytesIO(), "PNG", compress_level=1)
            kind, content = "png", buffer.getvalue()
        elif nested:
            raise LimnerError("the SVG holds an SVG that holds another; flatten it")
        else:
            kind, content = "svg+xml", etree.tostring(SvgDocument.parse(content, nested=True).root)
        element.set(_XLINK_HREF, f"data:image/{kind};base64,{base64.b64encode(content).decode()}")


def _settle_size(root: Element, own: bool) -> Canvas:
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
    lengths = (root.get(side, "").strip().lower() for side in ("width", "height"))
    if unit := next((text[-2:] for text in lengths if text[-2:] in PER_INCH), None):
        paper = width / length(f"1{unit}"), height / length(f"1{unit}")
        # Our own units are the pixels of the picture that it was made from.
        width, height = box[2:] if own and box else (width, height)
    limits.check_pixels(max(1, width), max(1, height))
    canvas = Canvas(width, height, paper, unit) if unit else Canvas(width, height)
    root.set("viewBox", " ".join(map(str, box or (0, 0, width, height))))
    root.attrib.update({"width": str(width), "height": str(height), "x": "0", "y": "0"})
    return canvas


def _measure_content(root: Element, width: float, height: float) -> tuple[float, float]:
    """An SVG that states no size is as large as its drawing, which resvg measures."""
    side = 2048
    probe = copy.deepcopy(root)
    probe.attrib.update({"width": str(side // 2), "height": str(side // 2), "viewBox": f"0 0 {side} {side}"})
    alpha = SvgDocument(probe, Canvas(side // 2, side // 2)).render((side, side))[..., 3]
    right, bottom = (np.flatnonzero(alpha.any(axis)).max(initial=-1) + 1 or _DEFAULT_SIDE for axis in (0, 1))
    return width if width > 0 else float(right), height if height > 0 else float(bottom)

"""Every output keeps its input's size on paper, and a part of a strip comes out as it would alone."""

import io
import json
import re

import cv2
import ezdxf.bbox
import numpy as np
import pypdfium2
import pytest
from helpers import EXAMPLES, decoded, drawn, example, svg_markup
from lxml import etree
from PIL import Image

import limner
from core.media.file import File
from core.media.picture import read_picture
from core.media.pixels import lab, psnr


def scan(name, size, dpi):
    example(name, size).source.save(buffer := io.BytesIO(), "PNG", dpi=(dpi, dpi))
    return buffer.getvalue()


def inches(content, kind):
    if kind == "pdf":
        return np.divide(pypdfium2.PdfDocument(content)[0].get_size(), 72)
    if kind == "eps":
        return np.divide([float(n) for n in re.search(rb"%%BoundingBox: 0 0 (\d+) (\d+)", content).groups()], 72)
    if kind == "dxf":
        return np.divide(ezdxf.bbox.extents(ezdxf.read(io.StringIO(content.decode())).modelspace()).size.vec2, 25.4)
    if kind == "json":
        stated = json.loads(content)
        return np.divide((stated["width"], stated["height"]), stated["dpi"])
    return read_picture(File.holding("result", content)).canvas.inches


@pytest.mark.parametrize(
    ("tool", "name", "options"),
    [
        ("trace", "horse.png", {}),
        ("pattern", "tiles.png", {}),
        ("paint", "cat.jpg", {"strokes": 20, "size": 500}),
        ("screen", "comic.png", {"dpi": 600}),
        ("screen", "comic.png", {"dpi": 150}),
        ("colorize", "comic-lines.png", {}),
        ("retone", "comic-toned.png", {"flat": True}),
        ("garment", "shirt.png", {"size": 600}),
    ],
)
def test_every_format_keeps_the_size_on_paper(tool, name, options):
    result = getattr(limner, tool)(scan(name, (300, 240), 300), **options)
    for kind in result.encoders.keys() - {"webp", "limner"}:
        # An EPS states whole points.
        assert inches(result.encode(kind), kind) == pytest.approx((1, 0.8), abs=1 / 72 if kind == "eps" else 8e-5), kind


@pytest.mark.parametrize("size", [("80mm", "50mm"), ("132.437", "90.2"), ("3.5in", "2in"), ("10.5", "7.25")])
@pytest.mark.parametrize("tool", ["trace", "pattern", "paint"])
def test_an_svg_keeps_its_unit_and_its_fractions(tool, size):
    markup = svg_markup(
        '<rect x="10%" y="10%" width="50%" height="60%" fill="teal"/>', 'width="{}" height="{}"'.format(*size)
    )
    result = getattr(limner, tool)(markup, **{"strokes": 30} if tool == "paint" else {})
    assert (root := etree.fromstring(result.encode("svg"))).get("width") == size[0]
    assert root.get("height") == size[1]
    if tool != "paint":
        assert psnr(drawn(result.encode("svg"), (900, 600)), drawn(markup, (900, 600))) > 45


def test_a_nominal_resolution_leaves_an_svg_in_pixels():
    result = limner.trace(scan("horse.png", (144, 72), 72))
    assert etree.fromstring(result.encode("svg")).get("width") == "144"
    assert inches(result.encode("pdf"), "pdf") == pytest.approx((2, 1))


def page_and_strip(name, pages, size=(400, 600)):
    page = example(name, size).on_paper()
    return page, np.vstack([page] * pages)


def third_page(result):
    return decoded(result.encode("png"))[1200:1800, :, :3]


def test_a_strip_is_toned_and_coloured_as_its_pages_are():
    page, strip = page_and_strip("comic.png", 12)
    alone, long = limner.screen(page), limner.screen(strip)
    assert long.facts.pitch == alone.facts.pitch
    assert (
        psnr(*(cv2.blur(each / 255, (12, 12)) for each in (third_page(long), decoded(alone.encode("png"))[..., :3])))
        > 28
    )
    chromas = [
        lab(each)[..., 1:].std((0, 1)) for each in (third_page(limner.colorize(long)), limner.colorize(alone).view())
    ]
    assert (chromas[0] > 0.7 * chromas[1]).all()


@pytest.mark.parametrize("tool", ["trace", "paint"])
def test_a_strip_gets_as_much_detail_as_its_pages(tool):
    page, strip = page_and_strip("astronaut.jpg", 5)
    alone, long = decoded(getattr(limner, tool)(page).encode("png")), third_page(getattr(limner, tool)(strip))
    assert psnr(long / 255, page / 255) > psnr(alone[..., :3] / 255, page / 255) - 1


def test_a_sketch_on_a_strip_is_sewn_as_it_is_alone():
    sketch = np.asarray(Image.open(EXAMPLES / "shirt.png"))
    strip = np.pad(sketch, ((7200, 7200), (0, 0)), constant_values=255)
    alone, long = (
        decoded(limner.garment(each, transparent=True).encode("png"))[..., 3] > 127 for each in (sketch, strip)
    )
    assert (alone & long[7200:7920]).sum() > 0.98 * (alone | long[7200:7920]).sum()

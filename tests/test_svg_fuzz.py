"""Seeded properties of the SVG reader: it never crashes, and it draws what resvg draws."""

import re

import numpy as np
import pytest
from helpers import svg_markup, svg_picture
from test_svg import NATIVE, TRACED

from core.errors import LimnerError
from core.media.canvas import Canvas
from core.media.picture import Picture
from core.media.pixels import psnr
from core.media.svg.document import SvgDocument
from core.vector.raster import render
from core.vector.scene import Scene, Shape
from core.vector.svg.runs import runs_of
from core.vector.svg.write import SvgPart, write_svg

ODDITIES = ["", "0", "-5", "1e-30", "1e38", "1e999", "nan", "50%", "url(#g)", "url(#c)", "url(#s)", "#c", "#s", "#g"]
ODDITIES += ["scale(0)", "scale(1e30)", "matrix(1 2)", "skewX(90)", "M0 0a0", "M1", "L5 5z", "0 0 0 0", "inherit", "é"]
ATTRIBUTES = "transform clip-path opacity stroke stroke-width stroke-dasharray stroke-miterlimit fill href style"


def mangled(rng):
    markup = svg_markup("".join(rng.choice([*NATIVE.values(), *TRACED.values()], 3))).decode()
    for _ in range(5):
        if rng.random() < 0.6:
            (start, end), text = rng.choice(list(re.finditer(r'(?<==")[^"<>=/]+(?=")', markup))).span(), "{}"
        else:
            start = end = rng.choice(list(re.finditer(r"<\w+(?= )", markup))).end()
            text = f' {rng.choice(ATTRIBUTES.split())}="{{}}"'
        markup = markup[:start] + text.format(rng.choice(ODDITIES)) + markup[end:]
    return markup.encode()


def random_element(rng, depth=0):
    def numbers(count, low=10, high=90):
        return [f"{value:.1f}" for value in rng.uniform(low, high, count)]

    styles = [
        f'fill="#{rng.integers(4096):03x}"',
        rng.choice(['fill-rule="evenodd"', 'fill-opacity=".6"', 'clip-path="url(#c)"']),
        f'stroke="#{rng.integers(4096):03x}" stroke-width="{rng.integers(1, 6)}"',
        f'stroke-linejoin="{rng.choice(["round", "bevel"])}" stroke-linecap="{rng.choice(["round", "square"])}"',
        'transform="rotate({} 50 50) skewX({}) translate({})"'.format(*numbers(3, -15, 15)),
    ]
    style = " ".join(each for each in styles if rng.random() < 0.5)
    if depth < 2 and rng.random() < 0.4:
        return f"<g {style}>{random_element(rng, depth + 1)}{random_element(rng, depth + 1)}</g>"
    shapes = [
        'rect x="{}" y="{}" width="{}" height="{}" rx="{}"',
        'ellipse cx="{}" cy="{}" rx="{}" ry="{}"',
        'polygon points="{},{} {},{} {},{} {},{}"',
        'path d="M{} {}C{} {} {} {} {} {}S{} {} {} {}z"',
        'path d="M{} {}A{} {} {} 0 1 {} {}Q{} {} {} {}H{}"',
    ]
    return f"<{rng.choice(shapes).format(*numbers(12))} {style}/>"


@pytest.mark.parametrize("seed", range(10))
def test_a_mangled_svg_is_read_or_refused_and_never_crashes(seed):
    rng, read = np.random.default_rng(seed), 0
    for _ in range(25):
        try:
            document = SvgDocument.parse(mangled(rng))
        except LimnerError:
            continue
        scene = Scene.pack(64, 64, [part for part in runs_of(document, (64, 64)) if isinstance(part, Shape)])
        assert np.isfinite(render(scene)).all()
        assert not re.search(r"\b(nan|inf)\b", write_svg([SvgPart(scene)], Canvas(64, 64)))
        read += 1
    assert read > 10


@pytest.mark.parametrize("seed", range(25))
def test_a_random_drawing_is_read_and_written_as_resvg_draws_it(seed):
    rng, size = np.random.default_rng(seed), (300, 300)
    clip = '<clipPath id="c"><circle cx="50" cy="50" r="35"/><rect width="30" height="100"/></clipPath>'
    picture = svg_picture(clip + "".join(random_element(rng) for _ in range(3)))
    scene = Scene.pack(*size, runs_of(picture.source, size))
    written = Picture("written.svg", SvgDocument.parse(write_svg([SvgPart(scene)], Canvas(*size)).encode()))
    # Below 30 dB, the tool would distrust its reading and trace the picture.
    assert psnr(written.floats(), picture.floats(size)) > 30

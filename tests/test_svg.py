import base64
import io

import cairosvg
import numpy as np
import pytest
from helpers import decoded, drawn, example, result_of, svg_markup, svg_picture
from lxml import etree

from core.edit.spec import TraceOptions
from core.edit.trace import trace
from core.errors import LimnerError
from core.media import limits
from core.media.file import File
from core.media.picture import read_picture
from core.media.pixels import premultiplied, psnr
from core.vector.raster import render
from core.vector.scene import Scene, Shape
from core.vector.svg.read import Drawing

STOPS = '<stop offset="10%" stop-color="gold"/><stop offset="1" style="stop-color:#03a;stop-opacity:.6"/>'
BOX = '<rect x="15" y="20" width="60" height="50"'
NATIVE = {
    "css": f"<defs><style>.a{{fill:teal}} #b{{stroke:red!important;stroke-width:4}}</style></defs>{BOX} class='a' "
    "id='b' fill='red' style='stroke:blue'/>",
    "use": '<defs><circle id="c" r="12"/></defs><use href="#c" x="30" y="30" fill="red"/>'
    '<use xlink:href="#c" transform="translate(70 60) skewX(20)" color="green" fill="currentColor"/>',
    "symbol": '<symbol id="s" viewBox="0 0 10 10"><circle cx="5" cy="5" r="6"/></symbol>'
    '<use href="#s" x="10" y="20" width="80" height="50" fill="hsl(200 80% 40%)"/>',
    "arcs": '<path d="M20 50a25 15 30 1050 10Q90 10 50 10T20 30z" fill="#c33" fill-rule="evenodd"/>',
    "strokes": '<polyline points="10,80 30,20 60,70 90,15" fill="none" stroke="#036" stroke-width="7" '
    'stroke-linejoin="round" stroke-linecap="round" stroke-dasharray="30 14" transform="scale(1 .8)"/>',
    "units": '<rect x="10%" y="5mm" width="0.6in" height="40%" rx="6pt" fill="rgba(200,0,90,.7)"/>',
    "clip": f'<clipPath id="c"><circle cx="45" cy="45" r="30"/></clipPath><g clip-path="url(#c)">{BOX}/></g>',
    "linear": f'<linearGradient id="t">{STOPS}</linearGradient><linearGradient id="g" href="#t" x2=".4" '
    f'spreadMethod="reflect" gradientTransform="rotate(30)"/>{BOX} fill="url(#g)" transform="skewY(12)"/>',
    "radial": f'<radialGradient id="g" gradientUnits="userSpaceOnUse" cx="45" cy="45" r="35" fx="30">{STOPS}'
    f'</radialGradient>{BOX} fill="url(#g)"/>',
    "group opacity": f'<g opacity=".5">{BOX} fill="red"/><circle cx="65" cy="60" r="25" stroke="blue"/></g>',
    "hidden": f'{BOX} display="none"/><g visibility="hidden">{BOX}/><circle r="50" visibility="visible"/></g>',
}
example("cat.jpg", (60, 40)).source.save(PNG := io.BytesIO(), "PNG")
EMBEDDED = base64.b64encode(PNG.getvalue()).decode()
TRACED = {
    "text": '<text x="8" y="60" font-size="40" font-family="Unheard Of" fill="navy">Limn</text>',
    "mask": f'<mask id="m"><circle cx="45" cy="45" r="28" fill="#aaa"/></mask>{BOX} fill="red" mask="url(#m)"/>',
    "filter": f'<filter id="f"><feGaussianBlur stdDeviation="3"/></filter>{BOX} fill="green" filter="url(#f)"/>',
    "image": f'<image width="90" height="60" href="data:image/png;base64,{EMBEDDED}"/>',
    "pattern": '<pattern id="p" width="20" height="20" patternUnits="userSpaceOnUse"><circle cx="9" cy="9" r="7"/>'
    f'</pattern>{BOX} fill="url(#p)"/>',
}


def traced(picture, **options):
    return result_of(trace(picture, TraceOptions(**options))).encoders["svg"]()


@pytest.mark.parametrize("feature", NATIVE)
def test_the_reader_keeps_what_editors_write_as_vectors(feature):
    picture = svg_picture(NATIVE[feature])
    parts = Drawing(picture.source, (400, 400)).parts
    assert all(isinstance(part, Shape) for part in parts)
    assert psnr(render(Scene.pack(400, 400, parts)), picture.floats((400, 400))) > 38


@pytest.mark.parametrize("kind", ["linear", "radial"])
def test_gradients_stay_gradients_in_two_renderers(kind):
    picture = svg_picture(NATIVE[kind])
    svg = traced(picture)
    assert svg.count(b"<path") == svg.count(f"<{kind}Gradient".encode()) == 1
    assert psnr(drawn(svg), picture.floats()) > 40
    assert psnr(premultiplied(decoded(cairosvg.svg2png(svg))), picture.floats()) > 35


@pytest.mark.parametrize("feature", TRACED)
def test_what_a_scene_cannot_hold_is_traced_at_its_own_depth(feature):
    picture = svg_picture(f'<rect width="50" height="100" fill="tan"/>{TRACED[feature]}<circle cx="50" cy="50" r="9"/>')
    svg = traced(picture)
    assert [group.get("id") for group in etree.fromstring(svg).iter("{*}g")] == ["drawing", "traced", "drawing-2"]
    assert psnr(drawn(svg, (400, 400)), picture.floats((400, 400))) > 30


def test_layer_names_are_kept_as_text_and_markup_is_not_passed_on():
    svg = traced(svg_picture(f'<script>alert(1)</script><g id="sky &quot;&gt;&lt;b" onload="x()">{BOX}/></g>'))
    assert {etree.QName(element).localname for element in etree.fromstring(svg).iter()} == {"svg", "g", "path"}
    assert b'<g id="sky-b" ' in svg


SPREAD = '<feMorphology operator="dilate" radius="40"/>'
COSTLY = {
    "filter": f'<filter id="f">{SPREAD * 200}</filter>{BOX} filter="url(#f)"/>',
    "copies": f'<path id="a" d="M0 0{"l1 1l-1 0" * 50_000}"/>' + '<use href="#a"/>' * 20_000,
    "css": f"<style>{'[x]{fill:red}' * 9000}</style>" + f"{BOX}/>" * 9000,
}


@pytest.mark.parametrize("kind", COSTLY)
def test_an_svg_that_would_take_hours_is_refused_and_the_next_one_is_drawn(kind, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(LimnerError, match=r"\.svg: the SVG takes too much time"):
        patch.setattr(limits, "SVG_SECONDS", 0)
        traced(read_picture(File.holding("costly.svg", svg_markup(COSTLY[kind]))))
    assert traced(svg_picture(f"{BOX}/>")).count(b"<path") == 1


def test_a_long_plot_line_and_a_pile_of_veils_stay_vectors():
    steps = np.random.default_rng(0).uniform(-0.4, 0.4, (20_000, 2))
    line = "M50 50" + "".join(f"l{x:.2f} {y:.2f}" for x, y in steps)
    veils = "".join(f'<circle cx="{n % 97}" cy="{n % 89}" r="70" fill="#{n:03}" opacity=".05"/>' for n in range(500))
    svg = traced(svg_picture(f'{veils}<path d="{line}" fill="none" stroke="red"/>'))
    assert svg.count(b"<path") == 501


def test_a_pile_too_deep_to_draw_is_refused():
    with pytest.raises(LimnerError, match="5,000 shapes on top of one another"):
        traced(svg_picture('<rect width="100" height="100"/>' * 5100))

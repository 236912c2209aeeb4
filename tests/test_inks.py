import io

import cv2
import ezdxf
import numpy as np
import pypdfium2
import pytest
from helpers import ROOT, decoded, drawn, example, picture_of, svg_picture
from lxml import etree
from PIL import Image

import limner
from core.errors import LimnerError
from core.media.picture import read_picture
from core.media.pixels import psnr
from core.tool import EXAMPLES
from core.vector.inks.trace import trace_inks
from core.vector.raster import render
from core.vector.scene import Scene

SIZE = 'width="200" height="150"'
PAPER = '<rect width="200" height="150" fill="#fff"/>'
LOGO = (
    f'{PAPER}<circle cx="60.3" cy="60.6" r="45" fill="#1d3557"/>'
    '<rect x="80.4" y="70.2" width="90" height="60" fill="#f4b942"/><path d="M150 12L180 55H120z" fill="#e2553d"/>'
)
INKS = "#ffffff", "#1d3557", "#f4b942", "#e2553d"


def pixels_of(body, jpeg=False):
    pixels = svg_picture(body, SIZE).pixels()
    if not jpeg:
        return pixels
    Image.fromarray(pixels[..., :3]).save(file := io.BytesIO(), "JPEG", quality=75)
    return decoded(file.getvalue())


def traced(body, jpeg=False, **options):
    return limner.trace(pixels_of(body, jpeg), **options)


def outlines(body, stacked=True):
    layers = trace_inks(pixels_of(body)).art(stacked).layers
    return {layer.label: [c @ (1, 1j) for shape in layer.shapes for c in shape.contours] for layer in layers}


def elements(result, name="path"):
    return list(etree.fromstring(result.encode("svg")).iter(f"{{*}}{name}"))


def levels(inks):
    return np.array([list(bytes.fromhex(ink[1:7])) for ink in inks])


@pytest.mark.parametrize("jpeg", [False, True])
def test_a_logo_comes_back_in_its_own_inks_and_is_right_at_four_times_the_size(jpeg):
    result = traced(LOGO, jpeg)
    assert (result.facts.paths, len(result.facts.inks)) == (4, 4)
    assert np.abs(levels(INKS)[:, None] - levels(result.facts.inks)).max(-1).min(1).max() <= 3 * jpeg
    large = svg_picture(LOGO, SIZE).floats((800, 600))
    assert psnr(drawn(result.encode("svg"), (800, 600)), large) > (34 if jpeg else 38)


def test_each_ink_is_a_named_layer():
    inkscape = "{http://www.inkscape.org/namespaces/inkscape}"
    layers = {(g.get(inkscape + "groupmode"), g.get(inkscape + "label")) for g in elements(traced(LOGO), "g")}
    assert layers == {("layer", f"ink-{ink[1:]}") for ink in INKS}


def test_lines_are_level_corners_sharp_circles_true_and_mirror_images_exact():
    shapes = outlines(
        f'{PAPER}<circle cx="40.3" cy="40.6" r="30" fill="#f00"/><rect x="20.4" y="90.2" width="60" height="40"/>'
        '<path d="M140.3 130C70 70 120 10 140.3 50C160.6 10 210.6 70 140.3 130z" fill="#00f"/>'
    )
    (circle,), (box,), (heart,) = shapes["#ff0000"], shapes["#000000"], shapes["#0000ff"]
    assert np.abs(circle[:, 0] - (40.3 + 40.6j)) == pytest.approx([30] * 4, abs=0.1)
    assert sorted(set(box[:, 0].real.round(3))) == pytest.approx([20.4, 80.4], abs=0.15)
    assert sorted(set(box[:, 0].imag.round(3))) == pytest.approx([90.2, 130.2], abs=0.15)
    assert len(box) == 4
    points = heart.ravel() - (heart.real.min() + heart.real.max()) / 2
    assert np.abs(points[:, None] + points.conj()).min(1).max() < 1e-3


@pytest.mark.parametrize("width", [0.4, 0.8, 1.5])
def test_a_thin_line_is_one_piece_with_its_weight_up_to_its_ends(width):
    body = PAPER + "".join(
        f'<path d="M10 {y}l180 {y / 8}" stroke="#000" stroke-width="{width}"/>' for y in (20, 60, 110)
    )
    result = traced(body)
    assert result.facts.paths == 4
    weights = (1 - drawn(result.encode("svg"), (800, 600))[:, 60:740, 0]).sum(0) / 12
    assert [weights[:80].mean(), weights.mean(), weights[-80:].mean()] == pytest.approx([width] * 3, rel=0.25)


@pytest.mark.parametrize("seed", range(6))
def test_cut_shapes_neither_overlap_nor_leave_gaps_and_stacked_ones_look_the_same(seed):
    random = np.random.default_rng(seed)
    body = PAPER + "".join(
        f'<ellipse cx="{x}" cy="{y}" rx="{a}" ry="{b}" transform="rotate({a} {x} {y})" fill="{INKS[n % 4]}"/>'
        for n, (x, y, a, b) in enumerate(random.uniform((0, 0, 8, 8), (200, 150, 60, 40), (9, 4)))
    )
    plates = trace_inks(pixels_of(body))
    shapes = plates.art(stacked=False).scene().resized(600, 450).shapes()
    cover = sum(render(Scene.pack(600, 450, [shape]))[..., 3] for shape in shapes)
    assert (np.abs(cover - 1) > 0.1).mean() < 2e-4
    stacked = render(plates.art(stacked=True).scene().resized(600, 450))
    assert psnr(stacked, svg_picture(body, SIZE).floats((600, 450))) > 34


def test_gradients_and_soft_shadows_stay_smooth():
    body = (
        '<linearGradient id="g"><stop stop-color="#f80"/><stop offset="1" stop-color="#c06"/></linearGradient>'
        '<filter id="b" x="-1" y="-1" width="3" height="3"><feGaussianBlur stdDeviation="7"/></filter>'
        f'{PAPER}<rect x="55" y="45" width="110" height="75" opacity=".5" filter="url(#b)"/>'
        '<rect x="40" y="30" width="110" height="75" fill="url(#g)"/>'
    )
    result = traced(body)
    large = drawn(result.encode("svg"), (800, 600))
    assert len(elements(result, "linearGradient")) == 1
    assert np.abs(np.diff(large[432:, :, 0], axis=0)).max() < 0.04
    assert psnr(large, svg_picture(body, SIZE).floats((800, 600))) > 38


@pytest.mark.parametrize("zoom", [1, 6])
def test_pixel_art_keeps_its_squares(zoom):
    palette = np.array([(0, 0, 0, 0), (230, 70, 60, 255), (30, 30, 50, 255), (250, 210, 120, 255)], np.uint8)
    sprite = palette[np.random.default_rng(0).integers(4, size=(16, 16))]
    svg = limner.trace(sprite.repeat(zoom, 0).repeat(zoom, 1)).encode("svg")
    assert np.array_equal((drawn(svg, (192, 192)) * 255).round(), sprite.repeat(12, 0).repeat(12, 1))


def test_a_page_of_small_marks_loses_none_and_a_cap_joins_them():
    page = np.full((1500, 1200), 255, np.uint8)
    for y, x in np.mgrid[20:1480:24, 20:1180:24].reshape(2, -1).T.tolist():
        cv2.circle(page, (x, y), 6, 0, 2, cv2.LINE_AA)
    assert limner.trace(page).facts.paths == 61 * 49 + 1
    capped = limner.trace(page, paths=10).facts
    assert (capped.paths, capped.lost_detail) == (2, False)


def test_a_cap_that_costs_detail_says_so():
    result = limner.trace(example("astronaut.jpg", (200, 200)).pixels(), paths=20)
    assert result.facts.lost_detail
    assert "cap on paths" in result.summary


@pytest.mark.parametrize("name", ["astronaut.jpg", "cat.jpg", "coffee.jpg", "rocket.jpg"])
@pytest.mark.parametrize("grey", [False, True])
def test_a_photo_is_not_taken_for_flat_art(name, grey):
    pixels = example(name).pixels()
    assert trace_inks(pixels[..., [1, 1, 1, 3]].copy() if grey else pixels) is None


def test_inks_can_be_counted_named_changed_merged_and_dropped():
    photo = example("coffee.jpg", (150, 100)).pixels()
    assert len(limner.trace(photo, colors=5).facts.inks) == 5
    assert set(limner.trace(photo, colors="#112233,rgb(255, 255, 255)").facts.inks) == {"#112233", "#ffffff"}
    assert len(traced(LOGO, colors="3").facts.inks) == 3
    changed = traced(LOGO, recolor=["#f4b942=#1d3557", "#e2553d=teal"], drop_background=True)
    assert (set(changed.facts.inks), changed.facts.paths) == ({"#1d3557", "#008080"}, 2)
    assert decoded(changed.encode("png"))[[5, 100], [5, 150]].tolist() == [[0, 0, 0, 0], [29, 53, 87, 255]]


def test_centerline_gives_strokes_with_their_widths_through_junctions():
    body = (
        f'{PAPER}<g fill="none" stroke="#000" stroke-linecap="round"><path d="M20 75H180" stroke-width="3"/>'
        '<path d="M60 15L110 135" stroke-width="5"/><circle cx="150" cy="35" r="20" stroke-width="3"/></g>'
    )
    result = traced(body, centerline=True, drop_background=True)
    strokes = elements(result)
    assert sorted(float(path.get("stroke-width")) for path in strokes) == pytest.approx([3, 3, 5], abs=0.2)
    assert sorted(path.get("d").endswith("z") for path in strokes) == [False, False, True]
    assert np.abs(1 - drawn(result.encode("svg"))[..., 3] - pixels_of(body)[..., 0] / 255).mean() < 0.005


def test_every_format_has_the_width_and_a_layer_or_page_for_each_ink():
    result = traced(LOGO, width="80mm", layout="cut", separations=True, drop_background=True)
    assert b'width="80mm" height="60mm"' in result.encode("svg")
    assert b"%%BoundingBox" in (eps := result.encode("eps"))
    assert eps.startswith(b"%!PS-Adobe-3.0 EPSF")
    drawing = ezdxf.read(io.StringIO(result.encode("dxf").decode()))
    entities = {entity.dxf.layer: entity for entity in drawing.modelspace()}
    assert (set(entities), drawing.units) == ({f"ink-{ink[1:]}" for ink in INKS[1:]}, ezdxf.units.MM)
    corners = np.array(sorted(entities["ink-e2553d"].get_points("xy")))
    assert corners == pytest.approx(np.array([(48, 38), (60, 55.2), (72, 38)]), abs=0.1)
    pdf = pypdfium2.PdfDocument(result.encode("pdf"))
    assert [pdf.get_page_label(number) for number in range(len(pdf))] == list(result.facts.inks)
    for page, ink in zip(pdf, levels(result.facts.inks), strict=True):
        assert page.get_size() == pytest.approx((226.77, 170.08), abs=0.01)
        colours, counts = np.unique(
            np.asarray(page.render().to_pil().convert("RGB")).reshape(-1, 3), axis=0, return_counts=True
        )
        assert sorted(colours[counts > 300].tolist()) == [ink.tolist(), [255, 255, 255]]


@pytest.mark.parametrize(
    "options",
    [
        {"colors": 0},
        {"colors": "blurple"},
        {"colors": 99},
        {"width": "80"},
        {"recolor": "red"},
        {"recolor": "lime=red"},
    ],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(LimnerError, match=next(iter(options))):
        limner.trace(EXAMPLES / "logo.jpg", **options)


@pytest.mark.parametrize("size", [(1, 1), (2, 120), (130, 110)])
@pytest.mark.parametrize(
    "options", [{"colors": 3}, {"centerline": True}, {"drop_background": True, "separations": True}]
)
@pytest.mark.parametrize("kind", ["noise", "clear", "plain"])
def test_any_picture_can_be_traced_in_inks(size, options, kind):
    pixels = (
        np.random.default_rng(0).integers(256, size=(*size, 4))
        if kind == "noise"
        else np.full((*size, 4), 255 * (kind == "plain"))
    )
    result = limner.trace(picture_of(pixels).pixels(), **options)
    assert decoded(result.encode("png")).shape == pixels.shape
    assert all(result.encode(name) for name in ("pdf", "dxf"))


def test_thin_jpeg_lettering_keeps_one_ink_and_a_small_circle_is_true():
    art = trace_inks(read_picture(ROOT / "tests/faults/logo-lettering.jpg").pixels()).art(stacked=True)
    white, navy, red, yellow = (
        next(each for each in art.layers if each.label.startswith(start)) for start in ("#ff", "#1", "#c", "#f2")
    )
    assert [len(art.layers), len(white.shapes), len(yellow.shapes[0].contours[0])] == [4, 1, 4]
    subtitle = red.shapes[0].contours[0][..., 1].max() + 2
    assert sum(shape.contours[0][..., 1].min() > subtitle for shape in navy.shapes) <= 1


@pytest.mark.parametrize("body", [LOGO, LOGO.removeprefix(PAPER)], ids=["paper", "clear"])
def test_the_cap_holds_when_the_background_is_dropped(body):
    assert traced(body, paths=2, drop_background=True).facts.paths == 2


@pytest.mark.parametrize("size", [(46, 74), (74, 74)])
def test_a_mirror_that_exchanges_two_inks_keeps_every_shape(size):
    y, x = np.indices(size)
    art = (y >= 37) ^ (x >= 37) ^ (np.hypot(y - 18, np.abs(x - 36.5) - 18) < 9)
    traced = decoded(limner.trace(np.uint8(60 + 160 * art)).encode("png"))[..., 0]
    assert ((traced > 140) != art).mean() < 0.01


def test_a_straight_edge_is_not_bent_by_a_speck_at_its_end():
    svg = limner.trace(ROOT / "tests/faults/logo-q75.jpg").encode("svg")
    red = drawn(svg)[110:130, 124:205, 0] > 0.55
    assert np.ptp(red.sum(0)) <= 1

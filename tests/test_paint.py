import io
import json

import numpy as np
import pytest
from helpers import decoded, drawn, example, picture_of, result_of, svg_markup, svg_picture
from PIL import Image

import limner
from core.errors import LimnerError
from core.media.pixels import on_white
from core.paint.fitter import StrokeFitter
from core.paint.plan import random_proposer
from core.paint.run import paint
from core.paint.search import rectangles
from core.paint.spec import BRUSHES, PAINT, PaintOptions
from core.tool import Preview

PHOTO = example("coffee.jpg", (300, 200))


def painted(picture=PHOTO, brush="flat", mask=None, propose=None, **options):
    return result_of(paint(picture, PaintOptions(**{"strokes": 600} | options), brush, mask, propose))


def pixels(result):
    return decoded(result.encoders["png"]())[..., :3] / 255


def error(result, picture=PHOTO):
    return np.abs(pixels(result) - on_white(picture.floats())).mean(-1)


def strokes(result):
    return json.loads(result.encoders["json"]())["strokes"]


@pytest.mark.parametrize("seed", range(5))
def test_a_strokes_gain_is_the_error_that_it_removes(seed):
    rng = np.random.default_rng(seed)
    target, weight = rng.random((40, 50, 3)), rng.uniform(0.2, 1, (40, 50))
    fitter = StrokeFitter(target, weight, rectangles(weight.shape)._replace(curved=seed > 0))
    proposal = rng.uniform((0, 0, 20, 4, 0, -0.2, -0.8), (50, 40, 40, 10, 6, 0.2, 0.8), (1, 7))
    ((x, y, length, width, angle, bend, taper),), (gain,) = fitter.nudge(proposal, rounds=1)
    rows, columns = np.indices(weight.shape) + 0.5
    local = (columns - x + 1j * (rows - y)) * np.exp(-1j * angle)
    # The fitter takes each side as four straight pieces.
    knots, u = np.linspace(-1, 1, 5), 2 * local.real / length
    spine, half = (
        np.interp(u, knots, v) for v in (bend * length * knots**2, width / 2 * (1 - taper * (1 + knots) ** 2 / 4))
    )
    inside = (np.abs(u) < 1) & (np.abs(local.imag - spine) < half)
    best = np.average(target[inside], axis=0, weights=weight[inside])
    assert gain == pytest.approx(
        fitter.error()[inside].sum() - weight[inside] @ np.square(target[inside] - best).sum(1), abs=1e-3
    )


def test_the_predictor_beats_random_proposals_and_refining_beats_both():
    blind = error(painted(propose=random_proposer(np.random.default_rng(0)))).mean()
    predicted, refined = error(painted()).mean(), error(painted(refine=True)).mean()
    assert refined < 0.93 * predicted
    assert predicted < 0.95 * blind


def test_the_json_is_the_whole_painting():
    result = painted()
    painting = json.loads(result.encoders["json"]())
    rectangles = "".join(
        '<rect x="{}" y="{}" width="{w}" height="{h}" fill="{color}" fill-opacity="{opacity}" '
        'transform="rotate({angle} {x} {y})"/>'.format(s["x"] - s["w"] / 2, s["y"] - s["h"] / 2, **s)
        for s in painting["strokes"]
    )
    body = f'<rect width="300" height="200" fill="{painting["background"]}"/>{rectangles}'
    assert (painting["width"], painting["height"], painting["brush"]) == (300, 200, "flat")
    assert np.abs(drawn(svg_markup(body, 'width="300" height="200"'))[..., :3] - pixels(result)).mean() < 0.003


@pytest.mark.parametrize("brush", BRUSHES)
def test_each_brush_paints_the_picture_and_its_svg_looks_like_its_png(brush):
    result = painted(brush=brush, fidelity=1)
    # Watercolour is lighter than its photo on purpose.
    assert np.corrcoef(pixels(result).ravel(), PHOTO.floats()[..., :3].ravel())[0, 1] > 0.97
    assert error(result).mean() < 0.04 or brush == "watercolour"
    assert abs(pixels(result).mean() - PHOTO.floats()[..., :3].mean()) < 0.01 or brush == "watercolour"
    assert np.abs(drawn(result.encoders["svg"]())[..., :3] - pixels(result)).mean() < 0.014


@pytest.mark.parametrize("brush", BRUSHES[:3])
def test_strokes_bend_and_taper_and_their_json_draws_them_again(brush, tmp_path):
    (result := painted(brush=brush)).save(tmp_path / "strokes.json")
    assert np.mean([abs(stroke["bend"]) > 0.02 and stroke["taper"] > 0.1 for stroke in strokes(result)]) > 0.5
    assert np.abs(pixels(limner.paint(tmp_path / "strokes.json")) - pixels(result)).mean() < 0.001
    assert "bend" not in strokes(limner.paint(tmp_path / "strokes.json", brush="flat"))[0]


@pytest.mark.parametrize("brush", BRUSHES[:3])
def test_the_svg_opens_again_with_every_stroke_a_copy(brush):
    svg = painted(brush=brush, strokes=120).encode("svg")
    again = limner.trace(svg).encode("svg")
    assert (again.count(b"<use"), again.count(b"<pattern")) == (svg.count(b"<use"), svg.count(b"<pattern"))
    assert np.abs(drawn(again) - drawn(svg)).mean() < 1e-3


def one_stroke(brush, **fields):
    stroke = {"x": 100, "y": 100, "w": 160, "h": 40, "angle": 0, "color": "#808080", "opacity": 1} | fields
    painting = {"width": 200, "height": 200, "brush": brush, "edition": 2, "background": "#ffffff", "strokes": [stroke]}
    return pixels(limner.paint(json.dumps(painting).encode())).mean(-1)


def test_bend_and_taper_are_as_documented():
    painted_rows = [np.flatnonzero(column < 0.9) for column in one_stroke("oil", bend=0.2, taper=0.8).T]
    landing, middle, lifting = (painted_rows[x] for x in (40, 100, 160))
    assert [rows.mean() for rows in (landing, middle, lifting)] == pytest.approx([118, 100, 118], abs=2)
    assert len(lifting) / len(landing) == pytest.approx(0.39, abs=0.1)


@pytest.mark.parametrize("angle", [0, 180])
def test_thick_oil_is_lit_from_above_whichever_way_it_runs(angle):
    relief = one_stroke("oil", angle=angle) - one_stroke("oil", angle=angle, thickness=0)
    assert relief[82:85, 60:140].mean() > 0.03 > -0.03 > relief[114:119, 60:140].mean()


def test_watercolour_dries_darker_at_its_edge_and_leaves_white_as_paper():
    across = one_stroke("watercolour")[:, 50:90].mean(1)
    assert min(across[80:90].min(), across[110:120].min()) < across[93:107].mean() - 0.04
    photo = np.full((200, 200, 3), 255)
    photo[60:140, 60:140] = (40, 90, 160)
    assert np.abs(pixels(painted(picture_of(photo), "watercolour"))[:25] - (0.99, 0.98, 0.96)).mean() < 0.01


def test_fidelity_runs_from_loose_to_faithful():
    results = [painted(brush="oil", strokes=None, fidelity=fidelity) for fidelity in (0, 0.3, 0.6)]
    errors, widths = [error(r).mean() for r in results], [np.median([s["h"] for s in strokes(r)]) for r in results]
    assert (errors, widths) == (sorted(errors, reverse=True), sorted(widths, reverse=True))


def test_a_face_gets_its_detail_unasked(monkeypatch):
    portrait, face = example("astronaut.jpg", (384, 384)), np.s_[65:125, 140:200]
    cared_for = error(painted(portrait, "oil"), portrait)[face].mean()
    monkeypatch.setattr("core.paint.style.find_faces", lambda _: [])
    assert cared_for < 0.7 * error(painted(portrait, "oil"), portrait)[face].mean()


def test_oil_shows_bristles_all_over_a_plain_picture():
    tiles = pixels(painted(picture_of(np.full((240, 240, 3), (90, 140, 200))), "oil")).reshape(6, 40, 6, 40, 3)
    assert tiles[..., 2].std(axis=(1, 3)).min() > 0.004


@pytest.mark.parametrize("paper", ["", '<rect width="100" height="100" fill="#eed"/>'], ids=["clear", "paper"])
def test_a_picture_of_a_stroke_is_a_brush(paper):
    brush = svg_picture(paper + '<ellipse cx="50" cy="50" rx="40" ry="12" transform="rotate(50 50 50)"/>')
    result = painted(brush=brush, fidelity=1)
    assert error(result).mean() < 0.04
    assert np.abs(drawn(result.encoders["svg"]())[..., :3] - pixels(result)).mean() < 0.014
    with pytest.raises(LimnerError, match=r"test\.svg: the brush is blank"):
        painted(brush=svg_picture(paper))


@pytest.mark.parametrize("count", [1, 2, 29, 31, 500])
@pytest.mark.parametrize("brush", ["flat", "oil"])
def test_the_count_is_a_cap_and_is_spent(count, brush):
    assert 0.97 * count <= len(strokes(painted(brush=brush, strokes=count))) <= count


def test_a_mask_draws_the_detail_to_itself():
    mask = np.zeros((200, 300))
    mask[:, 220:] = 255
    plain, steered = error(painted()), error(painted(mask=picture_of(mask)))
    assert steered[:, 220:].mean() < 0.85 * plain[:, 220:].mean()


def test_size_draws_the_same_strokes_again():
    small, large = painted(seed=3), painted(seed=3, size=1200)
    assert pixels(large).shape == (800, 1200, 3)
    assert [s["w"] for s in strokes(large)] == pytest.approx([4 * s["w"] for s in strokes(small)], abs=0.01)
    assert strokes(painted(seed=4)) != strokes(small)


def test_it_builds_up_from_coarse_to_fine():
    *previews, result = paint(PHOTO, PaintOptions(strokes=600))
    assert sum(isinstance(preview, Preview) and preview.milestone for preview in previews) == 5
    # The first seven passes add strokes, and the rest exchange them.
    errors = [np.abs(preview.view() / 255 - PHOTO.floats((512, 341))[..., :3]).mean() for preview in previews[:7]]
    assert errors == sorted(errors, reverse=True)
    assert Image.open(io.BytesIO(result.encoders["webp"]())).n_frames > 20


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (4000, 8), (6, 900)])
@pytest.mark.parametrize("colour", [(200, 30, 60, 255), (0, 0, 0, 0)])
@pytest.mark.parametrize("brush", ["flat", "oil"])
def test_odd_pictures_are_covered_to_their_edges(size, colour, brush):
    picture = picture_of(np.full((size[1], size[0], 4), colour))
    assert error(painted(picture, brush, strokes=200), picture).max() < (0.003 if brush == "flat" else 0.16)


@pytest.mark.parametrize(("name", "value"), [("strokes", 0), ("strokes", 20_001), ("size", 8193), ("seed", -1)])
def test_a_value_out_of_range_is_named(name, value):
    with pytest.raises(LimnerError, match=f"^{name}: "):
        PAINT.validate({name: value})

import io

import cv2
import numpy as np
import pytest
from helpers import EXAMPLES, decoded, example, picture_of, result_of, svg_picture
from PIL import Image
from psd_tools import PSDImage
from scipy import ndimage
from skimage.color import deltaE_ciede2000

import limner
from core.errors import LimnerError
from core.garment.cut import cut_of
from core.garment.folds import folds_of
from core.garment.reading import read
from core.garment.run import garment
from core.garment.silhouette import silhouette
from core.garment.sketch import read_sketch
from core.garment.spec import GarmentOptions
from core.media.formats.psd import decode
from core.media.pixels import css_colour, lab, paper_rgb
from core.media.svg.document import SvgDocument

TEE = np.array([
    (205, 90), (256, 120), (307, 90), (380, 115), (455, 215), (400, 250), (360, 200), (365, 430), (147, 430),
    (152, 200), (112, 250), (57, 215), (132, 115),
])  # fmt: skip
INSIDE = cv2.fillPoly(np.zeros((512, 512), np.uint8), [TEE], 1) > 0


def tee(width=3, closed=True):
    return cv2.polylines(np.full((512, 512), 255, np.uint8), [TEE], closed, 0, width, cv2.LINE_AA)


def sewn(sketch, fabric=None, hints=None, **options):
    sketch = picture_of(sketch) if isinstance(sketch, np.ndarray) else sketch
    options = GarmentOptions(**{"transparent": True, "color": "#4a7ab5"} | options)
    return decoded(result_of(garment(sketch, options, fabric, hints)).encoders["png"]())


def overlap(photo, truth=INSIDE):
    return ((photo[..., 3] > 127) & truth).sum() / ((photo[..., 3] > 127) | truth).sum()


def off_by(photo, where, colour):
    median = np.median(lab(photo[..., :3])[where].reshape(-1, 3), axis=0)
    return deltaE_ciede2000(median, lab(css_colour(colour)[None, None, :3])[0, 0])


def scanned():
    rng, (y, x) = np.random.default_rng(0), np.indices((512, 512)) / 512
    pencil = 1 - (1 - tee(2) / 255) * rng.uniform(0.25, 0.5, x.shape)
    return ((200 - 80 * x - 30 * y * y) * pencil + rng.normal(0, 3, x.shape)).clip(0, 255)


POINTS = " ".join(f"{x},{y}" for x, y in TEE)
WAYS_TO_DRAW = {
    "pen": tee(),
    "marker": tee(14),
    "pencil under uneven light": scanned(),
    "blue pen": np.dstack([tee(), tee(), np.maximum(tee(), 200)]),
    "white on a clear layer": np.dstack([np.full((512, 512, 3), 255), 255 - tee()]),
    "coloured with a marker": np.minimum(
        tee()[..., None], 255 - INSIDE[..., None] * np.linspace([40, 120, 150], [90, 160, 90], 512)[:, None]
    ),
    "chalk": 255 - tee(),
    "svg": svg_picture(f'<polygon points="{POINTS}" fill="none" stroke="#000"/>', 'width="512" height="512"'),
    "filled svg": svg_picture(f'<polygon points="{POINTS}" fill="#c85" stroke="#000"/>', 'width="512" height="512"'),
    "svg with no outline": svg_picture(f'<polygon points="{POINTS}" fill="#358"/>', 'width="512" height="512"'),
}


@pytest.mark.parametrize("way", WAYS_TO_DRAW)
def test_the_silhouette_is_the_sketchs_however_it_is_drawn(way):
    off_the_line = tee(16) == 255
    assert overlap(sewn(WAYS_TO_DRAW[way])[off_the_line], INSIDE[off_the_line]) > 0.99


@pytest.mark.parametrize("seed", range(4))
def test_gaps_in_the_outline_are_bridged(seed):
    sketch = tee(closed=False)
    for x, y in TEE[np.random.default_rng(seed).choice(len(TEE), 4, replace=False)].tolist():
        cv2.circle(sketch, (x, y), 22, 255, -1)
    photo = sewn(sketch)
    assert overlap(photo) > 0.9
    assert ndimage.label(photo[..., 3] > 127)[1] == 1


def test_a_small_off_centre_sketch_keeps_its_framing_at_any_size():
    sheet, truth = np.full((700, 1000), 255, np.uint8), np.zeros((700, 1000), bool)
    sheet[420:676, 700:956], truth[420:676, 700:956] = cv2.resize(tee(), (256, 256), interpolation=3), INSIDE[::2, ::2]
    assert overlap(sewn(sheet), truth) > 0.94
    large = sewn(sheet, size=2000)
    assert overlap(large, truth.repeat(2, 0).repeat(2, 1)) > 0.94
    # Crisp: the edge is no more than about two pixels wide.
    edge = (large[..., 3] > 25) & (large[..., 3] < 230)
    assert edge.sum() < 2.2 * cv2.arcLength(TEE, True)


@pytest.mark.parametrize("colour", ["white", "black", "#ff0000", "navy", "#f4e04d", "rgb(120 130 110)"])
def test_the_colour_is_the_one_asked_for_and_folds_show(colour):
    photo, body = sewn(tee(), color=colour), ndimage.binary_erosion(INSIDE, iterations=14)
    assert off_by(photo, photo[..., 3] == 255, colour) < 4
    assert cv2.GaussianBlur(lab(photo[..., :3])[..., 0], (0, 0), 1.5)[body].std() > 1


def test_drawn_details_appear_where_they_are_drawn():
    details = cv2.rectangle(np.zeros((512, 512), np.uint8), (280, 190), (335, 250), 1, 3)
    details = cv2.circle(details, (220, 300), 7, 1, 2) > 0
    plain, detailed = (np.float32(sewn(sketch)[..., 1]) for sketch in (tee(), tee() * ~details))
    for part in (np.s_[180:260, 270:345], np.s_[285:315, 205:235]):
        assert np.abs(detailed - plain)[part][details[part]].mean() > 9


def test_a_scribble_colours_its_panel_up_to_the_seam():
    sketch = cv2.line(tee(), (132, 115), (152, 200), 0, 3)
    hints = cv2.circle(np.zeros((512, 512, 4), np.uint8), (100, 200), 5, (200, 30, 40, 255), -1)
    photo = sewn(sketch, hints=picture_of(hints))
    assert off_by(photo, np.s_[160:190, 112:135], "#c81e28") < 8
    assert off_by(photo, np.s_[160:190, 160:190], "#4a7ab5") < 8


def test_a_print_takes_its_scale_and_bends():
    stripes = picture_of(np.repeat([[[230, 220, 200], [30, 50, 110]] * 8], 16, 1).repeat(64, 0))
    fine, broad = (sewn(tee(), stripes, scale=scale)[260:400, 165:350, 0] > 110 for scale in (0.5, 1))
    assert np.diff(fine).sum() == pytest.approx(2 * np.diff(broad).sum(), rel=0.25)
    assert (fine != fine[0]).mean() > 0.01


def test_seeds_repeat_vary_the_folds_and_pick_a_colourway():
    first, again, other = (sewn(tee(), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.array_equal(first[..., 3], other[..., 3])
    assert cv2.absdiff(first, other)[INSIDE].mean() > 2
    assert len({tuple(sewn(tee(), color=(), seed=seed)[INSIDE].mean(0) // 24) for seed in range(4)}) == 4
    assert (sewn(tee(), transparent=False)[0, 0] == 255).all()


def sleeved():
    return cv2.polylines(tee(), [TEE[[12, 9]], TEE[[3, 6]]], False, 0, 3, cv2.LINE_AA)


def stripes_of(rows):
    return picture_of(np.repeat(np.uint8(rows)[:, None], 96, 1).repeat(96 // len(rows), 0))


def test_a_closed_outline_is_followed_exactly():
    clear = cv2.erode(tee(), np.ones((3, 3))) == 255
    assert overlap(sewn(tee())[clear], INSIDE[clear]) > 0.998


def test_a_missing_side_is_bridged_by_one_smooth_curve():
    sketch = tee()
    sketch[260:400, 340:] = 255
    edge = (sewn(sketch)[270:390, 256:, 3] / 255).sum(1)
    assert np.abs(edge - np.polyval(np.polyfit(np.arange(120), edge, 2), np.arange(120))).max() < 1
    assert np.abs(edge - 108).max() < 16


def test_a_drawn_fold_draws_the_generators_folds_to_it():
    def folds(sketch):
        view = read_sketch(picture_of(sketch)).views[0]
        cut = cut_of(view, reading := read(view), silhouette(view.ink, reading))
        return np.mean([folds_of(cut, "poplin", 0, np.random.default_rng(seed)) for seed in range(3)], 0)

    change = folds(cv2.line(tee(), (256, 230), (256, 390), 0, 2)) - folds(tee())
    assert change[130:190, 127:129].mean() < -0.02 < change[130:190, 85:105].mean()


def test_a_hood_has_an_inside_and_a_hem_band_is_none():
    photo = lab(sewn(example("hoodie.png"), size=500)[..., :3])[..., 0]
    hood, body, band = (np.median(photo[rows, 235:265]) for rows in (np.s_[85:115], np.s_[220:290], np.s_[402:420]))
    assert hood + 8 < min(body, band)


def test_each_view_on_a_sheet_is_its_own_garment():
    result = limner.garment(np.hstack([tee(), tee()]), transparent=True)
    assert result.facts.views == 2
    assert overlap(decoded(result.encode("png")), np.hstack([INSIDE, INSIDE])) > 0.94


def test_buttons_are_those_that_were_drawn():
    sketch = cv2.polylines(sleeved(), [np.array([(x, 115), (x, 430)]) for x in (244, 268)], False, 0, 2)
    assert limner.garment(sketch).facts.buttons == 0
    for y in range(160, 420, 55):
        cv2.circle(sketch, (256, y), 5, 0, 2, cv2.LINE_AA)
    assert limner.garment(sketch).facts.buttons == 5


def test_stripes_are_not_mirrored_and_follow_a_sleeve():
    red = sewn(sleeved(), stripes_of([(240, 240, 240), (20, 20, 90)]), scale=0.15, style="flat")[..., 0] > 128
    runs = np.diff(np.flatnonzero(np.diff(red[220:420, 256])))
    assert runs.max() < 1.3 * runs.min()
    assert np.diff(red[300, 170:340]).sum() == 0 < np.diff(red[200, 80:125]).sum()


def test_a_marked_panel_takes_the_contrast_fabric():
    hints = cv2.circle(np.zeros((512, 512, 4), np.uint8), (100, 200), 5, (200, 30, 40, 255), -1)
    green = np.full((32, 32, 3), (30, 150, 60), np.uint8)
    photo = decoded(limner.garment(sleeved(), color="#4a7ab5", hints=hints, contrast=green).encode("png"))
    assert off_by(photo, np.s_[170:200, 100:130], "#1e963c") < 8 > off_by(photo, np.s_[250:400, 170:340], "#4a7ab5")


def test_folds_go_from_pressed_to_worn_and_each_material_has_its_own_threads():
    body = np.s_[150:410, 170:340, 1]
    pressed, worn = (np.float32(sewn(tee(), folds=each)[body]) for each in (0, 1))
    assert np.diff(cv2.blur(worn, (3, 3))).std() > 1.5 * np.diff(cv2.blur(pressed, (3, 3))).std()
    satin, jersey, knit = (
        np.diff(np.float32(sewn(tee(), material=name, size=1536)[800:1000, 650:850, 1])).std()
        for name in ("satin", "jersey", "knit")
    )
    assert satin < jersey < knit


def test_each_colour_gives_a_colourway():
    sheet = sewn(tee(), color=("red", "teal", "gold"))
    assert sheet.shape == (512, 1536, 4)
    assert all(
        off_by(cell, INSIDE, name) < 4 for cell, name in zip(np.hsplit(sheet, 3), ("red", "teal", "gold"), strict=True)
    )


def test_a_flat_keeps_its_lines_and_its_svg_has_a_shape_for_each_panel():
    result = limner.garment(sleeved(), style="flat", color="gold")
    flat, svg = decoded(result.encode("png"))[..., :3], result.encode("svg")
    assert flat[sleeved() == 0].mean() < 60
    assert (flat[250:400, 170:340] == (255, 215, 0)).all()
    assert svg.count(b'fill="#ffd700"') == result.facts.panels == 3
    assert np.abs(np.float32(paper_rgb(SvgDocument.parse(svg).render((512, 512)))) - flat).mean() < 2.5


@pytest.mark.parametrize("transparent", [False, True])
def test_the_psd_has_cloth_light_and_lines_that_merge_into_the_photo(transparent):
    result = limner.garment(EXAMPLES / "shirt.png", transparent=transparent)
    psd = PSDImage.open(io.BytesIO(result.encode("psd")))
    assert [layer.name for layer in psd][-4:] == ["Cloth", "Shading", "Highlights", "Lines"]
    photo = np.float32(paper_rgb(decoded(result.encode("png"))))
    for merged in (np.asarray(psd.composite(force=True).convert("RGBA")), np.asarray(decode(result.encode("psd")))):
        assert np.abs(photo - paper_rgb(merged)).mean() < 1


def test_what_is_no_sketch_and_no_colour_is_named():
    for sketch, colour, cause in [
        (np.full((300, 300), 255), "red", "blank"),
        (np.zeros((300, 300, 4)), "red", "blank"),
        (np.full((1, 1), 0), "red", "blank"),
        (example("astronaut.jpg"), "red", "astronaut.jpg: this looks like a photo"),
        (example("cat.jpg"), "red", "photo"),
        (np.asarray(Image.fromarray(sewn(tee(), transparent=False))), "red", "photo"),
        (tee(), "reddish", "color: 'reddish' is not a colour"),
    ]:
        with pytest.raises(LimnerError, match=cause):
            sewn(sketch, color=colour)

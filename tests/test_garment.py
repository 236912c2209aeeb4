import cv2
import numpy as np
import pytest
from helpers import decoded, example, picture_of, result_of, svg_picture
from PIL import Image
from scipy import ndimage
from skimage.color import deltaE_ciede2000

from core.errors import LimnerError
from core.garment.run import garment
from core.garment.spec import GarmentOptions
from core.media.pixels import css_colour, lab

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
    assert overlap(sewn(WAYS_TO_DRAW[way])) > 0.96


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


def test_seeds_repeat_vary_the_drape_and_pick_a_colourway():
    first, again, other = (sewn(tee(), seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert np.array_equal(first[..., 3], other[..., 3])
    assert cv2.absdiff(first, other)[INSIDE].mean() > 2
    assert len({tuple(sewn(tee(), color=None, seed=seed)[INSIDE].mean(0) // 24) for seed in range(4)}) == 4
    assert (sewn(tee(), transparent=False)[0, 0] == 255).all()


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

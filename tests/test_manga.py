import io

import cv2
import numpy as np
import pypdfium2
import pytest
from helpers import ROOT, decoded, example, picture_of, result_of
from PIL import Image, ImageDraw, ImageFont
from psd_tools import PSDImage

import limner
from benchmarks.manga_truth import fine_energy, rhythm
from core.errors import LimnerError
from core.flats import flats
from core.manga import page as reader
from core.manga import screens
from core.manga.colorize import colorize
from core.manga.hairlines import add_hairlines
from core.manga.halftone import Screen, halftone
from core.manga.retone import retone
from core.manga.screen import screen
from core.manga.spec import SCREEN, ColorizeOptions, RetoneOptions, ScreenOptions
from core.media.picture import Picture, read_picture
from core.media.pixels import from_lab, lab, to_bytes
from core.tool import finish

LEFT, RIGHT = np.s_[120:216, 70:166], np.s_[120:216, 330:426]


def made(tool, options, picture, **inputs):
    return decoded(result_of(tool(picture, options, **inputs)).encoders["png"]())[..., :3]


def dots(shape, density, pitch=5.3):
    """Tone as a scanner sees it, made without our screens."""
    y, x = np.indices(np.multiply(shape, 3)) * (2 * np.pi / 3 / pitch / 2**0.5)
    order = np.cos(x + y) + np.cos(x - y)
    return cv2.resize(
        np.uint8(order < np.quantile(order, 1 - density)) * 255, shape[::-1], interpolation=cv2.INTER_AREA
    )


def boxes(left, right):
    """Two framed boxes of that tone or grey, and a balloon."""
    page = np.full((480, 500), 255, np.uint8)
    page[30:300, 30:250], page[30:300, 250:470] = left, right
    image = Image.fromarray(page)
    pen = ImageDraw.Draw(image)
    for box in ((30, 30, 250, 300), (250, 30, 470, 300), (30, 320, 470, 460)):
        pen.rectangle(box, outline=0, width=3)
    pen.ellipse((150, 335, 350, 445), 255, 0, 2)
    pen.text((250, 390), "WHO GOES\nTHERE?", 0, ImageFont.load_default(22), "mm", align="center")
    return np.array(image)


def toned_boxes(left=0.3, right=0.3):
    return boxes(dots((270, 220), left), dots((270, 220), right))


def colour_at(pixels, box):
    return np.median(lab(pixels[box]).reshape(-1, 3), axis=0)


@pytest.mark.parametrize("weave", screens.WEAVES, ids=lambda weave: f"{weave.kind}-{weave.angle}")
def test_every_screen_has_every_density(weave):
    tile = screens.tile(weave.kind, weave.angle, np.random.default_rng(0).uniform(4, 12))
    for level in (0, 30, 128, 200, 255):
        assert (tile < level).mean() == pytest.approx(level / 255, abs=0.002)


def test_flats_close_small_gaps_and_not_large_ones():
    for gap, parts in ((0, 2), (6, 2), (40, 1)):
        walls = np.zeros((100, 200), bool)
        walls[: 50 - gap // 2, 100] = walls[50 + gap // 2 :, 100] = True
        assert len(np.unique(flats(walls, 12))) == parts


def test_screen_is_one_bit_follows_lightness_and_leaves_white_alone():
    art = example("comic.png")
    result = result_of(screen(art, ScreenOptions(skin="toned")))
    png, tiff = (Image.open(io.BytesIO(result.encoders[name]())) for name in ("png", "tiff"))
    assert (png.mode, tiff.mode, png.size) == ("1", "1", art.size)
    assert np.array_equal(png, tiff)
    lightness = lab(art.on_paper())[..., 0]
    blurred = (cv2.GaussianBlur(np.float32(plane), (0, 0), 4).ravel() for plane in (lightness, png))
    assert np.corrcoef(*blurred)[0, 1] > 0.95
    assert np.asarray(png)[cv2.erode(lightness, np.ones((5, 5))) > 99].all()
    balloon = np.s_[80:140, 110:270]
    assert (np.asarray(png)[balloon] == (lightness[balloon] > 53)).mean() > 0.97


def test_colours_of_equal_lightness_get_different_even_tones():
    colours = to_bytes(from_lab(np.array([[[65, 45, 30], [65, -40, 35], [65, 0, -40], [65, 0, 0]]])))
    page = made(screen, ScreenOptions(), picture_of(colours.repeat(256, 0).repeat(256, 1)))[..., 0]
    kinds = [
        {rhythm(page[y : y + 32, x + left : x + left + 32]) for y in (40, 180) for x in (40, 180)}
        for left in range(0, 1024, 256)
    ]
    assert all(len(kind) == 1 for kind in kinds)
    assert len(set.union(*kinds)) == 4


@pytest.mark.parametrize(("dpi", "lpi", "angle"), [(600, 60, 30), (300, 42.5, -10)])
def test_print_settings_set_the_size_pitch_and_angle_and_are_in_the_file(dpi, lpi, angle):
    options = ScreenOptions(tones="lines", angle=angle, dpi=dpi, lpi=lpi)
    result = result_of(screen(picture_of(np.full((300, 300), 140)), options))
    png, tiff = (Image.open(io.BytesIO(result.encoders[name]())) for name in ("png", "tiff"))
    assert png.size == (2 * dpi,) * 2
    assert (round(png.info["dpi"][0]), round(tiff.info["dpi"][0])) == (dpi, dpi)
    assert f"{lpi:g} lpi" in png.info["Description"]
    spectrum = np.abs(np.fft.rfft2(np.asarray(png).T - np.mean(png)))
    across, down = np.unravel_index(spectrum.argmax(), spectrum.shape)
    across = np.fft.fftfreq(2 * dpi)[across] * 2 * dpi
    assert np.hypot(across, down) / 2 == pytest.approx(lpi, rel=0.02)
    assert np.degrees(np.arctan2(across, down)) == pytest.approx(angle, abs=1)


def test_a_page_that_states_its_resolution_keeps_its_size_on_paper():
    image = Image.new("RGBA", (300, 200), "grey")
    image.info["dpi"] = 300, 300
    assert made(screen, ScreenOptions(dpi=600), Picture("a", image)).shape == (400, 600, 3)


def test_flat_removes_tone_and_keeps_lines():
    page = toned_boxes(0.2, 0.55)
    flat = made(retone, RetoneOptions(flat=True), picture_of(page))[..., 0]
    for box in (LEFT, RIGHT):
        assert fine_energy(flat)[box].sum() < 0.03 * fine_energy(page)[box].sum()
        assert flat[box].mean() == pytest.approx(page[box].mean(), abs=0.03 * 255)
    assert (flat[boxes(255, 255) < 60] < 128).mean() > 0.95


@pytest.mark.parametrize("kind", ["dots", "lines", "cross", "sand"])
def test_encoding_and_decoding_keeps_density_and_kind(kind):
    page = made(screen, ScreenOptions(tones=kind), picture_of(boxes(170, 110)))[..., 0]
    again = made(retone, RetoneOptions(), picture_of(page))[..., 0]
    assert set(np.unique(again)) == {0, 255}
    for box in (LEFT, RIGHT):
        assert again[box].mean() == pytest.approx(page[box].mean(), abs=0.03 * 255)
        assert rhythm(again[box][:32, :32]) == rhythm(page[box][:32, :32])


def test_resizing_leaves_no_moire():
    page = dots((600, 600), 0.35, pitch=4.1)

    def waviness(pixels):
        return cv2.GaussianBlur(np.float32(pixels), (0, 0), 3)[30:-30, 30:-30].std()

    small = made(retone, RetoneOptions(scale=0.37), picture_of(page))[..., 0]
    assert small.shape == (222, 222)
    assert waviness(small) < min(2.5, 0.3 * waviness(cv2.resize(page, (222, 222), interpolation=cv2.INTER_NEAREST)))


def test_a_mask_swaps_or_fills_its_region_and_nothing_else():
    clean, mask = toned_boxes(), np.zeros((480, 500), np.uint8)
    mask[LEFT] = 255
    lettered = cv2.putText(clean.copy(), "NO", (78, 185), cv2.FONT_HERSHEY_SIMPLEX, 1.6, 0, 4)
    swapped, filled = (
        made(retone, RetoneOptions(tones=tones), picture_of(page), mask=picture_of(mask))[..., 0]
        for tones, page in (("lines", clean), ("fill", lettered))
    )
    assert np.array_equal(swapped[mask == 0], clean[mask == 0])
    assert np.array_equal(filled[mask == 0], lettered[mask == 0])
    assert rhythm(swapped[LEFT][:32, :32]).startswith("lines")
    # In step with the dots around it, not merely as dark.
    assert np.corrcoef(filled[LEFT].ravel(), clean[LEFT].ravel())[0, 1] > 0.9


def test_tiles_meet_without_a_seam(monkeypatch):
    grey = example("comic-toned.png").on_paper()[:500, :700, 0]
    whole = finish(reader.read_page(grey))
    monkeypatch.setattr(reader, "_TILE", 200)
    tiled = finish(reader.read_page(grey))
    assert max(cv2.absdiff(getattr(whole, name), getattr(tiled, name)).max() for name in ("lines", "density")) <= 2


def test_a_print_page_keeps_its_pitch_and_its_hairlines_though_it_is_read_at_half_size(monkeypatch):
    monkeypatch.setattr(reader, "_PRINT_SIDE", 500)
    y, x = np.indices((640, 640))
    page = np.where(np.cos(np.pi * (x + y) / 7) + np.cos(np.pi * (x - y) / 7) > 0.6, 0, 255).astype(np.uint8)
    page[400:], page[450, 40:600], page[470:600, 301] = 255, 0, 0
    again = made(retone, RetoneOptions(), picture_of(page))[..., 0]
    assert np.array_equal(again[420:], page[420:])
    before, after = (np.abs(np.fft.rfft2(each[40:320, 40:320] - each[40:320, 40:320].mean())) for each in (page, again))
    assert after.flat[before.argmax()] == pytest.approx(before.max(), rel=0.1)


@pytest.mark.parametrize(("kind", "angle"), [("dots", 45), ("dots", 0), ("sand", 0)])
def test_a_print_page_keeps_hairlines_through_light_tone_and_invents_none(monkeypatch, kind, angle):
    monkeypatch.setattr(reader, "_PRINT_SIDE", 300)
    ramp = np.tile(np.linspace(30, 220, 50).astype(np.uint8), (4, 1))
    tone = halftone((800, 320), ramp, np.zeros((4, 4), np.uint8), [Screen(kind, angle, 9.9)])
    add_hairlines(255 - tone, np.ones((1, 1), np.uint8), invented := np.zeros_like(tone))
    line = cv2.line(np.zeros_like(tone), (30, 30), (150, 290), 1) > 0
    flat = made(retone, RetoneOptions(flat=True), picture_of(tone * ~line))[..., 0]
    assert ((flat[line] < 60).mean() > 0.9, invented.any()) == (True, False)


def test_moire_that_is_in_the_page_already_goes():
    flat = made(retone, RetoneOptions(flat=True), read_picture(ROOT / "tests/faults/moire-tone.png"))
    assert flat[30:-30, 30:-30].std() < 2


@pytest.mark.parametrize("left", [20, 34], ids=["over the border", "beside it"])
def test_a_fill_by_a_panels_border_pulls_no_white_in(left):
    clean, mask = toned_boxes(), np.zeros((480, 500), np.uint8)
    mask[130:200, left:120] = 255
    filled = made(retone, RetoneOptions(tones="fill"), picture_of(clean), mask=picture_of(mask))[..., 0]
    for columns in (np.s_[20:28], np.s_[30:33], np.s_[36:52]):
        assert filled[135:195, columns].mean() == pytest.approx(clean[135:195, columns].mean(), abs=12)


def test_screen_leaves_light_skin_bare_and_keeps_to_its_levels():
    art = np.full((200, 600, 3), (251, 213, 181), np.uint8)
    art[:, 200:] = np.linspace(60, 220, 400)[:, None]
    bare, toned, few = (
        made(screen, ScreenOptions(tones="dots", **options), picture_of(art))[..., 0]
        for options in ({}, {"skin": "toned"}, {"levels": 2})
    )
    assert (bare[:, :190].min(), toned[:, :190].mean() < 235) == (255, True)
    greys = np.sort(cv2.blur(few[:, 200:].mean(0, keepdims=True), (24, 1))[0])
    assert (np.ptp(greys[40:140]) < 6, np.ptp(greys[260:360]) < 6, greys[300] - greys[100] > 50) == (True,) * 3


def test_screen_invents_no_panel_border_and_writes_layers_and_pdf():
    art = np.full((400, 400, 3), 255, np.uint8)
    art[40:360, 40:360] = 150, 200, 240
    result = limner.screen(cv2.circle(art, (200, 200), 60, (220, 90, 90), -1), dpi=300)
    paper, tone, lines = PSDImage.open(io.BytesIO(result.encode("psd")))
    ink = [layer.numpy("shape")[..., 0] > 0.5 for layer in (tone, lines)]
    assert ([paper.name, tone.name, lines.name], ink[1][:200].any(), ink[1].any()) == (
        ["Paper", "Tone", "Lines"],
        False,
        True,
    )
    assert np.array_equal(ink[0] | ink[1], decoded(result.encode("png"))[..., 0] == 0)
    assert pypdfium2.PdfDocument(result.encode("pdf"))[0].get_size() == (192, 192)


def test_screen_says_that_a_page_is_toned_already():
    with pytest.raises(LimnerError, match="toned already"):
        limner.screen(toned_boxes())


def test_colour_is_reported_and_yellowed_paper_is_not():
    with pytest.raises(LimnerError, match=r"comic\.png: this page is already in colour"):
        result_of(colorize(example("comic.png"), ColorizeOptions()))
    yellowed = toned_boxes()[..., None] * np.array([0.93, 0.88, 0.75])
    assert made(colorize, ColorizeOptions(), picture_of(yellowed))[305:315].min() >= 250


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (33, 9)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_odd_pages_keep_their_size(shape, level):
    page = picture_of(np.full(shape, level))
    for tool, options in ((screen, ScreenOptions()), (colorize, ColorizeOptions()), (retone, RetoneOptions())):
        assert made(tool, options, page).shape == (*shape, 3)


def test_options_that_make_no_sense_are_explained():
    page = picture_of(toned_boxes())
    for work, cause in [
        (lambda: SCREEN.validate({"dpi": 300, "lpi": 150}), "too fine"),
        (lambda: result_of(retone(page, RetoneOptions(tones="fill"))), "mask: fill needs one"),
        (lambda: result_of(retone(page, RetoneOptions(), page)), "tones: a mask needs"),
        (lambda: result_of(colorize(page, ColorizeOptions(), hints=page)), "no transparency"),
        (lambda: result_of(retone(picture_of(np.zeros((2000, 2000))), RetoneOptions(scale=8))), "megapixels"),
    ]:
        with pytest.raises(LimnerError, match=cause):
            work()

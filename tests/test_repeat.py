import io
import json
import re
import shutil
import subprocess

import cv2
import numpy as np
import pypdfium2
import pytest
from helpers import EXAMPLES, decoded, drawn, example, svg_picture
from PIL import Image

import limner
from benchmarks.pattern_photos import phone_photo
from core.errors import OptionError
from core.media.pixels import psnr

PAPER, NAVY, RED = "#f4ecd8", "#203060", "#c8402c"
SPRIG = f'<path d="M4 6Q30 2 34 22L22 20 26 34Q6 30 4 6z" fill="{NAVY}"/><circle cx="13" cy="14" r="4" fill="{RED}"/>'
VINE = f'<path d="M0 62Q20 40 40 62T80 62" fill="none" stroke="{NAVY}" stroke-width="5"/>'


def drawing(body, width=400, height=360):
    return svg_picture(
        f'<rect width="100%" height="100%" fill="{PAPER}"/>{body}', f'width="{width}" height="{height}"'
    ).pixels()[..., :3]


def laid(cell, first=(80, 0), second=(0, 90)):
    places = [i * np.array(first) + j * np.array(second) for i in range(-6, 9) for j in range(-6, 9)]
    return drawing("".join(f'<g transform="translate({x} {y})">{cell}</g>' for x, y in places))


def likeness(result, pixels):
    return psnr(decoded(result.encode("png"))[..., :3] / 255, pixels / 255)


@pytest.fixture(scope="module")
def wallpaper():
    return laid(f'{SPRIG}{VINE}<circle cx="60" cy="25" r="9" fill="{RED}"/>')


@pytest.fixture(scope="module")
def scan():
    return limner.pattern(EXAMPLES / "strawberry-thief.jpg")


def test_a_real_scan_gives_its_repeat_its_mirror_and_a_few_inks(scan):
    assert np.abs(np.abs(scan.facts.lattice).sum(0) - (362, 400)).max() < 3
    assert (scan.facts.mirror, scan.facts.turns, scan.facts.residual_paths) == (True, 1, 0)
    assert 6 <= len(scan.facts.inks) <= 12
    ours, theirs = (
        cv2.blur(each[:, 60:-60, :3], (9, 9)) / 255
        for each in (decoded(scan.encode("png")), example("strawberry-thief.jpg").pixels())
    )
    assert psnr(ours, theirs) > 24


@pytest.mark.parametrize("seed", range(3))
def test_a_stained_photo_at_an_angle_gives_the_flat_clean_repeat(wallpaper, seed):
    result = limner.pattern(phone_photo(wallpaper, np.random.default_rng(seed)).pixels, area="tile")
    tile = decoded(result.encode("png"))[..., :3]
    assert tile.shape[1] / tile.shape[0] == pytest.approx(80 / 90, rel=0.08)
    assert len(result.facts.inks) == 3
    like = cv2.matchTemplate(wallpaper, cv2.resize(tile, (80, 90)), cv2.TM_CCOEFF_NORMED)
    assert like.max() > 0.93


def test_a_stain_on_one_of_two_copies_is_gone(wallpaper):
    clean = cv2.resize(wallpaper[:100, :170], None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)
    stained = cv2.circle(clean.copy(), (300, 130), 22, (120, 150, 60), -1)
    ours = decoded(limner.pattern(stained).encode("png"))[110:150, 280:320, :3]
    assert np.abs(ours.astype(int) - clean[110:150, 280:320]).mean() < 6


@pytest.mark.parametrize(
    ("moves", "second", "symmetry"),
    [
        ([], (40, 45), (1, False, False)),
        (["matrix(-1 0 0 1 80 0)"], (0, 90), (1, True, False)),
        (["matrix(-1 0 0 1 80 45)"], (0, 90), (1, False, True)),
        (["rotate(180 41 43)"], (0, 90), (2, False, False)),
        ([f"rotate({angle} 40 40)" for angle in (90, 180, 270)], (0, 80), (4, False, False)),
    ],
    ids=["half-drop", "mirror", "glide", "half turn", "quarter turn"],
)
def test_symmetry_is_found_and_the_motif_is_drawn_once(moves, second, symmetry):
    pixels = laid(SPRIG + "".join(f'<g transform="{move}">{SPRIG}</g>' for move in moves), second=second)
    result = limner.pattern(pixels)
    assert (result.facts.turns, result.facts.mirror, result.facts.glide) == symmetry
    assert abs(np.linalg.det(result.facts.lattice)) == pytest.approx(80 * second[1], rel=1e-3)
    assert result.encode("svg").count(b"<symbol") == 1
    assert likeness(result, pixels) > 34


def test_a_border_of_six_tiles_repeats_one_way():
    tile = f'{SPRIG}{VINE}<rect y="80" width="81" height="6" fill="{RED}"/>'
    pixels = drawing("".join(f'<g transform="translate({80 * n} 10)">{tile}</g>' for n in range(6)), 480, 110)
    result = limner.pattern(pixels)
    document = json.loads(result.encode("json"))
    assert (document["lattice"], document["border"], document["tile"]["sides"][0]) == (None, [80, 0], [80, 0])
    assert likeness(result, pixels) > 33


def test_a_medallion_is_one_wedge_turned():
    ring = f'<circle cx="190" cy="170" r="60" fill="none" stroke="{NAVY}" stroke-width="8"/>'
    leaf = f'<g transform="translate(232 140) scale(2.4)">{SPRIG}</g>'
    pixels = drawing(ring + "".join(f'<g transform="rotate({60 * n} 190 170)">{leaf}</g>' for n in range(6)))
    result = limner.pattern(pixels)
    assert (result.facts.turns, result.facts.mirror, result.facts.lattice) == (6, False, None)
    assert likeness(result, pixels) > 32


def test_inks_and_the_motifs_inside_a_tile_change_one_by_one(wallpaper):
    def amounts(**changes):
        pixels = decoded(limner.pattern(svg, **changes).encode("png"))[..., :3]
        return [int((pixels == tuple(bytes.fromhex(ink[1:]))).all(-1).sum()) for ink in (PAPER, NAVY, RED, "#008000")]

    result = limner.pattern(wallpaper)
    svg = result.encode("svg")
    assert (sorted(result.facts.inks), list(result.facts.motifs)) == (
        sorted([PAPER, NAVY, RED]),
        ["found-1", "found-2", "found-3"],
    )
    paper, navy, red, _ = amounts()
    assert amounts(recolor={RED: "green"}) == [paper, navy, 0, red]
    assert amounts(recolor={PAPER: "green"}) == [0, navy, red, paper]
    dots = amounts(recolor={"found-3": "green"})
    assert dots == amounts(recolor={f"found-3:{RED}": "green"})
    assert (dots[:2], dots[2] + dots[3], dots[3] > dots[2] > 0) == ([paper, navy], red, True)
    assert amounts(swap={"found-3": "jewel-azurite"})[1:3] == pytest.approx([navy, dots[2]], rel=0.01)
    with pytest.raises(OptionError, match="no ink is like #00ff00"):
        amounts(recolor={"#00ff00": "red"})


def test_the_tile_alone_has_its_size_on_paper_and_a_page_for_each_ink(wallpaper):
    result = limner.pattern(wallpaper, area="tile", width="2in", separations=True, recolor={RED: "teal"})
    png, pages = Image.open(io.BytesIO(result.encode("png"))), pypdfium2.PdfDocument(result.encode("pdf"))
    assert (png.size, round(png.info["dpi"][0])) == ((600, 675), 300)
    assert re.search(rb'width="2in" height="2.25in"', result.encode("svg"))
    assert [page.get_size() for page in pages] == [(144, 162)] * 3
    inked = sum(np.asarray(page.render(4).to_pil().convert("L")) < 250 for page in pages)
    assert (inked == 1).mean() > 0.97
    tile = np.asarray(png, int)
    assert max(np.abs(tile[0] - tile[-1]).mean(), np.abs(tile[:, 0] - tile[:, -1]).mean()) < 2


def test_any_area_is_filled_and_opens_again(wallpaper):
    result = limner.pattern(wallpaper, area="40x18cm", width="8cm", dpi=127)
    pixels = decoded(result.encode("png"))
    assert pixels.shape[:2] == (900, 2000)
    assert psnr(pixels[:450, :400] / 255, pixels[450:, 1600:] / 255) > 45
    svg = result.encode("svg")
    assert psnr(drawn(limner.trace(svg).encode("svg")), drawn(svg)) > 45
    assert limner.pattern(svg, area="tile").facts.size == (400, 450)


def test_a_tile_that_is_given_overrides_the_search(wallpaper):
    result = limner.pattern(wallpaper, tile="21,30,158,91")
    assert result.facts.lattice == [[158, 0], [0, 91]]
    tile = result.pictures["Tile"]().astype(int)
    assert max(np.abs(tile[0] - tile[-1]).mean(), np.abs(tile[:, 0] - tile[:, -1]).mean()) < 3
    photo = example("coffee.jpg", (300, 220)).pixels()
    cut = limner.pattern(photo, tile="100,40,120,100", area="tile")
    assert likeness(cut, photo[40:140, 100:220, :3]) > 20


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tile": "1,2,3"}, "is not X,Y,W,H"),
        ({"tile": "0,0,0,9,9,9,9,0"}, "clockwise"),
        ({"tile": "900,0,50,50"}, "outside the picture"),
        ({"area": "big"}, "is not picture, tile"),
        ({"area": "1x1cm"}, "no size on paper"),
        ({"area": "9000x9000", "tile": "0,0,5,5"}, "smaller area"),
    ],
)
def test_bad_options_are_explained(wallpaper, options, cause):
    with pytest.raises(OptionError, match=cause):
        limner.pattern(wallpaper, **options)


def test_stripes_come_out_straight_though_their_renderer_stepped_them():
    rows = np.repeat(np.float32([30, 220, 120, 220] * 6), 16)[:, None]
    steps = np.where(np.arange(384) % 96 < 30, 0.75 * rows + 0.25 * np.roll(rows, 1), rows)
    pixels = decoded(limner.pattern(np.uint8(steps)).encode("png"))
    assert np.ptp(pixels[:, 2:-2].astype(int), axis=1).max() <= 8


def test_a_renderer_that_lays_patterns_on_whole_pixels_shifts_nothing():
    y, x = np.indices((400, 400)) // 57
    svg = limner.pattern(checks := np.uint8(60 + 160 * ((x + y) % 2))).encode("svg")
    assert np.abs(255 * drawn(svg, (400, 400))[..., 0] - checks).mean() < 0.5


@pytest.mark.parametrize("renderer", ["resvg", "chromium", "inkscape"])
def test_no_seam_shows_in_stripes(renderer, request, tmp_path):
    bands = f'<rect width="80" height="31" fill="{NAVY}"/><rect y="31" width="80" height="14" fill="{RED}"/>'
    (file := tmp_path / "stripes.svg").write_bytes(svg := limner.pattern(laid(bands, second=(0, 70.3))).encode("svg"))
    if renderer == "inkscape":
        if not shutil.which("inkscape"):
            pytest.skip("needs Inkscape")
        pixels = decoded(
            subprocess.run(
                ["inkscape", file, "-w", "692", "--export-type=png", "-o", "-"], capture_output=True, check=True
            ).stdout
        )
    elif renderer == "chromium":
        with request.getfixturevalue("browser").new_page(
            viewport={"width": 400, "height": 360}, device_scale_factor=1.73
        ) as page:
            page.goto(file.as_uri())
            pixels = decoded(page.screenshot())
    else:
        pixels = 255 * drawn(svg, (692, 623))
    assert np.ptp(pixels[2:-2, 2:-2].astype(int), axis=1).max() <= 8


def test_straight_edges_make_no_border():
    pixels = np.full((400, 700), 240, np.uint8)
    pixels[40:280, 70:420] = 60
    assert not limner.pattern(pixels).facts.repeats

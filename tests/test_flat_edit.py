"""Edits of flat art, and steering them."""

import itertools

import numpy as np
import pytest
from helpers import EXAMPLES, decoded, drawn, example, picture_of, svg_markup, svg_picture
from lxml import etree

import limner
from core.edit.constraints import as_seen
from core.edit.flat.geometry import as_complex
from core.edit.flat.inks import KEEP, Families
from core.edit.flat.palette import SWATCHES, affinities
from core.edit.flat.warp import FlatParameters
from core.edit.result import Edit, result_of_edit
from core.edit.spec import CLIP_FILE, EditOptions
from core.edit.start import start_of
from core.errors import LimnerError
from core.media.file import File
from core.media.picture import read_picture
from core.media.pixels import lab
from core.models import hub
from core.tool import finish
from core.vector.raster import Gradients

SIZE = 'width="384" height="384"'
RING = '<circle cx="50" cy="50" r="35" fill="none" stroke="#248" stroke-width="14"/>'
BLOB = '<path d="M5 5C25 0 20 15 34 22C30 35 12 40 8 30C14 20 2 15 5 5z" fill="#c33"/>'
PATTERN = svg_markup(
    f'<defs><pattern id="p" patternUnits="userSpaceOnUse" width="40" height="40" patternTransform="scale(2)">{BLOB}'
    '<path d="M15 12C22 14 24 20 20 27C16 22 18 18 15 12z" fill="gold"/></pattern></defs>'
    '<rect width="320" height="320" fill="#fff"/><rect width="320" height="320" fill="url(#p)"/>',
    'width="320" height="320"',
)


def shaken(picture, seed=0):
    """An edit whose warp has been pulled hard, at random."""
    start = finish(start_of(picture, EditOptions(prompt="any"), None))
    scene = start.working()
    parameters = FlatParameters(scene, as_seen(start.image, 1), start.constraints, start.held)
    pull = np.random.default_rng(seed).standard_normal(scene.points.shape).astype(np.float32)
    for _ in range(10):
        parameters.descend(Gradients(pull, None, None), 1)
    moves = (parameters.scene().points - scene.points) * np.float32(picture.size[0] / scene.width)
    return Edit(start, moves, scene.colours[None])


@pytest.fixture(scope="module")
def autumn():
    return limner.edit(EXAMPLES / "logo.jpg", prompt="autumn", only="color")


def test_a_traced_line_that_is_not_quite_straight_does_not_bend():
    wedge = '<path d="M190 40C191 140 191 240 190 340C20 330 60 120 110 90z" fill="teal"/>'
    (contour,) = shaken(svg_picture(wedge, SIZE)).scene().shapes()[0].contours
    side = as_complex(contour[contour[:, 0, 0] > contour[:, 0, 0].max() - 12, 0])
    assert len(side) == 2
    line = as_complex(contour[0])
    assert np.abs(((line - side[0]) / (side[1] - side[0])).imag).max() < 0.012


def test_colourways_keep_skin_and_dark_outlines():
    families = Families(np.array([[1, 0.84, 0.8], [0, 0, 0], [0.4, 0.15, 0.05]]), np.ones(3), np.arange(3), 1)
    likes_red = 2.5 * (np.arange(len(SWATCHES)) == 2)
    assert sorted(families.merits(likes_red).argmax(1)) == [2, KEEP, KEEP]


@pytest.mark.parametrize("seed", range(3))
def test_a_warp_keeps_circles_level_lines_and_mirrors(seed):
    heart = "M290 330C200 280 240 200 290 245C340 200 380 280 290 330z"
    shapes = f'<circle cx="90" cy="90" r="60"/><rect x="30" y="250" width="120" height="70"/><path d="{heart}"/>'
    edit = shaken(svg_picture(f'{shapes}<g transform="translate(200 10) scale(4)">{BLOB}</g>', SIZE), seed)
    (circle,), (box,), (mirrored,), _ = (shape.contours for shape in edit.scene().shapes())
    assert np.abs(edit.moves).max() > 4
    anchors = as_complex(circle[:, 0])
    assert np.ptp(np.abs(anchors - anchors.mean())) < 0.01
    assert np.abs(box[:, 0] - np.roll(box[:, 0], 1, 0)).min(1).max() < 0.3
    points = as_complex(mirrored).ravel()
    assert np.abs(points[:, None] - (580 - points.conj())).min(1).max() < 1


def test_lettering_is_found_and_keeps_its_shapes():
    edit = shaken(picture := example("logo.jpg"))
    before, after = (drawn(result_of_edit(edit, shape=share).encode("svg")) for share in (0, 1))
    change, words = np.abs(after - before).max(-1), int(0.68 * picture.size[1])
    assert (change[:words].max() > 0.5, change[words:].max()) == (True, 0)


def test_a_designers_pattern_stays_one_and_every_copy_follows():
    svg = result_of_edit(shaken(read_picture(File.holding("pattern.svg", PATTERN)))).encode("svg")
    after = drawn(svg)
    assert (svg.count(b"<pattern"), svg.count(b"<symbol")) == (1, 1)
    assert np.abs(after - drawn(PATTERN)).max() > 0.3
    assert np.abs(after[80:, 80:] - after[:-80, :-80]).max() < 0.1


def test_an_svg_keeps_its_groups_and_names():
    inner = f'<g id="g1"><circle id="eye" cx="70" cy="70" r="9"/><g>{BLOB}</g></g>'
    body = f'<g id="face" data-name="Face &amp; hair">{inner}</g>'
    root = etree.fromstring(result_of_edit(shaken(svg_picture(body))).encode("svg"))
    assert root.find("{*}g[@id='face']/{*}g[@id='g1']/{*}path[@id='eye']") is not None
    assert root.find("{*}g/{*}g/{*}g/{*}path").get("fill") == "#cc3333"
    assert root.find("{*}g").get("{http://www.inkscape.org/namespaces/inkscape}label") == "Face & hair"


def test_the_palette_model_knows_a_prompts_colours():
    from core.edit.clip import load_clip

    clip = load_clip(finish(hub.fetch(*CLIP_FILE, "CLIP")))
    for prompt, channel in (("the deep ocean", 2), ("a forest", 1), ("fire", 0)):
        best = np.argsort(-affinities((clip.text(prompt) - clip.text("photo")).numpy()))[:5]
        assert SWATCHES[best].mean(0).argmax() == channel


def test_four_colourways_differ_and_keep_inks_paper_and_legibility(autumn):
    def inks(result):
        return [path.get("fill") for path in etree.fromstring(result.encode("svg")).iter("{*}path")]

    pictures = [autumn.pictures[f"colorway/{number}"]()[..., :3] for number in range(1, 5)]
    assert all(np.abs(lab(a) - lab(b)).max() > 15 for a, b in itertools.combinations(pictures, 2))
    for picture in pictures:
        word = lab(picture[int(0.68 * len(picture)) : int(0.8 * len(picture))])[..., 0]
        assert (picture[0, 0].min(), word.min() < 52) == (255, True)
    assert len(set(zip(inks(autumn), inks(limner.trace(EXAMPLES / "logo.jpg")), strict=True))) == 4
    assert lab(pictures[0])[..., 2].mean() > 3, "navy has turned warm"


def test_a_saved_edit_is_steered_without_a_new_run(autumn, tmp_path, monkeypatch):
    autumn.save(project := tmp_path / "work.limner")
    monkeypatch.setattr("core.edit.run.edit", None)
    none, half = (limner.edit(project, steer={"color": share, "colorway": 2}) for share in (0, 0.5))
    half.save(project := tmp_path / "half.limner")
    whole = limner.edit(project, steer="color=1")
    assert (whole.facts.colorway, half.facts.color) == (2, 0.5)
    none, half, whole = (drawn(each.encode("svg")) for each in (none, half, whole))
    assert np.abs(none - drawn(limner.trace(EXAMPLES / "logo.jpg").encode("svg"))).mean() < 1e-3
    assert np.abs(whole - none).max() > 0.1 > 0.02 > np.abs((none + whole) / 2 - half).max()
    for wrong in ("colorway=5", "shape=nan", "size=2"):
        with pytest.raises(LimnerError, match="steer"):
            limner.edit(project, steer=wrong)


@pytest.mark.parametrize("prompt", ["", "grass"])
def test_a_region_changes_only_its_part_of_a_shape(prompt):
    result = limner.edit(svg_markup(RING), prompt=prompt, region="50,0,50,100=hot pink", only="color", size=400)
    pixels = decoded(result.encode("png")).astype(int)
    (left, right), seam = pixels[200, [60, 340], :3], pixels[60, 190:210, 3]
    assert (pixels.shape, right.argmax(), seam.min()) == ((400, 400, 4), 0, 255)
    assert left.argmax() == 1 if prompt else left.tolist() == [0x22, 0x44, 0x88]


def test_a_dab_on_one_eye_of_a_small_svg_leaves_the_other_and_the_face():
    eyes = "".join(f'<circle cx="{x}" cy="14" r="3" fill="#642"/>' for x in (12, 23))
    face = svg_markup(f'<circle cx="18" cy="18" r="18" fill="#fc4"/>{eyes}', 'width="36" height="36"')
    mask = picture_of(255 * (np.hypot(*(np.indices((360, 360)) - [[[140]], [[120]]])) < 40)).source
    after = drawn(limner.edit(face, prompt="blue", only="color", mask=mask).encode("svg"), (360, 360))
    changed = np.argwhere(np.abs(after - drawn(limner.trace(face).encode("svg"), (360, 360))).max(-1) > 0.2)
    assert len(changed) > 2000
    assert np.hypot(*(changed - (140, 120)).T).max() < 32

import io
import shutil
import subprocess
import zipfile

import cv2
import numpy as np
import pytest
from gradio_client import Client, handle_file
from helpers import EXAMPLES, ROOT, decoded, example, run
from psd_tools import PSDImage
from psd_tools.constants import BlendMode
from skimage.color import deltaE_ciede2000
from test_manga import LEFT, boxes, colour_at, toned_boxes

import limner
from core.errors import LimnerError
from core.manga import study
from core.media.encode import png
from core.media.pixels import lab
from core.models import dino, hub

PAGE = EXAMPLES / "witches-toned.png"
HAIR, ROBE = [(215, 150), (555, 150), (850, 630)], [(334, 383), (533, 431), (900, 798)]
SKIN, PAPER = [(215, 255), (850, 160)], [(15, 700), (500, 518), (500, 1385)]


def layers(result):
    archive = zipfile.ZipFile(io.BytesIO(result.encode("ora")))
    return [decoded(archive.read(f"data/{name}.png")) for name in ("lines", "shading", "flats")]


def flats_at(result, points):
    flats = layers(result)[2]
    return [tuple(flats[y, x, :3].tolist()) for x, y in points]


def marked(*marks, size=(992, 1401)):
    hints = np.zeros((size[1], size[0], 4), np.uint8)
    for point, colour in marks:
        cv2.circle(hints, point, 5, (*colour, 255), -1)
    return hints


@pytest.fixture(scope="module")
def plain():
    return limner.colorize(PAGE)


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    """The heroine in two panels, and then in a third."""
    page = example("witches-toned.png").on_paper()
    with zipfile.ZipFile(file := tmp_path_factory.mktemp("book") / "witches.cbz", "w") as archive:
        archive.writestr("1.png", png(np.ascontiguousarray(page[520:920, 270:])))
        archive.writestr("2.png", png(np.ascontiguousarray(page[:520, :690])))
    return file


def test_skin_is_skin_paper_is_white_and_a_thing_has_one_colour(plain):
    assert all(red > green > blue > 140 for red, green, blue in flats_at(plain, SKIN))
    assert all(decoded(plain.encode("png"))[y, x, :3].min() == 255 for x, y in PAPER)
    hair, robe = set(flats_at(plain, HAIR)), set(flats_at(plain, ROBE))
    assert (len(hair), len(robe), len(hair | robe | set(flats_at(plain, SKIN[:1])))) == (1, 1, 3)


def test_a_mark_gives_its_exact_colour_to_its_thing_in_every_panel_and_to_nothing_else(plain):
    result = limner.colorize(PAGE, hints=marked((ROBE[0], (20, 60, 200))))
    assert flats_at(result, ROBE) == [(20, 60, 200)] * 3
    before, after = layers(plain)[2], layers(result)[2]
    assert np.unique(after[(before != after).any(-1)], axis=0).tolist() == [[20, 60, 200, 255]]
    assert flats_at(result, HAIR + SKIN + PAPER) == flats_at(plain, HAIR + SKIN + PAPER)


def test_many_marks_leave_the_paper_white_and_two_colours_share_a_thing():
    rng = np.random.default_rng(0)
    many = [((int(x), int(y)), (200, 40, 40)) for x, y in rng.uniform((320, 560), (620, 880), (30, 2))]
    result = limner.colorize(PAGE, hints=marked(*many, (HAIR[0], (9, 9, 99)), (HAIR[1], (99, 9, 9))))
    assert flats_at(result, PAPER + HAIR[:2]) == [(255, 255, 255)] * 3 + [(9, 9, 99), (99, 9, 9)]


def test_a_new_mark_needs_no_network(plain, monkeypatch):
    limner.colorize(PAGE)
    monkeypatch.delattr(study, "perceive")
    monkeypatch.delattr(study, "read_page")
    assert flats_at(limner.colorize(PAGE, hints=marked((SKIN[0], (251, 213, 181)))), SKIN[:1]) == [(251, 213, 181)]


@pytest.mark.parametrize("page", [toned_boxes(), boxes(180, 180), boxes(255, 255)], ids=["toned", "grey", "bare"])
def test_a_scribble_fills_its_box_and_does_not_leak_through_a_gap(page):
    page = page.copy()
    page[150:154, 28:36] = 255
    hints = cv2.line(np.zeros((480, 500, 4), np.uint8), (60, 60), (110, 70), (220, 40, 50, 255), 6)
    hinted = decoded(limner.colorize(page, hints=hints).encode("png"))[..., :3]
    assert deltaE_ciede2000(colour_at(hinted, LEFT), lab(np.uint8([[[220, 40, 50]]]))[0, 0]) < 3
    for paper in (np.s_[305:315], np.s_[380:400, 160:180], np.s_[:, :25]):
        assert hinted[paper].min() >= 250


def test_another_page_lends_its_colours_by_what_things_are():
    result = limner.colorize(PAGE, reference=EXAMPLES / "witches.jpg")
    hair, robe = (lab(np.uint8([flats_at(result, points)]))[0] for points in (HAIR, ROBE))
    assert (hair[:, 0] > 75).all() & (hair[:, 2] > 20).all() & (robe[:, 1] > 25).all()
    with pytest.raises(LimnerError, match=r"comic-lines\.png: this reference is black and white"):
        limner.colorize(PAGE, reference=[EXAMPLES / "witches.jpg", EXAMPLES / "comic-lines.png"])


def test_a_mark_on_one_page_carries_through_a_book_by_every_interface(book, server, tmp_path):
    (hints := tmp_path / "hints.png").write_bytes(png(marked((ROBE[0], (20, 60, 200)), size=(690, 520))))
    assert run(f"colorize {book} --hints {hints} --page 2 -o {tmp_path}/out.cbz").exit_code == 0
    reply = Client(server, verbose=False).predict(
        handle_file(book), hints=handle_file(hints), page=2, api_name="/colorize"
    )
    whole = io.BytesIO(limner.colorize(book, hints=hints, page=2).encode("cbz"))
    for made in map(zipfile.ZipFile, (tmp_path / "out.cbz", reply[1][0], whole)):
        red, _, blue = np.median(decoded(made.read("0001-1.png"))[250:262, 496:506, :3], (0, 1))
        assert blue > 4 * red


def test_seeds_repeat_and_differ(plain):
    again, other = (limner.colorize(PAGE, seed=seed).encode("png") for seed in (0, 1))
    assert plain.encode("png") == again != other


def test_the_layers_are_lines_shading_and_hard_flats_that_run_under_the_lines(plain):
    lines, shading, flats = layers(plain)
    assert len(np.unique(flats.reshape(-1, 4), axis=0)) < 60
    assert flats[lines[..., 3] > 200, :3].max(-1).min() > 60
    merged = flats[..., :3] * (shading[..., :3] / 255) * (1 - lines[..., 3:] / 255)
    assert np.abs(merged - decoded(plain.encode("png"))[..., :3]).max() < 2
    psd = PSDImage.open(io.BytesIO(plain.encode("psd")))
    assert [(layer.name, layer.blend_mode == BlendMode.MULTIPLY) for layer in psd] == [
        ("Flats", False),
        ("Shading", True),
        ("Lines", False),
    ]
    assert np.abs(merged - np.asarray(psd.composite(force=True))[..., :3]).max() < 3


@pytest.mark.skipif(not shutil.which("gimp-console"), reason="needs GIMP")
def test_gimp_merges_the_psd_into_the_same_picture(plain, tmp_path):
    plain.save(tmp_path / "page.psd")
    script = """(let* ((image (car (gimp-file-load 1 "page.psd" "page.psd"))))
        (file-png-save-defaults 1 image (car (gimp-image-flatten image)) "out.png" "out.png") (gimp-quit 0))"""
    subprocess.run(["gimp-console", "-idf", "-b", script], cwd=tmp_path, check=True, capture_output=True, timeout=120)
    assert np.abs(decoded((tmp_path / "out.png").read_bytes()) / 1.0 - decoded(plain.encode("png"))).mean() < 1


def test_a_large_page_keeps_its_lines_as_sharp_as_they_were(monkeypatch):
    monkeypatch.setattr(study, "_READ_AREA", 300_000)
    clean, page = (np.kron(each, np.ones((3, 3), np.uint8)) for each in (boxes(255, 255), toned_boxes(0.3, 0.4)))
    lines = layers(limner.colorize(page))[0][..., 3]
    assert (lines[clean < 30] > 200).mean() > 0.97
    assert lines[360:640, 210:500].max() < 30


def test_the_8_bit_dino_agrees_with_the_exact_one():
    import torch

    from training.dino import Dino

    picture = example("cat.jpg", (224, 168)).on_paper() / np.float32(255)
    ours = dino.tokens(hub.download(dino.REPOSITORY, dino.FILE), picture)
    exact = Dino(torch.device("cpu"), exact=True)(torch.tensor(picture).permute(2, 0, 1)[None])[0]
    # Seven-bit matrices, through twelve blocks.
    assert torch.cosine_similarity(torch.tensor(ours), exact, dim=-1).mean() > 0.96


def test_weights_from_before_the_colouriser_still_serve(monkeypatch):
    from core.models import registry

    monkeypatch.setenv("LIMNER_WEIGHTS", str(old := ROOT / "tests/stored/1/weights"))
    assert [registry.source_of(name) for name in ("screenvae-decoder", "colouriser")] == [
        str(old),
        str(registry.SHIPPED),
    ]

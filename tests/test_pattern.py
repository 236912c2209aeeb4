import json
from dataclasses import replace
from types import SimpleNamespace

import cairosvg
import numpy as np
import pytest
from helpers import decoded, drawn, example, picture_of, svg_markup, svg_picture
from lxml import etree

import limner
from benchmarks.pattern import pile
from benchmarks.pattern_photos import repainted
from benchmarks.pattern_truth import is_right, score
from core.errors import LimnerError
from core.media.picture import Picture, read_pictures
from core.media.pixels import premultiplied, psnr
from core.media.svg.document import SvgDocument
from core.pattern.fitting.layout import Instance, Layout, Pose
from core.pattern.matching import on_device
from core.pattern.matching.search import search
from core.pattern.matching.shortlist import KEEP_ABOVE, presence
from core.pattern.motif import affine, library, motifs_from, turned
from core.pattern.output import changes, diagnostics
from core.pattern.output.artwork import artwork_of
from core.pattern.output.result import result_of as design_result
from core.pattern.run import recover
from core.tool import finish
from training.pattern.sampler import Ornament, drawn_by_resvg, photographed, sample

BUILT_IN = {motif.id: motif for motif in library()}
FISH = (
    '<path d="M-40 0Q-10-34 22-4L42-22V20L22 6Q-10 30-40 0z" fill="#e8632c"/>'
    '<circle cx="-24" cy="-4" r="5" fill="#123"/>'
    '<path d="M-8-16L4-36L14-12z" fill="#fc3"/>'
)
KEY = '<path d="M-6-10H46V22H34V4H22V16H12V4H-6z" fill="#357"/>'
KEY += '<circle cx="-22" r="22" fill="#2a8"/><circle cx="-26" cy="-6" r="8" fill="#fff"/>'


def own(name, body):
    return Picture(name, SvgDocument.parse(svg_markup(body, 'width="5cm" height="4cm" viewBox="-50 -40 100 80"')))


def solved(pixels, motifs=None):
    design = finish(recover(picture_of(pixels), motifs or ()))
    return SimpleNamespace(design=design, **vars(design_result(design)))


def elements(result, name):
    return list(etree.fromstring(result.encoders["svg"]()).iter(f"{{*}}{name}"))


def faithfulness(result, pixels):
    return psnr(drawn(result.encoders["svg"]()), picture_of(pixels).floats())


def assert_recovered(ornament, result):
    true, right, spurious, pairs, ordered = score(ornament, result.design.copies)
    assert (right, spurious, ordered) == (true, 0, pairs)


@pytest.fixture(scope="module")
def scene():
    ornament = sample(library(), np.random.default_rng(21), count=16)
    pixels = drawn_by_resvg(ornament)
    return ornament, pixels, solved(pixels)


def test_the_library_has_52_motifs_in_two_colourways():
    shapes = [name.rpartition("-")[0] for name in BUILT_IN]
    assert len(BUILT_IN) >= 52
    assert min(map(shapes.count, shapes)) >= 2


def test_the_scorer_knows_a_symmetry_from_a_mistake():
    def accepts(name, turn):
        matrix = affine(90 * np.eye(2), (50, 50))
        return is_right(Pose(BUILT_IN[name], matrix @ affine(turn)), Pose(BUILT_IN[name], matrix))

    assert accepts("fret-double-gold", turned(np.pi))
    assert not accepts("jewel-rose", turned(np.pi, mirror=True))
    assert not accepts("fret-double-gold", turned(0.06))
    assert not accepts("fret-double-gold", np.diag([1.04, 1]))


@pytest.mark.parametrize("seed", range(3))
def test_the_filter_keeps_the_motifs_present_and_few_others(seed):
    ornament = sample(library(), rng := np.random.default_rng(seed))
    said = presence(photographed(drawn_by_resvg(ornament), rng) / np.float32(255)) > KEEP_ABOVE
    kept = {motif for motif, present in zip(library(), said, strict=True) if present}
    assert kept >= set(ornament.motifs)
    assert len(kept - set(ornament.motifs)) <= 2


def test_descent_brings_a_misplaced_copy_home():
    true = Pose(BUILT_IN["flame-cinnabar"], affine(turned(0.4, mirror=True) * (90, 105), (80.3, 75.6)))
    layout = Layout(drawn_by_resvg(Ornament(160, np.ones(3), [true.motif], [true.matrix])) / np.float32(255))
    start = Pose(true.motif, affine(turned(0.46, mirror=True) * 95, (82, 74)))
    layout.instances = [Instance(start)]
    moved = start.improved(layout.context(0, layout.frame), (0.3, 0.3, 0.5, 0.5, 1, 1, 2, 2, 2))
    assert np.abs(moved.matrix - true.matrix).max() < 0.3


def test_a_built_in_ornament_comes_back_as_symbols_and_uses(scene):
    ornament, pixels, result = scene
    assert_recovered(ornament, result)
    assert (len(elements(result, "symbol")), len(elements(result, "use"))) == (len(set(ornament.motifs)), 16)
    assert b'id="residual"' not in result.encoders["svg"]()
    assert faithfulness(result, pixels) > 34
    assert psnr(premultiplied(decoded(cairosvg.svg2png(result.encoders["svg"]()))), picture_of(pixels).floats()) > 28


def test_a_photographed_ornament_is_recovered_in_its_true_colours(scene):
    ornament, pixels, _ = scene
    result = solved(photographed(pixels, np.random.default_rng(1)))
    assert_recovered(ornament, result)
    assert faithfulness(result, pixels) > 30


def test_jpeg_ripples_are_not_traced_as_dirt_on_the_ornament():
    rng = np.random.default_rng(2)
    ornament = sample(library(), rng)
    design = solved(photographed(drawn_by_resvg(ornament), np.random.default_rng(2))).design
    assert len(design.copies) == len(ornament.motifs)
    assert design.residual is None or len(design.residual.scene) < 40


def test_with_a_gpu_the_search_runs_in_torch_and_finds_the_same(scene, monkeypatch):
    ornament, pixels, _ = scene
    layout, calls = Layout(pixels / np.float32(255)), []

    def found():
        matches = search(layout.edges, layout.explained(), ornament.motifs[:1], (45, 130), 0.1)
        return [match.matrix for match in matches]

    on_cpu, correlate = found(), on_device.correlate
    monkeypatch.setattr("core.pattern.matching.scan.has_cuda", lambda: True)
    monkeypatch.setattr(on_device, "HAS_GPU", True)
    monkeypatch.setattr(on_device, "correlate", lambda *arguments: calls.append(1) or correlate(*arguments))
    np.testing.assert_array_equal(found(), on_cpu)
    assert calls
    assert on_cpu


def test_recolouring_and_swapping_reach_every_copy(scene):
    design = scene[2].design
    motif, other = design.copies[-1].motif, BUILT_IN["knot-endless-gold"]
    purple = changes.with_main_colour(design, motif.id, np.array([0.4, 0.1, 0.8]))
    before, after = (premultiplied(diagnostics.thumbnail(d.artwork[motif])).sum((0, 1)) for d in (design, purple))
    assert after[2] / after[:3].sum() > before[2] / before[:3].sum() + 0.03
    assert purple.to_json() == design.to_json()
    assert changes.swapped(design, motif.id, other, artwork_of(other)).counts()[other] == design.counts()[motif]


def test_the_users_own_motifs_work_at_once_and_the_json_places_them():
    files = [own('fish <b> & "co".svg', FISH), Picture("key.png", picture_of(own("", KEY).pixels((150, 120))).source)]
    ornament = sample(motifs_from(files), np.random.default_rng(4), count=16)
    result = solved(pixels := drawn_by_resvg(ornament), files)
    assert_recovered(ornament, result)
    assert faithfulness(result, pixels) > 33
    assert 'fish <b> & "co"' in [title.text for title in elements(result, "title")]
    assert elements(result, "image")[0].get("{http://www.w3.org/1999/xlink}href").startswith("data:image/png")

    document = json.loads(result.encoders["json"]())
    bodies = {'fish <b> & "co"': FISH, "key": f'<g transform="scale(1.5) translate(50 40)">{KEY}</g>'}
    groups = (
        f'<g transform="matrix({" ".join(map(str, i["matrix"]))})">{bodies[i["motif"]]}</g>'
        for i in document["instances"]
    )
    redrawn = svg_picture(
        f'<rect width="512" height="512" fill="{document["background"]}"/>{"".join(groups)}', 'width="512" height="512"'
    )
    assert {(m["width"], m["height"]) for m in document["motifs"]} == {(100, 80), (150, 120)}
    assert psnr(redrawn.floats(), picture_of(pixels).floats()) > 33


def test_a_repainted_worn_copy_is_the_same_motif_and_unused_motifs_hide_nothing():
    rng = np.random.default_rng(5)
    ornament = sample([BUILT_IN["lotus-rose"]], rng, side=384, count=9)
    result = limner.pattern(repainted(drawn_by_resvg(ornament), rng, 140), motifs=[own("", KEY).pixels()])
    assert {name.rpartition("-")[0] for name in result.facts.motifs} == {"lotus"}
    assert (sum(result.facts.motifs.values()), result.facts.unused) == (9, ("motifs-1",))
    assert "not found in it: motifs-1" in result.summary
    assert all(each["inks"] for each in json.loads(result.encode("json"))["instances"])


def test_copies_in_two_colourways_are_one_motif_and_the_json_keeps_both():
    fish = [FISH, FISH.replace("#e8632c", "#3a9fd0")]
    places = [(60, 60), (190, 75), (80, 200), (320, 55), (250, 190)]
    body = "".join(
        f'<g transform="translate({x} {y}) rotate({x + y})">{fish[n % 2]}</g>' for n, (x, y) in enumerate(places)
    )
    pixels, motifs = svg_picture(body, 'width="380" height="270"').pixels(), [own("", FISH).pixels((300, 240))]
    result = limner.pattern(pixels, motifs=motifs)
    assert (result.facts.motifs, result.facts.residual_paths) == ({"motifs-1": 5}, 0)
    assert faithfulness(limner.pattern(result.encode("json"), motifs=motifs), pixels) > 31


def test_swapping_an_overlapped_discovered_motif_leaves_no_scraps():
    ornament = sample(motifs_from([own("fish.svg", FISH), own("key.svg", KEY)]), np.random.default_rng(7), count=36)
    pixels = drawn_by_resvg(replace(ornament, background=np.full(3, 0.85)))
    design = solved(pixels).design

    def orange(pixels):
        return (np.abs(pixels[..., :3].astype(int) - (232, 99, 44)).max(-1) < 40).sum()

    fish = max(design.counts(), key=lambda motif: orange(diagnostics.thumbnail(design.artwork[motif])))
    swapped = changes.swapped(design, fish.id, other := BUILT_IN["fret-double-malachite"], artwork_of(other))
    assert orange(design_result(swapped).view()) < 0.002 * orange(pixels)


def test_a_pile_of_half_hidden_look_alikes_is_solved():
    files, ornament = pile(np.random.default_rng(0))
    assert_recovered(ornament, solved(drawn_by_resvg(ornament), files))


def test_unknown_motifs_are_discovered():
    ornament = sample(motifs_from([own("fish.svg", FISH), own("key.svg", KEY)]), np.random.default_rng(4), count=25)
    result = solved(pixels := drawn_by_resvg(ornament))
    assert sorted(m.id for m in result.design.counts()) == ["found-1", "found-2"]
    assert len(result.design.copies) == 25
    assert faithfulness(result, pixels) > 32


def test_transparency_survives_and_a_stray_shape_goes_to_the_residual():
    fish = "".join(
        f'<g transform="translate({x} {y}) rotate({x + y})">{FISH}</g>'
        for x, y in [(60, 60), (190, 75), (80, 200), (320, 55)]
    )
    pixels = svg_picture(
        fish + '<rect x="220" y="170" width="120" height="70" fill="#639"/>', 'width="380" height="270"'
    ).pixels()
    result = solved(pixels, [own("fish.svg", FISH)])
    assert (result.design.background, len(result.design.copies)) == (None, 4)
    assert faithfulness(result, pixels) > 33
    assert drawn(replace(result.design, residual=None).to_svg().encode())[200, 280, 3] == 0


@pytest.mark.parametrize(
    ("first", "second"), [((90, 0), (0, 70)), ((84, 0), (42, 60.5)), ((77.3, 21.4), (-18.2, 69.9))]
)
def test_a_lattice_is_written_as_one_seamless_pattern(first, second):
    places = [i * np.array(first) + j * np.array(second) for i in range(-6, 10) for j in range(-4, 10)]
    fish = "".join(f'<g transform="translate({x} {y}) scale(.7)">{FISH}</g>' for x, y in places)
    pixels = svg_picture(f'<rect width="420" height="360" fill="#124"/>{fish}', 'width="420" height="360"').pixels()
    result = solved(pixels)
    steps = np.linalg.solve(
        np.transpose([first, second]), np.transpose(json.loads(result.encoders["json"]())["lattice"])
    )
    assert np.abs(steps - steps.round()).max() < 0.002
    assert abs(np.linalg.det(steps.round())) == pytest.approx(1)
    assert [len(elements(result, name)) for name in ("pattern", "symbol")] == [1, 1]
    for png in (result.encoders["png"](), cairosvg.svg2png(result.encoders["svg"]())):
        assert psnr(decoded(png) / 255, pixels / 255) > 32
    assert drawn(result.encoders["svg"](), (1000, 857))[..., 3].min() == 1


@pytest.mark.parametrize("motifs", [None, [own("fish.svg", FISH)]], ids=["built-in", "own"])
@pytest.mark.parametrize("name", ["coffee.jpg", "horse.png"])
def test_a_picture_without_repeats_is_a_plain_trace_and_says_so(name, motifs):
    pixels = example(name, (300, 220)).pixels()
    result = solved(pixels, motifs)
    assert "No repeats" in result.summary
    assert not elements(result, "use")
    assert faithfulness(result, pixels) > 29


@pytest.mark.parametrize("size", [(1, 1), (20, 20), (900, 17), (200, 200)])
def test_blank_pictures_come_back_blank(size):
    pixels = np.full((size[1], size[0], 3), (10, 120, 90))
    assert faithfulness(solved(pixels), pixels) > 50


def test_bad_motifs_are_named(tmp_path):
    with pytest.raises(LimnerError, match=f"{tmp_path.name}: the folder holds no pictures"):
        read_pictures(tmp_path)
    (tmp_path / "blank.svg").write_bytes(svg_markup(""))
    with pytest.raises(LimnerError, match=r"blank\.svg: the motif is blank"):
        motifs_from(read_pictures(tmp_path))
    (tmp_path / "broken.svg").write_text("<svg><path")
    with pytest.raises(LimnerError, match=r"broken\.svg: .*well-formed"):
        read_pictures(tmp_path)

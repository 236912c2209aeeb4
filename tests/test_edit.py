import io
import itertools

import numpy as np
import open_clip
import pytest
import torch
from helpers import ROOT, decoded, drawn, example, picture_of, result_of, svg_picture
from lxml import etree
from PIL import Image
from safetensors.numpy import load_file

import limner
from core.edit.clip import ARCHITECTURE, TEMPLATES, load_clip
from core.edit.guidance import Guidance, Loss, Networks
from core.edit.paper import paper_views
from core.edit.run import edit
from core.edit.select import outline_at
from core.edit.spec import CLIP_FILE, EDIT, TraceOptions
from core.edit.structure import SIDE, load_structure
from core.edit.trace import trace
from core.edit.views import Goal, whole_view
from core.errors import LimnerError
from core.media.marks import Stroke, layer_of
from core.media.picture import read_picture
from core.media.pixels import on_white
from core.models import dino, hub
from core.tool import finish

PORTRAIT = example("astronaut.jpg", (256, 256))
LOGO = svg_picture(
    '<rect x="30" y="150" width="190" height="70" fill="#48c" fill-opacity=".6"/><circle cx="128" cy="100" r="70"/>',
    'width="256" height="256"',
)


@pytest.fixture(scope="module")
def clip():
    return load_clip(finish(hub.fetch(*CLIP_FILE, "CLIP")))


@pytest.fixture(scope="module")
def reference():
    file = finish(hub.fetch(*CLIP_FILE, "CLIP"))
    return open_clip.create_model(ARCHITECTURE, pretrained=str(file)).eval().requires_grad_(False)


def as_view(image):
    return torch.nn.functional.interpolate(torch.tensor(on_white(image)).permute(2, 0, 1)[None], 224, mode="area")


def reference_embedding(reference, view):
    mean, deviation = (
        torch.tensor(v)[:, None, None] for v in (open_clip.OPENAI_DATASET_MEAN, open_clip.OPENAI_DATASET_STD)
    )
    return reference.encode_image((view - mean) / deviation, normalize=True)


def stopped_after(steps, picture, mask=None, **options):
    frames = edit(picture, EDIT.validate({"prompt": "fire", "quality": "draft"} | options), mask)
    return next(itertools.islice((frame for frame in frames if frame.so_far), steps, None)).so_far()


def attributes(result, name):
    return [path.get(name) for path in etree.fromstring(result.encoders["svg"]()).iter("{*}path")]


def test_the_8_bit_tower_matches_open_clip_in_value_and_gradient(clip, reference):
    text = reference.encode_text(open_clip.tokenize([template.format("owl") for template in TEMPLATES]), normalize=True)
    assert torch.cosine_similarity(clip.text("owl").cpu(), text.mean(0), dim=0) > 0.9999
    # On a clean picture, half a grey level of noise turns even the exact gradient by 30 degrees. Grain steadies it.
    grain = 0.08 * torch.randn(1, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    view = (as_view(PORTRAIT.floats()) + grain).requires_grad_()
    ours, theirs = clip.images(view.to(clip.device)).cpu(), reference_embedding(reference, view)
    gradients = [torch.autograd.grad(embedding @ text[0], view)[0].flatten() for embedding in (ours, theirs)]
    # Processors without VNNI round a little more coarsely.
    assert (ours * theirs).sum() > 0.99
    assert torch.cosine_similarity(*gradients, dim=0) > 0.9


def test_the_structure_is_that_of_the_onnx_networks_tokens():
    file, picture = finish(hub.fetch(dino.REPOSITORY, dino.FILE, dino.TITLE)), on_white(PORTRAIT.floats((SIDE, SIDE)))
    ours = load_structure(file)(torch.tensor(picture).permute(2, 0, 1)[None]).numpy()
    tokens = np.split(dino.tokens(file, picture).reshape(len(ours), -1), 3, axis=1)[0]
    tokens = tokens / load_file(file)["layernorm.weight"]
    # Both are in 8 bits.
    assert np.corrcoef(ours.ravel(), np.corrcoef(tokens - tokens.mean(0)).ravel())[0, 1] > 0.98


def test_the_structures_pull_takes_a_second_mouth_away(clip):
    start, goals = on_white(example("astronaut.jpg").floats()[40:220, 135:315]), [Goal("any", (0, 0, 180, 180))]
    doubled = start.copy()
    doubled[25:45, 65:115] = start[95:115, 65:115]
    networks = Networks(clip, load_structure(finish(hub.fetch(dino.REPOSITORY, dino.FILE, dino.TITLE))))
    texts = [clip.text("vampire").numpy()], clip.text("photo").numpy()
    free, held = (
        Guidance(networks, goals, *texts, start, Loss(0, 1, weight, "reflection", True)).gradient(
            torch.tensor(doubled), [whole_view(goals, 0, 1)]
        )
        for weight in (0, 1)
    )
    pull = (held - free).numpy()
    assert (pull * (doubled - start)).sum() > 0
    assert np.square(pull[20:50, 60:120]).sum() > 0.3 * np.square(pull).sum()


def test_a_draft_moves_the_picture_towards_the_prompt(reference):
    frames = list(edit(PORTRAIT, EDIT.validate({"prompt": "zombie <b>&", "quality": "draft"})))
    progress = [frame.progress for frame in frames[:-1]]
    assert progress == sorted(progress)
    svg = frames[-1].encoders["svg"]()
    text = reference.encode_text(open_clip.tokenize(["zombie"]), normalize=True)[0]
    before, after = (reference_embedding(reference, as_view(i)) @ text for i in (PORTRAIT.floats(), drawn(svg)))
    assert after > before + 0.1
    assert etree.fromstring(svg).find("{*}title").text == "zombie <b>&"
    assert drawn(svg)[..., 3].min() == 1
    time_lapse = Image.open(io.BytesIO(frames[-1].encoders["webp"]()))
    assert time_lapse.size == PORTRAIT.size
    assert time_lapse.n_frames > 20


@pytest.mark.parametrize("picture", [PORTRAIT, LOGO], ids=["photo", "transparent"])
def test_beyond_16_px_of_a_mask_the_picture_is_the_plain_trace(picture):
    mask = np.zeros((256, 256))
    mask[60:170, 90:150] = 255
    edited = decoded(stopped_after(7, picture, picture_of(mask), region="80,50,90,90=ice").encoders["png"]())
    plain = decoded(result_of(trace(picture, TraceOptions())).encoders["png"]())
    change = np.abs(edited.astype(int) - plain).max(-1)
    assert change[mask > 0].mean() > 4
    change[60 - 16 : 170 + 16, 90 - 16 : 150 + 16] = 0
    assert not change.any()


@pytest.mark.parametrize("picture", [PORTRAIT, LOGO], ids=["photo", "flat"])
@pytest.mark.parametrize(("only", "kept", "changed"), [("shape", "fill", "d"), ("color", "d", "fill")])
def test_only_changes_nothing_else(picture, only, kept, changed):
    plain, edited = result_of(trace(picture, TraceOptions())), stopped_after(3, picture, only=only)
    assert attributes(edited, kept) == attributes(plain, kept)
    assert attributes(edited, changed) != attributes(plain, changed)


def test_a_region_alone_gets_its_own_round_and_keeps_the_change_to_itself():
    before, after = (stopped_after(steps, PORTRAIT, prompt="", region=["10,130,110,110=ice"]) for steps in (0, 4))
    change = np.abs(drawn(after.encoders["svg"]()) - drawn(before.encoders["svg"]())).mean(-1)
    assert b'<g id="region-1" ' in after.encoders["svg"]()
    assert change[130:240, 10:120].mean() > 0.005
    change[129:241, 9:121] = 0
    assert not change.any()


def test_the_seed_decides_the_result_and_strength_scales_it():
    def run(**options):
        return drawn(stopped_after(4, LOGO, only="shape", **options).encoders["svg"]())

    first = run(seed=1)
    assert np.array_equal(first, run(seed=1))
    assert not np.array_equal(first, run(seed=2))
    assert not np.array_equal(first, run(seed=1, source="a black ball"))
    assert np.abs(run(seed=1, strength=0.2) - LOGO.floats()).mean() < 0.5 * np.abs(first - LOGO.floats()).mean()


def test_the_paper_recipe_has_its_published_views_and_rates():
    views = paper_views([Goal("owl", (0, 0, 500, 300))], np.random.default_rng(0))
    assert (len(views), views[0].weight, sum(view.weight for view in views[1:])) == (65, 30, 80)
    # The first step of Adam is exactly its rate: 0.01 of the colour's range.
    fills = attributes(stopped_after(3, LOGO, quality="paper"), "fill")
    assert all(abs(new - old) in (2, 3) for new, old in zip(bytes.fromhex(fills[0][1:]), b"\x44\x88\xcc", strict=True))


@pytest.mark.parametrize("size", [(1, 1), (40, 40), (900, 3)])
def test_blank_and_tiny_pictures_are_edited(size):
    result = stopped_after(2, picture_of(np.full((size[1], size[0], 3), 255)))
    assert decoded(result.encoders["png"]()).shape == (size[1], size[0], 4)


@pytest.mark.parametrize(
    ("options", "mask", "cause"),
    [
        ({"prompt": "  "}, None, "prompt is empty"),
        ({"prompt": "x" * 301}, None, "prompt: .*300"),
        ({"region": "300,0,20,20=owl"}, None, "off the picture, which is 256 x 256"),
        ({"region": "1,2,3=owl"}, None, "not X,Y,W,H=TEXT"),
        ({"region": "1,2,30,40="}, None, "needs a prompt"),
        ({"region": "1,2,nan,40=owl"}, None, "no area"),
        ({"strength": 9}, None, "strength: .*2"),
        ({"source": "Fire"}, None, "same as the source"),
        ({}, np.zeros((256, 256)), "mask is empty"),
        ({}, np.full((100, 256), 255), "256 x 100 but the picture is 256 x 256"),
        ({}, np.pad(np.full((5, 5), 255), (0, 251)), "transparent"),
    ],
)
def test_bad_input_names_its_cause(options, mask, cause):
    with pytest.raises(LimnerError, match=cause):
        stopped_after(0, LOGO, None if mask is None else picture_of(mask), **options)


@pytest.mark.parametrize("name", ["paint.svg", "scatter.svg", "tiles.svg"])
@pytest.mark.parametrize("masked", [False, True], ids=["whole", "masked"])
def test_an_edit_keeps_limners_own_symbols_and_its_result_opens_again(name, masked):
    picture = read_picture(file := ROOT / "tests/stored/1" / name)
    mask = picture_of(255 * (np.indices(picture.size[::-1])[1] < picture.size[0] / 2)) if masked else None
    before, after = file.read_bytes(), stopped_after(2, picture, mask).encode("svg")
    again = limner.trace(after).encode("svg")
    assert before.count(b"<use") <= after.count(b"<use") == again.count(b"<use") <= (1 + masked) * before.count(b"<use")
    assert max(len(after), len(again)) < (1.1 + masked) * len(before) + 400  # The layers' attributes.
    assert np.abs(drawn(after) - drawn(before)).mean() > 1e-3 > np.abs(drawn(again) - drawn(after)).mean()


def test_a_strip_is_edited_at_the_scale_of_its_pages():
    page = example("astronaut.jpg", (400, 600)).pixels()
    changes = []
    for pixels in (page, np.vstack([page] * 3)):
        picture = picture_of(pixels)
        plain = result_of(trace(picture, TraceOptions())).encode("png")
        edited = stopped_after(2, picture).encode("png")
        changes.append(np.abs(decoded(edited) / 255 - decoded(plain) / 255).mean())
    assert changes[1] == pytest.approx(changes[0], rel=0.3)


@pytest.mark.parametrize(
    ("name", "click", "inside", "outside"),
    [
        ("astronaut.jpg", (0.3, 0.6), [(0.1, 0.8), (0.45, 0.6)], [(0.8, 0.85), (0.7, 0.1), (0.08, 0.1)]),
        ("logo.jpg", (0.45, 0.35), [(0.46, 0.4)], [(0.55, 0.35), (0.5, 0.5), (0.05, 0.05)]),
        ("logo.jpg", (0.05, 0.05), [(0.95, 0.95)], [(0.45, 0.35), (0.5, 0.5)]),
    ],
)
def test_a_click_selects_its_object(name, click, inside, outside):
    picture = example(name)
    outline = finish(outline_at(picture, *np.multiply(click, picture.size)))
    stroke = Stroke(layers=["mask"], colour="#fff", width=1, points=outline.tolist(), filled=True)
    mask = layer_of([stroke], "mask", picture.size, 1)[..., 3]
    across, down = np.multiply(inside + outside, picture.size).astype(int).T
    assert mask[down, across].tolist() == [255] * len(inside) + [0] * len(outside)

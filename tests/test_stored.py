"""What earlier releases wrote opens whole. `stored/N` holds files that were written in version N of the formats."""

import json
import os
import shutil
import zipfile
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, decoded, drawn, run
from lxml import etree

import limner
from core.media.picture import read_picture
from core.media.pixels import psnr
from core.models.runtime import predictor

ONE, TWO = ROOT / "tests/stored/1", ROOT / "tests/stored/2"


def count(svg, name):
    return len(list(etree.fromstring(svg).iter(f"{{*}}{name}")))


@pytest.mark.parametrize("name", ["trace", "paint", "tiles", "scatter"])
def test_an_svg_keeps_its_symbols_its_patterns_its_look_and_its_size(name):
    before = (ONE / f"{name}.svg").read_bytes()
    after = limner.trace(before).encode("svg")
    assert all(count(before, tag) == count(after, tag) for tag in ("symbol", "use", "pattern"))
    assert psnr(drawn(after), drawn(before)) > 50
    assert len(after) < 1.1 * len(before)


def test_a_paintings_json_is_drawn_again_and_serves_as_a_picture():
    result = limner.paint(ONE / "paint.json")
    assert json.loads(result.encode("json")) == json.loads((ONE / "paint.json").read_text())
    assert psnr(decoded(result.encode("png")) / 255, decoded((ONE / "paint.png").read_bytes()) / 255) > 50
    changed = limner.paint(ONE / "paint.json", size=240, brush="flat", strokes=10).facts
    assert (changed.size, changed.brush, changed.strokes) == ((240, 160), "flat", 10)
    assert limner.screen(ONE / "paint.json").facts.size == (120, 80)


@pytest.mark.parametrize("name", ["scatter.json", "scatter.svg"])
def test_a_pattern_opens_as_its_own_design(name):
    stored, opened = (
        json.loads((ONE / "scatter.json").read_text()),
        json.loads(limner.pattern(ONE / name).encode("json")),
    )
    matrices = [[each.pop("matrix") for each in design["instances"]] for design in (stored, opened)]
    assert opened == stored
    np.testing.assert_allclose(*matrices, atol=2e-3)  # The last of six digits.


def test_a_tile_opens_as_a_tile_and_can_be_recoloured():
    result = limner.pattern(ONE / "tiles.svg", recolor={"found-1": "green"})
    assert (result.facts.motifs, result.facts.lattice) == ({"found-1": 104}, [[32, 20], [32, -20]])
    assert count(result.encode("svg"), "pattern") == 1


def test_layers_open_as_their_merged_picture():
    merged = zipfile.ZipFile(ONE / "colour.ora").read("mergedimage.png")
    assert np.array_equal(read_picture(ONE / "colour.ora").pixels(), decoded(merged))


def test_a_journal_still_knows_its_finished_results(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ONE / "journal", tmp_path / "journal"))
    # Git does not keep a file's time.
    for name, time in (("art/cat.png", 1799082143572663565), ("out/cat.png", 1799082145185049144)):
        os.utime(name, ns=(time, time))
    assert "already done" in run("screen art --out-dir out").stdout
    assert run("screen art --out-dir out --tones sand").stdout.startswith("out/cat.png")


def test_a_weights_folder_and_a_checkpoint_load(monkeypatch):
    import torch

    from training import checkpoint

    monkeypatch.setenv("LIMNER_WEIGHTS", str(ONE / "weights"))
    assert predictor("screenvae-decoder").run(None, {"code": np.zeros((1, 3), np.float32)})[0].argmax() == 0
    trained = torch.nn.ModuleDict({"network": torch.nn.Linear(2, 1), "critic": torch.nn.Linear(1, 1)})
    optimisers = [torch.optim.AdamW(part.parameters()) for part in trained.values()]
    progress = checkpoint.restore(SimpleNamespace(trained=trained, added=()), optimisers, ONE, None)
    assert (progress.step, progress.inherited, [len(each.state) for each in optimisers]) == (7, 300, [2, 2])


def test_a_paint_checkpoint_and_weights_from_before_strokes_curved_still_serve(tmp_path):
    import safetensors.torch

    from core.paint.plan import random_proposer
    from core.paint.run import paint
    from core.paint.spec import PaintOptions
    from training import checkpoint
    from training.paint.recipe import PaintRecipe

    checkpoint.save(old := PaintRecipe(), [], tmp_path, checkpoint.Progress(5))
    tensors = safetensors.torch.load((file := tmp_path / "checkpoint.safetensors").read_bytes())
    del tensors["network/curve_head.weight"]
    safetensors.torch.save_file(tensors, file)
    assert checkpoint.restore(new := PaintRecipe(), [], tmp_path, None).step == 5
    assert new.network.head.weight.equal(old.network.head.weight)

    def straight(*patches):
        strokes, keep = random_proposer(np.random.default_rng(0))(*patches)
        return strokes[..., :5], keep

    *_, result = paint(read_picture(ONE / "paint.png"), PaintOptions(strokes=60), propose=straight)
    assert result.facts.strokes == 60


def test_a_project_opens_with_its_result_and_its_options():
    result = limner.paint(TWO / "paint.limner")
    (stored,) = [n for n in zipfile.ZipFile(TWO / "paint.limner").namelist() if n.endswith(".svg")]
    assert result.encode("svg") == zipfile.ZipFile(TWO / "paint.limner").read(stored)
    changed = limner.paint(TWO / "paint.limner", strokes=9).facts
    assert (changed.size, changed.brush, changed.strokes) == ((60, 40), "flat", 9)

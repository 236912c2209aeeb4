import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import scipy.linalg
import torch
from helpers import EXAMPLES, ROOT, example

import limner
from core.errors import LimnerError
from core.models import registry
from core.models.runtime import predictor
from training import loop
from training.garment import folds_recipe, reader_recipe
from training.manga.translator_recipe import TranslatorRecipe
from training.manga.vae_recipe import ScreenVaeRecipe
from training.paint.losses import wasserstein
from training.paint.recipe import PaintRecipe


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for dataset in PaintRecipe.datasets:
        (folder / dataset / "train").mkdir(parents=True)
        for name in ("cat", "coffee"):
            example(f"{name}.jpg").source.save(folder / dataset / "train" / f"{name}.png")
    return folder


def trained(run):
    torch.manual_seed(0)
    recipe = PaintRecipe()
    loop.train(recipe, run)
    return recipe.network.state_dict()


def test_wasserstein_matches_its_matrix_form():
    strokes = np.random.default_rng(0).uniform(0.1, 1, (2, 5)) * [1, 1, 1, 1, 3]
    turns = [np.array([[np.cos(s[4]), -np.sin(s[4])], [np.sin(s[4]), np.cos(s[4])]]) for s in strokes]
    first, second = (turn @ np.diag(s[2:4] / 2) ** 2 @ turn.T for turn, s in zip(turns, strokes, strict=True))
    root = scipy.linalg.sqrtm(first)
    expected = np.square(strokes[0, :2] - strokes[1, :2]).sum()
    expected += np.trace(first + second - 2 * scipy.linalg.sqrtm(root @ second @ root))
    assert wasserstein(*torch.tensor(strokes)).item() == pytest.approx(expected)


def test_an_interrupted_run_ends_as_an_unbroken_one_does(data, tmp_path, monkeypatch):
    unbroken = trained(loop.Run(data, tmp_path / "a", steps=4, report_every=4))
    save = loop.checkpoint.save
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(loop.checkpoint, "save", lambda *arguments: sys.exit(save(*arguments)))
        trained(loop.Run(data, tmp_path / "b", steps=4, report_every=2))
    resumed = trained(loop.Run(data, tmp_path / "b", steps=4, report_every=2))
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)
    assert (tmp_path / "b/sheet.png").exists()
    # The layout of every release's checkpoints.
    stored = safetensors.torch.load_file(tmp_path / "b/checkpoint.safetensors")
    assert {"progress", "optimiser/0/exp_avg", *(f"network/{name}" for name in resumed)} <= stored.keys()


def test_torchrun_trains_on_from_the_shipped_weights_and_exports(data, tmp_path, monkeypatch):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    folders = ["--data", data, "--work", tmp_path / "run", "--start-from", registry.SHIPPED, "--out", tmp_path / "out"]
    subprocess.run([*launcher, "-m", "training", "paint", "--steps=2", *folders], check=True, cwd=ROOT, timeout=300)
    shipped, new = (
        json.loads((f / "manifest.json").read_text())["paint"] for f in (registry.SHIPPED, tmp_path / "out")
    )
    assert new["steps"] == shipped["steps"] + 2
    assert new["scores"]["best_stroke_gain"] > 0.08
    original = predictor("paint")
    monkeypatch.setenv("LIMNER_WEIGHTS", str(tmp_path / "out"))
    assert predictor("paint") is not original


def test_weights_are_small_and_name_no_folder_of_the_trainer():
    files = [file for file in registry.SHIPPED.iterdir() if file.suffix in (".onnx", ".safetensors")]
    assert max(file.stat().st_size for file in files) < 10e6
    assert sum(file.stat().st_size for file in files) < 30e6
    assert not any(b"site-packages" in file.read_bytes() for file in files)


def test_wrong_or_damaged_weights_are_refused(tmp_path):
    folder = shutil.copytree(registry.SHIPPED, tmp_path / "weights")
    (folder / "paint.safetensors").write_bytes(b"damaged")
    for source, cause in [(folder, "does not match its hash"), (tmp_path, "no such file"), ("/no/where", "neither")]:
        with pytest.raises(LimnerError, match=cause):
            registry.locate("paint", str(source))


@pytest.mark.parametrize("recipe_type", [ScreenVaeRecipe, TranslatorRecipe])
def test_the_manga_models_train_on_from_their_shipped_graphs(data, tmp_path, recipe_type):
    recipe = recipe_type()
    progress = loop.train(recipe, loop.Run(data, tmp_path, steps=1, start_from=registry.SHIPPED))
    assert progress.inherited == registry.record(recipe.name, str(registry.SHIPPED)).steps
    scores = json.loads((tmp_path / "log.jsonl").read_text())
    assert scores["weave_accuracy"] > 0.6
    assert scores.get("density_error", 0) < 0.1


def test_a_checkpoint_that_also_holds_networks_since_dropped_resumes(data, tmp_path):
    loop.train(TranslatorRecipe(), loop.Run(data, tmp_path, steps=1))
    tensors = safetensors.torch.load_file(file := tmp_path / "checkpoint.safetensors")
    dropped = {"network/style.weight": torch.ones(3), "optimiser/999/exp_avg": torch.ones(3)}
    safetensors.torch.save_file({name: value.clone() for name, value in tensors.items()} | dropped, file)
    assert loop.train(recipe := TranslatorRecipe(), loop.Run(data, tmp_path, steps=1)).step == 1
    assert all(torch.equal(value, tensors[f"network/{name}"]) for name, value in recipe.network.state_dict().items())


@pytest.fixture(scope="module")
def garments(tmp_path_factory):
    (photos := tmp_path_factory.mktemp("mine") / "garments/train").mkdir(parents=True)
    for seed, name in enumerate(["shirt", "dress", "trousers", "hoodie"]):
        limner.garment(EXAMPLES / f"{name}.png", seed=seed, folds=1, size=300).save(photos / f"{seed}.png")
    return photos.parents[1]


def test_a_folder_of_garments_on_white_replaces_some_drapes(garments, tmp_path, monkeypatch):
    folders = [
        "--data",
        garments,
        "--work",
        tmp_path / "run",
        "--start-from",
        registry.SHIPPED,
        "--out",
        tmp_path / "own",
    ]
    subprocess.run([sys.executable, "-m", "training", "garment", "--steps=1000", *folders], check=True, cwd=ROOT)
    assert registry.manifest(str(tmp_path / "own")).keys() == registry.manifest(str(registry.SHIPPED)).keys()
    own, shipped = (
        safetensors.torch.load_file(folder / "garment-drapes.safetensors")["drapes"]
        for folder in (tmp_path / "own", registry.SHIPPED)
    )
    assert (own != shipped).flatten(1).any(1).sum() == 2
    generated = limner.garment(EXAMPLES / "dress.png", transparent=True).view()
    monkeypatch.setenv("LIMNER_WEIGHTS", str(tmp_path / "own"))
    draped = limner.garment(EXAMPLES / "dress.png", transparent=True).view()
    assert (draped != generated).any((0, 1)).tolist() == [True, True, True, False]


def test_the_generator_trains_on_from_its_shipped_graph(garments, tmp_path, monkeypatch):
    monkeypatch.setattr(folds_recipe, "budget", lambda: 1)
    for name, start in (("new", None), ("shipped", registry.SHIPPED)):
        loop.train(folds_recipe.FoldsRecipe(), loop.Run(garments, tmp_path / name, steps=1, start_from=start))
    new, shipped = (json.loads((tmp_path / name / "log.jsonl").read_text()) for name in ("new", "shipped"))
    assert shipped["flow_error"] < new["flow_error"] / 2


def test_the_reader_trains_on_from_its_shipped_graph(tmp_path, monkeypatch):
    monkeypatch.setattr(reader_recipe, "_FOR_EACH_CORE", 12)
    monkeypatch.setattr(reader_recipe, "_HELD", 8)
    monkeypatch.setattr(reader_recipe, "budget", lambda: 1)
    loop.train(reader_recipe.ReaderRecipe(), loop.Run(tmp_path, tmp_path, steps=1, start_from=registry.SHIPPED))
    assert json.loads((tmp_path / "log.jsonl").read_text())["silhouette_iou"] > 0.9

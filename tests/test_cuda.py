"""The CUDA rasterizer against the CPU's: on a GPU if there is one, and otherwise in numba's simulator."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from core.models.device import has_cuda


def compare(seed):
    from test_raster import random_scene

    from core.vector.cuda import CudaRaster
    from core.vector.raster import Raster

    # The simulator runs a Python thread for each pixel, so the scene is small.
    scene = random_scene(seed, paths=4).resized(10, 9)
    on_cpu, on_cuda = Raster(scene), CudaRaster(scene)
    # The CPU drops fragments fainter than 2e-4.
    np.testing.assert_allclose(on_cuda.image.cpu(), on_cpu.image, atol=1e-3)
    pull = np.random.default_rng(seed).standard_normal(on_cpu.image.shape)
    expected, found = on_cpu.backward(pull), on_cuda.backward(pull)
    for name in ("points", "colours", "offsets"):
        wanted = getattr(expected, name)
        assert np.linalg.norm(getattr(found, name) - wanted) < 0.02 * np.linalg.norm(wanted), name


def edit_a_step_with_each():
    from test_raster import random_scene

    from core.edit.clip import load_clip
    from core.edit.optimise import optimise
    from core.edit.run import CLIP_FILE
    from core.edit.spec import EditOptions
    from core.edit.views import Goal
    from core.models import hub
    from core.tool import finish

    clip, scene = load_clip(finish(hub.fetch(*CLIP_FILE, "CLIP"))), random_scene(1, paths=3).resized(8, 8)
    options, moves = EditOptions(prompt="an owl", quality="draft", only="color"), []
    texts = {text: clip.text(text).numpy() for text in (options.prompt, options.origin)}
    for renderer in ("limner", "cuda"):
        os.environ["LIMNER_RENDERER"] = renderer
        steps = optimise(clip, scene, [Goal(options.prompt, (0, 0, 8, 8))], None, options, texts)
        first, second = (next(steps).image() for _ in range(2))
        moves.append((second - first).ravel())
    assert np.corrcoef(moves)[0, 1] > 0.9


def test_values_gradients_and_an_edits_step_agree_with_the_cpu():
    simulated = {} if has_cuda() else {"NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run(
        [sys.executable, __file__],
        env=os.environ | simulated | {"PYTHONPATH": str(Path(__file__).parents[1])},
        check=True,
        timeout=200,
    )


@pytest.mark.skipif(has_cuda(), reason="there is a GPU")
def test_asking_for_it_without_a_gpu_is_explained(monkeypatch):
    from core.errors import LimnerError
    from core.vector.renderers import chosen_renderer

    monkeypatch.setenv("LIMNER_RENDERER", "cuda")
    with pytest.raises(LimnerError, match="needs a GPU"):
        chosen_renderer()


if __name__ == "__main__":
    compare(1)
    edit_a_step_with_each()

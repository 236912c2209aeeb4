"""The CUDA rasterizer against the CPU's: on a GPU if there is one, and otherwise in numba's simulator."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from helpers import example

from core.edit.blur import gaussian, tent
from core.edit.constraints import constraints_of
from core.edit.regulariser import Regulariser
from core.edit.spec import EditOptions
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
    from helpers import svg_picture

    from core.edit.run import edit

    picture, moves = svg_picture('<path d="M1 1C9 2 3 4 6 7L2 6z" fill="teal"/>', 'width="8" height="8"'), []
    for renderer in ("limner", "cuda"):
        os.environ["LIMNER_RENDERER"] = renderer
        with mock.patch("core.edit.start._working_size", return_value=(8, 8)):
            frames = edit(picture, EditOptions(prompt="an owl", quality="draft", only="shape"))
            moves.append(next(f for f in frames if f.so_far and f.progress > 0.07).so_far().edit.moves.ravel())
    assert np.corrcoef(moves)[0, 1] > 0.9


def test_values_gradients_and_an_edits_step_agree_with_the_cpu():
    simulated = {} if has_cuda() else {"NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run(
        [sys.executable, __file__],
        env=os.environ | simulated | {"PYTHONPATH": str(Path(__file__).parents[1])},
        check=True,
        timeout=200,
    )


@pytest.mark.parametrize("shape", [(70, 45), (12, 90, 3)])
@pytest.mark.parametrize("blur", [gaussian(1.5), tent(31)], ids=["gaussian", "tent"])
def test_a_gpus_blur_is_the_cpus(blur, shape):
    field = torch.rand(shape, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(blur.by_matrices(field), blur(field))


def test_the_regulariser_reads_nothing_back_from_its_device():
    # A tensor on "meta" has no values, so asking for one fails.
    image = example("cat.jpg", (64, 48)).floats()
    constraints = constraints_of(image, np.ones((48, 64), np.float32), EditOptions(prompt="a tiger"), 1)
    regulariser = Regulariser(image[..., :3], constraints, np.ones(70), torch.device("meta"))
    adjusted = regulariser.adjust(*torch.empty(2, 48, 64, 3, device="meta"))
    assert (adjusted.shape, adjusted.is_meta) == ((48, 64, 3), True)


@pytest.mark.skipif(has_cuda(), reason="there is a GPU")
def test_asking_for_it_without_a_gpu_is_explained(monkeypatch):
    from core.errors import LimnerError
    from core.vector.renderers import chosen_renderer

    monkeypatch.setenv("LIMNER_RENDERER", "cuda")
    with pytest.raises(LimnerError, match="needs a GPU"):
        chosen_renderer()


def test_a_numba_cuda_that_does_not_load_is_explained(monkeypatch):
    from core.errors import LimnerError
    from core.vector.renderers import chosen_renderer

    monkeypatch.setenv("LIMNER_RENDERER", "cuda")
    monkeypatch.setitem(sys.modules, "core.vector.cuda", None)
    with pytest.raises(LimnerError, match="numba-cuda does not load"):
        chosen_renderer()


if __name__ == "__main__":
    compare(1)
    edit_a_step_with_each()

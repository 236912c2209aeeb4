"""Chooses the differentiable renderer: ours on the CPU or on CUDA, or diffvg where someone has built it."""

import os
from collections.abc import Callable

from core.errors import LimnerError
from core.vector.raster import Raster, Rendering
from core.vector.scene import Scene


def chosen_renderer() -> Callable[[Scene], Rendering]:
    """The renderer that LIMNER_RENDERER names."""
    match os.environ.get("LIMNER_RENDERER") or "limner":
        case "limner":
            return Raster
        case "cuda":
            return _cuda_raster()
        case "diffvg":
            try:
                from core.vector.diffvg import DiffvgRaster
            except ImportError:
                raise LimnerError("LIMNER_RENDERER=diffvg, but pydiffvg is not installed; unset it") from None
            return DiffvgRaster
        case other:
            raise LimnerError(f"LIMNER_RENDERER={other}: choose limner, cuda or diffvg")


def _cuda_raster() -> Callable[[Scene], Rendering]:
    cure = "`pip install 'limner[cuda]'`"
    try:
        from numba import cuda

        from core.vector.cuda import CudaRaster

        is_available = cuda.is_available()
    except (AttributeError, ImportError) as error:
        raise LimnerError(
            f"LIMNER_RENDERER=cuda: numba-cuda does not load ({error}); run {cure}, or unset it"
        ) from None
    if not is_available:
        raise LimnerError(f"LIMNER_RENDERER=cuda needs a GPU and {cure}; or unset it")
    return CudaRaster

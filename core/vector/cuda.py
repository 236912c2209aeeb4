"""The CUDA rasterizer behind the common interface. Its picture is a torch tensor that stays on the device."""

from typing import Any

import numpy as np
import torch
from numba import config

from core.system.arrays import Floats, Ints
from core.vector.cuda_kernels import TILE, differentiate, draw
from core.vector.flatten import flatten, unflatten
from core.vector.raster import Gradients
from core.vector.scene import Scene

_DEVICE = "cpu" if config.ENABLE_CUDASIM else "cuda"


class CudaRaster:
    """Curves are flattened and sorted into tiles on the CPU, which moves only the geometry across the bus."""

    def __init__(self, scene: Scene) -> None:
        self._following, self._stops = scene.following, len(scene.offsets)
        edges, self._edge_starts = flatten(np.ascontiguousarray(scene.points, np.float32), self._following)
        starts = self._edge_starts[scene.curve_starts]
        self._launch = (-(-scene.width // TILE), -(-scene.height // TILE)), (TILE, TILE)
        lists, paths = _tile_lists(edges, starts, self._launch[0])
        ramps = np.column_stack([scene.frames.reshape(-1, 6), scene.foci]).astype(np.float64)
        styles = np.column_stack([scene.stop_starts[:-1], scene.stop_starts[1:], scene.kinds, scene.spreads])
        arrays = edges, starts, scene.even_odd, ramps, styles, scene.colours, scene.offsets, lists, paths
        self._scene = [*(torch.tensor(array, device=_DEVICE) for array in arrays), _zeros(len(paths), TILE * TILE)]
        self.image = _zeros(scene.height, scene.width, 4)
        draw[self._launch](*map(_for_kernel, (*self._scene, self.image)))

    def backward(self, image_gradient: Any) -> Gradients:
        """Carry the gradient of a loss from the image (H, W, 4) back to the scene."""
        wanted = torch.as_tensor(image_gradient, dtype=torch.float32, device=_DEVICE).contiguous()
        edges, stops = _zeros(*self._scene[0].shape), _zeros(self._stops, 5)
        differentiate[self._launch](*map(_for_kernel, (*self._scene, wanted, edges, stops)))
        points, pulls = unflatten(edges.cpu().numpy(), self._edge_starts, self._following), stops.cpu().numpy()
        return Gradients(points, pulls[:, :4], pulls[:, 4])


def _zeros(*shape: int) -> torch.Tensor:
    return torch.zeros(shape, device=_DEVICE)


def _for_kernel(tensor: torch.Tensor) -> Any:
    """Numba takes a CUDA tensor as it is, and its simulator takes arrays."""
    return tensor if tensor.is_cuda else tensor.numpy()


def _tile_lists(edges: Floats, starts: Ints, tiles: tuple[int, int]) -> tuple[Ints, Ints]:
    """Where each tile's list starts, and the lists: the paths whose boxes touch the tile, bottom first."""
    low = (np.minimum.reduceat(edges[:, 0], starts[:-1]) // TILE).clip(0, tiles).astype(np.int64)
    high = (np.maximum.reduceat(edges[:, 0], starts[:-1]) // TILE + 1).clip(0, tiles).astype(np.int64)
    counts = (high - low).prod(1)
    paths = np.repeat(np.arange(len(counts)), counts)
    down, across = np.divmod(np.arange(len(paths)) - (counts.cumsum() - counts)[paths], (high - low)[paths, 0])
    tile = (low[paths, 1] + down) * tiles[0] + low[paths, 0] + across
    return np.append(0, np.bincount(tile, minlength=tiles[0] * tiles[1]).cumsum()), paths[tile.argsort(kind="stable")]

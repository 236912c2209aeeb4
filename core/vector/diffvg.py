"""diffvg behind our rasterizer's interface. It pads every gradient, and ignores a radial one's focus and tilt."""

from typing import Any

import numpy as np
import pydiffvg
import torch

from core.system.arrays import Floats
from core.vector.raster import Gradients
from core.vector.scene import FLAT, LINEAR, Scene


class DiffvgRaster:
    """Draws a scene with 2 x 2 samples a pixel, as CLIPVG does."""

    def __init__(self, scene: Scene) -> None:
        self._leaves = [torch.tensor(a, requires_grad=True) for a in (scene.points, scene.colours, scene.offsets)]
        points, colours, offsets = self._leaves
        contours = points.split(np.diff(scene.contour_starts).tolist())
        shapes = [pydiffvg.Path(torch.full((len(c),), 2, dtype=torch.int32), c.reshape(-1, 2), True) for c in contours]
        stops = zip(*(leaf.split(np.diff(scene.stop_starts).tolist()) for leaf in (colours, offsets)), strict=True)
        groups = [
            pydiffvg.ShapeGroup(
                torch.arange(*scene.path_starts[path : path + 2]), _fill(scene, path, *own), bool(scene.even_odd[path])
            )
            for path, own in enumerate(stops)
        ]
        arguments = pydiffvg.RenderFunction.serialize_scene(scene.width, scene.height, shapes, groups)
        straight = pydiffvg.RenderFunction.apply(scene.width, scene.height, 2, 2, 0, None, *arguments).cpu()
        self._image = torch.cat([straight[..., :3] * straight[..., 3:], straight[..., 3:]], -1)
        self.image: Floats = self._image.detach().numpy()

    def backward(self, image_gradient: Any) -> Gradients:
        """Carry the gradient of a loss from the image back to the scene."""
        pull = torch.as_tensor(image_gradient, dtype=torch.float32)
        gradients = torch.autograd.grad(self._image, self._leaves, pull, materialize_grads=True)
        return Gradients(*(gradient.numpy() for gradient in gradients))


def _fill(scene: Scene, path: int, colours: torch.Tensor, offsets: torch.Tensor) -> Any:
    if scene.kinds[path] == FLAT:
        return colours[0]
    frame = torch.tensor(scene.frames[path])
    if scene.kinds[path] == LINEAR:
        axis = frame[0, :2] / frame[0, :2].square().sum()
        return pydiffvg.LinearGradient(-frame[0, 2] * axis, (1 - frame[0, 2]) * axis, offsets, colours)
    inverse = torch.linalg.inv(frame[:, :2])
    return pydiffvg.RadialGradient(-inverse @ frame[:, 2], inverse.norm(dim=1), offsets, colours)

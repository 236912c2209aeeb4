"""The differentiable rasterizer: exact area coverage, on every core."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from core.system import memory
from core.system.arrays import Floats
from core.system.threads import in_shares
from core.vector.bands import Outlines, Tape, differentiate_band, draw_band
from core.vector.fills import Fills
from core.vector.flatten import extents_of, flatten, unflatten
from core.vector.scene import Scene

_BAND = 32


@dataclass(frozen=True)
class Gradients:
    """Each has the shape of the `Scene` array of its name."""

    points: Floats
    colours: Floats
    offsets: Floats


class Rendering(Protocol):
    """What a renderer makes of a scene. A renderer is any callable from a `Scene` to this."""

    @property
    def image(self) -> Any:
        """(H, W, 4) premultiplied RGBA on a clear background: an array, or a tensor on the renderer's device."""

    def backward(self, image_gradient: ArrayLike) -> Gradients:
        """Carry the gradient of a loss from the image back to the scene."""


class Raster:
    """Draws a scene, and remembers enough to differentiate the drawing."""

    def __init__(self, scene: Scene, differentiable: bool = True) -> None:
        if not np.isfinite(scene.points).all():
            raise ValueError("a scene's points must be finite")
        if differentiable:
            memory.reuse_pages()
        self._following = scene.following
        edges, self._edge_starts = flatten(_dense(scene.points), self._following)
        starts = self._edge_starts[scene.curve_starts]
        self._outlines = Outlines(edges, starts, extents_of(edges, starts, scene.width, _BAND), scene.even_odd)
        stops = _dense(scene.colours), _dense(scene.offsets), scene.stop_starts
        self._fills = Fills(*stops, scene.kinds, scene.spreads, _dense(scene.frames), _dense(scene.foci))
        self._tapes: dict[int, Tape] = {}
        self.image: Floats = np.zeros((scene.height, scene.width, 4), np.float32)
        in_shares(self._draw, differentiable)

    def backward(self, image_gradient: ArrayLike) -> Gradients:
        """Carry the gradient of a loss from the image (H, W, 4) back to the scene."""
        shares = in_shares(self._differentiate, _dense(image_gradient))
        points, stops = (_dense(reduce(np.add, parts)) for parts in zip(*shares, strict=True))
        return Gradients(points, stops[:, :4], stops[:, 4])

    def _draw(self, share: int, shares: int, differentiable: bool) -> None:
        for top in range(share * _BAND, len(self.image), shares * _BAND):
            tape = draw_band(self._outlines, self._fills, self.image[top : top + _BAND], top, differentiable)
            if differentiable:
                self._tapes[top] = tape

    def _differentiate(self, share: int, shares: int, gradient: Floats) -> tuple[Floats, Floats]:
        edges, stops = np.zeros_like(self._outlines.edges), np.zeros((len(self._fills.offsets), 5))
        for top in range(share * _BAND, len(gradient), shares * _BAND):
            band = gradient[top : top + _BAND]
            differentiate_band(self._outlines, self._fills, self._tapes[top], band, top, edges, stops)
        return unflatten(edges, self._edge_starts, self._following), stops


def render(scene: Scene) -> Floats:
    """The scene as (H, W, 4) premultiplied RGBA."""
    return Raster(scene, differentiable=False).image


def _dense(values: ArrayLike) -> Floats:
    """The one array type that the kernels are compiled for."""
    return np.ascontiguousarray(values, np.float32)

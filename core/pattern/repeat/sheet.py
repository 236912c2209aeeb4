"""A picture as a flat design: where each place of the design lies in it, and how it was lit there."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from core.media.pixels import resized
from core.pattern.motif import affine
from core.pattern.repeat.compare import Detail, centres, mapped, sampled, warped
from core.system.arrays import Floats


@dataclass(frozen=True)
class Window:
    """Pixels over an upright part of the design."""

    origin: Floats
    step: float
    size: tuple[int, int]

    @classmethod
    def around(cls, points: Floats, most_area: float, finest: float = 1) -> "Window":
        """As fine as that many pixels allow."""
        low = np.floor(points.min(0))
        extent = points.max(0) - low
        step = max(finest, float(np.sqrt(extent.prod() / most_area)))
        width, height = np.ceil(extent / step - 1e-6).clip(1).astype(int).tolist()
        return cls(low, step, (width, height))

    @property
    def matrix(self) -> Floats:
        """(3, 3) from its pixels to the design."""
        return affine(self.step * np.eye(2), self.origin)

    def local(self, move: Floats) -> Floats:
        """A move of the design, in its pixels."""
        return np.linalg.inv(self.matrix) @ move @ self.matrix


@dataclass(frozen=True)
class Mesh:
    """A smooth field over a window, by its values at a coarse grid of nodes."""

    window: Window
    nodes: Floats
    """(rows, columns, channels). The outermost lie on the window's edges."""

    def over(self, matrix: Floats, size: tuple[int, int]) -> Floats:
        """At pixels that an affine matrix takes to the design."""
        scale = (np.array(self.nodes.shape[1::-1]) - 1) / self.window.size
        return warped(self.nodes, affine(np.diag(scale), (0.5, 0.5)) @ np.linalg.inv(self.window.matrix) @ matrix, size)


@dataclass(frozen=True)
class Sheet:
    """`image` is premultiplied RGBA."""

    image: Floats
    camera: Floats = field(default_factory=lambda: np.eye(3))
    """(3, 3) from the design to the picture."""
    stretch: Mesh | None = None
    """How far each place has moved, before the camera."""
    light: Mesh | None = None
    """Each channel's gain, and what is added to RGB after it."""
    _smaller: dict[int, Floats] = field(default_factory=dict, repr=False)

    @property
    def size(self) -> tuple[int, int]:
        """Of the picture."""
        return self.image.shape[1], self.image.shape[0]

    def in_picture(self, points: Floats) -> Floats:
        """Where points (N, 2) of the design lie."""
        return np.array([self._places(affine(np.eye(2), point - 0.5), (1, 1))[0, 0] for point in points])

    def read(self, matrix: Floats, size: tuple[int, int], shift: Floats | float = 0) -> tuple[Floats, Floats]:
        """The pixels that an affine matrix and a `shift` take to the design, and how far inside the picture each is."""
        places = self._places(matrix, size, shift)
        image = self._shrunk(np.sqrt(abs(np.linalg.det(matrix))))
        pixels = sampled(image, places * (np.divide(image.shape[1::-1], self.size)).astype(np.float32), cv2.INTER_CUBIC)
        if self.light is not None:
            light = self.light.over(matrix, size)
            pixels[..., :3] = pixels[..., :3] * light[..., :1] + light[..., 1:] * pixels[..., 3:]
        x, y = cv2.split(places)
        return pixels, np.minimum(np.minimum(x, self.size[0] - x), np.minimum(y, self.size[1] - y))

    def detail(self, window: Window) -> Detail:
        """Of the design in a window."""
        pixels, depth = self.read(window.matrix, window.size)
        return Detail.of(pixels, (depth > 0).astype(np.float32))

    def moved(self, matrix: Floats) -> "Sheet":
        """With a new design, which the matrix takes to the old one. Its meshes are then out of date."""
        return replace(self, camera=self.camera @ matrix, stretch=None, light=None)

    def outline(self) -> Floats:
        """(4, 2): the picture's corners in the design."""
        return mapped(np.linalg.inv(self.camera), np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * self.size)

    def _places(self, matrix: Floats, size: tuple[int, int], shift: Floats | float = 0) -> Floats:
        points = cv2.transform(centres(*size), matrix[:2]) + shift
        points = points if self.stretch is None else points + self.stretch.over(matrix, size)
        return cv2.perspectiveTransform(points, self.camera)

    def _shrunk(self, step: float) -> Floats:
        level = max(0, int(2 * np.log2(step) + 0.3))
        if level and level not in self._smaller:
            self._smaller[level] = resized(
                self.image, tuple(max(1, round(side / 2 ** (level / 2))) for side in self.size)
            )
        return self._smaller[level] if level else self.image

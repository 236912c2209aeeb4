"""A motif: a small picture that an ornament repeats."""

import copy
import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import cv2
import numpy as np

from core.errors import LimnerError
from core.media.canvas import Canvas
from core.media.picture import Picture, read_pictures
from core.media.pixels import fitted
from core.media.svg.document import SvgDocument
from core.media.svg.values import numbers
from core.pattern.spec import LIBRARY
from core.system.arrays import Floats

BORDER = 5
_MASTER, _LARGEST_TEXTURE = 256, 1024

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Motif:
    """The solver works in unit coordinates: the origin at the centre of `box`, whose longer side is 1."""

    id: str
    picture: Picture
    box: tuple[float, float, float, float]
    """Left, top, width and height in the motif's own coordinates: its viewBox, or its pixels."""
    found: bool = False
    """It was cut from the ornament itself, and not given."""
    bleed: int = 0
    """How far its artwork runs on past `box`. A tile's does, so that no seam opens between its copies."""
    blur: tuple[float, float] = (0, 0)
    """How soft its copies are in the picture, in pixels: in lightness and in colour."""
    inks: tuple[Floats, Floats] | None = None
    """For a colourway, (N, 3) each: the motif's own inks, and what they have become."""
    memory: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    """What has been worked out about it. It goes when the motif does."""

    @cached_property
    def extent(self) -> Floats:
        """Width and height in unit coordinates."""
        return np.array(self.box[2:]) / max(self.box[2:])

    def afresh(self) -> "Motif":
        """A copy that remembers nothing, so that a job's textures go when the job does."""
        return replace(self, memory={})

    def recoloured(self, colours: Floats) -> Floats:
        """Its own RGB (..., 3) in this colourway. A blend of two inks follows both."""
        if self.inks is None:
            return colours
        old, new = self.inks
        weights = 1 / (np.square(colours[..., None, :] - old).sum(-1) + 1e-6)
        return (colours + (weights / weights.sum(-1, keepdims=True)) @ (new - old)).clip(0, 1)

    def texture(self, size: float, detail: float = 1) -> Floats:
        """Premultiplied RGBA in a clear border, for a copy of `size` pixels, with about `detail` texels a pixel."""
        return _texture(self, level(min(size * detail, _LARGEST_TEXTURE)), *(detail * blur for blur in self.blur))

    def from_texels(self, texture: Floats) -> Floats:
        """(3, 3) from the column and row numbers of one of its textures to unit coordinates."""
        return _from_texels(self, *texture.shape[:2])

    @property
    def from_own(self) -> Floats:
        """(3, 3) from its own coordinates to unit coordinates."""
        origin, size = np.reshape(self.box, (2, 2))
        return affine(np.eye(2), -origin - size / 2) / [[size.max()], [size.max()], [1]]


def remembered(work: Callable[Concatenate[Motif, P], R]) -> Callable[Concatenate[Motif, P], R]:
    """Keep a function's results in its motif's memory."""

    @wraps(work)
    def recall(motif: Motif, /, *arguments: P.args, **named: P.kwargs) -> R:
        if (key := (work, arguments, *named.items())) not in motif.memory:
            motif.memory[key] = work(motif, *arguments, **named)
        return cast("R", motif.memory[key])

    return recall


def level(size: float) -> int:
    """The nearest of the few sizes at which a motif is drawn."""
    return round(float(2 ** (round(2 * math.log2(max(size, 8))) / 2)))


def softened(image: Floats, light: float, colour: float) -> Floats:
    """RGB or RGBA, blurred as a lens and JPEG blur it: its colour more than its lightness."""
    soft, softer = (cv2.GaussianBlur(image, (0, 0), radius) if radius else image.copy() for radius in (light, colour))
    softer[..., :3] += ((soft - softer)[..., :3] @ np.array([0.3, 0.59, 0.11], np.float32))[..., None]
    softer[..., 3:] = soft[..., 3:]
    return np.asarray(softer)


@remembered
def _texture(motif: Motif, side: int, light: float, colour: float) -> Floats:
    if light or colour:
        return softened(_texture(motif, side, 0, 0), light, colour)
    size = fitted(*motif.box[2:], side)
    # Drawing an SVG costs many times what shrinking a drawing does.
    if side < _MASTER:
        master = _texture(motif, _MASTER, 0, 0)[BORDER:-BORDER, BORDER:-BORDER]
        image = cv2.resize(master, size, interpolation=cv2.INTER_AREA)
    else:
        image = motif.picture.floats(size)
        image[..., :3] = motif.recoloured(image[..., :3] / image[..., 3:].clip(1e-3)) * image[..., 3:]
    return np.pad(image, ((BORDER, BORDER), (BORDER, BORDER), (0, 0)))


@remembered
def _from_texels(motif: Motif, rows: int, columns: int) -> Floats:
    step = motif.extent / (columns - 2 * BORDER, rows - 2 * BORDER)
    return affine(np.diag(step), (0.5 - BORDER) * step - motif.extent / 2)


def affine(linear: Floats, shift: Floats | Sequence[float] = (0, 0)) -> Floats:
    """A (3, 3) matrix from its parts."""
    matrix = np.eye(3)
    matrix[:2, :2], matrix[:2, 2] = linear, shift
    return matrix


def turned(angle: float, mirror: bool = False) -> Floats:
    """(2, 2): a flip of y if `mirror`, then a turn by radians."""
    cos, sin, flip = math.cos(angle), math.sin(angle), -1 if mirror else 1
    return np.array([[cos, -sin * flip], [sin, cos * flip]])


def motifs_from(pictures: Sequence[Picture]) -> list[Motif]:
    """A user's motifs, named after their files."""
    motifs = _named(pictures)
    for motif in motifs:
        if motif.texture(64)[..., 3].max() < 0.1:
            raise LimnerError(f"{motif.picture.name}: the motif is blank; remove it, or draw something in it")
    return motifs


def _named(pictures: Sequence[Picture]) -> list[Motif]:
    motifs: dict[str, Motif] = {}
    for picture in pictures:
        # rose.svg and rose.png cannot both be "rose".
        name = picture.name if Path(picture.name).stem in motifs else Path(picture.name).stem
        while name in motifs:
            name += "+"
        box: tuple[float, ...] = (0, 0, *picture.size)
        if isinstance(picture.source, SvgDocument):
            root = copy.deepcopy(picture.source.root)
            box = tuple(numbers(root.get("viewBox", "")))
            size = fitted(box[2], box[3], 512)
            root.attrib.update({"width": str(size[0]), "height": str(size[1]), "preserveAspectRatio": "none"})
            picture = Picture(picture.name, replace(picture.source, root=root, canvas=Canvas(*size)))
        motifs[name] = Motif(name, picture, (box[0], box[1], box[2], box[3]))
    return list(motifs.values())


@cache
def library() -> list[Motif]:
    """The built-in motifs, in the order of the filter's outputs."""
    return _named(read_pictures(LIBRARY))


def one_of_each_shape(built_in: Sequence[Motif]) -> list[Motif]:
    """The first of its colourways."""
    shapes = [motif.id.rpartition("-")[0] for motif in built_in]
    return [motif for number, motif in enumerate(built_in) if shapes.index(shapes[number]) == number]

"""A motif: a small picture that an ornament repeats."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from core.arrays import Floats
from core.errors import LimnerError
from core.media.picture import Picture, read_pictures
from core.media.pixels import fitted
from core.media.svg_document import SvgDocument
from core.media.svg_values import numbers

LIBRARY = Path(__file__).parent / "motifs"
_LARGEST_TEXTURE = 1024


@dataclass(frozen=True, eq=False)
class Motif:
    """The solver works in unit coordinates: the origin at the centre of `box`, whose longer side is 1."""

    id: str
    picture: Picture
    box: tuple[float, float, float, float]
    """Left, top, width and height in the motif's own coordinates: its viewBox, or its pixels."""
    found: bool = False
    """It was cut from the ornament itself, and not given."""
    _textures: dict[int, Floats] = field(default_factory=dict, repr=False)

    @cached_property
    def extent(self) -> Floats:
        """Width and height in unit coordinates."""
        return np.array(self.box[2:]) / max(self.box[2:])

    def texture(self, side: float) -> Floats:
        """Premultiplied RGBA with about that longer side, and a clear border of two texels."""
        side = round(2 ** (round(2 * math.log2(min(max(side, 8), _LARGEST_TEXTURE))) / 2))
        if side not in self._textures:
            self._textures[side] = np.pad(self.picture.floats(fitted(*self.box[2:], side)), ((2, 2), (2, 2), (0, 0)))
        return self._textures[side]

    def from_texels(self, texture: Floats) -> Floats:
        """(3, 3) from the column and row numbers of one of its textures to unit coordinates."""
        step = self.extent / (np.array(texture.shape[1::-1]) - 4)
        return affine(np.diag(step), -1.5 * step - self.extent / 2)

    @property
    def from_own(self) -> Floats:
        """(3, 3) from its own coordinates to unit coordinates."""
        origin, size = np.reshape(self.box, (2, 2))
        return affine(np.eye(2), -origin - size / 2) / [[size.max()], [size.max()], [1]]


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
    """Motifs named after their files."""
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
            picture = Picture(picture.name, SvgDocument(root, size))
        motifs[name] = Motif(name, picture, (box[0], box[1], box[2], box[3]))
        if motifs[name].texture(64)[..., 3].max() < 0.1:
            raise LimnerError(f"{picture.name}: the motif is blank; remove it, or draw something in it")
    return list(motifs.values())


@cache
def library() -> list[Motif]:
    """The built-in motifs, in the order of the filter's outputs."""
    return motifs_from(read_pictures(LIBRARY))

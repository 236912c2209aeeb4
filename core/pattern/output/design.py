"""An ornament as an artist edits it: each motif once, and where its copies go."""

import itertools
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter

import numpy as np

from core.errors import OptionError
from core.media.canvas import Canvas, Size
from core.media.pixels import hex_colour
from core.pattern.fitting.layout import Pose
from core.pattern.motif import Motif, affine
from core.pattern.repeat.group import corners_of, shared, steps_between
from core.system.arrays import Floats, Pixels
from core.vector.scene import FLAT, Scene
from core.vector.svg.write import SvgPart, SvgWriter, matrix_values, transform_text, use_of

Artwork = SvgPart | Pixels
"""What a motif's symbol holds: paths in its own coordinates, or the pixels of a raster motif."""
_MOST_COPIES = 200_000


@dataclass(frozen=True)
class Symmetry:
    """What was found in the picture."""

    shifts: Floats = field(default_factory=lambda: np.zeros((2, 0)))
    """As columns: two for a lattice, and one for a border."""
    turns: int = 1
    mirror: bool = False
    glide: bool = False
    corners: Floats | None = None
    """(4, 2): a tile's, in the input's pixels."""

    @property
    def lattice(self) -> list[list[float]] | None:
        """The shifts, if there are two: of two that are as long, the one that goes further down is first."""
        shifts = (self.shifts.T.round(4) + 0.0).tolist()
        if len(shifts) != 2:
            return None
        return sorted(shifts, key=lambda s: -s[1]) if np.ptp(np.linalg.norm(shifts, axis=1)) < 0.01 else list(shifts)

    @property
    def border(self) -> list[float] | None:
        """The shift, if there is one."""
        return (self.shifts[:, 0].round(4) + 0.0).tolist() if self.shifts.shape[1] == 1 else None


@dataclass(frozen=True)
class Tile:
    """A cell that fills the plane."""

    matrix: Floats
    """(3, 3) from its own coordinates to the picture's."""
    size: tuple[float, float]
    copies: tuple[Pose, ...]
    """All that reach into it, in the picture's pixels."""
    fills: bool = True
    """The SVG draws it as a `<pattern>`, and not copy by copy."""

    @classmethod
    def at(cls, corner: Floats, sides: Floats, copies: Sequence[Pose], fills: bool) -> "Tile":
        """Its own size is whole, since some renderers round a pattern's."""
        size = np.rint(np.linalg.norm(sides, axis=0)).clip(1)
        return cls(affine(sides / size, corner), (size[0], size[1]), tuple(copies), fills)

    @property
    def sides(self) -> Floats:
        """As columns."""
        return self.matrix[:2, :2] * self.size

    def spread(self, size: Size) -> tuple[Pose, ...]:
        """The copies in all the tiles that reach into a picture."""
        cell, frame = corners_of(self.matrix[:2, 2], self.sides), corners_of(np.zeros(2), np.diag(size))
        if size[0] * size[1] / abs(np.linalg.det(self.sides)) * max(1, len(self.copies)) > _MOST_COPIES:
            raise OptionError("area", f"that would take over {_MOST_COPIES:,} copies; fill a smaller area")
        steps = steps_between(self.sides, cell, frame)
        if np.count_nonzero(self.sides.round(6)) > 2:
            steps = steps[[shared(cell + step, frame)[0] > 0 for step in steps]]
        copies = {}
        for copy in self.copies:
            matrices = np.repeat(copy.matrix[None], len(steps), 0)
            matrices[:, :2, 2] += steps
            for matrix, key in zip(matrices, np.rint(4 * matrices + 0.1234).astype(int), strict=True):
                copies[copy.motif, key.tobytes()] = Pose(copy.motif, matrix)
        return tuple(copies.values())


@dataclass(frozen=True)
class Design:
    """Copies are bottom first, placed in the picture's pixels."""

    canvas: Canvas
    background: Floats | None
    copies: tuple[Pose, ...] = ()
    artwork: Mapping[Motif, Artwork] = field(default_factory=dict)
    residual: SvgPart | None = None
    residual_on_top: bool = False
    tile: Tile | None = None
    symmetry: Symmetry = Symmetry()

    def counts(self) -> Counter[Motif]:
        """How many copies each motif has."""
        return Counter(copy.motif for copy in self.copies)

    def largest(self, motif: Motif) -> float:
        """The size of its largest copy, in pixels."""
        return max(copy.size for copy in self.copies if copy.motif is motif)

    def inks(self) -> list[str]:
        """The flat colours of the ground and of the motifs, bottom first."""
        scenes = [art.scene for motif in self.counts() if isinstance(art := self.artwork.get(motif), SvgPart)]
        colours = [colour for scene in scenes for colour in scene.colours[scene.stop_starts[:-1][scene.kinds == FLAT]]]
        return list(dict.fromkeys(map(hex_colour, colours if self.background is None else [self.background, *colours])))

    def moved(self, matrix: Floats, canvas: Canvas, fills: bool | None = None) -> "Design":
        """Under a (3, 3) matrix, on another canvas. If `fills` is given, the tile alone is laid over that canvas."""

        def move(copies: Sequence[Pose]) -> tuple[Pose, ...]:
            return tuple(Pose(copy.motif, matrix @ copy.matrix) for copy in copies)

        tile = self.tile and replace(self.tile, matrix=matrix @ self.tile.matrix, copies=move(self.tile.copies))
        symmetry = replace(self.symmetry, shifts=matrix[:2, :2] @ self.symmetry.shifts)
        design = replace(self, canvas=canvas, tile=tile, symmetry=symmetry)
        if tile and fills is not None:
            return replace(design, copies=tile.spread(canvas.size), tile=replace(tile, fills=fills), residual=None)
        residual = self.residual and replace(self.residual, scene=self.residual.scene.resized(*canvas.size))
        return replace(design, copies=move(self.copies), residual=residual)

    def tile_alone(self, scale: float = 1) -> "Design":
        """Upright, on whole pixels, so that its PNG repeats too."""
        assert self.tile is not None
        size = np.rint(scale * np.linalg.norm(self.tile.sides, axis=0)).clip(1)
        matrix = affine(np.diag(size / self.tile.size)) @ np.linalg.inv(self.tile.matrix)
        return self.moved(matrix, Canvas(*size.astype(int).tolist()), fills=False)

    def to_json(self) -> bytes:
        """The format of docs/pattern.md."""
        found = self.symmetry
        inks = {
            motif: {"inks": dict(zip(*(map(hex_colour, each) for each in motif.inks), strict=True))}
            if motif.inks
            else {}
            for motif in self.counts()
        }
        document = {
            **self.canvas.stored(),
            "background": None if self.background is None else hex_colour(self.background),
            "motifs": list({m.id: {"id": m.id, "width": m.box[2], "height": m.box[3]} for m in self.counts()}.values()),
            "instances": [
                {"motif": copy.motif.id, "matrix": matrix_values(copy.matrix @ copy.motif.from_own)} | inks[copy.motif]
                for copy in self.copies
            ],
            "lattice": found.lattice,
        }
        if self.tile is not None:
            document |= {
                "border": found.border,
                "symmetry": {"turns": found.turns, "mirror": found.mirror, "glide": found.glide},
                "inks": self.inks(),
                "tile": {
                    "corner": self.tile.matrix[:2, 2].round(4).tolist(),
                    "sides": self.tile.sides.T.round(4).tolist(),
                },
            }
        return json.dumps(document).encode()

    def to_svg(self, canvas: Canvas | None = None, singly: bool = False) -> str:
        """A `<symbol>` for each motif and a `<use>` for each copy. With `singly`, there is no `<pattern>`."""
        writer = SvgWriter(canvas := canvas or self.canvas)
        background, ornament, residual, name = map(writer.unique, ("background", "ornament", "residual", "tile"))
        tile, stretch = None if singly else self.tile, np.diag([*canvas.stretch, 1])
        symbols = {motif: _define(writer, motif, self.artwork[motif]) for motif in self.counts()}

        def uses(copies: Sequence[Pose], matrix: Floats) -> list[str]:
            lines = []
            for motif, run in itertools.groupby(copies, attrgetter("motif")):
                viewport = np.add(motif.box, np.multiply(motif.bleed, (-1, -1, 2, 2))).tolist()
                places = [transform_text(matrix @ copy.matrix @ motif.from_own) for copy in run]
                lines += [use_of(symbol, viewport, place) for symbol in symbols.get(motif, ()) for place in places]
            return lines

        filled = tile and writer.tiled(
            name, uses(tile.copies, np.linalg.inv(tile.matrix)), tile.size, stretch @ tile.matrix
        )
        copies = [filled] if tile and tile.fills and filled else uses(self.copies, stretch)
        layers = [[f'<g id="{ornament}">', *copies, "</g>"]] if copies else []
        if self.residual is not None:
            paths = writer.paths(replace(self.residual, scene=self.residual.scene.scaled(*canvas.stretch)))
            layers.insert(self.residual_on_top, [f'<g id="{residual}">', *paths, "</g>"])
        if self.background is not None:
            layers.insert(0, [f'<rect id="{background}" {writer.extent} fill="{hex_colour(self.background)}"/>'])
        return writer.document([line for layer in layers for line in layer])


def plates_of(motif: Motif, art: Artwork) -> dict[str, Artwork]:
    """A motif that meets its own copies is printed an ink at a time, or the lower inks would show along each join."""
    if not (motif.bleed and isinstance(art, SvgPart) and len(set(art.scene.layers)) > 1):
        return {"": art}
    runs = itertools.groupby(art.scene.shapes(), attrgetter("layer"))
    size = art.scene.width, art.scene.height
    return {f"-{n}": replace(art, scene=Scene.pack(*size, list(run))) for n, (_, run) in enumerate(runs, 1)}


def _define(writer: SvgWriter, motif: Motif, art: Artwork) -> list[str]:
    plates = {writer.unique(motif.id + suffix): plate for suffix, plate in plates_of(motif, art).items()}
    for name, plate in plates.items():
        writer.define_symbol(name, motif.id, plate)
    return list(plates)

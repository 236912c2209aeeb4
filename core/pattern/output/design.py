"""An ornament as an artist edits it: each motif once, and where its copies go."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from core.media.canvas import Canvas
from core.media.pixels import hex_colour, premultiplied, to_bytes
from core.pattern.fitting.layout import Pose, commonest
from core.pattern.motif import Motif
from core.system.arrays import Floats, Pixels
from core.vector.raster import render
from core.vector.svg.write import SvgPart, SvgWriter, matrix_text, matrix_values, use_of
from core.vector.trace.fit import Points

Artwork = SvgPart | Pixels
"""What a motif's symbol holds: paths in its own coordinates, or the pixels of a raster motif."""


@dataclass(frozen=True)
class Design:
    """Copies are bottom first, placed in the picture's pixels."""

    canvas: Canvas
    background: Floats | None
    copies: tuple[Pose, ...] = ()
    artwork: Mapping[Motif, Artwork] = field(default_factory=dict)
    residual: SvgPart | None = None
    residual_on_top: bool = False
    lattice: Floats | None = None
    """Two vectors, as columns."""
    tile: Pose | None = None
    """If the copies are one tile repeated, one of them. The SVG then holds a `<pattern>` in their place."""

    def counts(self) -> Counter[Motif]:
        """How many copies each motif has."""
        return Counter(copy.motif for copy in self.copies)

    def largest(self, motif: Motif) -> float:
        """The size of its largest copy, in pixels."""
        return max(copy.size for copy in self.copies if copy.motif is motif)

    def lattice_vectors(self) -> list[list[float]] | None:
        """As the JSON holds them."""
        return None if self.lattice is None else (self.lattice.T.round(4) + 0.0).tolist()

    def swapped(self, old: Motif, new: Motif, artwork: Artwork) -> "Design":
        """With `new` in the place of every copy of `old`, at the same size."""
        copies = tuple(Pose(new, copy.matrix) if copy.motif is old else copy for copy in self.copies)
        # A new motif need not have the tile's shape, so it is placed copy by copy.
        return replace(self, copies=copies, artwork={**self.artwork, new: artwork}, tile=None)

    def recoloured(self, motif: Motif, colour: Floats) -> "Design":
        """With the motif's main colour changed to `colour`, and its shades with it. Other hues stay."""
        art = self.artwork[motif]
        if isinstance(art, SvgPart):
            rgba = render(art.scene.resized(96, 96)).reshape(-1, 4)
            colours = art.scene.colours.copy()
            colours[:, :3] = _shifted(colours[:, :3], rgba, colour)
            art = replace(art, scene=replace(art.scene, colours=colours))
        else:
            shifted = _shifted(art[..., :3].reshape(-1, 3) / 255, premultiplied(art).reshape(-1, 4), colour)
            art = np.dstack([to_bytes(shifted).reshape(*art.shape[:2], 3), art[..., 3]])
        return replace(self, artwork={**self.artwork, motif: art})

    def to_json(self) -> bytes:
        """The format of docs/pattern.md."""
        document = {
            **self.canvas.stored(),
            "background": None if self.background is None else hex_colour(self.background),
            "motifs": [{"id": motif.id, "width": motif.box[2], "height": motif.box[3]} for motif in self.counts()],
            "instances": [
                {"motif": copy.motif.id, "matrix": matrix_values(copy.matrix @ copy.motif.from_own)}
                for copy in self.copies
            ],
            "lattice": self.lattice_vectors(),
        }
        return json.dumps(document).encode()

    def to_svg(self, canvas: Canvas | None = None) -> str:
        """One `<symbol>` a motif and one `<use>` a copy."""
        writer = SvgWriter(canvas := canvas or self.canvas)
        background, ornament, residual, tile = map(writer.unique, ("background", "ornament", "residual", "tile"))
        names = {motif: writer.unique(motif.id) for motif in self.counts()}
        for motif, name in names.items():
            writer.define_symbol(name, motif.id, self.artwork[motif])

        def use(motif: Motif, attributes: str = "") -> str:
            return use_of(
                names[motif], np.add(motif.box, np.multiply(motif.bleed, (-1, -1, 2, 2))).tolist(), attributes
            )

        def transform(copy: Pose) -> Floats:
            return np.diag([*canvas.stretch, 1]) @ copy.matrix @ copy.motif.from_own

        if self.tile is None:
            copies = [use(copy.motif, f' transform="{matrix_text(transform(copy))}"') for copy in self.copies]
        else:
            copies = [writer.tiled(tile, use(self.tile.motif), self.tile.motif.box[2:], transform(self.tile))]
        layers = [[f'<g id="{ornament}">', *copies, "</g>"]] if copies else []
        if self.residual is not None:
            paths = writer.paths(replace(self.residual, scene=self.residual.scene.scaled(*canvas.stretch)))
            layers.insert(self.residual_on_top, [f'<g id="{residual}">', *paths, "</g>"])
        if self.background is not None:
            layers.insert(0, [f'<rect id="{background}" {writer.extent} fill="{hex_colour(self.background)}"/>'])
        return writer.document([line for layer in layers for line in layer])


def _shifted(colours: Floats, sample: Floats, goal: Floats) -> Floats:
    """RGB (N, 3), with what is akin to the main colour of premultiplied `sample` moved to `goal`."""

    def lab(rgb: Floats) -> tuple[Floats, Points]:
        values = cv2.cvtColor(rgb.reshape(-1, 1, 3).astype(np.float32), cv2.COLOR_RGB2Lab)[:, 0]
        return values[:, 0], values[:, 1] + 1j * values[:, 2]

    solid = sample[sample[:, 3] > 0.5 * sample[:, 3].max()]
    solid = solid[:, :3] / solid[:, 3:]
    coloured = np.abs(lab(solid)[1]) > 15
    (main_light, main), (goal_light, wanted) = (
        lab(commonest(solid[coloured] if coloured.mean() > 0.1 else solid)),
        lab(goal),
    )
    light, chroma = lab(colours)
    if abs(main[0]) > 10:
        # The bands of one pigment share a hue, and keep their order from pale to deep.
        kin = np.exp(-((np.angle(chroma / main) / 0.6) ** 4)) * (np.abs(chroma) / 8).clip(max=1)
        chroma = chroma + kin * (wanted * np.abs(chroma / main).clip(max=1.1) - chroma)
    else:
        kin = np.exp(-np.square((light - main_light) / 30))
        chroma = chroma + kin * wanted
    light = light + kin * (goal_light - main_light) * np.minimum(1, (100 - light) / (101 - main_light))
    values = np.stack([light, chroma.real, chroma.imag], -1)[:, None].astype(np.float32)
    return np.asarray(cv2.cvtColor(values, cv2.COLOR_Lab2RGB)[:, 0].clip(0, 1))

"""An ornament as an artist edits it: each motif once, and where its copies go."""

import base64
import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from core.media import encode
from core.media.pixels import hex_colour, premultiplied, to_bytes
from core.pattern.fitting.layout import Pose, commonest
from core.pattern.motif import Motif
from core.system.arrays import Floats, Pixels
from core.vector.raster import render
from core.vector.svg.write import SvgPart, SvgWriter, title_of
from core.vector.trace.fit import Points

Artwork = SvgPart | Pixels
"""What a motif's symbol holds: paths in its own coordinates, or the pixels of a raster motif."""


@dataclass(frozen=True)
class Design:
    """Copies are bottom first, placed in the picture's pixels."""

    width: int
    height: int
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
            "width": self.width,
            "height": self.height,
            "background": None if self.background is None else hex_colour(self.background),
            "motifs": [{"id": motif.id, "width": motif.box[2], "height": motif.box[3]} for motif in self.counts()],
            "instances": [{"motif": copy.motif.id, "matrix": _own_matrix(copy)} for copy in self.copies],
            "lattice": None if self.lattice is None else (self.lattice.T.round(4) + 0.0).tolist(),
        }
        return json.dumps(document).encode()

    def to_svg(self) -> str:
        """One `<symbol>` a motif and one `<use>` a copy."""
        writer = SvgWriter()
        groups = [writer.unique(name) for name in ("background", "ornament", "residual", "tile")]
        names = {motif: writer.unique(motif.id) for motif in self.counts()}
        for motif, name in names.items():
            art = self.artwork[motif]
            content = writer.paths(art) if isinstance(art, SvgPart) else [_embedded(art)]
            box = "{:.6g} {:.6g}".format(*_canvas(art))
            opening = f'<symbol id="{name}" viewBox="0 0 {box}" preserveAspectRatio="none">'
            writer.definitions += [opening + title_of(motif.id), *content, "</symbol>"]

        def use(motif: Motif) -> str:
            x, y, width, height = np.add(motif.box, np.multiply(motif.bleed, (-1, -1, 2, 2)))
            corner = f' x="{x:g}" y="{y:g}"' if x or y else ""
            return f'<use xlink:href="#{names[motif]}"{corner} width="{width:g}" height="{height:g}"'

        canvas = f'width="{self.width}" height="{self.height}"'
        if self.tile is None:
            copies = [f'{use(copy.motif)} transform="{_transform(copy)}"/>' for copy in self.copies]
        else:
            size = 'width="{2:g}" height="{3:g}"'.format(*self.tile.motif.box)
            place = f'patternUnits="userSpaceOnUse" patternTransform="{_transform(self.tile)}"'
            writer.definitions.append(f'<pattern id="{groups[3]}" {size} {place}>{use(self.tile.motif)}/></pattern>')
            copies = [f'<rect {canvas} fill="url(#{groups[3]})"/>']
        layers = [[f'<g id="{groups[1]}">', *copies, "</g>"]] if copies else []
        if self.residual is not None:
            layers.insert(self.residual_on_top, [f'<g id="{groups[2]}">', *writer.paths(self.residual), "</g>"])
        ground = (
            []
            if self.background is None
            else [f'<rect id="{groups[0]}" {canvas} fill="{hex_colour(self.background)}"/>']
        )
        return writer.document(self.width, self.height, [*ground, *(line for layer in layers for line in layer)])


def _own_matrix(copy: Pose) -> list[float]:
    return [float(f"{value:.6g}") for value in (copy.matrix @ copy.motif.from_own)[:2].T.round(6).flat]


def _transform(copy: Pose) -> str:
    return f"matrix({' '.join(f'{value:g}' for value in _own_matrix(copy))})"


def _canvas(art: Artwork) -> tuple[int, int]:
    return (art.scene.width, art.scene.height) if isinstance(art, SvgPart) else (art.shape[1], art.shape[0])


def _embedded(pixels: Pixels) -> str:
    data = base64.b64encode(encode.png(pixels)).decode()
    return f'<image width="{pixels.shape[1]}" height="{pixels.shape[0]}" xlink:href="data:image/png;base64,{data}"/>'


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

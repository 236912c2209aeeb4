"""Flat art as a designer hands it on: one layer for each ink."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.media.canvas import Size
from core.media.pixels import to_bytes
from core.media.strips import page_side
from core.system.arrays import Floats
from core.vector.inks.centerline import Stroke
from core.vector.scene import Scene, Shape
from core.vector.svg.write import SvgPart

_STEPS_A_PIXEL = 20


@dataclass(frozen=True)
class Layer:
    """`colour` is straight RGBA. A shaded layer has none."""

    name: str
    colour: Floats | None
    shapes: Sequence[Shape]
    strokes: Sequence[Stroke] = ()

    @property
    def label(self) -> str:
        """What an editor calls it."""
        return self.name if self.colour is None else ink_hex(self.colour)


@dataclass(frozen=True)
class Art:
    """Bottom first."""

    size: Size
    layers: Sequence[Layer]
    squares: bool = False
    """It is pixel art."""

    def scene(self) -> Scene:
        """Its filled shapes."""
        return Scene.pack(*self.size, [shape for layer in self.layers for shape in layer.shapes])

    def part(self, scene: Scene | None = None) -> SvgPart:
        """Its scene, or that one, with coordinates as fine as its edges were found."""
        return SvgPart(self.scene() if scene is None else scene, max(4000, _STEPS_A_PIXEL * page_side(self.size)))

    def inks(self) -> list[str]:
        """Each as `ink_hex` gives it."""
        return list(dict.fromkeys(layer.label for layer in self.layers if layer.colour is not None))

    def within(self, paths: int | None) -> "Art":
        """If it has more paths than that, each ink's shapes become one compound path."""

        def joined(layer: Layer) -> Layer:
            contours = [contour for shape in layer.shapes for contour in shape.contours]
            return replace(layer, shapes=[replace(shape, contours=contours) for shape in layer.shapes[:1]])

        if paths is None or len(self) <= paths:
            return self
        return replace(self, layers=[layer if layer.colour is None else joined(layer) for layer in self.layers])

    def __len__(self) -> int:
        return sum(len(layer.shapes) + len(layer.strokes) for layer in self.layers)


def art_of(scene: Scene) -> Art:
    """Any scene, in its own layers."""
    runs = itertools.groupby(scene.shapes(), lambda shape: shape.layer)
    return Art(
        (scene.width, scene.height),
        [Layer(re.sub(r"[^\w-]+", "-", name) or "0", None, list(run)) for name, run in runs],
    )


def ink_hex(colour: Floats) -> str:
    """`#rrggbb`, with `aa` if it is translucent."""
    levels = to_bytes(colour)
    return "#" + levels[: 3 if levels[3] == 255 else 4].tobytes().hex()

"""A trace before it is laid out: its inks can still be changed, merged and dropped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from core.errors import OptionError
from core.media.canvas import Size
from core.system import cancellation
from core.system.arrays import Floats, Pixels
from core.vector.inks import outlines
from core.vector.inks.art import Art, Layer, ink_hex
from core.vector.inks.centerline import Stroke
from core.vector.inks.chains import OUTSIDE
from core.vector.inks.shading import Shading
from core.vector.inks.symmetry import Edge
from core.vector.scene import Fill, Shape, contour_of, polygon

_LIKE_INK = 0.06


@dataclass(frozen=True)
class Plates:
    """Where each ink lies, and the edges between them. Inks are straight RGBA."""

    size: Size
    inks: Floats
    cells: Pixels
    edges: Sequence[Edge]
    shadings: Mapping[int, Shading] = field(default_factory=dict)
    strokes: Mapping[int, Sequence[Stroke]] = field(default_factory=dict)
    squares: bool = False
    """It is pixel art."""

    def background(self) -> int:
        """The ink that most of the border has."""
        return border_ink(self.cells)

    def fewest_paths(self) -> int:
        """One for each ink, and one for each band of a shading."""
        return int((self.inks[:, 3] > 0).sum()) + sum(len(shading.bands) for shading in self.shadings.values())

    def with_ink(self, number: int, colour: Floats) -> "Plates":
        """With one ink changed. If it is then like another, the two are one."""
        inks, shadings = self.inks.copy(), {n: shading for n, shading in self.shadings.items() if n != number}
        inks[number] = colour * (colour[3] > 0)
        twins = [
            n
            for n in range(len(inks))
            if n != number and n not in shadings and ink_hex(inks[n]) == ink_hex(inks[number])
        ]
        if not twins:
            return replace(self, inks=inks, shadings=shadings)
        inks[number], table = 0, np.arange(256, dtype=np.uint8)
        table[number] = twins[0]
        edges = [replace(edge, right=int(table[edge.right]), left=int(table[edge.left])) for edge in self.edges]
        strokes = {n: own for n, own in self.strokes.items() if n != number}
        strokes[twins[0]] = [*self.strokes.get(twins[0], ()), *self.strokes.get(number, ())]
        return Plates(self.size, inks, cv2.LUT(self.cells, table), edges, shadings, strokes, self.squares)

    def recoloured(self, old: Floats, new: Floats) -> "Plates":
        """With the ink that is most like `old` changed."""
        gaps = np.abs(self.inks - old).max(1) + (self.inks[:, 3] == 0)
        if gaps.min() > _LIKE_INK:
            known = ", ".join(ink_hex(ink) for ink in self.inks if ink[3])
            raise OptionError("recolor", f"no ink is like {ink_hex(old)}; the inks are {known}")
        return self.with_ink(int(gaps.argmin()), new)

    def art(self, stacked: bool, ground: int | None = None) -> Art:
        """Stacked shapes run on under those above them. Cut ones neither overlap nor leave gaps.

        The lowest ink is the `ground`, or else the one that encloses most.
        """
        loops, zoom = outlines.loops_by_ink(self.edges), len(self.cells) // self.size[1]
        loops.pop(OUTSIDE, None)
        order = sorted(
            {*loops, *self.strokes}, key=lambda ink: (ink != ground, -outlines.enclosed_area(loops.get(ink, [])))
        )
        opaque = [ink for ink in order if self.inks[ink, 3] == 1]
        layers, lines = [], []
        for ink in (ink for ink in order if self.inks[ink, 3] or ink in self.shadings):
            cancellation.current().check()
            colour, covers = None if ink in self.shadings else self.inks[ink], np.zeros(256, bool)
            name = f"shading-{list(self.shadings).index(ink) + 1}" if colour is None else f"ink-{ink_hex(colour)[1:]}"
            covers[[each for each in opaque if order.index(each) > order.index(ink)]] = True
            if ink not in loops:
                outlined = []
            elif stacked and ink == order[0] and all(covers[each] for each in loops if each != ink):
                outlined = [[polygon(np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)]) * self.size)]]
            else:
                runs = (
                    outlines.stacked_shapes(loops[ink], self.edges, covers, self.cells, zoom)
                    if stacked and not self.squares
                    else outlines.cut_shapes(loops[ink])
                )
                outlined = [list(map(contour_of, shape)) for shape in runs]
            shapes = [Shape(contours, Fill(self.inks[ink, None]), name) for contours in outlined]
            shapes = (
                [part for shape in shapes for part in self.shadings[ink].shapes(shape)] if colour is None else shapes
            )
            layers.append(Layer(name, colour, shapes))
            lines.append(Layer(name, colour, [], self.strokes.get(ink, ())))
        # Strokes are drawn over every fill. Where no other ink comes between, they share their own ink's layer.
        if layers and lines[-1].strokes:
            layers[-1] = replace(layers[-1], strokes=lines.pop().strokes)
        return Art(self.size, [layer for layer in (*layers, *lines) if layer.shapes or layer.strokes], self.squares)


def border_ink(cells: Pixels) -> int:
    """The ink that most of the border has."""
    return int(np.bincount(np.concatenate([cells[0], cells[-1], cells[:, 0], cells[:, -1]])).argmax())

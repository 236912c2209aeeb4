"""Places known and unknown motifs in a picture. A large one is solved small, unless a sample holds small copies."""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np

from core.media.pixels import resized
from core.media.strips import shrunk_to_page_area
from core.pattern.discovery.discover import discover, sharpen
from core.pattern.fitting import solver
from core.pattern.fitting.layout import Instance, Layout, Pose
from core.pattern.fitting.rounds import add_colourways, in_use, solve
from core.pattern.matching.shortlist import built_in_shortlist
from core.pattern.motif import Motif, affine
from core.pattern.output.artwork import wrong_places
from core.system.arrays import Floats

_SMALL_AREA, _SAMPLE_SIDE = 660**2, 400
_LEAST_GROUND = 0.15
_SURE_SIZE = 45
_ENOUGH = 0.97
_LEAST_SHARE = 0.08
"""Of what is not background. Found motifs that explain less are coincidences."""


class Placing:
    """`layout` holds the best explanation so far. Each step yields its progress."""

    def __init__(self, image: Floats) -> None:
        # Transparency becomes a colour that the picture does not have, which the solver takes for the background.
        self.backdrop = _unused_colour(image) if (image[..., 3] < 0.5).mean() > 0.005 else None
        self._image, self.layout = (
            image,
            self._layout_of(resized(image, shrunk_to_page_area(image.shape[1::-1], _SMALL_AREA))),
        )
        self.ground = 1 - float(self.layout.figure().mean())

    @property
    def image(self) -> Floats:
        """The picture at the layout's size."""
        return resized(self._image, self.layout.frame[2:])

    def place_known(self, given: Sequence[Motif], repainted: bool) -> Iterator[float]:
        """The given motifs and the built-in ones, in their own colours and then, if `repainted`, in any."""

        def solved(layout: Layout) -> Iterator[float]:
            return solve(layout, [*given, *built_in_shortlist(layout.target)])

        if self._holds_small_copies(solved, 0.3):
            self.layout = self._layout_of(self._image)
        yield from solved(self.layout)
        if repainted and self.covered() < _ENOUGH:
            yield from add_colourways(self.layout, given)

    def place_unknown(self) -> Iterator[float]:
        """Shapes that repeat on a plain ground."""
        # Worn copies agree only in scraps.
        if (
            self.covered() > _ENOUGH
            or solver.is_worn(self.layout)
            or not (self.layout.instances or self.ground > _LEAST_GROUND)
        ):
            return
        if not self.layout.instances and self._holds_small_copies(discover, 0.7):
            self.layout = self._layout_of(self._image)
        yield from discover(self.layout)

    def finish(self) -> bool:
        """Bring the layout to the picture's own size. False if it explains too little."""
        small = self.layout
        if not small.instances or (all(m.found for m in in_use(small)) and _rightly_drawn(small) < _LEAST_SHARE):
            return False
        # A painter's hand or wear would only show more at a larger size.
        if self._is_shrunk and not solver.is_worn(small):
            self.layout = self._layout_of(self._image)
            zoom = affine(np.diag(np.divide(self.layout.frame[2:], small.frame[2:])))
            self.layout.instances = [
                Instance(Pose(e.pose.motif, zoom @ e.pose.matrix), fit=e.fit) for e in small.instances
            ]
            sharpen(self.layout)
        return True

    def covered(self) -> float:
        """The share of the figure that lies under a copy, or is drawn rightly."""
        if not (layout := self.layout).instances:
            return 0.0
        figure, bare = layout.figure(), layout.layer(layout.instances, layout.frame)[..., 3] < 0.1
        return 1 - float((wrong_places(layout.image(), layout.target) & figure & bare).sum() / max(1, figure.sum()))

    @property
    def _is_shrunk(self) -> bool:
        return self.layout.target.shape[:2] != self._image.shape[:2]

    def _layout_of(self, image: Floats) -> Layout:
        layout = Layout(
            image[..., :3] + (1 - image[..., 3:]) * (np.float32(1) if self.backdrop is None else self.backdrop)
        )
        layout.background = layout.background if self.backdrop is None else self.backdrop
        return layout

    def _holds_small_copies(self, place: Callable[[Layout], Iterator[float]], least: float) -> bool:
        """Whether a busy sample, at the picture's own size, is explained so well."""
        if (zoom := self._image.shape[1] / self.layout.frame[2]) < 1.2:
            return False
        side = round(_SAMPLE_SIDE / zoom)
        busy = cv2.blur(
            (self.layout.edges.numbers >= 0).astype(np.float32), (side, side), borderType=cv2.BORDER_CONSTANT
        )
        top, left = (
            (zoom * np.array(np.unravel_index(busy.argmax(), busy.shape)) - _SAMPLE_SIDE / 2).clip(0).astype(int)
        )
        sample = self._layout_of(self._image[top : top + _SAMPLE_SIDE, left : left + _SAMPLE_SIDE])
        for _ in place(sample):
            pass
        sizes = [each.pose.size for each in sample.instances]
        return len(sizes) > 2 and np.median(sizes) < _SURE_SIZE * zoom and _rightly_drawn(sample) > least


def _rightly_drawn(layout: Layout) -> float:
    figure = layout.figure()
    return float((layout.explained() & figure).sum() / max(1, figure.sum()))


def _unused_colour(image: Floats) -> Floats:
    colours = image[::7, ::7].reshape(-1, 4)
    colours = colours[colours[:, 3] > 0.5, :3]
    choices = np.array([(1, 1, 1), (0.5, 0.5, 0.5), (0, 0, 0), (0.2, 0.9, 0.5), (0.8, 0.2, 0.9)], np.float32)
    return np.asarray(choices[np.argmin([(np.abs(colours - choice).max(1) < 0.25).sum() for choice in choices])])

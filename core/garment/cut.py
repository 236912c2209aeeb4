"""A view as a pattern cutter sees it: panels, each with its grain, and the seams, stitches and trims on them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components
from skimage.morphology import skeletonize

from core.flats import flats, means
from core.garment.frame import FINE, Line, Piece
from core.garment.reading import Reading
from core.garment.silhouette import depth_of, pen_radius
from core.garment.sketch import View
from core.system.arrays import Bools, Floats, Ints, Pixels
from core.vector.inks.centerline import Stroke, strokes_of
from core.vector.trace.fit import Points

_WIDEST_GAP, _SMALLEST_BUTTON = 1 / 16, 7
_CORE, _PINHOLE, _SHORTEST_STRIP = 0.7, 1 / 130, 20
_MOST_PANELS = 250
_BENDS = {Piece.SLEEVE: 1, Piece.BAND: 2, Piece.COLLAR: 0, Piece.BODY: 0}
"""How freely a piece's grain may turn within it."""
_UPRIGHT = 0.05


@dataclass(frozen=True)
class Panel:
    """Places are complex, in shares of the square's side."""

    piece: Piece
    centre: complex
    turn: Points
    """A polynomial from a place, less the centre, to the cloth. Such a map is conformal, so it shears no print."""

    def on_cloth(self, places: Points) -> Points:
        """Where they lie on the bolt, whose grain is upright."""
        return np.asarray(np.polyval(self.turn.astype(np.complex64), places - np.complex64(self.centre)))


@dataclass(frozen=True)
class Cut:
    """Planes and paths are in the pixels of the view's square."""

    view: View
    reading: Reading
    mask: Bools
    labels: Pixels
    """Every pixel's panel, or the nearest."""
    panels: list[Panel]

    @cached_property
    def depth(self) -> Floats:
        """Each pixel's distance from the edge."""
        return depth_of(self.mask)

    @property
    def cloth(self) -> Bools:
        """The mask without the outline's faint rim, which cloth would show through."""
        return self.depth > 1.5

    @cached_property
    def seams(self) -> list[Floats]:
        """But for the outline itself."""
        ink = self.reading.marks(Line.SEAM)
        inner = self.depth > 1.4 * pen_radius(ink & (self.depth < 30)) + 1
        return _paths(self._middles(Line.SEAM) & inner, 2.0, least=5)

    @cached_property
    def stitches(self) -> list[Floats]:
        """One by one."""
        return _paths(self._middles(Line.STITCH), 0.8, least=1)

    @cached_property
    def folds(self) -> list[Floats]:
        """As they were drawn."""
        return _paths(skeletonize(self.reading.marks(Line.FOLD)) & self.mask, 2.5, least=6)

    @cached_property
    def buttons(self) -> list[tuple[float, float, float]]:
        """Centres and radii."""
        zoom = len(self.mask) / FINE
        _, _, facts, middles = cv2.connectedComponentsWithStats((self.reading.areas == Line.BUTTON).view(np.uint8))
        found = [
            ((x + 0.5) * zoom, (y + 0.5) * zoom, max(2.5, np.sqrt(area / np.pi) - 0.5) * zoom)
            for (_, _, width, height, area), (x, y) in zip(facts[1:], middles[1:], strict=True)
            if area >= max(_SMALLEST_BUTTON, 0.4 * max(width, height) ** 2)
        ]
        return [button for button in found if self.mask[int(button[1]), int(button[0])]]

    @cached_property
    def zips(self) -> list[Stroke]:
        """Along their middles."""
        return self._strips(Line.ZIP)

    @cached_property
    def cords(self) -> list[Stroke]:
        """Along their middles."""
        return self._strips(Line.CORD)

    def pieces(self, side: int) -> Pixels:
        """Each pixel's `Piece`, in a square of that side."""
        labels, mask = (
            cv2.resize(each, (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
            for each in (self.labels, self.mask.view(np.uint8))
        )
        return np.array([panel.piece for panel in self.panels], np.uint8)[labels] * mask

    @cached_property
    def _cores(self) -> Bools:
        return self.view.darkness > _CORE * cv2.dilate(self.view.darkness, np.ones((5, 5)))

    def _middles(self, kind: Line) -> Bools:
        """Of the cores of lines, so that dashes stay apart from each other and from the seam beside them."""
        cores = self.reading.marks(kind) & self._cores
        # Where dashes do touch a seam, they would leave a chain of loops.
        _, holes, facts, _ = cv2.connectedComponentsWithStats((~cores).view(np.uint8), connectivity=4)
        return skeletonize(cores | (facts[:, cv2.CC_STAT_AREA] < (len(cores) * _PINHOLE) ** 2)[holes]) & self.mask

    def _strips(self, kind: Line) -> list[Stroke]:
        inked = cv2.resize(self.reading.lines, (FINE, FINE), interpolation=cv2.INTER_NEAREST_EXACT)
        area, zoom = (self.reading.areas == kind) | (inked == kind), len(self.mask) / FINE
        if area.sum() < 30:
            return []
        closed = cv2.morphologyEx(area.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 3), np.uint8))
        _, strips, facts, _ = cv2.connectedComponentsWithStats(closed)
        area = (np.hypot(facts[:, 2], facts[:, 3]) > _SHORTEST_STRIP)[strips] & (closed > 0)
        strokes = strokes_of(area, 255 * area.astype(np.float32))
        return [Stroke(each.curves * zoom, max(1.5, each.width - 1) * zoom) for each in strokes]


def cut_of(view: View, reading: Reading, mask: Bools) -> Cut:
    """Seams that nearly meet are taken to meet."""
    walls = reading.marks(Line.SEAM, Line.ZIP) | ~mask
    areas = flats(walls, _WIDEST_GAP * len(mask), 1.4)
    labels = _fewer(_rejoined(areas, walls, reading))
    coarse, clear = (
        cv2.resize(each, reading.grain.shape[:2], interpolation=cv2.INTER_NEAREST_EXACT)
        for each in (labels, (~walls).view(np.uint8))
    )
    panels = []
    for number in range(int(labels.max()) + 1):
        rows, columns = np.nonzero((coarse == number) & (clear > 0))
        if not len(rows):
            rows, columns = np.argwhere(labels == number)[:1].T * len(coarse) // len(labels)
        piece = Piece(1 + reading.pieces[rows, columns, 1:].sum(0).argmax())
        if piece == Piece.INSIDE and _is_hem_band(rows, columns, len(coarse)):
            piece = Piece.BAND
        doubled = np.asarray(reading.grain[rows, columns] @ (1, 1j), complex)
        panels.append(_panel(piece, (columns + 1j * rows + 0.5 + 0.5j) / len(coarse), doubled))
    return Cut(view, reading, mask, labels, panels)


def _is_hem_band(rows: Ints, columns: Ints, side: int) -> bool:
    """Where a longer back shows at the hem, it tapers to the sides. A band keeps its depth."""
    depths = np.bincount(columns)[columns.min() :]
    return bool(depths.mean() > 0.8 * depths.max() and rows.mean() > 0.7 * side)


def _rejoined(areas: Ints, walls: Bools, reading: Reading) -> Ints:
    """A narrow place parts two panels only if a seam was heading there, or they are different pieces."""
    pieces = means(
        cv2.resize(areas, reading.grain.shape[:2], interpolation=cv2.INTER_NEAREST_EXACT), reading.pieces[..., 1:]
    ).argmax(1)
    pieces = np.append(pieces, np.zeros(areas.max() + 1 - len(pieces), int))
    is_edge = (areas[1:, 1:] != areas[:-1, 1:]), (areas[1:, 1:] != areas[1:, :-1])
    pairs = np.concatenate(
        [
            np.stack([areas[1:, 1:][edge], other[edge], walls[1:, 1:][edge]])
            for edge, other in zip(is_edge, (areas[:-1, 1:], areas[1:, :-1]), strict=True)
        ],
        1,
    )
    keys, which = np.unique(pairs[:2].min(0).astype(np.int64) << 32 | pairs[:2].max(0), return_inverse=True)
    first, second, lined = keys >> 32, keys & 0xFFFFFFFF, np.bincount(which, pairs[2]) / np.bincount(which)
    same = (lined < 0.45) & (pieces[first] == pieces[second])
    graph = sparse.coo_array((same[same], (first[same], second[same])), (len(pieces),) * 2)
    return connected_components(graph)[1][areas]


def _fewer(labels: Ints) -> Pixels:
    """The largest panels. The rest join their nearest."""
    ranks = np.argsort(np.argsort(-np.bincount(labels.ravel()), kind="stable"))[labels]
    if ranks.max() >= _MOST_PANELS:
        ranks = ranks[
            *ndimage.distance_transform_edt(ranks >= _MOST_PANELS, return_distances=False, return_indices=True)
        ]
    return ranks.astype(np.uint8)


def _panel(piece: Piece, places: Points, doubled: Points) -> Panel:
    centre, usual = complex(places.mean()), np.angle(doubled.sum()) / 2
    # A pocket is cut apart from its body, so a print does not run on across it.
    shift = {Piece.PATCH: 0.013 + 0.017j, Piece.INSIDE: 0.021 - 0.011j}.get(piece, 0)
    if piece not in _BENDS or (piece == Piece.BODY and (abs(usual) < _UPRIGHT or len(places) < 2000)):
        return Panel(piece, centre, np.array([1, centre - 0.5 + shift]))
    turns = np.exp(-1j * (usual + np.angle(doubled * np.exp(-2j * usual)) / 2))
    degree = _BENDS[piece] * (len(places) > 60)
    slope = np.linalg.lstsq(np.vander(places - centre, degree + 1), turns, rcond=1e-4)[0]
    slope /= np.abs(np.polyval(slope, places - centre)).mean() + 1e-6
    return Panel(piece, centre, np.polyint(slope, k=centre - 0.5).astype(complex))


def _paths(skeleton: Bools, smoothing: float, least: int) -> list[Floats]:
    """Each runs out along its line and back."""
    contours = cv2.findContours(skeleton.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    paths = [each[:, 0] + np.float32(0.5) for each in contours if len(each) >= least]
    return [_smoothed(path, smoothing) if len(path) > 24 else path for path in paths]


def _smoothed(path: Floats, radius: float) -> Floats:
    """More along its run than at its corners and ends, which much smoothing would cut off."""
    little, much = (ndimage.gaussian_filter1d(path, each, axis=0, mode="wrap") for each in (radius, 3 * radius))
    cut_off = np.square(ndimage.gaussian_filter1d(little - much, 2 * radius, axis=0, mode="wrap")).sum(1, keepdims=True)
    return little + (much - little) * np.exp(-np.square(cut_off / 0.25))

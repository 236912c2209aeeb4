"""What makes flat art look designed: its circles, its mirrors and its repeats."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from skimage.feature import peak_local_max

from core.system.arrays import Bools, Floats, Ints
from core.vector.scene import Scene, owners

Points = NDArray[np.complexfloating]
_LONG_CURVE, _USUAL_SIDE = 1 / 7, 350
_STRAIGHT = 0.012
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 200
_MOST_FIGURES, _MOST_SHIFTS, _SAMPLES = 6, 6, 300


def as_complex(points: Floats) -> Points:
    """(..., 2) as (...)."""
    return np.asarray(points[..., 0] + 1j * points[..., 1], np.complex128)


def circles_of(scene: Scene) -> list[Ints]:
    """The curves of each whole ellipse, and of each circle that goes at least a third of the way round."""
    control = as_complex(np.concatenate([scene.points, scene.points[scene.following, :1]], 1))
    t = np.linspace(0, 1, 5)
    along = control @ np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    contours = np.split(np.arange(len(along)), scene.contour_starts[1:-1])
    return [*(curves for curves in contours if _is_ellipse(along[curves, :4].ravel())), *_arcs(along)]


def _is_ellipse(points: Points) -> bool:
    if not _FEWEST_SAMPLES <= len(points) <= _MOST_SAMPLES:
        return False
    own = (points - points.mean()) / (points.std() + 1e-9)
    x, y = own.real, own.imag
    terms = np.column_stack([x * x, x * y, y * y, x, y])
    conic = np.linalg.lstsq(terms, np.ones(len(own)))[0]
    return bool(conic[1] ** 2 < 4 * conic[0] * conic[2] and np.abs(terms @ conic - 1).max() < 0.04)


def _arcs(along: Points) -> list[Ints]:
    """`along` is five points on each curve."""
    middle, end = along[:, 2] - along[:, 0], along[:, 4] - along[:, 0]
    bend = (middle.conj() * end).imag
    centres = along[:, 0] + (abs(middle) ** 2 * end - abs(end) ** 2 * middle) / (2j * np.where(bend, bend, 1e-9))
    radii = np.abs(along - centres[:, None]) + 1e-9
    angles = np.abs(np.diff(along)).sum(1) / radii[:, 0]
    arcs = np.flatnonzero((np.ptp(radii, axis=1) < 0.004 * radii[:, 0]) & (angles > 0.15) & (radii[:, 0] > 2))
    if not len(arcs):
        return []
    tree = KDTree(np.column_stack([centres[arcs].real, centres[arcs].imag, radii[arcs, 0]]))
    links = tree.sparse_distance_matrix(tree, 0.04 * min(radii[arcs, 0].max(), 150), output_type="coo_matrix")
    links.data = links.data < 0.04 * radii[arcs[links.row], 0]
    links.eliminate_zeros()
    groups = connected_components(links)[1]
    return [arcs[groups == group] for group in np.flatnonzero(np.bincount(groups, angles[arcs]) > 2)]


def mirrors_of(seen: Floats, figure: Bools) -> list[tuple[Points, Points, int]]:
    """Of each large connected figure: places, their mirror images, and -1 for an upright axis or 1 for a level one."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(figure.view(np.uint8))
    mirrors = []
    for label in 1 + np.argsort(-stats[1:, cv2.CC_STAT_AREA])[:_MOST_FIGURES]:
        x, y, width, height, _ = stats[label]
        own = labels[y : y + height, x : x + width] == label
        crop = cv2.GaussianBlur(seen[y : y + height, x : x + width], (0, 0), 1.5)
        centre, places = complex(x + width / 2, y + height / 2), _spread(own) + complex(x, y)
        for axis, sign in ((1, -1), (0, 1)):
            if (np.abs(crop - np.flip(crop, axis)).max(-1) > 0.25)[own].mean() < 0.04:
                mirrors.append((places, centre + sign * (places - centre).conj(), sign))
    return mirrors


def repeats_of(seen: Floats) -> list[tuple[Points, Points]]:
    """For each of the shortest shifts that leave the picture as it is: places, and where they go."""
    (height, width), soft = seen.shape[:2], cv2.GaussianBlur(seen.astype(np.float32), (0, 0), 1.5)
    top, left = int(0.3 * height), int(0.3 * width)
    if min(height, width) < 32 or (middle := soft[top:-top, left:-left]).std((0, 1)).max() < 0.02:
        return []
    peaks = peak_local_max(cv2.matchTemplate(soft, middle, cv2.TM_CCOEFF_NORMED), 4, 0.9, exclude_border=False)
    shifts = sorted((as_complex(peaks[:, ::-1]) - complex(left, top)).tolist(), key=abs)[1 : 1 + _MOST_SHIFTS]
    places = _spread(np.ones((height, width), bool))
    return [(places - shift / 2, places + shift / 2) for shift in shifts]


def straight_lines(scene: Scene, shortest: float) -> Bools:
    """Which curves are lines of at least that length. A traced one is never quite straight."""
    return scene.straight(_STRAIGHT * scene.chords()) & (scene.chords() >= shortest)


def copied(scene: Scene) -> Bools:
    """For each curve, whether it stands in for a symbol's."""
    return np.array([copy is not None for copy in scene.copies])[owners(scene.curve_starts)]


def with_more_nodes(scene: Scene, side: float, held: Bools) -> Scene:
    """A long curve cannot follow a warp, and would part from its neighbours. `side` is the figure's."""
    pieces = np.ceil(scene.chords() / (_LONG_CURVE * side)).clip(1, 8).astype(np.int64)
    pieces[straight_lines(scene, 0) | held | copied(scene)] = 1
    for circle in circles_of(scene.scaled(*[_USUAL_SIDE / side] * 2)):
        pieces[circle] = 1
    starts = np.concatenate([[0], np.cumsum(pieces)])
    curve = owners(starts)
    control = np.concatenate([scene.points, scene.points[scene.following, :1]], axis=1)[curve]
    step = 1 / pieces[curve]
    begin = (np.arange(len(curve)) - starts[curve]) * step
    end = begin + step

    def blossom(*times: Floats) -> Floats:
        points = control
        for time in times:
            points = points[:, :-1] + time[:, None, None] * np.diff(points, axis=1)
        return points

    halves = [blossom(begin, begin, begin), blossom(begin, begin, end), blossom(begin, end, end)]
    return replace(
        scene, points=np.concatenate(halves, 1, dtype=np.float32), contour_starts=starts[scene.contour_starts]
    )


def _spread(where: Bools) -> Points:
    step = max(1, int((where.sum() / _SAMPLES) ** 0.5))
    return as_complex(np.argwhere(where[::step, ::step])[:, ::-1] * step + 0.5)

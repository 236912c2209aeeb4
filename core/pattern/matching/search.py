"""Finds where motifs may be, one panel and one size at a time, and merges what the panels found."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from core.pattern.matching.align import snap, support
from core.pattern.matching.edges import Edges
from core.pattern.matching.scan import CELLS, Grid, binned, scan
from core.pattern.matching.template import template_of
from core.pattern.motif import Motif
from core.system.arrays import Bools, Floats, Ints
from core.system.threads import parallel_map

_SIZE_STEP = 1.17
_PANEL_CELLS = 256
"""A panel's side, in the scan's cells. It bounds the memory of a scan, and keeps it in the cache."""
_MOST_STRETCH = 1.9


@dataclass(frozen=True)
class Match:
    """A pose at which a motif's edges agree with the picture's."""

    motif: Motif
    matrix: Floats
    score: float


def size_of(matrix: Floats) -> float:
    """The copy's size in pixels."""
    return math.sqrt(abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]))


def is_plausible(matrices: Floats, size: float) -> Bools:
    """Which of (N, 3, 3) are still about that size after snapping, and not squashed."""
    longer, shorter = np.linalg.svd(matrices[:, :2, :2], compute_uv=False).T
    return np.asarray((longer < _MOST_STRETCH * shorter) & (shorter > 0.55 * size) & (longer < 1.7 * size))


def agreement(counts: Floats) -> Floats:
    """The share of a copy's visible edge points that are found, from `support`. A few points prove little."""
    return np.asarray(counts[..., 0] / (counts[..., 1] + 12))


def free_edges(edges: Edges, taken: Bools) -> Ints:
    """The numbers of the edge sides that are not `taken`."""
    x, y = (edges.points - 1.5 * edges.normals).clip(0, np.array(taken.shape[::-1]) - 1).astype(np.int32).T
    return np.flatnonzero(~taken[y, x])


def search(
    edges: Edges,
    taken: Bools,
    motifs: Sequence[Motif],
    sizes: tuple[float, float],
    slack: float,
    least: float = 0.22,
    by_polarity: bool = False,
) -> list[Match]:
    """Matches with the edges that are not `taken`, best first.

    `slack` allows for unknown light. A pose is followed up only if it correlates by `least` or more.
    """
    free = free_edges(edges, taken)
    steps = np.geomspace(*sizes, 1 + math.ceil(math.log(sizes[1] / sizes[0], _SIZE_STEP)))
    panels = dict(zip(steps, parallel_map(partial(_panels, edges, free), steps), strict=True))

    def at_size(motif: Motif, size: float) -> list[Match]:
        template = template_of(motif, size)
        template = template.by_polarity() if by_polarity else template
        if len(template.points) < 12:
            return []
        poses = np.concatenate([scan(grid, template, slack, most) for grid, most in panels[size]])
        x, y, angle, mirror, _ = poses[poses[:, 4] >= least].T
        cos, sin, flip, zero = size * np.cos(angle), size * np.sin(angle), 1 - 2 * mirror, 0 * x
        matrices = np.stack([cos, -sin * flip, x, sin, cos * flip, y, zero, zero, zero + 1], 1).reshape(-1, 3, 3)
        # The pickier the search, the sooner a pose is given up.
        snap(edges, template, matrices, taken, size, slack, 2 * least**2)
        matrices = matrices[is_plausible(matrices, size)]
        scores = agreement(support(edges, template, matrices, taken, slack))
        return [Match(motif, matrix, score) for matrix, score in zip(matrices, scores, strict=True) if score > 0.16]

    matches = parallel_map(lambda job: at_size(*job), itertools.product(motifs, steps))
    return _distinct(sorted(itertools.chain(*matches), key=lambda match: -match.score))


def _panels(edges: Edges, free: Ints, size: float) -> list[tuple[Grid, int]]:
    """Each panel's grid, and how many poses of a mirror are worth following up there."""
    # A coarse grid needs only some of the edges. Sides come in pairs, so the stride is odd.
    chosen, panels = free[:: 2 * int(size / CELLS / 5) + 1], []
    heights = edges.points[chosen, 1]
    cuts = [np.linspace(0, side, 1 + math.ceil(side * CELLS / size / _PANEL_CELLS)) for side in edges.numbers.shape]
    for (top, bottom), (left, right) in itertools.product(*map(itertools.pairwise, cuts)):
        # Edges are in row order, so a panel's lie together.
        first, last = np.searchsorted(heights, (top - size, bottom + size))
        grid = binned(edges, chosen[first:last], size, np.array([left, top, right, bottom]))
        panels.append((grid, 14 + round(min(1.5 * (right - left) * (bottom - top) / size**2, 90))))
    return panels


def _distinct(matches: list[Match]) -> list[Match]:
    """Neighbouring panels and sizes find the same copy; the best of them stays."""
    seen: dict[tuple[Motif, int, int], list[Floats]] = {}
    kept = []
    for match in matches:
        x, y = (match.matrix[:2, 2] // 8).astype(int).tolist()
        near = seen.setdefault((match.motif, x, y), [])
        if not any(np.abs(match.matrix - other).max() < 0.04 * size_of(other) for other in near):
            near.append(match.matrix)
            kept.append(match)
    return kept

"""Snaps a rough pose onto the picture's edges (iterative closest point), and counts how many of them agree."""

import numpy as np

from core.pattern.matching.edges import Edges, colour_gap
from core.pattern.matching.template import Template
from core.system.arrays import Bools, Floats
from core.system.threads import inline, kernel

_REACHES = (0.1, 0.07, 0.05, 0.035, 0.025, 0.015)
"""How far each round looks for an edge, as a share of the copy's size."""
_ON_EDGE = 0.9


@inline
def _placed(template: Template, index: int, matrix: Floats) -> tuple[float, float, float, float]:
    """A template point and its unit normal, in the picture."""
    u, v, a, b = (
        template.points[index, 0],
        template.points[index, 1],
        template.normals[index, 0],
        template.normals[index, 1],
    )
    nx, ny = matrix[1, 1] * a - matrix[1, 0] * b, matrix[0, 0] * b - matrix[0, 1] * a
    scale = np.sign(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0]) / np.sqrt(nx * nx + ny * ny + 1e-12)
    x, y = matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2], matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]
    return x, y, nx * scale, ny * scale


@inline
def _shows(place: tuple[float, float, float, float], taken: Bools) -> bool:
    """Whether the point's side is on the picture, and not under something else."""
    column, row = place[0] - 1.5 * place[2], place[1] - 1.5 * place[3]
    return 1 <= column < taken.shape[1] - 1 and 1 <= row < taken.shape[0] - 1 and not taken[int(row), int(column)]


@inline
def _nearest(
    edges: Edges, template: Template, index: int, place: tuple[float, float, float, float], reach: int, slack: float
) -> int:
    """The nearest edge along the normal that has the point's direction and colour, or -1."""
    x, y, nx, ny = place
    for step in range(2 * reach + 1):
        along = (step + 1) // 2 * (1 if step % 2 else -1)
        column, row = x + along * nx, y + along * ny
        if not (0 <= column < edges.numbers.shape[1] and 0 <= row < edges.numbers.shape[0]):
            continue
        edge = edges.numbers[np.uint32(row), np.uint32(column)]
        if edge >= 0:
            facing = edges.normals[edge, 0] * nx + edges.normals[edge, 1] * ny
            edge += facing < 0
            agrees = abs(facing) > (0.82 if reach > 2 else 0.92)
            if agrees and colour_gap(edges.colours, edge, template.colours, index, slack) < template.tolerances[index]:
                return int(edge)
    return -1


@inline
def solve_in_place(system: Floats, values: Floats) -> None:
    """Solve a small positive definite system, leaving the answer in `values`. LAPACK's call costs more than this."""
    size = len(values)
    for pivot in range(size):
        for row in range(size):
            if row != pivot:
                share = system[row, pivot] / system[pivot, pivot]
                values[row] -= share * values[pivot]
                for column in range(pivot, size):
                    system[row, column] -= share * system[pivot, column]
    for row in range(size):
        values[row] /= system[row, row]


@kernel
def snap(
    edges: Edges, template: Template, matrices: Floats, taken: Bools, size: float, slack: float, least: float = 0.11
) -> None:
    """Improve each of `matrices` (N, 3, 3) in place. One that finds under `least` of its edges becomes all zeros."""
    system, values, terms = np.empty((6, 6)), np.empty(6), np.empty(6)
    for matrix in matrices:
        for number, share in enumerate(_REACHES):
            reach, matched = max(2, round(share * size)), 0
            count = len(template.points) // (1 if number > 1 else 2)
            system[:] = 0
            values[:] = 0
            for index in range(count):
                place = _placed(template, index, matrix)
                edge = _nearest(edges, template, index, place, reach, slack) if _shows(place, taken) else -1
                if edge < 0:
                    continue
                u, v, nx, ny = (
                    template.points[index, 0],
                    template.points[index, 1],
                    edges.normals[edge, 0],
                    edges.normals[edge, 1],
                )
                miss = (edges.points[edge, 0] - place[0]) * nx + (edges.points[edge, 1] - place[1]) * ny
                weight = 1 / (1 + (miss / (0.35 * reach)) ** 2)
                # Shift, then zoom and turn, then the two ways to stretch.
                terms[0], terms[1], terms[2], terms[3] = nx, ny, nx * u + ny * v, ny * u - nx * v
                terms[4], terms[5] = nx * u - ny * v, nx * v + ny * u
                for row in range(6):
                    values[row] += weight * miss * terms[row]
                    for column in range(6):
                        system[row, column] += weight * terms[row] * terms[column]
                matched += 1
            if matched < least * count:
                matrix[:] = 0
                break
            for row in range(6):
                system[row, row] += 0.1 if row < 2 else 0.04
            solve_in_place(system, values)
            matrix[0, 0], matrix[0, 1] = matrix[0, 0] + values[2] + values[4], matrix[0, 1] - values[3] + values[5]
            matrix[1, 0], matrix[1, 1] = matrix[1, 0] + values[3] + values[5], matrix[1, 1] + values[2] - values[4]
            matrix[0, 2], matrix[1, 2] = matrix[0, 2] + values[0], matrix[1, 2] + values[1]


@kernel
def support(edges: Edges, template: Template, matrices: Floats, taken: Bools, slack: float) -> Floats:
    """For each matrix, how many points land on their edge, and how many could: on the picture and not on `taken`."""
    counts = np.zeros((len(matrices), 2))
    for number, matrix in enumerate(matrices):
        for index in range(len(template.points)):
            x, y, nx, ny = place = _placed(template, index, matrix)
            if not _shows(place, taken):
                continue
            counts[number, 1] += 1
            edge = _nearest(edges, template, index, place, 1, slack)
            if edge >= 0:
                counts[number, 0] += abs((edges.points[edge, 0] - x) * nx + (edges.points[edge, 1] - y) * ny) < _ON_EDGE
    return counts

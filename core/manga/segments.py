"""Joins areas into segments: what an artist cut from one piece of tone, whatever lines were drawn across it."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from core.manga.areas import Areas
from core.manga.page import BLANK
from core.system.arrays import Bools, Floats, Ints

_SCRAP = 6e-4
_MOST_SEGMENTS = 1700


@dataclass(frozen=True)
class Segments:
    """Each area's segment; and each segment's share of the page, and what it borders on."""

    of_area: Ints
    sizes: Floats
    borders: Floats
    """(segments, segments): the length of the border between two."""
    open_borders: Floats
    """The part of that which has no line on it."""


def segments_of(areas: Areas, density: Floats, apart: Bools) -> Segments:
    """The most alike neighbours join first. Areas that are `apart`, such as balloons, join none but each other."""
    pairs, length, unlined = _borders(areas)
    sizes = np.bincount(areas.labels.ravel()) / areas.labels.size
    size, ink, weave = sizes.copy(), density * sizes, areas.votes * sizes[:, None]
    joined = DisjointSet(range(len(sizes)))
    order = np.argsort(np.abs(np.diff(density[pairs])[:, 0]) + 0.1 * (1 - unlined / length) + 0.5 / length)
    for scraps_too in (False, True):
        for edge in order:
            a, b = (joined[area] for area in pairs[edge])
            if a == b or apart[a] != apart[b]:
                continue
            first, second = ink[a] / size[a], ink[b] / size[b]
            is_open = unlined[edge] > 0.4 * length[edge]
            if min(first, second) < BLANK:
                alike = max(first, second) < BLANK and is_open
            else:
                same_weave = weave[a] @ weave[b] > 0.2 * size[a] * size[b]
                alike = (
                    abs(first - second) < (0.3 if is_open else 0.06)
                    if same_weave
                    else is_open and abs(first - second) < 0.08
                )
            if alike or (scraps_too and min(size[a], size[b]) < _SCRAP and (first < BLANK) == (second < BLANK)):
                joined.merge(a, b)
                for total in (size, ink, weave):
                    total[joined[a]] = total[a] + total[b]
    # On a page of nothing but scraps, the table of borders would fill the memory.
    for first_area, second_area in pairs[order]:
        a, b = joined[first_area], joined[second_area]
        if joined.n_subsets > _MOST_SEGMENTS and min(size[a], size[b]) < _SCRAP and joined.merge(a, b):
            size[joined[a]] = size[a] + size[b]
    _, of_area = np.unique([joined[area] for area in range(len(sizes))], return_inverse=True)
    borders = np.zeros((2, of_area.max() + 1, of_area.max() + 1), np.float32)
    for plane, amount in zip(borders, (length, unlined), strict=True):
        np.add.at(plane, tuple(of_area[pairs].T), amount)
        plane += plane.T.copy()
        np.fill_diagonal(plane, 0)
    return Segments(of_area, np.bincount(of_area, sizes).astype(float), *borders)


def _borders(areas: Areas) -> tuple[Ints, Floats, Floats]:
    labels, count = areas.labels, int(areas.labels.max()) + 1
    unlined = cv2.dilate(areas.lines, None) < 0.25
    keys, clear = [], []
    for first, second, where in (
        (labels[1:], labels[:-1], unlined[1:]),
        (labels[:, 1:], labels[:, :-1], unlined[:, 1:]),
    ):
        differ = first != second
        a, b = first[differ].astype(np.int64), second[differ]
        keys.append(np.minimum(a, b) * count + np.maximum(a, b))
        clear.append(where[differ])
    unique, border, length = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    return (
        np.column_stack(np.divmod(unique, count)),
        length.astype(float),
        np.bincount(border, np.concatenate(clear)).astype(float),
    )

"""A page cut into areas: what lines and changes of tone enclose, parted again where a line is missing."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import softmax

from core.flats import flats, means, pieces
from core.manga.parts import Part
from core.manga.perceive import Perception
from core.system.arrays import Bools, Floats, Ints

_GAP_SHARE = 1 / 90
_ROUNDS = 8
_OUTLINED = np.eye(5, dtype=np.float32)[
    [{Part.PAPER: 1, Part.SKIN: 2, Part.EYES: 2, Part.HAIR: 3, Part.CLOTHES: 4}.get(part, 0) for part in Part]
]
"""People and balloons may end where no line does. The setting changes only at a line or with its tone."""


@dataclass(frozen=True)
class Areas:
    """Lengths are in thousandths of the page's longer side, so that nothing depends on its resolution."""

    labels: Ints
    lines: Floats
    sizes: Floats
    """Of what no line covers."""
    centres: Floats
    tones: Floats
    inks: Floats
    """The share that lines and solid black cover."""
    parts: Floats
    swatches: Floats
    embedding: Floats
    borders: sparse.csr_array
    open_borders: sparse.csr_array
    """What has no line on it."""

    @cached_property
    def bonds(self) -> sparse.csr_array:
        """How much it costs for two neighbours to differ."""
        rows, columns = self.borders.nonzero()
        same_tone = np.exp(-np.square((self.tones[rows] - self.tones[columns]) / 0.12))
        alike = sparse.csr_array((0.35 + 0.65 * same_tone, (rows, columns)), self.borders.shape)
        return (self.open_borders + 0.06 * self.borders).multiply(alike).tocsr()

    def chosen(self, odds: Floats, trust: float, bonds: sparse.csr_array | None = None) -> Ints:
        """Each area's choice by its log odds (areas, choices), weighed against its neighbours' across open borders.

        The colouriser's errors are alike over an area, so its odds count by the area's breadth and not by its size.
        """
        bonds = self.bonds if bonds is None else bonds
        own, belief = odds * trust * np.sqrt(self.sizes[:, None] + 1), softmax(odds, 1)
        for _ in range(_ROUNDS):
            belief = 0.4 * belief + 0.6 * softmax((own + bonds @ belief) / np.sqrt(0.03 * self.sizes[:, None] + 0.3), 1)
        return belief.argmax(1)

    def joined(self, kinds: Ints, borders: sparse.csr_array) -> Ints:
        """A number for each run of areas of one kind, across those borders."""
        rows, columns = borders.nonzero()
        same: Bools = kinds[rows] == kinds[columns]
        return connected_components(sparse.coo_array((same[same], (rows[same], columns[same])), borders.shape))[1]


def areas_of(lines: Floats, density: Floats, seen: Perception) -> Areas:
    """From planes of one size, from 0 to 1."""
    size, unit = lines.shape[::-1], 1000 / max(lines.shape)
    walls, tone = lines > 0.25, (np.sqrt(density + 0.02) * 250).clip(0, 255).astype(np.uint8)
    changes = cv2.Canny(cv2.GaussianBlur(tone, (0, 0), 1.2 / unit), 24 * unit, 50 * unit, L2gradient=True) > 0
    likeliest = (cv2.GaussianBlur(seen.parts, (0, 0), 1) @ _OUTLINED).argmax(-1).astype(np.uint8)
    likeliest = cv2.medianBlur(
        cv2.resize(likeliest, size, interpolation=cv2.INTER_NEAREST_EXACT), 2 * round(3 / unit) + 1
    )
    labels = pieces(flats(walls | changes, 1.5 * _GAP_SHARE * max(size), 1.4), likeliest)
    count, clear = int(labels.max()) + 1, np.square(1 - lines) + 1e-3

    def pooling(plane: Floats) -> sparse.csr_array:
        rows, columns = (
            np.arange(fine) * coarse // fine for fine, coarse in zip(labels.shape, plane.shape, strict=False)
        )
        cells = (rows[:, None] * plane.shape[1] + columns)[::2, ::2]
        # Every second pixel is enough, but the smallest areas may have none of those.
        weights = np.append(clear[::2, ::2], np.full(count, 1e-3, np.float32))
        x, y = centres.astype(int).T
        places = np.append(labels[::2, ::2], np.arange(count)), np.append(cells, rows[y] * plane.shape[1] + columns[x])
        table = sparse.csr_array((weights, places), (count, plane.shape[0] * plane.shape[1]))
        return sparse.diags_array(1 / table.sum(1)) @ table

    columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    centres, tones = np.split(means(labels, cv2.merge([columns, rows, density]), clear), [2], axis=1)
    coarse = pooling(seen.embedding)
    parts = pooling(seen.parts) @ seen.parts.reshape(-1, seen.parts.shape[2])
    swatches, embedding = (coarse @ plane.reshape(-1, plane.shape[2]) for plane in (seen.swatches, seen.embedding))
    sizes = np.bincount(labels.ravel(), clear.ravel()) * unit**2
    borders = _borders(labels, cv2.dilate(lines, None) < 0.2, unit)
    return Areas(
        labels,
        lines,
        sizes,
        centres * unit,
        tones[:, 0],
        means(labels, lines)[:, 0],
        parts,
        swatches,
        embedding,
        *borders,
    )


def _borders(labels: Ints, unlined: Bools, unit: float) -> tuple[sparse.csr_array, sparse.csr_array]:
    down, across = labels[1:] != labels[:-1], labels[:, 1:] != labels[:, :-1]
    pairs = np.append(labels[1:][down], labels[:, 1:][across]), np.append(labels[:-1][down], labels[:, :-1][across])
    is_open, shape = np.append(unlined[1:][down], unlined[:, 1:][across]), (int(labels.max()) + 1,) * 2
    whole, bare = (sparse.csr_array((unit * each, pairs), shape) for each in (np.ones(len(is_open)), is_open))
    return whole + whole.T, bare + bare.T

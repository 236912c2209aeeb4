"""What the search knows of a motif: a spread of its edge points, and the turns under which it looks much the same."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from core.pattern.matching.edges import find_edges
from core.pattern.motif import Motif, affine, level, remembered, turned
from core.system.arrays import Floats, Ints
from core.system.threads import kernel

_FEATURES, _PALETTE = 120, 7
_ANGLES = 360
LUMA = np.array([0.3, 0.59, 0.11], np.float32)


class Template(NamedTuple):
    """Edge sides in unit coordinates. Any first few of them are well spread."""

    points: Floats
    normals: Floats
    colours: Floats
    tolerances: Floats
    """How far off a colour may be, squared. Beside a strong edge it is less certain."""
    palette: Floats
    shades: Ints
    """Each point's nearest colour in the palette."""
    polarities: Ints
    """1 where a point's side is the lighter one, -1 where it is the darker, and 0 where that is not known."""

    def by_polarity(self) -> "Template":
        """With `polar` in the place of colours, so that it matches a copy in any hues."""
        tolerances = np.full_like(self.tolerances, 1.2 * float(polar(np.ones(1))[0, 0]) ** 2)
        return self._replace(
            colours=polar(self.polarities),
            tolerances=tolerances,
            palette=polar(np.arange(-1, 2)),
            shades=self.polarities + 1,
        )


def polar(polarities: Ints | Floats) -> Floats:
    """Stand-in colours. The two known ones are too far apart to match each other, and the unknown one matches both."""
    return np.outer(polarities, (0.15, 0, 0)).astype(np.float32)


def template_of(motif: Motif, size: float) -> Template:
    """For copies of about `size` pixels, at which thin lines blend as they do in the picture."""
    return _template(motif, level(min(max(size, 16), 181)), motif.blur)


@remembered
def _template(motif: Motif, side: int, _blur: tuple[float, float]) -> Template:
    """The blur is only part of the key: a motif shares its memory with its blurred selves."""
    texture = motif.texture(side)
    edges = find_edges(texture)
    opposite = edges.colours.reshape(-1, 2, 4)[:, ::-1].reshape(-1, 4)
    contrast = np.linalg.norm(edges.colours - opposite, axis=1)
    usable = (edges.colours[:, 3] > 0.85) & (contrast > 0.09)
    to_unit = motif.from_texels(texture)
    points = (edges.points[usable] - 0.5) @ to_unit[:2, :2] + to_unit[:2, 2]
    normals, colours = edges.normals[usable], edges.colours[usable, :3] / edges.colours[usable, 3:]
    chosen = spread(np.column_stack([points, 0.06 * normals, 0.15 * colours]).astype(np.float32), _FEATURES)
    colours = np.ascontiguousarray(colours[chosen])
    palette = colours[spread(colours, _PALETTE, 0.14)]
    shades = np.zeros(0, np.int64)
    for _ in range(3 if len(chosen) else 0):
        shades = np.square(colours[:, None] - palette).sum(-1).argmin(1)
        palette = np.array([colours[shades == n].mean(0) if n in shades else c for n, c in enumerate(palette)])
    tolerances = np.square(0.09 + 0.14 * contrast[usable][chosen].clip(max=1))
    steps = ((edges.colours - opposite)[:, :3] @ LUMA * (opposite[:, 3] > 0.85))[usable][chosen]
    polarities = (np.sign(steps) * (np.abs(steps) > 0.1)).astype(np.int64)
    return Template(
        points[chosen].astype(np.float32), normals[chosen], colours, tolerances, palette, shades, polarities
    )


@kernel
def spread(vectors: Floats, most: int, least_gap: float = 0.0) -> Ints:
    """Up to `most` rows, each the farthest from those before it."""
    chosen, gaps = np.zeros(min(most, len(vectors)), np.int64), np.full(len(vectors), np.inf)
    for count in range(1, len(chosen)):
        for row in range(len(vectors)):
            gap = 0.0
            for column in range(vectors.shape[1]):
                gap += (vectors[row, column] - vectors[chosen[count - 1], column]) ** 2
            gaps[row] = min(gaps[row], gap)
        chosen[count] = np.argmax(gaps)
        if gaps[chosen[count]] <= least_gap**2:
            return chosen[:count]
    return chosen


@remembered
def centre_of(motif: Motif) -> Floats:
    """Its centre of area, in unit coordinates."""
    texture = motif.texture(128)
    moments = cv2.moments(np.ascontiguousarray(texture[..., 3]))
    return np.asarray(motif.from_texels(texture) @ [moments["m10"], moments["m01"], moments["m00"]] / moments["m00"])[
        :2
    ]


def about_centre(motif: Motif, angle: float, mirror: bool) -> Floats:
    """(3, 3): a turn of the motif in its own place."""
    linear = turned(angle, mirror)
    return affine(linear, centre_of(motif) - linear @ centre_of(motif))


@remembered
def every_turn(motif: Motif) -> Floats:
    """(N, 3, 3): turns in place, all the way round and in both mirrors."""
    return np.array([about_centre(motif, math.tau * step / 32, flip) for step in range(32) for flip in (False, True)])


@remembered
def near_symmetries(motif: Motif) -> list[Floats]:
    """The turns and flips that change the motif least. A match may be off by any of them."""
    texture = motif.texture(128)
    centre = (np.linalg.inv(motif.from_texels(texture)) @ [*centre_of(motif), 1])[:2]
    rings = cv2.warpPolar(texture, (48, _ANGLES), tuple(centre), 90, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS)
    spectrum = np.fft.rfft((rings - rings.mean(0)) * np.sqrt(np.arange(48))[:, None], axis=0)
    direct, flipped = (np.fft.irfft((spectrum * other).sum((1, 2))) for other in (spectrum.conj(), spectrum))
    peaks = [
        (curve[step] / (direct[0] + 1e-9), step, mirror)
        for mirror, curve in ((False, direct), (True, flipped))
        for step in np.flatnonzero((curve >= np.roll(curve, 1)) & (curve > np.roll(curve, -1)))
        if mirror or step
    ]
    best = [peak for rank, peak in enumerate(sorted(peaks, reverse=True)[:23]) if rank < 3 or peak[0] > 0.6]
    return [about_centre(motif, math.tau * step / _ANGLES, mirror) for _, step, mirror in best]

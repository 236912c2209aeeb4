"""Finds motifs that were painted in other colours: by which side of each edge is lighter,"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.pattern.fitting.layout import Layout, Pose, window
from core.pattern.matching.search import Match, search
from core.pattern.matching.template import LUMA, polar, spread
from core.pattern.motif import Motif, remembered
from core.system.arrays import Bools, Floats

_LEAST_CORRELATION, _LEAST_AGREEMENT = 0.42, 0.47
_LEAST_EXPLAINED = 0.5
_MOST_INKS, _OTHER_INK = 14, 0.07
_SAME_COLOURWAY = 0.09
_MOST_TRIED = 300


def repainted_copies(layout: Layout, motifs: Sequence[Motif], sizes: tuple[float, float]) -> list[Pose]:
    """In what the layout does not explain yet, best first. Each is of its motif in the colourway that it has."""
    taken, light = layout.explained(), layout.edges.colours @ LUMA
    sides = polar(np.sign(light - light.reshape(-1, 2)[:, ::-1].ravel()))
    matches = search(layout.edges._replace(colours=sides), taken, motifs, sizes, 0, _LEAST_CORRELATION, True)
    colourways, poses = list[Motif](), list[Pose]()
    for match in matches[:_MOST_TRIED]:
        if match.score < _LEAST_AGREEMENT or (inks := _inks_in(layout, match, taken)) is None:
            continue
        own = inks_of(match.motif)
        known = [match.motif, *(each for each in colourways if each.id == match.motif.id)]
        motif = min(known, key=lambda each: _gap(each.recoloured(own), inks))
        if _gap(motif.recoloured(own), inks) > _SAME_COLOURWAY:
            colourways.append(motif := replace(match.motif, inks=(own, inks), memory={}))
        poses.append(Pose(motif, match.matrix))
    return poses


@remembered
def inks_of(motif: Motif) -> Floats:
    """(N, 3): the colours that fill its areas."""
    texture = motif.texture(181)
    ranges = cv2.morphologyEx(texture, cv2.MORPH_GRADIENT, np.ones((2, 2))).max(-1) + (texture[..., 3] < 0.9)
    colours = np.ascontiguousarray(texture[ranges <= max(0.03, np.quantile(ranges, 0.05)), :3][::3])
    return colours[spread(colours, _MOST_INKS, _OTHER_INK)]


def _gap(first: Floats, second: Floats) -> float:
    """Forgiving the light."""
    gain = np.clip((first * second).sum() / (np.square(second).sum() + 1e-6), 0.75, 1.33)
    return float(np.abs(first - gain * second).max(1).mean())


def _inks_in(layout: Layout, match: Match, taken: Bools) -> Floats | None:
    """The picture's colour under each ink, if those colours explain the place. It is then `taken`."""
    pose, own = Pose(match.motif, match.matrix), inks_of(match.motif)
    if (box := layout.box_around(pose, 0.03)) is None:
        return None
    drawn, seen, free = layout.layer_of([pose], box), layout.target[window(box)], ~taken[window(box)]
    inside = (drawn[..., 3] > 0.95) & free
    if inside.sum() < 0.55 * (pose.pixels[..., 3] > 0.95).sum() + 20:
        return None
    gaps = np.abs(drawn[inside][:, None, :3] - own).max(-1)
    nearest, is_pure, colours = gaps.argmin(1), gaps.min(1) < _OTHER_INK, seen[inside]
    under = [colours[(nearest == ink) & (is_pure | ~is_pure[nearest == ink].any())] for ink in range(len(own))]
    inks = np.array([np.median(each, axis=0) if len(each) else ink for each, ink in zip(under, own, strict=True)])
    painted = seen.copy()
    painted[inside] = inks[nearest]
    # A ground around it too, since a motif in one ink has no contrast of its own.
    rim = (cv2.dilate(drawn[..., 3], np.ones((7, 7))) > 0.5) & (drawn[..., 3] < 0.02)
    error = np.linalg.norm(cv2.GaussianBlur(painted - seen, (0, 0), 0.5 + 0.008 * pose.size)[inside], axis=1).mean()
    both = cv2.GaussianBlur(seen, (0, 0), 0.5 + 0.008 * pose.size)[inside | rim]
    explained = 1 - error / (np.linalg.norm(both - both.mean(0), axis=1).mean() + 0.02)
    if explained < _LEAST_EXPLAINED:
        return None
    taken[window(box)] |= drawn[..., 3] > 0.5
    return inks

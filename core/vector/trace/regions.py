"""Cuts a picture into regions in rounds, coarse to fine, and gives each a fill."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.system.arrays import Bools, Floats, Ints
from core.system.threads import in_shares, kernel
from core.vector.scene import LINEAR, Fill
from core.vector.trace import merge
from core.vector.trace.merge import COLOUR, COLOUR_X, COLOUR_Y, COUNT, XX, XY, YY, MergeTree, X, Y

Box = tuple[float, float, float, float]
"""Left, top, width and height."""

_LEAST_GAIN = 0.02
_LEAST_FOCUS_GAIN = 0.008
_FRINGE_CONTRAST, _SOFT_EDGE, _RINGING, _FLAT_ART = 0.3, 0.15, 0.17, 0.75
_FAINT_FRINGES = 2.5e-3
"""Squared error for each pixel."""
_COARSE_SHARE, _FOCUS_SHARE = 0.06, 0.2


@dataclass(frozen=True)
class Regions:
    """Regions are numbered in paint order."""

    labels: Ints
    coarse: Ints
    """(H, W): the region of the first round that each pixel lies over."""
    layers: list[str]
    fills: list[Fill]
    colours: Floats
    """The mean of each fill, premultiplied."""
    opaque: Bools


def find_regions(image: Floats, paths: int, focus: Mapping[str, Box]) -> Regions:
    """At most `paths` regions that paint something. Each box in `focus` gets a finer round of its own."""
    sharp = image.copy()
    in_shares(_sharpen, image, sharp)
    tree = merge.build_tree(sharp, max(3 * paths, image[..., 0].size // 24))
    fringes, worthwhile = _fringes(tree, image), tree.gains > _LEAST_GAIN
    # In flat art nearly every join is a fringe, and they add up to little. In a busy picture they are real detail.
    faint = tree.gains[fringes].sum() < _FAINT_FRINGES * image[..., 0].size
    if faint and (fringes & worthwhile).sum() > _FLAT_ART * worthwhile.sum():
        tree = replace(tree, gains=tree.gains * ~fringes)
    rounds = _choose_rounds(tree, merge.region_sums(sharp, tree.labels, len(tree.children) + 1), paths, focus)
    joins = np.concatenate(list(rounds.values()))
    labels = _cut(tree, joins)
    models = _colour_models(merge.region_sums(sharp, labels, len(joins) + 1))
    for _ in range(3):
        _smooth(labels, sharp, models)
    stops, frames, shaded = _ramps(merge.region_sums(sharp, labels, len(joins) + 1))
    # A region that was taken for clear can end up with some paint in it. If that breaks the cap, the faintest go.
    stops[np.argsort(-stops[..., 3].max(1), kind="stable")[paths:]] = 0
    ends, plain = np.array([0.0, 1.0]), np.eye(2, 3)
    fills = [
        Fill(pair, ends, LINEAR, frame=frame) if is_shaded else Fill(pair[:1], ends[:1], frame=plain)
        for pair, frame, is_shaded in zip(stops, frames, shaded, strict=True)
    ]
    layers, colours = ["coarse", *(name for name, undone in rounds.items() for _ in undone)], stops.mean(1)
    colours[:, :3] *= colours[:, 3:]
    return Regions(labels, _cut(tree, rounds["coarse"]), layers, fills, colours, stops[..., 3].min(1) == 1)


def _fringes(tree: MergeTree, image: Floats) -> Bools:
    """The joins whose child is faint beside the edge that it hugs: JPEG ringing, or the halo of resampling."""
    edges = np.linalg.norm(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((7, 7), np.uint8)), axis=-1)
    areas, strengths = (np.bincount(tree.labels.ravel(), weights).tolist() for weights in (None, edges.ravel()))
    for child, parent in zip(tree.children[::-1].tolist(), tree.parents[::-1].tolist(), strict=True):
        areas[parent] += areas[child]
        strengths[parent] += strengths[child]
    area, strength = np.array(areas)[tree.children], np.array(strengths)[tree.children]
    # A speck may differ as much as anti-aliasing makes it. Anything larger that differs so much is drawn on purpose.
    limit = (_FRINGE_CONTRAST * (strength / area - _SOFT_EDGE)).clip(0, np.where(area < 12, 1, _RINGING))
    return np.asarray(tree.gains / area < limit**2)


def _choose_rounds(tree: MergeTree, sums: Floats, paths: int, focus: Mapping[str, Box]) -> dict[str, Ints]:
    """Which joins each round undoes."""
    clear = sums[:, COLOUR + 3] < 0.02 * sums[:, COUNT]
    # Clear regions need no path, so they are free.
    root_is_clear = len(tree.parents) > 0 and clear[tree.parents[0]]
    spent = np.cumsum(~clear[tree.children]) + (not root_is_clear)
    worthwhile = np.flatnonzero(tree.gains > _LEAST_GAIN)
    undone = np.zeros(len(tree.gains), bool)
    undone[worthwhile[spent[worthwhile] <= max(1, paths * (1 - _FOCUS_SHARE * bool(focus)))]] = True
    left = paths - int((~clear[tree.children[undone]]).sum()) - (not root_is_clear)

    centres = sums[tree.children][:, [X, Y]] / sums[tree.children][:, [COUNT]]
    extra = {}
    for remaining, (name, (x, y, width, height)) in zip(range(len(focus), 0, -1), focus.items(), strict=True):
        inside = ((centres >= (x, y)) & (centres <= (x + width, y + height))).all(axis=1)
        extra[name] = np.flatnonzero(inside & ~undone & (tree.gains > _LEAST_FOCUS_GAIN))[: left // remaining]
        undone[extra[name]] = True
        left -= len(extra[name])
    undone[worthwhile[~undone[worthwhile]][:left]] = True
    for joins in extra.values():
        undone[joins] = False
    general = np.flatnonzero(undone)
    coarse = max(8, round(_COARSE_SHARE * len(general)))
    return {"coarse": general[:coarse], "fine": general[coarse:], **extra}


def _cut(tree: MergeTree, joins: Ints) -> Ints:
    """Labels with `joins` undone. The child of the first is region 1, and so on; the rest is region 0."""
    numbers = np.zeros(len(tree.children) + 1, np.int32)
    numbers[tree.children[joins]] = np.arange(1, len(joins) + 1)
    for child, parent in zip(tree.children.tolist(), tree.parents.tolist(), strict=True):
        numbers[child] = numbers[child] or numbers[parent]
    return numbers[tree.labels]


def _colour_models(sums: Floats) -> Floats:
    """(regions, 3, 4): each one's colour as x times the first row, y times the second, plus the third."""
    count = np.maximum(sums[:, COUNT], 1e-9)[:, None]
    mean, centre = sums[:, COLOUR : COLOUR + 4] / count, sums[:, [X, Y]] / count
    spread = sums[:, [XX, XY, XY, YY]].reshape(-1, 2, 2) / count[..., None] - centre[..., None] * centre[:, None]
    moments = sums[:, COLOUR_X : COLOUR_Y + 4].reshape(-1, 2, 4) / count[..., None] - centre[..., None] * mean[:, None]
    # An SVG gradient changes along one direction only: the best is the first singular pair, once space is whitened.
    whiten = np.linalg.inv(np.linalg.cholesky(spread + np.eye(2)))
    directions, strengths, colours = np.linalg.svd(whiten @ moments, full_matrices=False)
    worth = (merge.RAMP_TRUST * count * strengths[:, :1] ** 2 > merge.RAMP_PRICE) & (count >= 40)
    slopes = (whiten.mT @ directions[..., :1]) * (worth * strengths[:, :1])[..., None] * colours[:, :1]
    return np.concatenate([slopes, mean[:, None] - centre[:, None] @ slopes], axis=1)


def _ramps(sums: Floats) -> tuple[Floats, Floats, Bools]:
    """Each region's straight RGBA at both ends of its gradient, that gradient's frame, and whether it has one."""
    models, means = _colour_models(sums), sums / np.maximum(sums[:, COUNT, None], 1e-9)
    slopes, centres = models[:, :2], means[:, [X, Y]]
    middle = (centres[:, None] @ slopes)[:, 0] + models[:, 2]
    axes = slopes[np.arange(len(sums)), :, np.abs(slopes).sum(1).argmax(1)]
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) + 1e-30
    (dx, dy), along = axes.T, (axes * centres).sum(1)
    variance = dx * dx * means[:, XX] + 2 * dx * dy * means[:, XY] + dy * dy * means[:, YY] - along**2
    reach = 1.9 * np.sqrt(variance.clip(1))
    ends = middle[:, None] + np.outer(reach, [-1, 1])[..., None] * (axes[:, None] @ slopes)
    frames = np.array([[dx, dy, reach - along], [-dy, dx, 0 * dx]]) / (2 * reach)
    # What is nearly opaque or nearly clear is so only because of its soft edge.
    opacity = middle[:, None, 3:]
    alpha = np.where(np.abs(opacity - 0.5) > 0.47, opacity.round(), ends[..., 3:])
    stops = np.concatenate([ends[..., :3] / np.maximum(ends[..., 3:], 1e-3), alpha], -1).clip(0, 1)
    return stops, np.moveaxis(frames, -1, 0), np.asarray(slopes.any((1, 2)))


@kernel
def _sharpen(share: int, shares: int, image: Floats, sharp: Floats) -> None:
    """Give each anti-aliased pixel the colour of the nearer side, or every edge would become a sliver of its own."""
    height, width = image.shape[:2]
    for row in range(2 + share, height - 2, shares):
        for column in range(2, width - 2):
            steepest = 0.01
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1)):
                step = wider = along = offset = 0.0
                for channel in range(4):
                    low = image[row - down, column - across, channel]
                    rise = image[row + down, column + across, channel] - low
                    here = image[row, column, channel] - low
                    far = image[row + 2 * down, column + 2 * across, channel]
                    wider += (far - image[row - 2 * down, column - 2 * across, channel]) ** 2
                    step, along, offset = step + rise * rise, along + rise * here, offset + here * here
                between = 0 <= along <= step and offset * step - along * along < 0.02 * step * step
                if step > steepest and step > 0.6 * wider and between:
                    steepest, side = 1.15 * step, 1 if 2 * along > step else -1
                    for channel in range(4):
                        sharp[row, column, channel] = image[row + side * down, column + side * across, channel]


@kernel
def _smooth(labels: Ints, image: Floats, models: Floats) -> None:
    """Move each border pixel to the neighbouring region that suits it, counting a ragged border against it."""
    height, width = labels.shape
    around = np.empty(9, np.int32)
    for row in range(height):
        for column in range(width):
            own, mixed = labels[row, column], False
            for index in range(9):
                y, x = min(max(row + index // 3 - 1, 0), height - 1), min(max(column + index % 3 - 1, 0), width - 1)
                around[index] = labels[y, x]
                mixed |= around[index] != own
            if not mixed:
                continue
            least = np.inf
            for place in (4, 1, 3, 5, 7):
                region = around[place]
                if place != 4 and region == own:
                    continue
                cost = 0.0
                for channel in range(4):
                    ramp = models[region, 0, channel] * (column + 0.5) + models[region, 1, channel] * (row + 0.5)
                    cost += (ramp + models[region, 2, channel] - image[row, column, channel]) ** 2
                for index in range(9):
                    cost += 0.002 * (index != 4 and around[index] != region)
                if cost < least:
                    least, labels[row, column] = cost, region

"""Finds motifs that no library holds: take a patch, find its copies, and grow it to all that they share."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.pattern.discovery.consensus import agreed, cut_out, matted
from core.pattern.fitting import solver
from core.pattern.fitting.admit import admit, beneath_taken
from core.pattern.fitting.composite import pixel_costs
from core.pattern.fitting.depth import reorder
from core.pattern.fitting.layout import Instance, Layout, Pose, window
from core.pattern.fitting.rounds import KNOWN_LIGHT, find_more, in_use
from core.pattern.matching.search import Match, search
from core.pattern.motif import Motif, affine
from core.system.arrays import Bools, Floats

_MOST_SEEDS, _PATIENCE = 24, 8
_GROWTHS = (0.5, 0.4, 0.2)
_LIKE = 0.34
_MOST_ERROR = 0.36
_LEAST_OUTLINED, _LEAST_ON_GROUND = 0.7, 0.4


def discover(layout: Layout) -> Iterator[float]:
    """Add the motifs that repeat in what the layout does not explain yet, yielding the progress."""
    tried, failures, wasted = np.zeros(layout.weight.shape, bool), 0, 0.0
    figure = layout.figure()
    for number in range(_MOST_SEEDS):
        taken = layout.explained()
        covered = cv2.dilate(taken.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
        patience = _PATIENCE + 2 * len(in_use(layout)) if layout.instances else _PATIENCE / 2
        if wasted >= patience or (seed := _seed(layout, figure & ~covered, tried, failures)) is None:
            break
        if not _adopt(layout, _grown(layout, seed, taken), taken):
            # The smaller a seed, the longer its search takes.
            failures, wasted = failures + 1, wasted + np.clip(figure.size / (12 * seed.size) ** 2, 1, 3)
        yield 1 - 0.8 ** (number + 1)
    if found := [motif for motif in in_use(layout) if motif.found]:
        for motif in found:
            _redraw(layout, motif)
        _drop_doubles(layout)
        find_more(layout, in_use(layout), 0.3)
        solver.step(layout, in_use(layout))
        sharpen(layout)
        solver.prune(layout, most_error=0.5)
        _drop_singles(layout)
        yield 1.0


def sharpen(layout: Layout) -> None:
    """Draw each found motif again from its copies, and settle all copies."""
    for motif in in_use(layout):
        if motif.found:
            _redraw(layout, motif)
    solver.step(layout)


def _seed(layout: Layout, free: Bools, tried: Bools, failures: int) -> Pose | None:
    """A shape that stands alone if there is one, and otherwise a round patch from the thick of what is left."""
    solid = cv2.morphologyEx(free.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    count, pieces, stats, _ = cv2.connectedComponentsWithStats(solid)
    figure = layout.figure()
    rim = cv2.dilate((figure & ~free).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    rim[[0, -1]] = rim[:, [0, -1]] = True
    alone = (stats[:, cv2.CC_STAT_AREA] > 120) & (np.bincount(pieces[rim | tried], minlength=count) < 3)
    alone[0] = False
    depth = cv2.distanceTransform(np.pad(solid, 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    if alone.any() and failures % 2 == 0:
        # Two shapes that touch make one piece, so a smallish piece is likelier to be one motif.
        ranked = np.flatnonzero(alone)[np.argsort(stats[alone, cv2.CC_STAT_AREA])]
        inside = pieces == ranked[len(ranked) // 3]
        fade: Floats = np.ones((1, 1, 1))
    else:
        busy = cv2.blur(((layout.edges.numbers >= 0) & free).astype(np.float32), (41, 41))
        promise = busy * cv2.blur(solid.astype(np.float32), (41, 41)) * ~tried * solid
        if promise.max() < 0.012:
            return _seed(layout, free, tried, 0) if alone.any() else None
        y, x = np.unravel_index(promise.argmax(), promise.shape)
        radius = np.clip(
            1.2 * depth[max(0, y - 20) : y + 20, max(0, x - 20) : x + 20].max(), 24, 0.09 * max(free.shape) + 24
        )
        rows, columns = np.indices(free.shape)
        # A slow fade leaves no edge that the search would look for.
        fade = ((radius - np.hypot(rows - y, columns - x)) / 12 + 0.7).clip(0, 1)[..., None]
        inside = free & (fade[..., 0] > 0)
    tried |= inside & (fade[..., 0] == 1)
    return cut_out(
        matted(layout.target, inside & figure, layout.background) * fade.astype(np.float32), affine(np.eye(2))
    )


def _grown(layout: Layout, seed: Pose, taken: Bools) -> list[Pose]:
    """The copies of the motif that the seed is part of."""
    copies = [seed]
    for growth in _GROWTHS:
        size = float(np.median([copy.size for copy in copies]))
        matches = search(layout.edges, taken, [copies[0].motif], (max(12, 0.55 * size), 1.8 * size), KNOWN_LIGHT)
        copies = _apart(layout, matches, taken)
        if len(copies) < 2 or len(copies := agreed(layout, copies, growth)) < 2:
            return []
    return copies


def _apart(layout: Layout, matches: Sequence[Match], taken: Bools) -> list[Pose]:
    """The good matches, one for each place, aligned by their pixels."""
    canvas, figure, copies = layout.image(), layout.figure(), list[Pose]()
    bar = max(_LIKE, 0.7 * matches[min(2, len(matches) - 1)].score) if matches else 1
    for match in matches:
        pose = Pose(match.motif, match.matrix)
        is_new = all(math.dist(pose.centre, other.centre) > 0.4 * pose.size for other in copies)
        if match.score >= bar and is_new and len(copies) < 20 and (box := layout.box_around(pose, 0.03)):
            pose = pose.improved(beneath_taken(layout, box, canvas, taken), (1, 2, 2))
            solid = layout.layer_of([pose], box)[..., 3] > 0.9
            if figure[window(box)][solid].sum() > 0.93 * solid.sum():
                copies.append(pose)
    return copies


def _adopt(layout: Layout, copies: Sequence[Pose], taken: Bools) -> bool:
    """Add the copies if they bear out a motif, and then whatever other copies it has."""
    if not copies:
        return False
    motif, before = copies[0].motif, [replace(instance) for instance in layout.instances]
    admit(layout, [Match(motif, copy.matrix, 1) for copy in copies], taken, KNOWN_LIGHT, 0.38)
    reorder(layout)
    find_more(layout, [motif], 0.38)
    solver.step(layout)
    solver.prune(layout)
    own = [each for each in layout.instances if each.pose.motif is motif]
    good = [each for each in own if each.fit.error < _MOST_ERROR]
    # Two small things are alike by chance, and so are the best few of many blobs.
    least = max(2 if sum(each.fit.area for each in good) > 2500 else 3, len(own) / 2)
    if len(good) >= least and _is_whole(layout, good):
        return True
    layout.instances = before
    return False


def _is_whole(layout: Layout, copies: Sequence[Instance]) -> bool:
    """A motif ends where the picture has an edge. A scrap of something larger ends in the middle of it."""
    near_edge, shares = cv2.dilate((layout.edges.numbers >= 0).view(np.uint8), np.ones((3, 3), np.uint8)), []
    figure = layout.figure()
    for instance in copies[-6:]:
        if box := layout.box_around(instance.pose, 0.05):
            solid = (layout.layer([instance], box)[..., 3] > 0.5).view(np.uint8)
            rim = cv2.dilate(solid, np.ones((7, 7), np.uint8)) > cv2.dilate(solid, np.ones((5, 5), np.uint8))
            shares.append(
                (near_edge[window(box)][solid > cv2.erode(solid, None)].mean(), 1 - figure[window(box)][rim].mean())
            )
    return bool(
        shares and np.mean(shares, axis=0)[0] > _LEAST_OUTLINED and np.max(shares, axis=0)[1] > _LEAST_ON_GROUND
    )


def _redraw(layout: Layout, motif: Motif) -> None:
    """Work the motif out again, now from only the parts of its copies that nothing covers."""
    own = [each for each in layout.instances if each.pose.motif is motif]
    own.sort(key=lambda each: -each.fit.gain * (1 - each.fit.error) ** 3)
    hidden = []
    for instance in own[:14]:
        cover = np.ones_like(layout.weight)
        if box := layout.box_around(instance.pose, 0.25):
            cover[window(box)] = layout.layer(layout.instances[layout.instances.index(instance) + 1 :], box)[..., 3]
        hidden.append(cover)
    if len(own) > 1 and (poses := agreed(layout, [each.pose for each in own], 0.12, hidden)):
        for instance, pose in zip(own, poses, strict=True):
            layout.instances[layout.instances.index(instance)] = Instance(pose, fit=instance.fit)


def _drop_doubles(layout: Layout) -> None:
    """Drop each motif whose copies the others can explain as well: it is one of them again, or a part of one."""

    def loss() -> float:
        return float(pixel_costs(layout.image(), layout.target).sum())

    def gain(motif: Motif) -> float:
        return sum(each.fit.gain for each in layout.instances if each.pose.motif is motif)

    for motif in sorted((motif for motif in in_use(layout) if motif.found), key=gain)[:-1]:
        before, allowed = layout.instances, loss() + 0.3 * gain(motif)
        layout.instances = [each for each in before if each.pose.motif is not motif]
        # A motif that has a part of itself lying on each copy was worked out with a hole there.
        parts = [each.pose for each in before if each.pose.motif is motif]
        for host in in_use(layout):
            hosts = [each.pose for each in layout.instances if each.pose.motif is host]
            near = sum(any(math.dist(part.centre, other.centre) < other.size / 2 for other in hosts) for part in parts)
            if host.found and near > 0.75 * len(parts):
                _redraw(layout, host)
        find_more(layout, in_use(layout), 0.38)
        if loss() > allowed:
            layout.instances = before


def _drop_singles(layout: Layout) -> None:
    """A shape that occurs once is no motif."""
    motifs = [instance.pose.motif for instance in layout.instances]
    layout.instances = [
        each for each in layout.instances if not each.pose.motif.found or motifs.count(each.pose.motif) > 1
    ]

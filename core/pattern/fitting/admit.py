"""Peels the picture: takes the matches that agree best, and then those that agree once the first are discounted."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from core.pattern.fitting.composite import Context
from core.pattern.fitting.layout import Box, Instance, Layout, Pose, rightly_covered, window
from core.pattern.fitting.solver import LEAST_GAIN
from core.pattern.matching.align import support
from core.pattern.matching.search import Match, agreement, size_of
from core.pattern.matching.template import template_of
from core.pattern.motif import Motif, level
from core.system.arrays import Bools, Floats

_BARS = (0.72, 0.62, 0.54, 0.54, 0.46, 0.46, 0.38, 0.38, 0.3)


def admit(layout: Layout, matches: Sequence[Match], taken: Bools, slack: float, lowest_bar: float) -> int:
    """Add matches beneath what is `taken`, and mark what they explain. Returns how many were added."""
    groups: defaultdict[tuple[Motif, float], list[Match]] = defaultdict(list)
    for match in matches:
        groups[match.motif, level(size_of(match.matrix))].append(match)
    canvas, tried, added = layout.image(), set(), 0

    def scores(motif: Motif, size: float, some: Sequence[Match]) -> list[float]:
        matrices = np.array([match.matrix for match in some])
        return list(agreement(support(layout.edges, template_of(motif, size), matrices, taken, slack)))

    for bar in (bar for bar in _BARS if bar >= lowest_bar):
        ranked = [
            (s, key, m)
            for key, some in groups.items()
            for s, m in zip(scores(*key, some), some, strict=True)
            if s >= bar
        ]
        for _, key, match in sorted(ranked, key=lambda entry: -entry[0]):
            pose = Pose(match.motif, match.matrix)
            if id(match) in tried or scores(*key, [match])[0] < bar or (box := layout.box_around(pose, 0.03)) is None:
                continue
            tried.add(id(match))
            where = window(box)
            context = beneath_taken(layout, box, canvas, taken)
            instance = Instance(pose.improved(context, (1, 2)))
            instance.fit = fit = instance.pose.fit(context)
            if fit.gain > LEAST_GAIN + (0.1 if slack < 0.1 and fit.error > 0.2 else -0.05) * fit.area:
                layout.instances.insert(0, instance)
                shown = layout.layer([instance], box) * context.clear[..., None]
                canvas[where] = shown[..., :3] + (1 - shown[..., 3:]) * context.below
                taken[where] |= rightly_covered(
                    shown[..., 3], canvas[where], layout.target[where] / _gain(layout, shown, where, slack)
                )
                added += 1
    return added


def beneath_taken(layout: Layout, box: Box, canvas: Floats, taken: Bools) -> Context:
    """The context of a new copy, whose depth is unknown: under what is right already, and over the rest."""
    where = window(box)
    clear, below = 1 - taken[where].astype(np.float32), canvas[where].copy()
    return Context(box[0], box[1], below - layout.target[where], below, clear, layout.weight[where].copy())


def _gain(layout: Layout, shown: Floats, where: tuple[slice, slice], slack: float) -> float:
    """How bright the light on a copy seems, within `slack`."""
    solid = shown[..., 3] > 0.95
    if not solid.any():
        return 1.0
    ratios = (layout.target[where][solid].sum(-1) + 0.05) / (shown[solid, :3].sum(-1) + 0.05)
    return float(np.clip(np.median(ratios), 1 - slack, 1 + slack / 2))

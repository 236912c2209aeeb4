"""Which of two overlapping copies is on top, and one order that agrees with all of those."""

import graphlib
import itertools

import cv2
import numpy as np

from core.pattern.fitting.composite import pixel_costs
from core.pattern.fitting.layout import Box, Instance, Layout, overlap, window
from core.system.arrays import Bools, Floats


def reorder(layout: Layout) -> None:
    """Sort the instances. Where the evidence runs in a circle, the weakest of it is ignored."""
    instances = layout.instances
    own = {instance: _own_costs(layout, instance) for instance in instances}
    # A pixel that a third copy covers, and has right, says nothing of a pair beneath it.
    owners, best = np.full(layout.weight.shape, -1, np.int32), np.ones(layout.weight.shape, np.float32)
    for depth, (box, costs, solid) in enumerate(own.values()):
        here = window(box)
        np.copyto(
            owners[here], np.where(costs < np.minimum(best[here] + 0.15, 0.5), depth, -1), where=solid, casting="unsafe"
        )
        np.minimum(best[here], costs, out=best[here], where=solid)
    evidence = []
    for (i, first), (j, second) in itertools.combinations(enumerate(instances), 2):
        if (shared := overlap(own[first][0], own[second][0])) is None:
            continue
        (a, solid_a), (b, solid_b) = ([part[window(shared, own[x][0])] for part in own[x][1:]] for x in (first, second))
        telling = (
            (solid_a * solid_b > 0) & (owners[window(shared)] <= j) & (np.minimum(a, b) <= best[window(shared)] + 0.05)
        )
        lead = float((b - a)[telling].sum())
        if abs(lead) > 0.3:
            evidence.append((abs(lead), i, j) if lead > 0 else (abs(lead), j, i))

    beneath = np.eye(len(instances), dtype=bool)
    graph: graphlib.TopologicalSorter[int] = graphlib.TopologicalSorter(dict.fromkeys(range(len(instances)), ()))
    for _, upper, lower in sorted(evidence, reverse=True):
        if not beneath[lower, upper]:
            beneath[beneath[:, upper]] |= beneath[lower]
            graph.add(upper, lower)
    layout.instances = [instances[index] for index in graph.static_order()]


def _own_costs(layout: Layout, instance: Instance) -> tuple[Box, Floats, Bools]:
    """The copy's box, its error there if nothing hid it, and where it is solid."""
    box = overlap(instance.pose.box, layout.frame) or (0, 0, 0, 0)
    pixels = instance.pose.pixels[window(box, instance.pose.box)]
    target = layout.target[window(box)] * pixels[..., 3:]
    costs = pixel_costs(np.ascontiguousarray(pixels[..., :3]), target)
    return box, cv2.blur(costs, (3, 3)) if costs.size else costs, pixels[..., 3] > 0.6

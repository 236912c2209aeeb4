"""Explains a picture with given motifs: search, admit and settle, in rounds, until nothing more is found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.pattern.fitting import solver
from core.pattern.fitting.admit import admit
from core.pattern.fitting.depth import reorder
from core.pattern.fitting.layout import Instance, Layout, Pose
from core.pattern.fitting.light import estimate_blur, relight
from core.pattern.matching.colourways import repainted_copies
from core.pattern.matching.search import free_edges, search
from core.pattern.matching.shortlist import built_in_shapes, colour_shortlist
from core.pattern.motif import Motif, library, one_of_each_shape
from core.pattern.output.artwork import wrong_places
from core.system.arrays import Bools

SMALLEST, _SMALL = 26, 52
_ROUNDS = 5
_UNKNOWN_LIGHT, KNOWN_LIGHT = 0.3, 0.06


def solve(layout: Layout, motifs: Sequence[Motif]) -> Iterator[float]:
    """Fill the layout, yielding the progress whenever it has changed."""
    taken, largest = layout.explained(), max(2 * _SMALL, min(1.1 * min(layout.frame[2:]), 900))
    # Small sizes cost most, so they wait until the large copies are out of the way.
    for sizes in ((_SMALL, largest), (SMALLEST, _SMALL)):
        if likely := _still_possible(layout, taken, motifs, _UNKNOWN_LIGHT):
            admit(layout, search(layout.edges, taken, likely, sizes, _UNKNOWN_LIGHT, 0.45), taken, _UNKNOWN_LIGHT, 0.54)
        yield 0.15
        if taken[layout.edges.numbers >= 0].sum() > 0.2 * (layout.edges.numbers >= 0).sum():
            break
    if not layout.instances:
        return
    reorder(layout)
    yield 0.3
    relight(layout)
    if any(blur := estimate_blur(layout)):
        soft = {motif: replace(motif, blur=blur) for motif in motifs}
        motifs = list(soft.values())
        layout.instances = [Instance(Pose(soft[each.pose.motif], each.pose.matrix)) for each in layout.instances]
    for number in range(_ROUNDS):
        if number:
            relight(layout)
        solver.step(layout, in_use(layout) if number else ())
        solver.prune(layout)
        yield 0.3 + 0.6 * (number + 1) / _ROUNDS
        if not layout.instances:
            return
        if not find_more(layout, in_use(layout), 0.3 if number else 0.38) and number:
            break
    # Only now, with little left, is it cheap to ask again after the other motifs and the other sizes.
    taken = layout.explained()
    if likely := _still_possible(layout, taken, motifs, KNOWN_LIGHT):
        matches = search(layout.edges, taken, likely, (SMALLEST, largest), KNOWN_LIGHT, 0.3)
        if admit(layout, matches, taken, KNOWN_LIGHT, 0.38):
            reorder(layout)
            solver.step(layout)
            find_more(layout, in_use(layout), 0.3)
    for attempt in range(solver.MOST_RESEEDS):
        solver.step(layout, _with_look_alikes(in_use(layout), motifs), stuck_alone=attempt > 0)
        solver.prune(layout)
        yield 0.95
        typical = solver.typical_error(layout)
        if not any(solver.is_stuck(instance, typical) for instance in layout.instances):
            break
    solver.step(layout)
    solver.prune(layout, most_error=min(0.65, max(0.5, solver.typical_error(layout) + 0.25)))
    yield 1.0


def add_colourways(layout: Layout, given: Sequence[Motif]) -> Iterator[float]:
    """Add the copies, of those motifs and of built-in ones, that are in other colours or were drawn by hand."""
    shapes = [*built_in_shapes(layout.target), *given, *in_use(layout)]
    for _ in range(2):
        shapes = list({motif.id: motif for motif in shapes if motif.inks is None}.values())
        sizes = [each.pose.size for each in layout.instances]
        span = (
            (0.7 * min(sizes), 1.4 * max(sizes)) if len(sizes) > 3 else (_SMALL, max(_SMALL + 1, min(layout.frame[2:])))
        )
        if not (poses := repainted_copies(layout, shapes, span)):
            break
        layout.instances[:0] = [Instance(pose) for pose in reversed(poses)]
        soft = {motif: replace(motif, blur=blur) for blur in [estimate_blur(layout)] for motif in in_use(layout)}
        layout.instances = [Instance(Pose(soft[each.pose.motif], each.pose.matrix)) for each in layout.instances]
        solver.step(layout)
        find_more(layout, in_use(layout), 0.3)
        solver.step(layout, in_use(layout))
        solver.prune(layout, most_error=0.7)
        # One built-in motif makes the others likely, and now their size is known.
        names = {motif.id for motif in in_use(layout)}
        known_first = sorted(library(), key=lambda motif: motif.id not in names)
        shapes = [
            *given,
            *(motif.afresh() for motif in one_of_each_shape(known_first) if names - {each.id for each in given}),
        ]
        yield 1.0


def find_more(layout: Layout, motifs: Sequence[Motif], lowest_bar: float) -> int:
    """Search what is not explained yet. What is left is mostly hidden, and about the size of what has been found."""
    if not (sizes := [instance.pose.size for instance in layout.instances]):
        return 0
    taken = layout.explained()
    matches = search(layout.edges, taken, motifs, (max(12, 0.7 * min(sizes)), 1.4 * max(sizes)), KNOWN_LIGHT)
    added = admit(layout, matches, taken, KNOWN_LIGHT, lowest_bar)
    reorder(layout)
    return added


def _still_possible(layout: Layout, taken: Bools, motifs: Sequence[Motif], slack: float) -> list[Motif]:
    """The motifs whose colours occur in what is left: in its body, not in the fringes of what is explained."""
    wrong = layout.figure() & ~taken & wrong_places(layout.image(), layout.target)
    left = cv2.morphologyEx(wrong.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    colours = layout.edges.colours[free_edges(layout.edges, cv2.dilate(left, np.ones((7, 7), np.uint8)) == 0)]
    return colour_shortlist(colours, motifs, slack) if len(colours) > 30 else []


def _with_look_alikes(used: Sequence[Motif], motifs: Sequence[Motif]) -> list[Motif]:
    """A motif can lose every one of its copies to another of the same bulk and colour, so it gets its chance too."""
    means = {motif: motif.texture(32).mean((0, 1)) for motif in (*used, *motifs)}
    return [motif for motif in means if any(np.abs(means[motif] - means[other]).max() < 0.025 for other in used)]


def in_use(layout: Layout) -> list[Motif]:
    """The motifs that have a copy."""
    return list(dict.fromkeys(instance.pose.motif for instance in layout.instances))

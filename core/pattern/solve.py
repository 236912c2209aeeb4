"""Explains a picture with given motifs: search, admit and settle, in rounds, until nothing more is found."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from core.pattern import solver
from core.pattern.admit import admit
from core.pattern.depth import reorder
from core.pattern.layout import Instance, Layout, Pose
from core.pattern.light import estimate_blur, relight
from core.pattern.motif import Motif
from core.pattern.search import search

SMALLEST = 26
_ROUNDS = 5
_UNKNOWN_LIGHT, KNOWN_LIGHT = 0.3, 0.06


def solve(layout: Layout, motifs: Sequence[Motif]) -> Iterator[float]:
    """Fill the layout, yielding the progress whenever it has changed."""
    sizes = SMALLEST, max(SMALLEST + 1, min(1.1 * min(layout.frame[2:]), 900))
    taken = layout.explained()
    matches = search(layout.edges, taken, motifs, sizes, _UNKNOWN_LIGHT)
    if not admit(layout, matches, taken, _UNKNOWN_LIGHT, 0.54):
        return
    reorder(layout)
    yield 0.3
    relight(layout)
    if any(blur := estimate_blur(layout)):
        soft = {motif: replace(motif, blur=blur).afresh() for motif in motifs}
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
        if not find_more(layout, motifs if number < 2 else in_use(layout), 0.3 if number else 0.38) and number:
            break
    for _ in range(solver.MOST_RESEEDS):
        solver.step(layout, in_use(layout))
        solver.prune(layout)
        yield 0.95
        typical = solver.typical_error(layout)
        if not any(solver.is_stuck(instance, typical) for instance in layout.instances):
            break
    solver.step(layout)
    solver.prune(layout, most_error=min(0.65, max(0.5, solver.typical_error(layout) + 0.25)))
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


def in_use(layout: Layout) -> list[Motif]:
    """The motifs that have a copy."""
    return list(dict.fromkeys(instance.pose.motif for instance in layout.instances))

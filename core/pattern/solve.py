"""Explains a picture with given motifs: search, admit and settle, in rounds, until nothing more is found."""

from collections.abc import Iterator, Sequence

import numpy as np

from core.pattern import solver
from core.pattern.admit import admit
from core.pattern.depth import reorder
from core.pattern.layout import Instance, Layout
from core.pattern.light import relight
from core.pattern.motif import Motif
from core.pattern.search import search

SMALLEST = 26
_ROUNDS = 5
_UNKNOWN_LIGHT, _KNOWN_LIGHT = 0.3, 0.06


def solve(layout: Layout, motifs: Sequence[Motif]) -> Iterator[float]:
    """Fill the layout, yielding the progress whenever it has changed."""
    sizes = SMALLEST, max(SMALLEST + 1, min(1.1 * min(layout.frame[2:]), 900))
    taken = layout.explained()
    matches = search(layout.edges, taken, motifs, sizes, _UNKNOWN_LIGHT)
    if not admit(layout, matches, taken, _UNKNOWN_LIGHT, 0.54):
        return
    reorder(layout)
    yield 0.3
    for number in range(_ROUNDS):
        if number < 3:
            relight(layout)
        solver.step(layout, in_use(layout) if number else ())
        solver.prune(layout)
        yield 0.3 + 0.6 * (number + 1) / _ROUNDS
        if not layout.instances:
            return
        # Copies that are hard to find are mostly hidden ones, of about the sizes that have been found.
        found = [instance.pose.size for instance in layout.instances]
        near = max(0.6 * SMALLEST, 0.7 * min(found)), 1.4 * max(found)
        taken = layout.explained(_trusted(layout))
        matches = search(layout.edges, taken, motifs if number < 2 else in_use(layout), near, _KNOWN_LIGHT)
        if not admit(layout, matches, taken, _KNOWN_LIGHT, 0.38 if number == 0 else 0.3) and number:
            break
        reorder(layout)
    for reseed in (True, False):
        solver.step(layout, in_use(layout) if reseed else ())
        solver.prune(layout, most_error=1.0 if reseed else 0.5)
    yield 1.0


def in_use(layout: Layout) -> list[Motif]:
    """The motifs that have a copy."""
    return list(dict.fromkeys(instance.pose.motif for instance in layout.instances))


def _trusted(layout: Layout) -> list[Instance]:
    return layout.instances

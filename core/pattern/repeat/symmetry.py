"""The mirrors, glides and turns of a flat picture whose shifts are known."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from core.pattern.motif import affine, turned
from core.pattern.repeat.compare import Comparison, Detail, dips, mismatch_under, refined
from core.pattern.repeat.group import Group
from core.system.arrays import Floats
from core.system.threads import parallel_map

_LEAST_OVERLAP = 0.45
_WORST_DIP = 0.7
_MOST_STRETCH = 0.05
_MOST_TURNS = 24
_MIRROR_STEP = 3

Test = Callable[[Floats], Floats | None]
"""From a rough move to the true one, or to None if the picture does not bear it out."""


def find_moves(detail: Detail, coarse: Detail, shifts: Floats, rigid: bool) -> Group:
    """`coarse` is the same picture, smaller. In a `rigid` one, which was never on paper, a copy must be exact."""
    usual = [Comparison.of(detail, detail.moved(affine(np.eye(2), shift)), rigid) for shift in shifts.T]
    usual = [each for each in usual if each.weight.sum() > 0.02 * detail.energy.sum()]

    def test(move: Floats) -> Floats | None:
        move = refined(detail, move) if rigid else move
        compared = Comparison.of(detail, detail.moved(move), rigid)
        return move if _holds(compared, usual, rigid) else None

    def found(linears: list[Floats]) -> list[Floats]:
        """Each with the shift that suits it best, best first."""
        zoom = np.diag([*np.divide(detail.size, coarse.size), 1])
        rough = parallel_map(
            lambda linear: _placed(coarse, np.linalg.inv(zoom[:2, :2]) @ linear @ zoom[:2, :2]), linears
        )
        return [
            zoom @ move @ np.linalg.inv(zoom)
            for depth, move in sorted(rough, key=lambda each: each[0])
            if depth < _WORST_DIP
        ]

    if shifts.size and mismatch_under(detail, affine(np.eye(2), 0.37 * shifts[:, 0])) < 0.02:
        return Group(shifts)  # Stripes have a mirror everywhere, which would only cut them up.
    if shifts.size:
        moves = [move for move in parallel_map(test, found(list(_linear_parts(shifts)))) if move is not None]
        return _closed(Group(shifts), moves, 0.02 * min(detail.size))
    turns = found([turned(math.tau / order) for order in (2, 3, 5, 7)])[:1]
    mirrors = found([turned(math.radians(2 * angle), mirror=True) for angle in range(0, 180, _MIRROR_STEP)])[:1]
    return _rosette(detail, turns, mirrors, test, rigid)


def _holds(compared: Comparison, usual: list[Comparison], rigid: bool) -> bool:
    """A mirror image was drawn again by hand, so it may match less well than a printed repeat does."""
    if rigid:
        return compared.share(0.08) > min([each.share(0.08) for each in usual], default=1) - 0.01
    mean, share = min([each.mean() for each in usual], default=0.1), max([each.share() for each in usual], default=0.9)
    return compared.mean() < min(0.25, 2.5 * mean + 0.02) and compared.share() > share - 0.07


def _linear_parts(shifts: Floats) -> Iterator[Floats]:
    """Those that map the shifts onto themselves, and hardly stretch."""
    basis = shifts if shifts.shape[1] == 2 else np.column_stack([shifts, turned(math.pi / 2) @ shifts])
    for entries in itertools.product((0, 1, -1), repeat=4):
        linear = basis @ np.reshape(entries, (2, 2)) @ np.linalg.inv(basis)
        keeps_border = shifts.shape[1] == 2 or entries[1] == entries[2] == 0
        if entries != (1, 0, 0, 1) and keeps_border and np.abs(np.linalg.svdvals(linear) - 1).max() < _MOST_STRETCH:
            yield linear


def _placed(detail: Detail, linear: Floats) -> tuple[float, Floats]:
    move = _about(np.divide(detail.size, 2), linear)
    mismatch, overlap = detail.mismatches(detail.moved(move))
    offsets, depths = dips(mismatch, overlap > _LEAST_OVERLAP)
    if not len(depths):
        return 1.0, move
    best = np.argmin(depths + 0.05 * np.linalg.norm(offsets / detail.size, axis=1))
    return float(depths[best]), move @ affine(np.eye(2), offsets[best])


def _about(centre: Floats, linear: Floats) -> Floats:
    return affine(linear, centre - linear @ centre)


def _closed(group: Group, moves: list[Floats], slack: float) -> Group:
    """The largest group among the moves, with their small errors shared out so that it closes exactly."""
    moves = [np.eye(3), *moves]
    products, errors = np.full((len(moves),) * 2, -1), np.zeros((len(moves), len(moves), 2))
    for (i, first), (j, second), (k, third) in itertools.product(enumerate(moves), repeat=3):
        if np.abs((gap := first @ second - third)[:2, :2]).max() < 1e-6:
            errors[i, j] = group.reduced(gap[:2, 2])
            products[i, j] = k if np.linalg.norm(errors[i, j]) < slack else -1
    best = {0}
    for pair in itertools.combinations(range(len(moves)), 2):
        members = {0, *pair}
        while -1 not in members and (more := {int(products[i, j]) for i in members for j in members}) - members:
            members |= more
        best = members if -1 not in members and len(members) > len(best) else best
    kept = sorted(best)
    return Group(group.shifts, np.array([affine(np.eye(2), -errors[i, kept].mean(0)) @ moves[i] for i in kept]))


def _rosette(detail: Detail, turns: list[Floats], mirrors: list[Floats], test: Test, rigid: bool) -> Group:
    order, centre = 1, np.divide(detail.size, 2)
    if turns and (turn := test(turns[0])) is not None:
        centre = np.linalg.solve(np.eye(2) - turn[:2, :2], turn[:2, 2])
        own = round(math.tau / abs(math.atan2(turn[1, 0], turn[0, 0])))
        orders = range(_MOST_TURNS // own * own, own, -own)
        likely = (n for n in orders if mismatch_under(detail, _about(centre, turned(math.tau / n))) < _WORST_DIP)
        order = next((n for n in likely if test(_about(centre, turned(math.tau / n))) is not None), own)
    linears = [turned(math.tau * step / order) for step in range(order)]
    for mirror in mirrors:
        through = centre if order > 1 else (centre + mirror[:2] @ (*centre, 1)) / 2
        angle = math.atan2(mirror[1, 0], mirror[0, 0])
        for step in (_MIRROR_STEP / 2, _MIRROR_STEP / 6, _MIRROR_STEP / 18)[: 3 if rigid else 2]:
            near = angle + np.radians(step) * np.array([0, -1, 1, -2, 2])
            angle = min(near, key=lambda each: mismatch_under(detail, _about(through, turned(each, mirror=True))))
        if (flip := test(_about(through, turned(angle, mirror=True)))) is not None:
            centre = centre if order > 1 else (through + flip[:2] @ (*through, 1)) / 2
            linears += [linear @ flip[:2, :2] for linear in linears]
    return Group(np.zeros((2, 0)), np.array([_about(centre, linear) for linear in linears]))

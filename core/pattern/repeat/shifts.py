"""The one or two shortest shifts under which a flat picture repeats."""

import numpy as np

from core.pattern.motif import affine
from core.pattern.repeat.compare import Comparison, Detail, dips, mismatch_under, refined
from core.system.arrays import Floats

_LEAST_OVERLAP = 0.1
_SHORTEST = 4
_WORST_DIP = 0.8
_LEAST_SHARE = 0.5
_MOST_TRIED = 5


def candidates(detail: Detail) -> tuple[Floats, Floats, Floats]:
    """Shifts (N, 2), shortest first; their mismatches; and the share of the picture that bears each out."""
    mismatch, overlap = detail.mismatches(detail)
    shifts, depths = dips(mismatch, (overlap > _LEAST_OVERLAP) & (mismatch < _WORST_DIP))
    lengths = np.linalg.norm(shifts, axis=1)
    order = np.argsort(lengths, kind="stable")
    order = order[(lengths[order] >= _SHORTEST - 0.5) & (shifts[order] @ (0.01, 1) > 0)]
    columns, rows = np.rint(shifts[order] + np.divide(mismatch.shape[::-1], 2)).astype(int).T
    return shifts[order], depths[order], overlap[rows, columns]


def find_shifts(detail: Detail, slack: float = 0.7) -> Floats:
    """As columns: two for a lattice, one for a border, or none. `slack` allows for cloth that is not yet straight."""
    shifts, depths, overlaps = candidates(detail)
    found: list[Floats] = []
    left = np.ones(len(shifts), bool)
    for _ in range(_MOST_TRIED):
        if len(found) == 2 or not left.any():
            break
        # A motif that only nearly repeats, in another colour say, does worse than the true repeat does.
        best = (depths + 0.002 / overlaps)[left].min()
        shift = shifts[np.argmax(left & (depths <= best + slack * min(best, 0.2 * (1 - best)) + 0.006))]
        if not _repeats(detail, shift):
            left &= np.linalg.norm(shifts - shift, axis=1) > 4
            continue
        found.append(shift)
        left &= np.abs(shifts @ (shift[1], -shift[0])) > np.linalg.norm(shift) * (
            2 + 0.06 * np.linalg.norm(shifts, axis=1)
        )
    if len(found) == 1:
        # Any shift along a straight edge matches, and makes no border.
        whole, part = (mismatch_under(detail, affine(np.eye(2), share * found[0])) for share in (1, 0.37))
        found = found if part > whole + 0.02 else []
    return _tidied(found)


def exact(detail: Detail, shift: Floats) -> Floats:
    """Measured over ever more repeats, so that the error does not add up across the picture."""
    most = max(1, int(0.6 / np.abs(shift / detail.size).sum()))
    for repeats in sorted({min(most, 4), most}):
        shift = refined(detail, affine(np.eye(2), shift * repeats))[:2, 2] / repeats
    return shift


def _repeats(detail: Detail, shift: Floats) -> bool:
    """A short shift leaves any soft picture much as it was, so it must go on repeating."""
    times = max(1, round(0.12 / np.abs(shift / detail.size).sum()))
    return Comparison.of(detail, detail.moved(affine(np.eye(2), times * shift))).share() > _LEAST_SHARE


def _tidied(found: list[Floats]) -> Floats:
    """Reduced, and pointing right or down. Any shift along stripes repeats them, so theirs is made a square."""
    found.sort(key=lambda shift: float(shift @ shift))
    if found and np.linalg.norm(found[0]) < _SHORTEST + 1.5:
        along = found[0] / np.linalg.norm(found[0])
        across = [shift - along * (along @ shift) for shift in found[1:]]
        found = [each for shift in across for each in (along * np.linalg.norm(shift), shift)]
    elif len(found) == 2:
        found[1] = found[1] - found[0] * np.rint(found[0] @ found[1] / (found[0] @ found[0]))
    return np.reshape([shift * np.sign(shift[np.abs(shift).argmax()]) for shift in found], (-1, 2)).T

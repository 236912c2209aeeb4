"""Finds lines a pixel wide where they run through dots, which a page at half its size no longer shows."""

import math

import numpy as np

from core.system.arrays import Pixels
from core.system.threads import in_shares, inline, kernel

_INK = 100
_REACH = 11
"""A hairline is unbroken this far either way, which is past the next dot of any usual tone."""
_LEAST_THIN = 9
"""Of its pixels there. A row of dots that touch is thin only where they do."""


def add_hairlines(darkness: Pixels, dotted: Pixels, lines: Pixels) -> None:
    """Copies them from `darkness` into `lines`. `dotted` is not 0 where they are looked for, and has any size."""
    in_shares(_scan, darkness, dotted, lines)


@inline
def _is_thin(darkness: Pixels, row: int, column: int) -> bool:
    return bool(max(darkness[row - 1, column], darkness[row + 1, column]) <= _INK)


@inline
def _nearest_ink(darkness: Pixels, row: int, column: int, slope: float, step: int) -> int:
    """The row, so many columns along a line, in which it has ink. -1 if there is none within a pixel."""
    exact = row + slope * step
    near = math.floor(exact + 0.5)
    other = near + (1 if exact > near else -1)
    return near if darkness[near, column + step] > _INK else other if darkness[other, column + step] > _INK else -1


@inline
def _thin_steps(darkness: Pixels, row: int, column: int, slope: float) -> int:
    count = 0
    for step in range(-_REACH, _REACH + 1):
        count += _is_thin(darkness, _nearest_ink(darkness, row, column, slope, step), column + step)
    return count


@inline
def _follow(darkness: Pixels, lines: Pixels, row: int, column: int) -> None:
    """If a straight line that is nearer level than upright runs through that pixel, copy it."""
    for rise in range(-_REACH, _REACH + 1):
        slope, reach = rise / _REACH, 1
        while reach <= _REACH and (
            _nearest_ink(darkness, row, column, slope, reach) >= 0
            and _nearest_ink(darkness, row, column, slope, -reach) >= 0
        ):
            reach += 1
        if reach > _REACH and _thin_steps(darkness, row, column, slope) >= _LEAST_THIN:
            for step in range(-_REACH // 2, _REACH // 2 + 1):
                found = _nearest_ink(darkness, row, column, slope, step)
                lines[found, column + step] = darkness[found, column + step]
            return


@kernel
def _scan(share: int, shares: int, darkness: Pixels, dotted: Pixels, lines: Pixels) -> None:
    height, width = darkness.shape
    margin, cells = _REACH + 3, np.arange(width) * dotted.shape[1] // width
    for row in range(margin + share, height - margin, shares):
        looked_at = dotted[row * len(dotted) // height]
        for column in range(margin, width - margin):
            if darkness[row, column] > _INK and looked_at[cells[column]]:
                if _is_thin(darkness, row, column):
                    _follow(darkness, lines, row, column)
                elif _is_thin(darkness.T, column, row):
                    _follow(darkness.T, lines.T, column, row)

"""Spreads an artist's marks over their areas."""

import cv2
import numpy as np

from core.flats import marked_flats, means
from core.manga.areas import Areas
from core.media.pixels import lab
from core.system.arrays import Bools, Floats, Ints, Pixels
from core.system.threads import in_shares, kernel

_MOST_SAMPLES = 400
# A few marks speak for their own areas. From the first count to the second, they come to speak for like tones too.
_FEW_MARKS, _MANY_MARKS = 12, 40
# A mark's lightness is taken as the page's own if they differ by less than this.
_SAME_LIGHTNESS = 12


def spread(areas: Areas, marks: Pixels) -> tuple[Floats, Floats]:
    """What the marks ask of each pixel (a change of lightness, and CIELAB a and b), and how firmly, from 0 to 1."""
    counted, count = marked_flats(areas.labels, marks[..., 3] > 0, areas.lines < 0.5)
    if not counted.any():
        return np.zeros((*counted.shape, 3), np.float32), np.zeros(counted.shape, np.float32)
    y, x = np.nonzero(counted)
    colours = lab(marks[y, x, None, :3])[:, 0]
    tone = np.dstack([cv2.blur(areas.density, (5, 5)), areas.code])
    group = _groups(x, y, areas.labels[y, x], colours, max(areas.size) // 48 + 1)
    samples = means(group, np.column_stack([x, y, tone[y, x], colours]))
    first = np.unique(group, return_index=True)[1]
    owners = np.column_stack([areas.labels[y, x][first], areas.enclosures[y, x][first]])
    change = samples[:, 5] - 100 * (1 - samples[:, 2])
    samples[:, 5] = change * (np.abs(change) / _SAME_LIGHTNESS - 1).clip(0, 1)
    crowd = float(np.clip((count - _FEW_MARKS) / (_MANY_MARKS - _FEW_MARKS), 0, 1))
    wanted = np.empty((*counted.shape, 3), np.float32)
    planes = areas.labels, areas.enclosures, tone
    # Marks in very many colours and areas cannot be grouped down, and the largest groups speak for them.
    kept = np.argsort(-np.bincount(group), kind="stable")[: 4 * _MOST_SAMPLES]
    in_shares(_blend, wanted, *planes, *(np.ascontiguousarray(each[kept].T) for each in (samples, owners)), crowd)
    return wanted, np.where(_reached(areas, owners)[areas.labels], 1, np.float32(crowd))


def _groups(x: Ints, y: Ints, labels: Ints, colours: Floats, cell: int) -> Ints:
    """Marked pixels of one colour, near each other in one area, become one sample."""
    shade = (colours // 24 + 8).astype(np.int64) @ [1, 32, 1024]
    while True:
        place = (y // cell * 64 + x // cell) * 32768 + shade
        kinds, group = np.unique(place * (int(labels.max()) + 1) + labels, return_inverse=True)
        if len(kinds) <= _MOST_SAMPLES or cell > max(x.max(), y.max()):
            return group.astype(np.int32)
        cell *= 2


def _reached(areas: Areas, owners: Ints) -> Bools:
    """The marked areas, and the smaller ones inside the same lines: a face's shadow, but not the sky behind it."""
    sizes = np.bincount(areas.labels.ravel())
    largest = np.zeros(areas.enclosures.max() + 1, np.float32)
    np.maximum.at(largest, owners[:, 1], sizes[owners[:, 0]])
    reached = means(areas.labels, 0.7 * largest[areas.enclosures] > sizes[areas.labels])[:, 0] > 0.5
    reached[owners[:, 0]] = True
    return reached


@kernel
def _blend(
    share: int, shares: int, wanted: Floats, labels: Ints, enclosures: Ints, tone: Floats, samples: Floats,
    owners: Ints, crowd: float,
) -> None:  # fmt: skip
    """Each pixel takes the samples that are near it, like it in tone, and within its own lines."""
    height, width = labels.shape
    one, reach = np.float32(1), np.float32((22 / max(height, width)) ** 2)
    enclosed, apart = np.float32(1e-4 + 0.35 * crowd), np.float32(1e-9 + 0.25 * crowd)
    for y in range(share, height, shares):
        for x in range(width):
            total = light = a = b = np.float32(1e-30)
            for n in range(samples.shape[1]):
                distance = ((samples[0, n] - np.float32(x)) ** 2 + (samples[1, n] - np.float32(y)) ** 2) * reach
                weave = (samples[3, n] - tone[y, x, 1]) ** 2 + (samples[4, n] - tone[y, x, 2]) ** 2
                unlike = (one + np.float32(80) * (samples[2, n] - tone[y, x, 0]) ** 2) * (one + np.float32(6) * weave)
                own = owners[0, n] == labels[y, x]
                weight = one if own else enclosed if owners[1, n] == enclosures[y, x] else apart
                weight /= (unlike * unlike) * (one + distance) * np.sqrt(one + distance)
                total += weight
                light += weight * samples[5, n] * (one if own else one - np.float32(crowd))
                a += weight * samples[6, n]
                b += weight * samples[7, n]
            wanted[y, x, 0], wanted[y, x, 1], wanted[y, x, 2] = light / total, a / total, b / total

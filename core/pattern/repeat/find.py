"""From a picture to how it repeats. The cheap explanation, that it is flat and exact, is tried first."""

import itertools
from dataclasses import dataclass, replace

import cv2
import numpy as np

from core.media.pixels import to_bytes
from core.pattern.motif import affine, turned
from core.pattern.repeat import perspective
from core.pattern.repeat.compare import Comparison, Detail, blurred, mapped, mismatch_under, squared, warped
from core.pattern.repeat.group import Group, box_of, corners_of
from core.pattern.repeat.register import evenly_lit, registered
from core.pattern.repeat.sheet import Sheet, Window
from core.pattern.repeat.shifts import candidates, exact, find_shifts
from core.pattern.repeat.symmetry import find_moves
from core.system.arrays import Floats
from core.system.threads import parallel_map
from core.vector.inks.surface import spread

_SEARCH_AREA, _TILT_AREA = 512**2, 280**2
_CELLS = 6
"""So many repeats each way are copies enough."""
_MOST_TURN, _MOST_SHEAR = 0.27, 0.1
_NEARLY_SQUARE, _WORST_CLEAN = 0.04, 0.3


@dataclass(frozen=True)
class Repeat:
    """A design's symmetry, and where its copies are in a picture."""

    sheet: Sheet
    group: Group
    frame: Floats
    """(4, 2): the part of the design that is drawn from."""
    rigid: bool
    """The copies are exact, so the picture was never on paper."""
    tile: Floats | None = None
    """(4, 2), if the user chose it."""

    def unit(self) -> Floats:
        """The polygon that is drawn."""
        if self.tile is not None and len(self.group.moves) == 1:
            return self.tile
        return self.group.unit(self.frame)

    def cell(self) -> tuple[Floats, Floats]:
        """The tile's corner, and its sides as columns."""
        shifts = self.group.shifts
        if self.tile is not None:
            return self.tile[0], (self.tile[[1, 3]] - self.tile[0]).T
        if not shifts.size:
            return np.zeros(2), np.diag(self.sheet.size).astype(float)
        if shifts.shape[1] == 2:
            sides = self.group.tile
            corner = sides @ (self.unit() @ np.linalg.inv(sides).T).min(0)
            # Renderers lay a pattern's cell on whole pixels.
            multiples = np.arange(1, 4 if self.rigid and len(self.group.moves) > 1 else 2)[:, None, None] * sides
            is_whole = np.abs(multiples - np.rint(multiples)).max(1) < 0.1
            return np.rint(corner), sides * (1 + is_whole.argmax(0))
        # A border is as broad as the picture and its mirror image are together.
        axis = int(np.abs(shifts).argmax())
        sides = np.roll(np.column_stack([shifts, turned(np.pi / 2 - np.pi * axis) @ shifts]), axis, 1)
        reach = np.concatenate([mapped(move, self.unit()) for move in self.group.moves]) @ np.linalg.inv(sides).T
        corner, lengths = reach.min(0), np.ptp(reach, axis=0)
        corner[axis], lengths[axis] = (self.unit() @ np.linalg.inv(sides).T)[:, axis].min(), 1
        return sides @ corner, sides * lengths


def find_repeat(image: Floats) -> Repeat | None:
    """The shifts of premultiplied RGBA, and their symmetry."""
    sheet = Sheet(image)
    window = _window(sheet, _SEARCH_AREA)
    shifts = find_shifts(detail := sheet.detail(window))
    if (rigid := _rigid_shifts(sheet, window, detail, shifts)) is not None:
        return _with_symmetry(sheet, rigid, rigid=True)
    if (flattened := _flattened(sheet)) is not sheet:
        sheet, window = flattened, _window(flattened, _SEARCH_AREA)
        shifts = find_shifts(detail := sheet.detail(window))
    if not shifts.size:
        return None
    # Wear excuses a poor match. Clean art has none, and its straight edges match along themselves.
    if (
        _is_noiseless(image)
        and max(mismatch_under(detail, affine(np.eye(2), each)) for each in shifts.T) > _WORST_CLEAN
    ):
        return None
    # Once the cloth is pulled straight, a repeat can be told from a near one.
    group = Group(shifts * window.step)
    near = Window.around(_frame(sheet, group), _SEARCH_AREA)
    straight = registered(registered(sheet, group, near, far=False), group, near, far=True)
    if (again := find_shifts(_without_margins(straight.detail(near), group, near), slack=0.3)).shape[1] >= shifts.shape[
        1
    ]:
        shifts, window = again, near
    sheet, shifts = _upright(sheet, shifts * window.step)
    return _with_symmetry(sheet, shifts, rigid=False)


def exact_shifts(image: Floats) -> Floats | None:
    """Those of a picture that was never on paper."""
    window = _window(sheet := Sheet(image), _SEARCH_AREA)
    return _rigid_shifts(sheet, window, detail := sheet.detail(window), find_shifts(detail))


def find_rosette(image: Floats) -> Repeat | None:
    """The mirrors and turns of a single tile or medallion."""
    repeat = _with_symmetry(Sheet(image), np.zeros((2, 0)), _is_noiseless(image))
    return repeat if len(repeat.group.moves) > 1 else None


def given_repeat(image: Floats, corners: Floats) -> Repeat:
    """The tile with those corners, clockwise from the top left. Its neighbours count if they are copies of it."""
    lengths = np.linalg.norm(corners - np.roll(corners, -1, 0), axis=1)
    sides = np.diag((lengths[:2] + lengths[2:]) / 2)
    tile = corners_of(corners.mean(0) - sides.sum(1) / 2, sides)
    sheet = Sheet(image, cv2.findHomography(tile, corners)[0])
    window = Window.around(box_of(tile, sides.max()), _TILT_AREA)
    detail = sheet.detail(window)
    compared = [Comparison.of(detail, detail.moved(window.local(affine(np.eye(2), side)))) for side in sides]
    shifts = sides[:, [each.share() > 0.4 and each.weight.sum() > 0.02 * detail.energy.sum() for each in compared]]
    is_level = np.allclose(sheet.camera, np.eye(3), atol=1e-3) and _is_noiseless(image)
    rigid = is_level and _repeats_exactly(sheet, window, detail, shifts / window.step)
    frame = box_of(tile + np.sign(tile - tile.mean(0)) * 2 * np.abs(shifts).sum(1))
    frame = frame.clip(np.minimum(sheet.outline().min(0), tile[0]), np.maximum(sheet.outline().max(0), tile[2]))
    repeat = replace(_with_symmetry(sheet, sides, rigid, frame), tile=tile)
    # Where it has no neighbours, a mirror beside its middle would throw part of it away.
    drifts = [repeat.group.reduced(mapped(move, tile.mean(0)) - tile.mean(0)) for move in repeat.group.moves]
    return (
        repeat if shifts.size == 4 or np.abs(drifts).max() < 0.02 * sides.max() else replace(repeat, group=Group(sides))
    )


def _with_symmetry(sheet: Sheet, shifts: Floats, rigid: bool, frame: Floats | None = None) -> Repeat:
    frame = _frame(sheet, Group(shifts)) if frame is None else frame
    window = Window.around(frame, _SEARCH_AREA)
    if shifts.size and not rigid:
        sheet = registered(registered(sheet, Group(shifts), window, far=False), Group(shifts), window, far=True)
    near = Window.around(_frame(sheet, Group(shifts), 2.5, frame), _SEARCH_AREA / 2)
    coarse = near if shifts.size else Window(near.origin, near.step * 3, (near.size[0] // 3 + 1, near.size[1] // 3 + 1))
    detail = sheet.detail(near)
    found = find_moves(detail, sheet.detail(coarse) if coarse is not near else detail, shifts / near.step, rigid)
    group = Group(shifts, near.matrix @ found.moves @ np.linalg.inv(near.matrix))
    if not rigid and (shifts.size or len(group.moves) > 1):
        for _ in range(2 * (len(group.moves) > 1)):
            sheet = registered(sheet, group, window, far=True)
        sheet = evenly_lit(sheet, group, Window.around(frame, _TILT_AREA))
    return Repeat(sheet, group, frame, rigid)


def _window(sheet: Sheet, area: float) -> Window:
    """Over the picture, less what perspective has drawn out far."""
    return Window.around(sheet.outline().clip(-0.15 * np.array(sheet.size), 1.15 * np.array(sheet.size)), area)


def _frame(sheet: Sheet, group: Group, cells: float = _CELLS, within: Floats | None = None) -> Floats:
    """The picture, or a few cells from the middle of it."""
    whole = _window(sheet, np.inf)
    frame = corners_of(whole.origin, np.diag(whole.size)) if within is None else within
    reach = np.maximum(cells / 2 * np.abs(group.shifts).max(1, initial=0), 80)
    if group.shifts.shape[1] < 2:
        along = np.abs(group.shifts).sum(1)
        reach = np.where(along > 0.9 * np.linalg.norm(along), reach, np.inf)
    return frame.clip(frame.mean(0) - reach, frame.mean(0) + reach)


def _is_noiseless(image: Floats) -> bool:
    """Much of what lies near its edges is exactly even, as no scan or JPEG is."""
    ranges = spread(to_bytes(image[:: 1 + image.shape[0] // 600, :: 1 + image.shape[1] // 1200]), 3)
    return bool((ranges[cv2.dilate(ranges, np.ones((7, 7))) > 20] == 0).sum() > 0.03 * (ranges > 20).sum())


def _rigid_shifts(sheet: Sheet, window: Window, detail: Detail, shifts: Floats) -> Floats | None:
    if not shifts.size:
        return None
    shifts = np.transpose(parallel_map(lambda shift: exact(detail, shift), shifts.T))
    return _tidied(shifts * window.step, sheet.size) if _repeats_exactly(sheet, window, detail, shifts) else None


def _repeats_exactly(sheet: Sheet, window: Window, detail: Detail, shifts: Floats) -> bool:
    """Whether most of the picture's colours, and not only its detail, are the same some repeats away."""
    pixels = cv2.GaussianBlur(sheet.read(window.matrix, window.size)[0], (0, 0), 1.5)
    # A renderer may place an edge to a quarter of a pixel only.
    allowed = blurred(squared(pixels - blurred(pixels, 5)), 5) * (0.025 if _is_noiseless(sheet.image) else 0.004)
    for shift in shifts.T:
        move = affine(np.eye(2), shift * max(1, int(0.3 / np.abs(shift / window.size).sum())))
        same = blurred(squared(pixels - warped(pixels, move, window.size, cv2.INTER_CUBIC)), 5) < allowed + 1e-5
        weight = detail.energy * detail.moved(move).seen
        if weight[same].sum() < 0.6 * weight.sum():
            return False
    return True


def _without_margins(detail: Detail, group: Group, window: Window) -> Detail:
    """Less the broad parts that do not repeat, which make long shifts look worse than short ones."""
    radius, kept = 0.02 * np.sqrt(detail.seen.size), detail.seen > 0
    for shift in group.shifts.T / window.step:
        ways = [Comparison.of(detail, detail.moved(affine(np.eye(2), way * shift)), rigid=True) for way in (1, -1)]
        kept &= (
            blurred(np.maximum(*(each.trust for each in ways)), radius)
            > 0.4 * blurred(np.maximum(*(each.weight for each in ways)), radius) - 1e-3
        )
    return Detail(detail.values * kept[..., None], kept.astype(np.float32))


def _flattened(sheet: Sheet) -> Sheet:
    """As if seen square on, if it then repeats better."""

    def likeness(each: Sheet) -> float:
        _, depths, overlaps = candidates(each.detail(_window(each, _TILT_AREA)))
        return float(np.sort((1 - depths) ** 2 * np.sqrt(overlaps))[-12:].sum())

    lines = perspective.horizons(sheet.detail(_window(sheet, _TILT_AREA)))
    lines += perspective.far_horizon(sheet.detail(_window(sheet, _SEARCH_AREA)))
    tilted = [sheet.moved(perspective.untilted(line, sheet.size)) for line in lines]
    return max([sheet, *tilted], key=lambda each: likeness(each) * (1.15 if each is sheet else 1)) if tilted else sheet


def _upright(sheet: Sheet, shifts: Floats) -> tuple[Sheet, Floats]:
    """Turned and sheared, so that a repeat or a border that lies nearly upright does so exactly."""
    sums = np.array([n for n in itertools.product(range(-2, 3), repeat=shifts.shape[1]) if any(n)]) @ shifts.T
    angles, lengths = np.arctan2(sums[:, 1], sums[:, 0]), np.linalg.norm(sums, axis=1)
    if shifts.shape[1] == 1:
        turn = (angles[0] + np.pi / 4) % (np.pi / 2) - np.pi / 4
        linear = turned(turn)
    else:
        cell, linears = abs(np.linalg.det(shifts)), []
        for i, j in itertools.product(*(np.flatnonzero(np.abs(angles - axis) < _MOST_TURN) for axis in (0, np.pi / 2))):
            if abs(angles[j] - angles[i] - np.pi / 2) < _MOST_SHEAR and lengths[i] * lengths[j] < 2.1 * cell:
                sides = lengths[[i, j]]
                # The lens is only guessed, and tiles are mostly square.
                is_square = sheet.camera[2, :2].any() and abs(np.log(sides[0] / sides[1])) < _NEARLY_SQUARE
                linears.append((sides.prod(), sums[[i, j]].T / (sides.mean() if is_square else sides)))
        linear = min(linears, key=lambda each: each[0])[1] if linears else np.eye(2)
    centre = np.divide(sheet.size, 2)
    return sheet.moved(affine(linear, centre - linear @ centre)), np.linalg.solve(linear, shifts)


def _tidied(shifts: Floats, size: tuple[int, int]) -> Floats:
    """Halves of pixels, and upright sums, where the difference would not show across the picture."""
    slack = 0.1 * np.linalg.norm(shifts, axis=0) / max(size)
    shifts = np.where(np.abs(shifts - np.rint(2 * shifts) / 2) < slack, np.rint(2 * shifts) / 2, shifts)
    sums = sorted(itertools.product(range(-4, 5), repeat=shifts.shape[1]), key=lambda n: np.abs(n).sum())[1:]
    for row in shifts:
        steps = next((np.array(n) for n in sums if abs(row @ n) * max(size) < 0.25 * np.linalg.norm(shifts @ n)), None)
        if steps is not None:
            row -= steps * (row @ steps) / (steps @ steps)
    return shifts

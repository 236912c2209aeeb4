"""Draws made-up flats and doodles as the reader sees them, each with what every mark and every place is."""

import string
from dataclasses import dataclass

import cv2
import numpy as np

from core.garment.frame import FILL, FINE, SIDE, Line, Piece
from core.system.arrays import Floats, Ints, Pixels
from training.garment import bottoms, sketches, tops
from training.garment.doodles import doodle
from training.garment.drafting import Cloth, Draft, Mark, Path, beside, evenly, length

_LARGE = 2 * FINE
UNSURE = len(Piece)
"""The piece of a doodle: some part of the garment."""


@dataclass(frozen=True)
class _Pen:
    width: float
    darkness: float


class _Sheet:
    """Ink is drawn at twice the reader's size, and the truth at the sizes of its outputs."""

    def __init__(self) -> None:
        self.ink, self.lines = np.zeros((2, _LARGE, _LARGE), np.uint8)
        self.pieces, self.grain = np.zeros((_LARGE, _LARGE), np.uint8), np.zeros((SIDE, SIDE), np.uint8)

    def stroke(self, paths: list[Path], pen: _Pen, line: Line, closed: bool = False) -> None:
        points, width = list(map(_fixed, paths)), max(1, round(pen.width))
        cv2.polylines(self.ink, points, closed, 255 * pen.darkness, width, cv2.LINE_AA if width > 1 else cv2.LINE_8, 3)
        cv2.polylines(self.lines, points, closed, int(line), width + 2, shift=3)

    def fill(self, outline: Path, ink: float, line: Line, piece: int | None = None) -> None:
        for plane, value in ((self.ink, 255 * ink), (self.lines, line), (self.pieces, piece)):
            if value is not None:
                cv2.fillPoly(plane, [_fixed(outline)], int(value), shift=3)


def example(seed: list[int]) -> tuple[Pixels, Pixels, Pixels, Pixels]:
    """Darkness and lines at `FINE`; pieces, and the grain's angle from upright in 256ths of a half turn, at `SIDE`."""
    rng, sheet = np.random.default_rng(seed), _Sheet()
    draft = Draft(rng)
    (tops.top, bottoms.trousers, bottoms.skirt)[rng.choice(3, p=(0.66, 0.23, 0.11))](draft)
    by_hand = rng.random() < 0.42
    _draw(sheet, _placed(draft, by_hand), rng, by_hand)
    if by_hand and rng.random() < 0.6:
        sheet = _doodled(sheet, rng)
    _annotate(sheet, rng)
    return _scanned(sheet.ink, rng), sheet.lines[::2, ::2].copy(), sheet.pieces[1::4, 1::4].copy(), sheet.grain


def _fixed(path: Path) -> Ints:
    return (np.column_stack([path.real, path.imag]) * 8).astype(np.int32)


def _placed(draft: Draft, by_hand: bool) -> list[Cloth | Mark]:
    """In pixels, stretched, and less regular."""
    rng = draft.rng
    aspect, lean = (
        rng.lognormal(0, 0.12 + 0.12 * by_hand) * rng.choice([1, -1]),
        np.exp(1j * rng.normal(0, 0.01 + 0.04 * by_hand)),
    )
    waves, phases = rng.normal(0, 1.6, (2, 6)), rng.uniform(0, 6.3, 6)
    heights = rng.normal(0, 1, (6, 2)) @ (1, 1j) * (rng.uniform(0.01, 0.06) if by_hand else rng.choice([0, 0, 0.02]))

    def warped(path: Path) -> Path:
        path = path + np.sin(np.column_stack([path.real, path.imag]) @ waves + phases) @ heights
        return (path.real * aspect + 1j * path.imag) * lean

    cloth = warped(np.concatenate([item.outline for item in draft.items if isinstance(item, Cloth)]))
    low, high = (complex(each(cloth.real), each(cloth.imag)) for each in (np.min, np.max))
    zoom = (
        FILL
        * _LARGE
        / max((high - low).real, (high - low).imag)
        * (rng.uniform(0.6, 1) if rng.random() < 0.15 else rng.uniform(0.97, 1.02))
    )
    shift = _LARGE / 2 * (1 + 1j) - zoom * (low + high) / 2 + complex(*rng.normal(0, 6, 2))

    def moved(path: Path) -> Path:
        return warped(path) * zoom + shift

    return [
        Cloth(moved(item.outline), item.piece, None if item.spine is None else moved(item.spine))
        if isinstance(item, Cloth)
        else Mark(moved(item.path), item.line, item.size * zoom)
        for item in draft.items
    ]


def _draw(sheet: _Sheet, items: list[Cloth | Mark], rng: np.random.Generator, by_hand: bool) -> None:
    edge = _Pen(float(np.exp(rng.uniform(0.3, 2.1))), rng.uniform(0.75, 1))

    def other(thinnest: float, faint: float) -> _Pen:
        return (
            edge
            if by_hand
            else _Pen(
                edge.width * rng.uniform(thinnest, 1.1),
                rng.uniform(0.22, 0.6) if rng.random() < faint else edge.darkness,
            )
        )

    pens = {
        Line.SEAM: other(0.5, 0.3),
        Line.STITCH: other(0.25, 0.15),
        Line.FOLD: other(0.3, 0.65),
        Line.BUTTON: other(0.4, 0.25),
    }
    left_out = {
        line for line in Line if rng.random() < (0.85 if line == Line.STITCH and by_hand else 0.35 if by_hand else 0.1)
    }
    tints = rng.uniform(0.1, 0.45, len(Piece)) * (rng.random(len(Piece)) < 0.5) * (rng.random() < 0.2)
    dash, looks = rng.uniform(3, 9) + edge.width, rng.random(4)
    if not by_hand and rng.random() < 0.35:  # Dashes from the outline's own pen, whose round ends all but touch.
        edge = pens[Line.STITCH] = _Pen(max(edge.width, rng.uniform(2.5, 6)), edge.darkness)
        dash = edge.width * rng.uniform(1.3, 2.3)
    joins = other(0.5, 0.25)
    for item in items:
        if isinstance(item, Cloth):
            sheet.fill(item.outline, tints[item.piece], Line.NONE, item.piece)
            sheet.stroke(
                [item.outline], joins if item.piece in (Piece.BODY, Piece.SLEEVE) else edge, Line.SEAM, closed=True
            )
            _lay_grain(sheet.grain, item)
        elif item.line == Line.BUTTON:
            _button(sheet, item, pens[Line.BUTTON], looks)
        elif item.line in (Line.ZIP, Line.CORD):
            _strip(sheet, item, pens[Line.BUTTON], looks)
        elif item.line not in left_out:
            _line(sheet, item, pens[item.line], dash, looks)
    outlines = cv2.findContours((sheet.pieces > 0).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    sheet.stroke(
        [each[:, 0] @ (1, 1j) for each in outlines],
        _Pen(edge.width * rng.choice([1, 1, 1.6]), edge.darkness),
        Line.SEAM,
        True,
    )
    for _ in range(rng.poisson(4) if by_hand else rng.poisson(0.25)):
        if len(inked := np.argwhere(sheet.lines[::8, ::8] == Line.SEAM)):
            gap = (8 * inked[rng.integers(len(inked))][::-1]).tolist(), int(rng.uniform(5, 45 if by_hand else 14))
            for plane in (sheet.ink, sheet.lines):
                cv2.circle(plane, *gap, 0, -1)


def _lay_grain(grain: Pixels, cloth: Cloth) -> None:
    rows, columns = np.nonzero(cv2.fillPoly(np.zeros_like(grain), [_fixed(cloth.outline / 4)], 1, shift=3))
    if cloth.spine is None:
        grain[rows, columns] = 0
        return
    spine = evenly(cloth.spine / 4, 16)
    heading = np.gradient(spine) * (1j if cloth.piece in (Piece.BAND, Piece.COLLAR) else 1)
    nearest = np.abs((columns + 1j * rows).astype(np.complex64)[:, None] - spine.astype(np.complex64)).argmin(1)
    grain[rows, columns] = np.rint(np.angle(heading / 1j) / np.pi * 256).astype(int)[nearest] % 256


def _line(sheet: _Sheet, mark: Mark, pen: _Pen, dash: float, looks: Floats) -> None:
    points = evenly(mark.path, max(3, int(length(mark.path) / (dash / 3 if mark.line == Line.STITCH else 5))))
    x, y = (each.astype(int).clip(0, _LARGE - 1) for each in (points.real, points.imag))
    shows = sheet.pieces[y, x] > 0
    if mark.line == Line.STITCH:
        period = 4 + int(3 * looks[0] ** 2)
        # A fine row of stitches can run together into a thin line.
        shows &= np.arange(len(points)) % period < period - (looks[1] > 0.08) - (looks[1] > 0.6)
    runs = np.split(points, np.flatnonzero(np.diff(shows)) + 1)[int(not shows[0]) :: 2]
    if mark.line == Line.FOLD and looks[2] < 0.35:
        sheet.stroke(runs, _Pen(1, 0.7 * pen.darkness), mark.line)
        runs = [run[len(run) // 6 : -len(run) // 4] for run in runs]
    sheet.stroke([run for run in runs if len(run) > 1], pen, mark.line)


def _button(sheet: _Sheet, mark: Mark, pen: _Pen, looks: Floats) -> None:
    ring, pen = (
        mark.size * np.exp(1j * np.linspace(0, 2 * np.pi, 20)),
        _Pen(min(pen.width, mark.size / 2), pen.darkness),
    )
    if looks[0] < 0.2:
        sheet.stroke([mark.path + mark.size * np.array([0, 2.6])], _Pen(2, pen.darkness), Line.STITCH)
    sheet.fill(mark.path + ring, pen.darkness * (looks[3] < 0.2), Line.BUTTON)
    sheet.stroke([mark.path + ring, *[mark.path + 0.65 * ring] * bool(looks[3] > 0.85)], pen, Line.BUTTON)
    holes = 0.4 * ring[[2, 7, 12, 17] if looks[3] < 0.5 else [0, 10]]
    if 0.3 < looks[3] < 0.7:
        sheet.stroke([mark.path + hole + 0.08 * ring for hole in holes], _Pen(2, pen.darkness), Line.BUTTON)


def _strip(sheet: _Sheet, mark: Mark, pen: _Pen, looks: Floats) -> None:
    """A zip or a cord."""
    left, right = beside(mark.path, mark.size), beside(mark.path, -mark.size)
    outline, thin = np.append(left, right[::-1]), _Pen(min(pen.width, max(1, mark.size)), pen.darkness)
    if mark.line == Line.CORD and looks[1] < 0.3:
        sheet.stroke([mark.path], _Pen(pen.width + 1, pen.darkness), Line.CORD)
        return
    sheet.fill(outline, pen.darkness * (looks[2] < 0.25), mark.line)
    sheet.stroke([outline], thin, mark.line, closed=True)
    if mark.line == Line.CORD:
        sheet.stroke([np.array([left[-6], right[-6]])], thin, mark.line)
        return
    count = int(length(mark.path) / (3 + 6 * looks[0])) + 2
    teeth = np.stack([evenly(left, count), evenly(right, count)], 1)
    sheet.stroke(
        list(teeth) if looks[1] < 0.7 else [teeth[np.arange(count), np.arange(count) % 2]],
        _Pen(1 + looks[3] * 2, pen.darkness),
        mark.line,
    )
    pull = mark.path[1] + (mark.size + 3) * np.array([-0.8, 0.8, 1 + 4j, -1 + 4j])
    sheet.fill(pull, 0, mark.line)
    sheet.stroke([pull], thin, mark.line, closed=True)


def _doodled(flat: _Sheet, rng: np.random.Generator) -> _Sheet:
    """A crude outline, and perhaps some lines across it."""
    outline, sheet = doodle(rng, sketches.outline_of(flat.pieces[::4, ::4] > 0)), _Sheet()
    pen = _Pen(float(np.exp(rng.uniform(1, 2.9))), 1)

    def large(path: Floats) -> Path:
        return np.asarray(4 * path @ (1, 1j), complex)

    sheet.fill(large(outline), 0, Line.NONE, UNSURE)
    sheet.stroke([large(each) for each in sketches.strokes(rng, outline, 0.9)], pen, Line.SEAM)
    for line, paths in sketches.trimmings(rng, outline, sketches.filled(outline)) if rng.random() < 0.55 else ():
        for path in (large(each) for each in sketches.wobbled(rng, paths, 0.8, 30) if len(each) > 1):
            if line == Line.BUTTON:
                sheet.fill(path, 0, line)
            sheet.stroke([path], pen, line)
    return sheet


def _annotate(sheet: _Sheet, rng: np.random.Generator) -> None:
    for _ in range(rng.poisson(2) * (rng.random() < 0.3)):
        notes, start = np.zeros_like(sheet.ink), rng.integers(0, _LARGE, 2)
        is_faint, is_on_cloth = rng.random() < 0.4, sheet.pieces[start[1], start[0]] > 0
        words = "".join(rng.choice(list(string.ascii_letters + "ooOO0©  "), rng.integers(3, 14)))
        cv2.putText(
            notes,
            words,
            start.tolist(),
            int(rng.choice([0, 2, 3, 7])),
            rng.uniform(0.6, 4 if is_faint else 1.5),
            255,
            int(rng.integers(1, 9 if is_faint else 4)),
        )
        if not (is_faint or is_on_cloth) and rng.random() < 0.6:
            end = (start + (_LARGE / 2 - start) * rng.uniform(0.2, 0.7)).astype(int)
            cv2.arrowedLine(notes, start.tolist(), end.tolist(), 255, int(rng.integers(1, 4)), tipLength=0.08)
        darkness = (notes * (rng.uniform(0.08, 0.3) if is_faint else 0.9)).astype(np.uint8)
        # Dark lettering on the cloth is embroidery.
        sheet.lines[(cv2.dilate(notes, None) > 0) & (sheet.lines == 0)] = (
            Line.STITCH if is_on_cloth and not is_faint else Line.NOTE
        )
        np.maximum(sheet.ink, darkness, out=sheet.ink)


def _scanned(ink: Pixels, rng: np.random.Generator) -> Pixels:
    """As the tool prepares a picture: broad fills are taken for paper."""
    small = cv2.resize(ink, (FINE, FINE), interpolation=cv2.INTER_AREA)
    side = int(rng.uniform(5, 14))
    fills = cv2.morphologyEx(cv2.medianBlur(small[::2, ::2], 3), cv2.MORPH_OPEN, np.ones((side, side))).clip(0, 120)
    darkness = (small - cv2.resize(cv2.dilate(fills, None), small.shape).astype(np.float32)).clip(0)
    darkness = cv2.GaussianBlur(darkness, (0, 0), rng.uniform(0.25, 0.9))
    if rng.random() < 0.2:
        grain = rng.standard_normal(darkness.shape, np.float32)
        darkness = darkness * (1 + 0.25 * cv2.blur(grain, (2, 2))) + rng.uniform(0, 14) * grain
    return (
        (darkness * 255 / max(60, np.percentile(darkness[darkness > 15], 90) if darkness.max() > 15 else 1))
        .clip(0, 255)
        .astype(np.uint8)
    )

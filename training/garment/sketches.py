"""Outlines and lines in the generator's square: traced, simplified or wobbly, and with gaps."""

import cv2
import numpy as np
from scipy import ndimage

from core.garment.frame import SIDE, Line
from core.system.arrays import Bools, Floats, Pixels


def outline_of(mask: Bools) -> Floats:
    """The silhouette's edge, as evenly spaced points."""
    edge = max(cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)
    return ndimage.gaussian_filter1d(edge[:, 0].astype(np.float32), 1.5, axis=0, mode="wrap")[::2]


def evenly(polygon: Floats) -> Floats:
    """A closed path with a point every two pixels."""
    closed = np.vstack([polygon, polygon[:1]])
    along = np.concatenate([[0], np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum()])
    steps = np.arange(0, max(along[-1], 8), 2)
    return np.column_stack([np.interp(steps, along, closed[:, axis]) for axis in (0, 1)])


def simplified(outline: Floats, tolerance: float, rounding: float) -> Floats:
    """Straight runs between corners, as a hand or a technical flat draws them."""
    corners = cv2.approxPolyDP(outline.astype(np.float32), tolerance, True)[:, 0]
    return ndimage.gaussian_filter1d(evenly(corners), rounding, axis=0, mode="wrap")


def wobbled(rng: np.random.Generator, paths: list[Floats], amount: float, wavelength: float) -> list[Floats]:
    """The paths moved by one smooth field, so that lines that met still meet."""
    waves, phases = rng.normal(0, 2 * np.pi / wavelength, (2, 6)), rng.uniform(0, 6.3, 6)
    heights = rng.normal(0, amount / 1.7, (6, 2))
    return [path + np.sin(path @ waves + phases) @ heights for path in paths]


def with_gaps(rng: np.random.Generator, outline: Floats, share: float, gaps: int) -> list[Floats]:
    """What is left of a closed path once that share of it is erased."""
    outline = np.roll(outline, rng.integers(len(outline)), axis=0)
    if share == 0:
        return [np.vstack([outline, outline[:1]])]
    lengths = np.column_stack([rng.dirichlet([2] * gaps) * (1 - share), rng.dirichlet([2] * gaps) * share])
    return np.split(outline, (lengths.ravel().cumsum()[:-1] * len(outline)).astype(int))[::2]


def trimmings(rng: np.random.Generator, outline: Floats, mask: Bools) -> list[tuple[Line, list[Floats]]]:
    """Lines that designers draw and photos hardly show: necklines, plackets, buttons, pockets, hems and panels."""
    (left, top), (right, bottom) = outline.min(0), outline.max(0)
    middle, turn = (left + right) / 2 + rng.normal(0, 3), np.linspace(0, 2 * np.pi, 41)
    ring, paths = np.column_stack([np.cos(turn), np.sin(turn)]), []
    buttons: list[Floats] = []
    for kind in rng.integers(7, size=rng.integers(1, 7)):
        place = rng.uniform([left, top], [right, bottom])
        if kind == 0:
            neck = ring / np.linalg.norm(ring, rng.choice([1, 2]), axis=1, keepdims=True) * rng.uniform(14, 42, 2)
            paths += [[middle, top] + neck * scale for scale in (1, 1.25)[: rng.integers(1, 3)]]
        elif kind == 1:
            end = rng.choice([bottom, top + rng.uniform(30, 90)])
            paths += [np.linspace([x, top], [x, end], 90) for x in (middle - 4, middle + 5)[: rng.integers(1, 3)]]
        elif kind == 2:
            buttons = [
                [middle, y] + ring * rng.uniform(1, 3.5) for y in np.arange(top + 30, bottom, rng.uniform(18, 45))
            ]
        elif kind == 3:
            paths.append(place + ring / np.linalg.norm(ring, 8, axis=1, keepdims=True) * rng.uniform(8, 24, 2))
        elif kind == 4:
            y = rng.choice([top + rng.uniform(6, 25), bottom - rng.uniform(6, 20), place[1]])
            paths.append(np.linspace([left, y], [right, y + rng.normal(0, 4)], 110))
        else:
            ends = outline[rng.integers(len(outline)) - np.array([0, rng.integers(len(outline) // 2)])]
            paths.append(np.linspace(ends[0], ends[1], 80))
    kinds = {Line.SEAM: paths, Line.BUTTON: buttons}
    return [(line, [piece for path in own for piece in _within(path, mask)]) for line, own in kinds.items()]


def _within(path: Floats, mask: Bools) -> list[Floats]:
    x, y = path.round().astype(int).clip(0, SIDE - 1).T
    inside = mask[y, x]
    return np.split(path, np.flatnonzero(np.diff(inside)) + 1)[int(not inside[0]) :: 2]


def drawn(paths: list[Floats]) -> Pixels:
    """Ink at the one width to which every sketch is brought."""
    ink = np.zeros((2 * SIDE, 2 * SIDE), np.uint8)
    cv2.polylines(ink, [(path * 16 + 4).astype(np.int32) for path in paths if len(path)], False, 255, 2, shift=3)
    return cv2.resize(ink, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def filled(outline: Floats) -> Bools:
    """The silhouette within an outline."""
    return cv2.fillPoly(np.zeros((SIDE, SIDE), np.uint8), [(outline * 8).astype(np.int32)], 1, shift=3).view(bool)


def strokes(rng: np.random.Generator, outline: Floats, roughness: float) -> list[Floats]:
    """An outline as it is drawn. With `roughness` near 1, strokes miss each other, overshoot, or are left out."""
    share = rng.uniform(0.01, 0.12 + 0.18 * roughness) * (rng.random() < 0.4 + 0.35 * roughness)
    parts = with_gaps(rng, outline, share, int(rng.integers(1, 6)))
    if rng.random() < roughness:
        parts = [piece for part in parts for piece in np.array_split(part, rng.integers(1, 4))]
        parts = [_overshot(rng, part) + rng.normal(0, 0.8, 2) for part in parts if len(part) > 3]
        if parts and rng.random() < 0.2:
            parts += wobbled(rng, parts[:2], 2, 120)
    return wobbled(rng, parts, rng.uniform(0, 0.9), 45)


def _overshot(rng: np.random.Generator, stroke: Floats) -> Floats:
    heading = stroke[-1] - stroke[-4] + rng.normal(0, 2, 2)
    return np.vstack([stroke, stroke[-1] + heading * rng.exponential(0.8)])

"""What is drawn at the picture's own size, so that it is crisp: the edge, seams, stitching and buttons."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from core.garment.sketch import FINE
from core.media.pixels import resized
from core.system.arrays import Bools, Floats

_LARGEST_BUTTON = 13


@dataclass(frozen=True)
class Cut:
    """Paths and buttons (x, y, radius) in the fine square."""

    edges: list[Floats]
    seams: list[Floats]
    buttons: list[tuple[float, float, float]]
    depth: Floats
    """Each pixel's distance from the edge."""

    def coverage(self, side: int) -> Floats:
        """From 0 to 1, in a square of that side."""
        twice = cv2.fillPoly(np.zeros((2 * side,) * 2, np.uint8), _scaled(self.edges, 2 * side), 255, shift=4)
        return cv2.GaussianBlur(resized(twice, (side, side)) / np.float32(255), (0, 0), 0.45)

    def relief(self, side: int) -> Floats:
        """Log shading, lit from above."""
        unit = side / FINE
        seam = _stroked(self.seams, side, 0.8 * unit**0.7)
        seam, soft = (cv2.GaussianBlur(seam, (0, 0), sigma * unit) for sigma in (0.25, 0.7))
        shift = max(1, round(unit))
        relief = 0.25 * np.roll(soft, (-shift, -shift), (0, 1)) - 0.1 * np.roll(soft, shift, 0) - 0.24 * seam
        if unit > 0.9:
            relief += self._stitching(side)
        for x, y, radius in self.buttons:
            _button(relief, (x + 0.5) * unit, (y + 0.5) * unit, radius * unit)
        return relief

    def _stitching(self, side: int) -> Floats:
        """A dashed thread beside each seam."""
        stitches = []
        for path in self.seams:
            if len(path) > 80:
                heading = ndimage.gaussian_filter1d(path, 3, axis=0, order=1, mode="wrap")
                across = heading[:, ::-1] * [1, -1] / (np.linalg.norm(heading, axis=1, keepdims=True) + 1e-3)
                # A path runs out along its seam and back, which gives a row on either side.
                beside = path + 3 * across
                stitches += [beside[start : start + 3] for start in range(0, len(path) - 3, 4)]
        thread = _stroked(stitches, side, 0.45 * side / FINE, closed=False)
        return 0.13 * thread - 0.16 * np.roll(thread, max(1, side // 1024), 0)


def cut_of(lines: Bools, mask: Bools) -> Cut:
    """Tell the garment's edge, its buttons and its seams apart."""
    depth = cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 5)
    inner = (lines & (depth > 4)).view(np.uint8)
    inner = cv2.dilate(inner, np.ones((7, 7))) & lines & (depth > 1.5)
    buttons = [(x, y, radius) for x, y, radius in _buttons(inner) if depth[round(y), round(x)] > radius + 4]
    for x, y, radius in buttons:
        cv2.circle(inner, (round(x), round(y)), int(radius + 2), 0, -1)
    seams = [path for path in _paths(inner, cv2.RETR_LIST, 2) if len(path) > 6]
    return Cut(_paths(mask.view(np.uint8), cv2.RETR_EXTERNAL, 2), seams, buttons, depth)


def _paths(plane: np.ndarray, which: int, smoothing: float) -> list[Floats]:
    contours = cv2.findContours(plane, which, cv2.CHAIN_APPROX_NONE)[0]
    return [
        ndimage.gaussian_filter1d(each[:, 0].astype(np.float32), smoothing, axis=0, mode="wrap") for each in contours
    ]


def _buttons(lines: np.ndarray) -> list[tuple[float, float, float]]:
    """Small rings, and dots that stand alone."""
    contours, family = cv2.findContours(lines, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    found: list[tuple[float, float, float]] = []
    for index, contour in enumerate(contours):
        (x, y), radius = cv2.minEnclosingCircle(contour)
        is_ring = family[0, index, 3] >= 0 and 2.5 < radius < _LARGEST_BUTTON
        is_dot = family[0, index, 3] < 0 and radius < 1.6
        if (is_ring and cv2.contourArea(contour) > 0.62 * np.pi * radius**2) or is_dot:
            found.append((x, y, max(radius, 4.0)))
    # Many dots are stipple or stitching.
    return found if len(found) <= 30 else [button for button in found if button[2] > 4]


def _button(relief: Floats, x: float, y: float, radius: float) -> None:
    window = tuple(slice(max(0, int(centre - 2 * radius)), int(centre + 2 * radius) + 1) for centre in (y, x))
    rows, columns = np.indices(relief[window].shape, np.float32)
    u, v = (columns + window[1].start + 0.5 - x) / radius, (rows + window[0].start + 0.5 - y) / radius
    distance = np.hypot(u, v)
    face = ((1 - distance) * radius + 0.5).clip(0, 1)
    holes = ((0.13 - np.hypot(np.abs(u) - 0.22, np.abs(v) - 0.22)) * radius + 0.5).clip(0, 1)
    rim = np.exp(-np.square((distance - 0.85) / 0.12)) - np.exp(-np.square((distance - 0.62) / 0.1))
    shadow = -0.55 * np.exp(-(np.square(np.hypot(u - 0.08, v - 0.2) / 1.15) ** 3))
    relief[window] = face * (0.14 - 0.3 * rim * (v + 0.4 * u) - 0.6 * holes) + (1 - face) * (relief[window] + shadow)


def _scaled(paths: list[Floats], side: int) -> list[np.ndarray]:
    return [(((path + 0.5) * side / FINE - 0.5) * 16).astype(np.int32) for path in paths]


def _stroked(paths: list[Floats], side: int, width: float, closed: bool = True) -> Floats:
    ink = np.zeros((side, side), np.uint8)
    cv2.polylines(ink, _scaled(paths, side), closed, 255, max(1, int(width - 0.5)), cv2.LINE_AA, 4)
    return ink * np.float32(min(1, width) / 255)

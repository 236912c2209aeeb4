"""What is drawn at the picture's own size, so that it is crisp: seams, stitches, buttons, zips and cords."""

import cv2
import numpy as np

from core.garment.cut import Cut
from core.garment.frame import FINE
from core.garment.light import stroked
from core.system.arrays import Floats
from core.vector.inks.centerline import Stroke
from core.vector.trace.fit import Points


def seam_relief(cut: Cut, side: int) -> tuple[Floats, Floats]:
    """Log brightness, and how much of each pixel is stitching."""
    unit, zoom = side / FINE, side / len(cut.mask)
    groove, thread = (
        stroked(cut.seams, zoom, side, 0.75 * unit**0.7),
        stroked(cut.stitches, zoom, side, 0.6 * unit**0.8),
    )
    groove = np.maximum(groove, 0.4 * stroked(cut.folds, zoom, side, 0.75 * unit**0.7))
    soft, step = cv2.GaussianBlur(groove + 0.75 * thread, (0, 0), 0.75 * unit), max(1, round(1.1 * unit))
    relief = 0.42 * np.roll(soft, (step, step), (0, 1)) - 0.62 * soft - 0.4 * groove
    return relief + 0.2 * thread - 0.26 * np.roll(thread, (max(1, step // 2),) * 2, (0, 1)) * (1 - thread), thread


def hardware(cut: Cut, side: int) -> Floats:
    """(side, side, 4): how much is covered, its own log brightness, how much of that is metal, and its shadow."""
    zoom, planes = side / len(cut.mask), np.zeros((side, side, 4), np.float32)
    for stroke in cut.zips:
        _zip(planes, _along(stroke) * zoom, np.clip(stroke.width * zoom / 2, side / 400, side / 170))
    for x, y, radius in cut.buttons:
        _button(planes, complex(x, y) * zoom, radius * zoom)
    for stroke in cut.cords:
        _cord(planes, _along(stroke) * zoom, np.clip(stroke.width * zoom / 2, side / 380, side / 130))
    return planes


def _along(stroke: Stroke) -> Points:
    """Top first."""
    t = np.linspace(0, 1, 12)[:, None]
    points = (stroke.curves @ np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3]).T).ravel()
    return points if points[0].imag < points[-1].imag else points[::-1]


def _around(planes: Floats, points: Points, reach: float) -> tuple[Floats, Points]:
    """The part of the planes near points, and its pixels' places."""
    low, high = (np.array([each(points.imag), each(points.real)]) for each in (np.min, np.max))
    (top, left), (bottom, right) = ((edge.clip(0, len(planes))).astype(int) for edge in (low - reach, high + reach + 1))
    places = np.arange(left, right) + 0.5 + 1j * (np.arange(top, bottom)[:, None] + 0.5)
    return planes[top:bottom, left:right], places.astype(np.complex64)


def _lay(planes: Floats, cover: Floats, light: Floats, metal: float, shadow: Floats) -> None:
    planes[..., 3] = np.maximum(planes[..., 3], shadow)
    planes[..., :3] += cover[..., None] * (
        np.dstack([np.ones_like(light), light, np.full_like(light, metal)]) - planes[..., :3]
    )


def _strip(planes: Floats, path: Points, reach: float) -> tuple[Floats, Floats, Floats, float]:
    """The planes near a path, how far along it and how far across each pixel is, and its length."""
    window, places = _around(planes, path, reach)
    lengths = np.append(0, np.abs(np.diff(path)).cumsum())
    steps = np.linspace(0, lengths[-1], 24)
    knots = np.interp(steps, lengths, path)
    headings = np.gradient(knots) / (np.abs(np.gradient(knots)) + 1e-6)
    nearest = np.abs(places[..., None] - knots.astype(np.complex64)).argmin(-1)
    local = (places - knots[nearest]) * headings[nearest].conj()
    return window, (steps[nearest] + local.real).astype(np.float32), -local.imag.astype(np.float32), lengths[-1]


def _zip(planes: Floats, path: Points, half: float) -> None:
    window, along, across, length = _strip(planes, path, 4 * half)
    within = (np.minimum(along + half, length + half - along) + 0.5).clip(0, 1)
    teeth = np.sin(along * (4.2 / max(half, 1.6)) + np.pi / 2 * np.tanh(6 * across / half))
    cover = (half - np.abs(across) + 0.5).clip(0, 1) * within
    light = 0.4 * np.tanh(2.5 * teeth + 0.8) - 0.3 - 0.35 * (across / half) ** 2 - 0.12 * across / half
    _lay(window, cover, light, 1, 0.45 * within * np.exp(-(np.square(across / (1.7 * half)) ** 2)))
    # The pull hangs from the slider at its top.
    u, v = np.abs(across) / (1.15 * half), np.abs(along - 3 * half) / (3.4 * half)
    pull = ((1 - (u**6 + v**6) ** (1 / 6)) * half + 0.5).clip(0, 1)
    eye = np.hypot(across, (along - 4.6 * half) / 1.5) < 0.5 * half
    _lay(
        window,
        pull,
        0.22 - 0.35 * u**4 - 0.1 * across / half - 0.9 * eye,
        1,
        0.5 * np.exp(-np.square(0.6 * u**2 + 0.8 * v**2)),
    )


def _cord(planes: Floats, path: Points, half: float) -> None:
    window, along, across, length = _strip(planes, path, 5 * half)
    within, u = (np.minimum(along + half, length + half - along) + 0.5).clip(0, 1), (across / half).clip(-1, 1)
    braid = np.sin((along + np.abs(across)) * (5 / half)) * (along < length - 5 * half) * min(1, half / 4)
    shadow = 0.5 * within * np.exp(-np.square((across - 0.9 * half) / (1.6 * half)))
    _lay(
        window,
        (half - np.abs(across) + 0.5).clip(0, 1) * within,
        0.28 - 0.5 * u**2 - 0.18 * u + 0.07 * braid,
        0,
        shadow,
    )


def _button(planes: Floats, centre: complex, radius: float) -> None:
    window, places = _around(planes, np.array([centre]), 2 * radius)
    place = (places - centre) / radius
    u, v, distance = place.real, place.imag, np.abs(place)
    holes = ((0.12 - np.hypot(np.abs(u) - 0.22, np.abs(v) - 0.22)) * radius + 0.5).clip(0, 1)
    rim = np.exp(-np.square((distance - 0.87) / 0.12)) - np.exp(-np.square((distance - 0.62) / 0.1))
    shadow = 0.7 * np.exp(-(np.square(np.abs(place - 0.08 - 0.2j) / 1.2) ** 3))
    _lay(
        window, ((1 - distance) * radius + 0.5).clip(0, 1), 0.2 - 0.4 * rim * (v + 0.4 * u) - 0.9 * holes, 0.15, shadow
    )

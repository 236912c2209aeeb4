"""Takes colour art apart into its ink and the colour under the ink."""

import cv2
import numpy as np

from core.media.pixels import lab, resized, with_area
from core.media.strips import page_side, pages_in
from core.system.arrays import Floats, Pixels

_FAINTEST_LINE = 0.36
_BLACK = 0.14
_OUTLINED_PIXELS = 3_000_000


def line_width(rgb: Pixels) -> int:
    """The widest stroke, in pixels, that counts as a line and not as a dark area."""
    return max(5, page_side(rgb.shape[:2]) // 250)


def without_lines(rgb: Pixels) -> Floats:
    """The art in CIELAB, with its lines lifted off."""
    colour = lab(rgb)
    field, lightness = lift_lines(colour[..., 0] / 100, line_width(rgb))
    return np.dstack([100 * lightness, under_lines(colour[..., 1:], field)])


def lift_lines(lightness: Floats, widest: int) -> tuple[Floats, Floats]:
    """A field that is above a half on lines, and the lightness with them lifted off. Both run from 0 to 1.

    The field crosses a half where a line's soft edge does, so it can be enlarged into smooth outlines.
    """
    near = np.ones((3, 3), np.uint8)
    ground = cv2.morphologyEx(lightness, cv2.MORPH_CLOSE, np.ones((widest | 1,) * 2, np.uint8))
    # Solid black is ink however wide it is, so that bold lettering keeps an edge free of tone.
    by_black = cv2.erode(lightness, near) < _BLACK
    ground = np.where(by_black, np.maximum(ground, cv2.dilate(lightness, near)), ground)
    contrast = (ground - lightness) / np.maximum(ground, 0.45)
    field = np.minimum(contrast / np.maximum(cv2.dilate(contrast, near), 2 * _FAINTEST_LINE), 1)
    field = np.maximum(field, (1.5 - lightness / (0.6 * _BLACK)).clip(0, 1))
    on_line = cv2.dilate((field > 0.5).view(np.uint8), near).view(bool)
    return field, np.where(on_line, ground, lightness)


def missing_outlines(rgb: Pixels, field: Pixels) -> Pixels:
    """Ink for the long, clear edges that the art has no line on. Between two tones, a shape needs one to be seen."""
    most = _OUTLINED_PIXELS * pages_in(field.shape)
    size = with_area(rgb.shape[1], rgb.shape[0], min(field.size, most), longest=max(field.shape))
    colour = cv2.GaussianBlur(cv2.cvtColor(resized(rgb, size), cv2.COLOR_RGB2Lab), (0, 0), 1)
    inked = cv2.dilate(cv2.threshold(resized(field, size), 100, 255, cv2.THRESH_BINARY)[1], np.ones((7, 7)))
    edges = cv2.Canny(colour, 36, 76, L2gradient=True) & ~inked
    _, strokes, facts, _ = cv2.connectedComponentsWithStats(edges & ~_panel_edges(edges, colour[..., 0]))
    long = (facts[:, 2:4].max(1) > 16 + page_side(size) / 100) & (np.arange(len(facts)) > 0)
    return resized(
        cv2.GaussianBlur(long[strokes] * np.float32(330), (0, 0), 0.55).clip(0, 255).astype(np.uint8), field.shape[::-1]
    )


def _panel_edges(edges: Pixels, lightness: Pixels) -> Pixels:
    """Long, straight edges against the white of the margins and gutters. Where the artist drew none, none belongs."""
    paper = np.pad((lightness > 246).view(np.uint8), 1, constant_values=1)
    cv2.floodFill(paper, None, (0, 0), 255)
    beside = edges & cv2.dilate(cv2.inRange(paper[1:-1, 1:-1], 255, 255), np.ones((9, 9), np.uint8))
    length, straight = max(24, page_side(edges.shape) // 18), np.zeros_like(edges)
    found = cv2.HoughLinesP(beside, 1, np.pi / 720, length // 2, minLineLength=length, maxLineGap=6)
    for start, end in () if found is None else found.reshape(-1, 2, 2):
        # A painted edge wavers, so only stretches of it are found.
        more = 2 * length * (end - start) // np.abs(end - start).max()
        cv2.line(straight, (start - more).tolist(), (end + more).tolist(), 255, 11)
    return straight & beside


def under_lines(colour: Pixels | Floats, cover: Floats) -> Floats:
    """(H, W, C) with what `cover` hides filled in from around it."""
    weight = np.float32(1.001) - cover.clip(0, 1)[..., None] ** 0.5
    weighted = np.concatenate([colour * weight, weight], axis=-1, dtype=np.float32)
    weighted += 0.3 * cv2.GaussianBlur(weighted, (0, 0), 2) * cover[..., None]
    return weighted[..., :-1] / weighted[..., -1:]

"""Colour art with balloons and gutters, and the maps that it might have as manga."""

import cv2
import numpy as np

from core.manga.art import lift_lines, under_lines
from core.manga.screens import CODES, WEAVES
from core.media.pixels import lab, resized, to_bytes
from core.system.arrays import Floats, Ints, Pixels
from training.manga import pen

SIDE = 256
# Where each sector of hue ends, and its weave. Skin and grey take plain dots, leaves sand, and sky level lines.
_SECTORS = np.array([12, 42, 80, 102, 122, 165, 215, 285, 322, 361])
_BY_HUE = np.array([7, 6, 0, 1, 4, 8, 9, 2, 5, 7, 0])
_GREY = 9


def plate(rng: np.random.Generator, art: Pixels) -> Pixels:
    """(SIDE, SIDE, 7): lines, the outlines of a bare drawing, pen work, paper, and 8-bit CIELAB."""
    length = min(int(rng.uniform(330, 640)), *art.shape[:2])
    top, left = (rng.integers(extent - length + 1) for extent in art.shape[:2])
    colour = lab(resized(art[top : top + length, left : left + length], (2 * SIDE, 2 * SIDE)))
    field, lightness = lift_lines(colour[..., 0] / 100, 7)
    lines = np.uint8(field > 0.5) * np.uint8(255)
    colour = np.dstack([100 * lightness, under_lines(colour[..., 1:], field)])
    coded = (colour * [2.55, 1, 1] + [0.5, 128.5, 128.5]).clip(0, 255).astype(np.uint8)
    edges = cv2.Canny(cv2.medianBlur(coded, 5), *(rng.uniform(40, 90) * np.array([0.5, 1])))
    outlines = np.maximum(
        cv2.dilate(edges, np.ones((rng.integers(1, 3),) * 2, np.uint8)), lines & ~cv2.erode(lines, None)
    )
    pen_work, added, paper = np.zeros((3, 2 * SIDE, 2 * SIDE), np.uint8)
    for _ in range(rng.integers(6)):
        pen.scribble(pen_work, rng, rng.uniform(1, 2))
    for _ in range(rng.choice([0, 0, 1, 2])):
        start, turn = rng.uniform(0, 2 * SIDE, 2), rng.integers(2) * np.pi / 2 + rng.normal(0, 0.1) * rng.integers(2)
        ends = (start + [[-2000], [2000]] * np.array([np.cos(turn), np.sin(turn)])).astype(int).tolist()
        width = int(rng.choice([8, 14, 24, 40, 90]))
        cv2.line(added, *ends, 255, width + 4)
        cv2.line(paper, *ends, 255, width)
    added &= ~paper
    for _ in range(rng.choice([0, 1, 1, 2, 3])):
        paper |= pen.letter(added, rng, int(rng.uniform(11, 30)), 1.8, balloon=True)
    coded[paper > 0] = 255, 128, 128
    drawn = [layer & ~paper | added for layer in (lines, outlines, pen_work)]
    return resized(np.dstack([*drawn, paper, coded]), (SIDE, SIDE))


def colour_of(plates: Pixels) -> Floats:
    """CIELAB, from the last axis of plates."""
    return (plates[..., 4:] - np.array([0, 128, 128], np.float32)) / np.array([2.55, 1, 1], np.float32)


def sector_of(colour: Floats) -> Ints:
    """Each colour's sector of hue. Greys have the last."""
    hue = np.degrees(np.arctan2(colour[..., 2], colour[..., 1])) % 360
    return np.where(np.hypot(colour[..., 1], colour[..., 2]) < _GREY, len(_SECTORS), np.searchsorted(_SECTORS, hue))


def customary_weave(colour: Floats) -> Ints:
    """The weave that an artist might give each colour."""
    return _BY_HUE[sector_of(colour)]


def as_manga(rng: np.random.Generator, crop: Pixels) -> tuple[Floats, bool]:
    """The colouriser's input (H, W, 4), and whether its weaves follow hue as is customary."""
    colour, choice = colour_of(crop), rng.random()
    lines, outlines, pen_work = crop[..., :3].transpose(2, 0, 1) / np.float32(255)
    density = 1 - colour[..., 0] / 100
    if choice > 0.4:
        lines = np.maximum(outlines, pen_work * (rng.random() < 0.6))
        # An artist leaves light colours untoned, and has only a few sheets for the rest.
        density = cv2.medianBlur(to_bytes(density), 5) / np.float32(255)
        steps = rng.choice([5, 8, 40])
        sheets = np.ceil((density - rng.uniform(0.1, 0.5)) * steps).clip(0) / steps
        density = sheets * rng.uniform(0.6, 1.1) * (choice < 0.82)
    customary = rng.random() < 0.3
    weaves = _BY_HUE if customary else rng.integers(len(WEAVES), size=len(_BY_HUE))
    if not customary and rng.random() < 0.65:
        weaves = np.where(rng.random(len(weaves)) < 0.85, 0, weaves)
    small = cv2.blur(resized(colour, (len(crop) // 2,) * 2), (3, 3))
    code = resized(CODES[weaves[sector_of(small)]], density.shape) * (density > 0.04)[..., None]
    return np.dstack([lines, density, code]).astype(np.float32), customary and choice <= 0.4

"""What a manga artist draws with a pen: strokes, hatching, hair, speed lines, frames, lettering and balloons."""

import subprocess
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from core.system.arrays import Floats, Pixels

_LATIN = list("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!?.,'   ")
_JAPANESE = [*map(chr, range(0x3041, 0x3094)), *map(chr, range(0x30A1, 0x30F4))] * 3
_JAPANESE += [*map(chr, range(0x4E00, 0x9F00, 47)), *"…、。ー" * 8]


def stroke(
    ink: Pixels, start: Floats, angle: float, length: float, width: float, bend: float, value: int = 255
) -> None:
    """One curved stroke that tapers at both ends."""
    t = np.linspace(0, 1, 10)
    heading = angle + bend * (t - 0.5)
    step = np.stack([np.cos(heading), np.sin(heading)], axis=1)
    spine = start + step.cumsum(0) * length / 10
    side = step[:, ::-1] * [-1, 1] * (width / 2 * np.sin(np.pi * (0.04 + 0.94 * t**0.8)) ** 0.6)[:, None]
    cv2.fillPoly(ink, [(np.concatenate([spine + side, (spine - side)[::-1]]) * 8).astype(np.int32)], value, shift=3)


def scribble(ink: Pixels, rng: np.random.Generator, nib: float) -> None:
    """A few passages of pen work. `nib` is the width of an ordinary line."""
    size = np.array(ink.shape[::-1])
    for _ in range(rng.integers(0, 14)):
        length, width = rng.uniform(3, 25) ** 1.7 * nib / 2, nib * rng.lognormal(-0.1, 0.6)
        stroke(ink, rng.random(2) * size, rng.uniform(0, 6.3), length, width, rng.normal(0, 1.2))
    for _ in range(rng.integers(0, 4)):
        (_hatch, _hatch, _hatch, _hair, _rays, _ruled)[rng.integers(6)](ink, rng, nib, rng.random(2) * size)


def _hatch(ink: Pixels, rng: np.random.Generator, nib: float, centre: Floats) -> None:
    """Unlike a line tone, it is uneven in spacing, length and weight."""
    angle, length = rng.uniform(0, 6.3), nib * rng.uniform(5, 45)
    for _ in range(rng.choice([1, 1, 2])):
        gap, width, place = nib * rng.uniform(1.5, 4), nib * rng.uniform(0.15, 0.8), centre.copy()
        bend, turn, slide = rng.normal(0, 0.3), rng.normal(0, 0.02), rng.normal(0, 0.5)
        for _ in range(rng.integers(5, 36)):
            angle += turn
            place += gap * rng.uniform(0.6, 1.4) * np.array([-np.sin(angle + slide), np.cos(angle + slide)])
            start = place + rng.normal(0, 0.07 * length) * np.array([np.cos(angle), np.sin(angle)])
            wobble = rng.uniform(0.7, 1.3, 2)
            stroke(ink, start, angle + rng.normal(0, 0.03), length * wobble[0], width * wobble[1], bend)
        angle += rng.uniform(0.4, 1.5)


def _hair(ink: Pixels, rng: np.random.Generator, nib: float, centre: Floats) -> None:
    angle, spread, bend = rng.uniform(0, 6.3), nib * rng.uniform(6, 22), rng.normal(0, 0.5)
    for value, width, count in ((255, rng.uniform(0.6, 4), 70), (0, 0.5, rng.integers(40))):
        for _ in range(count):
            start, length = centre + rng.normal(0, spread, 2), nib * rng.uniform(12, 60)
            stroke(ink, start, angle + rng.normal(0, 0.08), length, nib * width * rng.uniform(0.3, 1.3), bend, value)


def _rays(ink: Pixels, rng: np.random.Generator, nib: float, centre: Floats) -> None:
    angle, far = rng.uniform(0, 6.3), nib * rng.uniform(60, 600)
    origin = centre - far * np.array([np.cos(angle), np.sin(angle)])
    for heading in angle + rng.uniform(-45, 45, rng.integers(8, 45)) * nib / far:
        start = origin + (far - nib * rng.uniform(20, 60)) * np.array([np.cos(heading), np.sin(heading)])
        stroke(ink, start, heading, nib * rng.uniform(40, 160), nib * rng.lognormal(-0.9, 0.6), 0)


def _ruled(ink: Pixels, rng: np.random.Generator, nib: float, centre: Floats) -> None:
    """Buildings and frames."""
    for _ in range(rng.integers(2, 14)):
        corner = (centre + rng.normal(0, 20 * nib, 2)).astype(int)
        opposite = corner + (rng.lognormal(2.8, 1, 2) * nib).astype(int)
        cv2.rectangle(ink, corner.tolist(), opposite.tolist(), 255, max(1, round(nib * rng.lognormal(-0.5, 0.6))))


def lettering(rng: np.random.Generator, size: int) -> Pixels:
    """A block of random text, in whatever fonts the machine has. Japanese runs in columns."""
    japanese = bool(_fonts("ja")) and rng.random() < 0.6
    files = _fonts("ja" if japanese else "en")
    font = _font(files[rng.integers(len(files))] if files else "", size)
    columns, rows = (rng.integers(1, 5), rng.integers(2, 9)) if japanese else (rng.integers(4, 13), rng.integers(1, 5))
    block = Image.new("L", (int(size * columns * (1.4 if japanese else 0.62)), int(size * (rows * 1.1 + 0.3))))
    pen, bold = ImageDraw.Draw(block), int(size * rng.choice([0, 0, 0, 0.03]))
    for line in range(columns if japanese else rows):
        if japanese:
            for row, letter in enumerate(rng.choice(_JAPANESE, rng.integers(rows // 2, rows) + 1)):
                pen.text((size * (1.4 * line + 0.2), size * 1.05 * row), letter, 255, font, stroke_width=bold)
        else:
            pen.text((0, size * 1.1 * line), "".join(rng.choice(_LATIN, columns)), 255, font, stroke_width=bold)
    return np.asarray(block)


def letter(ink: Pixels, rng: np.random.Generator, size: int, nib: float, balloon: bool) -> Pixels:
    """Write somewhere on the page. Returns the paper that the balloon, or the text's halo, clears."""
    block, text, paper = lettering(rng, size), np.zeros_like(ink), np.zeros_like(ink)
    half = np.array(block.shape[::-1]) / 2
    centre = rng.uniform(0.1, 0.9, 2) * ink.shape[::-1]
    cv2.warpAffine(block, np.column_stack([np.eye(2), (centre - half).round()]), ink.shape[::-1], text)
    if balloon:
        turn = np.linspace(0, 2 * np.pi, 48, endpoint=False)
        ring = np.stack([np.cos(turn), np.sin(turn)], axis=1)
        squareness = rng.choice([2, 2.5, 3, 30])
        ring /= np.linalg.norm(ring, squareness, axis=1, keepdims=True)
        ring[rng.integers(48)] *= rng.uniform(1, 1.5)
        ring[::2] *= rng.uniform(1.05, 1.4, (24, 1)) if rng.random() < 0.15 else 1
        ring *= 1 + 0.1 * (rng.random() < 0.2) * np.abs(np.sin(turn * rng.integers(2, 6)))[:, None]
        room = size * rng.uniform(0.45, 1.6) ** 2
        ring = ring[:: 5 if rng.random() < 0.1 else 1]
        outline = [(centre + ring * (half * 2 ** (1 / squareness) + room)).astype(np.int32)]
        cv2.fillPoly(paper, outline, 255)
        cv2.polylines(text, outline, True, 255, max(1, round(nib * rng.uniform(0.5, 1.2))))
    elif rng.random() < 0.5:
        paper = cv2.dilate(text, np.ones((size // 6 + 1,) * 2, np.uint8))
    np.maximum(ink & ~paper, text, out=ink)
    return paper


@cache
def _fonts(language: str) -> list[str]:
    listed = subprocess.run(["fc-list", f":lang={language}", "-f", "%{file}\n"], capture_output=True, text=True).stdout
    return sorted(file for file in listed.splitlines() if file.endswith((".ttf", ".otf", ".ttc")))


@lru_cache(maxsize=64)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)

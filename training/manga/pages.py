"""Pieces of screentoned pages whose lines, densities and tones are known, degraded as scans are."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from core.manga import screens
from core.manga.screens import WEAVES
from core.media.pixels import to_bytes
from core.system.arrays import Floats, Ints, Pixels
from training.manga import pen

SIDE = 192
REGIONS = 8
UNKNOWN = 255
"""The weave of a region that is blank, or toned from a tile that is not in the bank."""
PITCH_STEPS = 48
"""Stored pitches count this many to the octave, from 128."""
_SHARES = np.array([30, 7, 6, 6, 6, 6, 7, 6, 14, 5, 4]) / 97
_CELL = 128


def synthesise(rng: np.random.Generator, art: Pixels, tiles: Sequence[Pixels]) -> tuple[Pixels, Pixels]:
    """The page's darkness and its lines (2, SIDE, SIDE); and its density, weave, pitch and region at half that size."""
    # A print file has one bit a pixel. A scan averages finer ink.
    fine = 1 if rng.random() < 0.3 else 2
    side, scale = SIDE * fine, rng.uniform(1.6, 3) if rng.random() < 0.2 else 1.0
    crop = _crop(rng, art, side)
    regions = _regions(rng, crop)
    ink = _lines(rng, crop, regions, fine * scale)
    if rng.random() < 0.35:
        size, nib = int(fine * scale * rng.uniform(3.2, 6.5) ** 2), 2 * fine * scale
        regions[pen.letter(ink, rng, size, nib, balloon=rng.random() < 0.6) > 0] = REGIONS - 1
    tone, density = np.zeros((2, side, side), np.float32)
    facts = np.full((REGIONS, 2), UNKNOWN, np.uint8)
    screen, blank, grey = None, rng.choice([0.05, 0.35, 0.6]), rng.random() < 0.1
    for region in range(REGIONS - 1):
        inside = regions == region
        if not inside.any() or rng.random() < blank:
            continue
        if rng.random() < 0.06:
            ink[inside] = 255 - ink[inside] if rng.random() < 0.5 else 255
            continue
        if screen is None or rng.random() < 0.55:
            screen, fact = _screen(rng, side, fine, scale, tiles)
        wanted = _density(rng, crop)
        tone[inside] = (wanted if grey else wanted > screen)[inside]
        density[inside] = wanted[inside]
        facts[region] = (0, 128) if grey else fact
    page, lines = _scanned(rng, np.maximum(tone, ink / np.float32(255)), ink / np.float32(255), fine)
    step = 2 * fine
    small = regions[fine::step, fine::step]
    density = cv2.resize(density, small.shape, interpolation=cv2.INTER_AREA)
    return np.stack([page, lines]), np.stack([to_bytes(density), *facts[small].transpose(2, 0, 1), small])


def _crop(rng: np.random.Generator, art: Pixels, side: int) -> Pixels:
    length = min(int(rng.uniform(60, 230)), *art.shape[:2])
    top, left = (rng.integers(extent - length + 1) for extent in art.shape[:2])
    return cv2.resize(art[top : top + length, left : left + length], (side, side), interpolation=cv2.INTER_CUBIC)


def _regions(rng: np.random.Generator, crop: Pixels) -> Pixels:
    """The art's own areas of colour, or drawn shapes."""
    side = len(crop)
    if rng.random() < 0.6:
        smooth = cv2.GaussianBlur(cv2.resize(crop, (96, 96), interpolation=cv2.INTER_AREA), (0, 0), rng.uniform(0.6, 2))
        seeds = smooth.reshape(-1, 3)[rng.integers(96 * 96, size=rng.integers(2, 5))].astype(np.float32)
        distances = cv2.resize(np.abs(smooth[:, :, None] - seeds).sum(-1), (side, side))
        return cv2.medianBlur(distances.argmin(-1).astype(np.uint8), side // 48 | 1)
    regions = np.zeros((side, side), np.uint8)
    for region in range(1, rng.integers(1, 6)):
        if rng.random() < 0.5:
            cv2.fillPoly(
                regions, [rng.uniform(-0.3 * side, 1.3 * side, (rng.integers(3, 6), 2)).astype(np.int32)], region
            )
        else:
            box = tuple(rng.uniform(0, side, 2)), tuple(rng.uniform(0.1, 1.2, 2) * side), rng.uniform(0, 180)
            cv2.ellipse(regions, box, region, -1)
    return regions


def _lines(rng: np.random.Generator, crop: Pixels, regions: Pixels, scale: float) -> Pixels:
    ink, nib = np.zeros_like(regions), scale * rng.uniform(0.8, 2.4)
    for region in range(5):
        if rng.random() < 0.4:
            outlines, _ = cv2.findContours(np.uint8(regions == region), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.polylines(ink, outlines, True, 255, max(1, round(nib * rng.uniform(0.4, 1.2))))
    if rng.random() < 0.5:
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
        ridges = cv2.GaussianBlur(grey, (0, 0), 1.6 * nib) - cv2.GaussianBlur(grey, (0, 0), 0.6 * nib)
        ink[ridges > rng.uniform(3, 12)] = 255
    for _ in range(rng.choice([0, 1, 1, 2, 4])):
        pen.scribble(ink, rng, nib)
    return ink


def _density(rng: np.random.Generator, crop: Pixels) -> Floats:
    """Even, graded, or following the art as a screened photograph does."""
    side, choice = len(crop), rng.random()
    if choice < 0.55:
        return np.full((side, side), 0.03 + 0.87 * rng.beta(1.4, 2.2), np.float32)
    if choice < 0.8:
        knots = rng.normal(0.3, 0.3, rng.integers(2, 5, 2)).astype(np.float32)
        return cv2.resize(knots, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 0.95)
    grey = cv2.GaussianBlur(cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), (0, 0), side / 100)
    return ((1 - grey / np.float32(255)) * rng.uniform(0.6, 1)).astype(np.float32)


def _screen(
    rng: np.random.Generator, side: int, fine: int, scale: float, tiles: Sequence[Pixels]
) -> tuple[Floats, tuple[int, int]]:
    """Thresholds from 0 to 1 at any angle, pitch and phase, with their weave and stored pitch."""
    number = int(rng.choice(len(WEAVES), p=_SHARES))
    weave = WEAVES[number]
    pitch = screens.spaced(weave.kind, min(16, scale * (2.7 if fine == 2 else 3.8) * 2 ** rng.triangular(0, 0.5, 1.6)))
    angle = weave.angle + (rng.uniform(-20, 20) if rng.random() < 0.3 else rng.normal(0, 0.7))
    if fine == 1 and weave.kind != "sand" and rng.random() < 0.6:
        pitch = screens.snapped(weave, pitch)
        cell: Floats = screens.tile(weave.kind, weave.angle, pitch) / np.float32(255)
        length, angle = float(len(cell)), 0
    elif weave.kind == "sand":
        cell, length, angle = _cell("sand", rng.random() < 0.5), pitch * fine * 512 / 12, rng.uniform(0, 90)
    elif tiles and rng.random() < 0.12:
        cell, number = _from_tile(tiles[int(rng.integers(len(tiles)))]), UNKNOWN
        length = min(len(cell) / 4, 24) * fine * scale * rng.uniform(0.7, 1.3)
    else:
        cell, length = _cell(weave.kind, rng.random() < 0.5), screens.repeat_length(weave.kind, pitch) * fine
    x, turn = np.arange(side, dtype=np.float32), np.radians(angle)
    cos, sin = (np.float32(wave(turn) * len(cell) / length) for wave in (np.cos, np.sin))
    columns, rows = (
        (a * x + b * x[:, None] + np.float32(rng.integers(len(cell)) + 0.5 + 64 * len(cell) * 8)).astype(np.int32)
        for a, b in ((cos, -sin), (sin, cos))
    )
    stored = round(128 + PITCH_STEPS * np.log2(pitch / screens.PITCH))
    return cell[rows % len(cell), columns % len(cell)], (number, stored)


@cache
def _cell(kind: str, variant: bool) -> Floats:
    """One repeat. The variants are what other makers sell: dots that stay round, and sand that clumps."""
    if kind == "sand":
        clumps = cv2.GaussianBlur(np.random.default_rng(1).standard_normal((512, 512)), (0, 0), 2.6)
        return _equalised(clumps - cv2.GaussianBlur(clumps, (0, 0), 7) if variant else screens.tile("sand", 0, 12))
    along, across = (np.indices((_CELL, _CELL)) + 0.3) / _CELL
    round_dots = kind == "dots" and variant
    return _equalised(np.hypot(along - 0.5, across - 0.5) if round_dots else screens.spot(kind, across, along))


def _from_tile(tile: Pixels) -> Floats:
    """A tile of black and white grows from its black, so that it too has every density."""
    side = min(4 * max(tile.shape), _CELL)
    thrice = cv2.resize(np.tile(tile, (3, 3)).astype(np.float32), (3 * side, 3 * side), interpolation=cv2.INTER_CUBIC)
    return _equalised(cv2.GaussianBlur(thrice, (0, 0), 2)[side:-side, side:-side])


def _equalised(order: Floats | Ints) -> Floats:
    return (order.argsort(axis=None).argsort() / np.float32(order.size)).astype(np.float32).reshape(order.shape)


def _scanned(rng: np.random.Generator, page: Floats, lines: Floats, fine: int) -> tuple[Pixels, Pixels]:
    """Lines are blurred along with the page: they are to be lifted off it, not restored."""
    both = np.dstack([page, lines])
    if fine == 1 and rng.random() < 0.75:
        return to_bytes(page), to_bytes(lines)
    both = cv2.GaussianBlur(both, (0, 0), fine * (0.15 + rng.exponential(0.22)))
    both = cv2.resize(both, (SIDE, SIDE), interpolation=cv2.INTER_AREA if rng.random() < 0.8 else cv2.INTER_LINEAR)
    if rng.random() < 0.4:
        both += rng.uniform(0.2, 1) * (both - cv2.GaussianBlur(both, (0, 0), 1))
    darkness = to_bytes(both[..., 0])
    if rng.random() < 0.7:
        jpeg = cv2.imencode(".jpg", darkness, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])[1]
        darkness = cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)
    return darkness, to_bytes(both[..., 1])

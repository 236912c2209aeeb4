"""Redraws colour art as a manga artist would: pen lines, solid blacks, and a few tones that ignore its lightness."""

import cv2
import numpy as np

from core.manga.parts import Part
from core.media.pixels import lab
from core.system.arrays import Floats, Pixels

# How often a part is left white, given one even tone, and filled black. Otherwise its tone follows its colour.
_HABITS = {
    Part.SKIN: (0.75, 0.2, 0),
    Part.EYES: (1, 0, 0),
    Part.HAIR: (0.25, 0.3, 0.3),
    Part.CLOTHES: (0.3, 0.05, 0.08),
}


def without_lines(rgb: Pixels) -> Floats:
    """CIELAB."""
    return lab(cv2.medianBlur(cv2.morphologyEx(rgb, cv2.MORPH_CLOSE, np.ones((3, 3))), 5))


def inked(rgb: Pixels, colour: Floats, parts: Pixels, rng: np.random.Generator, habit: np.random.Generator) -> Floats:
    """The art as a page looks once its screens are turned to even grey. One `habit` tones a character alike."""
    lightness = lab(rgb)[..., 0]
    if habit.random() < 0.06:  # A colour reference is read in plain grey.
        return lightness / 100
    tone = _tone(colour, parts, rng, habit)
    lines = _lines(rgb, lightness, rng)
    if rng.random() < 0.35:
        shade = cv2.blur(colour[..., 0], (41, 41)) - colour[..., 0]
        lines = np.maximum(lines, _hatching(rng, shade))
    if rng.random() < 0.7 and (hair := parts == Part.HAIR).any():
        strands = _strands(rng, parts.shape) * hair
        lines, tone = np.maximum(lines, -strands * (rng.random() < 0.6)), tone * (1 - strands.clip(0))
    black = ((habit.uniform(0, 20) - cv2.GaussianBlur(lightness, (0, 0), 0.6)) / 4).clip(0, 1)
    return (1 - tone) * (1 - lines) * (1 - black)


def _lines(rgb: Pixels, lightness: Floats, rng: np.random.Generator) -> Floats:
    log, nib = np.log(lightness + 25), rng.uniform(0.55, 1.1)
    ridges = cv2.GaussianBlur(log, (0, 0), 2.2 * nib) - cv2.GaussianBlur(log, (0, 0), nib)
    lines = ((ridges - rng.uniform(0.008, 0.03)) * rng.uniform(8, 30)).clip(0, 1)
    if rng.random() < 0.65:
        faintest = rng.uniform(22, 60)
        edges = cv2.Canny(cv2.GaussianBlur(rgb, (0, 0), 1.3), faintest, 2.5 * faintest, L2gradient=True)
        edges[cv2.dilate(lines, np.ones((5, 5))) > 0.3] = 0
        lines = np.maximum(lines, cv2.GaussianBlur(edges / np.float32(255), (0, 0), 0.55) * rng.uniform(0.5, 1.5))
    if rng.random() < 0.4:  # A pen lifts, and leaves gaps.
        lines = lines * (2.2 + 2 * _noise(rng, lines.shape, 14)).clip(0, 1)
    return lines.clip(0, 1)


def _tone(colour: Floats, parts: Pixels, rng: np.random.Generator, habit: np.random.Generator) -> Floats:
    gain = habit.uniform(0.5, 1.3)
    weights = np.array([[-gain / 100, *habit.normal(0, 0.004, 2), gain * habit.uniform(0.6, 1.05)]])
    tone, other = cv2.transform(colour, weights), habit.normal(0, 18, 2).astype(np.float32)
    tone -= 0.5 * (habit.random() < 0.4) * np.exp(-np.square(colour[..., 1:] - other).sum(-1) / 500)
    bare, black = habit.random() < 0.1, np.zeros(len(Part), np.float32)
    if habit.random() < 0.2:  # The setting is toned less than the people, or not at all.
        tone[~np.isin(parts, list(_HABITS))] -= habit.uniform(0.2, 0.9)
    for part, odds in _HABITS.items():
        choice, level, shading = np.searchsorted(np.cumsum(odds), habit.random()), *habit.random(2)
        black[part] = choice == 2 and not bare
        if choice < 2 and (inside := parts == part).any():
            level = (0.08 + level * (0.3 if part == Part.SKIN else 0.5)) if choice else -0.06
            tone[inside] = level + (tone[inside] - np.median(tone[inside][::7])).clip(-0.1) * 2 * shading**2
    if rng.random() < 0.3:  # A cast shadow says nothing of colour.
        tone = tone.clip(0) + rng.uniform(0.1, 0.35) * (_noise(rng, tone.shape, 110) > 0.3)
    if habit.random() < 0.7:
        step = habit.uniform(0.1, 0.3)
        tone = cv2.medianBlur((np.round(tone.clip(0, 1) / step) * step).astype(np.float32), 5)
    tone = tone.clip(0, habit.uniform(0.4, 0.8)) * (not bare)
    return np.maximum(tone, black[parts] * habit.uniform(0.8, 1.2)).clip(0, 1).astype(np.float32)


def _hatching(rng: np.random.Generator, shade: Floats) -> Floats:
    y, x = np.indices(shade.shape, np.float32)
    angle, waves = rng.uniform(0, np.pi), _noise(rng, shade.shape, 36)
    across = (x * float(np.cos(angle)) + y * float(np.sin(angle))) * rng.uniform(1.2, 2.4)
    return (np.sin(across + 2 * waves) - 0.2).clip(0, 1) * ((shade + 3 * waves - 4) / 4).clip(0, 1)


def _strands(rng: np.random.Generator, shape: tuple[int, ...]) -> Floats:
    """From -1 for a pen stroke to 1 for a highlight."""
    y, x = np.indices(shape, np.float32)
    streaks = rng.standard_normal((32, 512), np.float32)
    across = (x + 30 + 14 * _noise(rng, shape, 110)) / rng.uniform(1.2, 3)
    streaks = cv2.remap(streaks, across, y / rng.uniform(16, 50), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    shine = (3 * (streaks + 1.3 * _noise(rng, shape, 45) - rng.uniform(0.7, 2))).clip(0, 1)
    return shine - (2 * (-streaks - rng.uniform(0.6, 1.2))).clip(0, 1)


def _noise(rng: np.random.Generator, shape: tuple[int, ...], grain: int) -> Floats:
    knots = rng.standard_normal((2 + shape[0] // grain, 2 + shape[1] // grain), np.float32)
    return cv2.resize(knots, shape[::-1], interpolation=cv2.INTER_CUBIC)

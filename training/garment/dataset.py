"""The training garments, analysed once, and the examples that are drawn from them."""

import csv
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

from core.garment.frame import DRAPE_SIDE, SIDE, shape_of
from core.system.arrays import Floats, Ints, Pixels
from core.system.threads import parallel_map
from training.data import Arrays
from training.garment import photos, sketches
from training.garment.doodles import doodle

_PLAIN = 0.55
_SHAPE_GROUPS = 12


@dataclass(frozen=True)
class Example:
    """A sketch and what it should become. A doodle has a silhouette alone."""

    ink: Pixels
    mask: Floats
    shading: Floats | None = None
    drape: Floats | None = None
    light: Floats | None = None


def plainness(folder: Path) -> dict[Path, float]:
    """From index.csv, where there is one: how sure it is that each garment has one colour and no print."""
    if not (index := folder / "index.csv").exists():
        return {}
    return {folder / row["file"]: float(row["plain"]) for row in csv.DictReader(index.read_text().splitlines())}


def analyse_all(folder: Path) -> Arrays:
    """Every garment in the folder's train/."""
    files, plain = sorted((folder / "train").iterdir()), plainness(folder)
    garments = parallel_map(lambda file: photos.analyse(*photos.cut_out(file)), files)
    lines = [line for garment in garments for line in garment.lines]
    return {
        "mask": np.stack([garment.mask for garment in garments]),
        "shading": np.stack([garment.shading.astype(np.float16) for garment in garments]),
        "drape": np.stack([garment.drape.astype(np.float16) for garment in garments]),
        "light": np.stack([garment.light for garment in garments]),
        "flaws": np.array([g.flaws + 9 * (plain.get(f, 1) < _PLAIN) for g, f in zip(garments, files, strict=True)]),
        "points": np.concatenate([*lines, np.zeros((0, 2), np.float32)]),
        "line_ends": np.cumsum([0, *map(len, lines)]),
        "first_line": np.cumsum([0, *(len(garment.lines) for garment in garments)]),
    }


class GarmentDataset:
    """Every twentieth garment is kept for validation. Only plain ones teach light; all teach shape."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self._outlines = [sketches.outline_of(mask) for mask in arrays["mask"]]
        numbers, flaws = np.arange(len(self._outlines)), arrays["flaws"]
        clean = flaws <= max(1.3, np.sort(flaws)[:2].max())
        held_out = numbers == numbers[clean][0] if len(numbers) < 200 else numbers % 20 == 0
        self.train, self.plain, self.validation = (
            numbers[~held_out],
            numbers[~held_out & clean],
            numbers[held_out & clean],
        )

    def photographed(self, rng: np.random.Generator, number: int) -> Example:
        """A garment, mirrored and stretched, with a sketch of it in one of several styles."""
        arrays, mirror = self._arrays, rng.choice([1, -1])
        turn, stretch = rng.normal(0, 0.04), np.array([mirror, 1]) * np.minimum(rng.uniform(0.85, 1.15, 2), 1.03)
        linear = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * stretch
        matrix = np.column_stack([linear, SIDE / 2 - linear @ [SIDE / 2, SIDE / 2]])
        drape = cv2.resize(arrays["drape"][number].astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        layers = np.dstack([arrays["shading"][number].astype(np.float32), drape])
        shading, drape = cv2.split(cv2.warpAffine(layers, matrix, (SIDE, SIDE), flags=cv2.INTER_CUBIC))
        first, last = arrays["first_line"][number : number + 2]
        ends = arrays["line_ends"][first : last + 1][: rng.choice([1, 4, 7, 11, 15, 15, 29])]
        details = [arrays["points"][a:b] @ linear.T + matrix[:, 2] for a, b in pairwise(ends)]
        outline = self._outlines[number] @ linear.T + matrix[:, 2]
        if rng.random() < 0.5:
            outline = sketches.simplified(outline, rng.uniform(1, 3), rng.uniform(0.3, 2))
        mask = sketches.filled(outline)
        if rng.random() < 0.35:
            trimmings = sketches.trimmings(rng, outline, mask)
            shading += _sewn(sketches.drawn(trimmings))
            details += trimmings
        ink = sketches.sketch(rng, outline, details, 0.15)
        return Example(ink, mask.astype(np.float32), shading, drape, arrays["light"][number] * [mirror, 1, 1])

    def doodled(self, rng: np.random.Generator) -> Example:
        """A crude outline."""
        outline = doodle(rng, self._outlines[rng.choice(self.train)])
        mask = sketches.filled(outline)
        details = sketches.trimmings(rng, outline, mask) if rng.random() < 0.55 else []
        return Example(sketches.sketch(rng, outline, details, 0.9), mask.astype(np.float32))

    def best_drapes(self, count: int) -> tuple[Ints, Floats]:
        """The cleanest drapes of each family of shapes, stretched to fill their squares, and their shapes."""
        masks, drapes = self._arrays["mask"][self.plain], self._arrays["drape"][self.plain].astype(np.float32)
        shapes = np.stack([shape_of(mask).ravel() for mask in masks])
        groups = kmeans2(shapes, min(_SHAPE_GROUPS, len(shapes)), minit="++", seed=0)[1]
        unfit = self._arrays["flaws"][self.plain] + [_blotchiness(*each) for each in zip(drapes, masks, strict=True)]
        place = np.array([(unfit[groups == group] < own).mean() for group, own in zip(groups, unfit, strict=True)])
        chosen, stretched = np.argsort(place + unfit)[:count], []
        for index in chosen:
            x, y, width, height = (each * DRAPE_SIDE // SIDE for each in cv2.boundingRect(masks[index].view(np.uint8)))
            cut = drapes[index, y : y + height + 1, x : x + width + 1]
            stretched.append(cv2.resize(_combed(cut), (DRAPE_SIDE,) * 2, interpolation=cv2.INTER_CUBIC))
        return (np.stack(stretched) * 400).round().clip(-127, 127).astype(np.int8), shapes[chosen]


def _blotchiness(drape: Floats, mask: Floats) -> float:
    """Folds run one way for a while, and are neither broad nor stark. Prints, fading and noise fail on one of these."""
    dx, dy = (cv2.Sobel(drape, cv2.CV_32F, *order) * mask[::2, ::2] for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.GaussianBlur(product, (0, 0), 4) for product in (dx * dx, dy * dy, dx * dy))
    aimless = 1 - np.hypot(xx - yy, 2 * xy).sum() / ((xx + yy).sum() + 1e-9)
    broadest, starkest = (np.abs(cv2.GaussianBlur(drape, (0, 0), sigma) * mask[::2, ::2]).max() for sigma in (5, 2))
    return float(3 * aimless + 8 * broadest + 40 * max(0, starkest - 0.2))


def _combed(drape: Floats) -> Floats:
    """Smoothed along its folds and not across them, which takes out buttons, lint and noise."""
    dx, dy = (cv2.Sobel(drape, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    along = np.arctan2(*(cv2.GaussianBlur(each, (0, 0), 2.5) for each in (2 * dx * dy, dx * dx - dy * dy))) / 2
    y, x = np.indices(drape.shape, np.float32)
    steps = [(x - step * np.sin(along), y + step * np.cos(along)) for step in (-3, -2, -1, 0, 0, 0, 1, 2, 3)]
    drape = np.mean([cv2.remap(drape, *step, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT) for step in steps], 0)
    return drape + 0.8 * (drape - cv2.GaussianBlur(drape, (0, 0), 1.5))


def _sewn(ink: Pixels) -> Floats:
    """A seam's groove, with the cloth puckering up beside it."""
    line = ink / np.float32(255)
    groove = cv2.GaussianBlur(line, (0, 0), 0.8) + cv2.GaussianBlur(line, (0, 0), 2.5)
    return 0.12 * np.roll(cv2.GaussianBlur(line, (0, 0), 1.2), (2, 2), (0, 1)) - 0.2 * groove

"""Training pairs: a photo's shading, pulled onto a tidier outline, with the cut that a designer would draw for it."""

import csv
from pathlib import Path

import cv2
import numpy as np
from scipy import ndimage

from core.garment.frame import FILL, MATERIALS, SIDE, stretched
from core.media.pixels import to_bytes
from core.system.arrays import Floats, Pixels
from training.garment import photos, sketches

LEVELS = 255
"""Bytes for each unit of log shading."""
_GRID = SIDE // 4


def plainness(folder: Path) -> dict[Path, float]:
    """From index.csv, where there is one: how sure it is that each garment has one colour and no print."""
    if not (index := folder / "index.csv").exists():
        return {}
    return {folder / row["file"]: float(row["plain"]) for row in csv.DictReader(index.read_text().splitlines())}


def materials_of(files: list[Path]) -> Floats:
    """One-hot, from the model-labelled `materials.csv`. A photo that it lacks has none."""
    named = dict(csv.reader(Path(__file__).with_name("materials.csv").read_text().splitlines()))
    return np.array([[named.get(file.stem) == material for material in MATERIALS] for file in files], np.float32)


def pairs_of(file: Path, plain: float, count: int) -> tuple[Pixels, Floats]:
    """(count, 3, COARSE, COARSE) of silhouette, lines and shading; and (count, `TRAITS`)."""
    rgb, mask = photos.cut_out(file)
    garment, inside = photos.analyse(rgb, mask), ndimage.binary_erosion(mask, iterations=4)
    if plain > 0.6:  # Fading is no print.
        grey = photos.analyse(cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB), mask)
        garment = grey if garment.flaws - grey.flaws > 0.3 else garment
    seams, rng = photos.long_seams(garment.shading, inside), np.random.default_rng(list(file.name.encode()))
    fine, broad = (cv2.GaussianBlur(garment.shading, (0, 0), radius) for radius in (1.1, 4))
    contrast, (wrinkles, grain) = (
        garment.shading[inside].std() + 1e-3,
        (np.median(np.abs(fine - each)[inside]) for each in (broad, garment.shading)),
    )
    traits = (
        *np.log([wrinkles / contrast + 1e-3, contrast, grain + 1e-3, garment.flaws + 2.1 - 2 * plain]),
        np.median(rgb[inside]) / 255,
    )
    pairs, own = zip(*(_pair(rng, garment, seams) for _ in range(count)), strict=True)
    return np.stack(pairs), np.array([(*traits, *each) for each in own], np.float32)


def _pair(rng: np.random.Generator, garment: photos.Garment, seams: list[Floats]) -> tuple[Pixels, Floats]:
    true = sketches.outline_of(garment.mask)
    outline = sketches.simplified(true, rng.uniform(1, 6), rng.uniform(0.3, 2.5)) if rng.random() < 0.75 else true
    pull = _pull(outline, true)
    drawn = rng.choice([0, 3, 5, 6, 9, 12, 16, 24])
    lines = (seams if rng.random() < 0.6 else garment.lines)[:drawn]
    lines = [path - pull[*path[:, ::-1].astype(int).clip(0, SIDE - 1).T] for path in lines if rng.random() < 0.9]
    if rng.random() < 0.6:
        lines = [sketches.simplified(path, rng.uniform(0.8, 2.2), 1) for path in lines]
    waves, phases = rng.normal(0, 2 * np.pi / 330, (2, 6)), rng.uniform(0, 6.3, 6)
    heights = rng.normal(0, rng.uniform(0, 4), (6, 2))

    def wobble(points: Floats) -> Floats:
        return np.sin(points @ waves + phases) @ heights

    linear = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 2), 1)[:, :2] * (
        rng.choice([1, -1]) * rng.lognormal(0, 0.13),
        1,
    )
    moved = (outline + wobble(outline)) @ linear.T
    zoom = FILL * SIDE / np.ptp(moved, axis=0).max() * rng.uniform(0.94, 1.04)
    linear, shift = zoom * linear, SIDE / 2 - zoom * (moved.min(0) + moved.max(0)) / 2 + rng.normal(0, 2, 2)
    source = wanted = (np.stack(np.meshgrid(*[4 * np.arange(_GRID) + 1.5] * 2), -1) - shift) @ np.linalg.inv(linear).T
    for _ in range(3):
        source = wanted - wobble(source)
    source = cv2.resize(source.astype(np.float32), (SIDE, SIDE))
    source += cv2.remap(pull, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    shading = cv2.remap(garment.shading, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    outline, *lines = ((path + wobble(path)) @ linear.T + shift for path in (outline, *lines))
    mask = sketches.filled(outline)
    if rng.random() < 0.3:
        trimmings = sketches.trimmings(rng, outline, mask)[0][1]
        shading, lines = shading + _sewn(sketches.drawn(trimmings)), lines + trimmings
    # The room's light says nothing of the cloth, and would take most of the loss.
    shading = cv2.GaussianBlur(shading - photos.blurred_within(shading, mask > 0, 16), (0, 0), 0.8)
    planes = [mask, sketches.drawn(lines) / 255, (LEVELS * shading + 128) / 255]
    seen, (*_, width, height) = stretched(np.dstack(planes).astype(np.float32))
    return to_bytes(seen), np.log([1 + drawn, width / height])


def _pull(tidy: Floats, true: Floats) -> Floats:
    """(SIDE, SIDE, 2): from each place near the tidy outline to its place in the photo."""
    offsets = true[np.square(tidy[:, None] - true).sum(-1).argmin(1)] - tidy
    field = np.zeros((_GRID, _GRID, 3), np.float32)
    np.add.at(
        field,
        tuple((tidy[:, ::-1] / 4).astype(int).clip(0, _GRID - 1).T),
        np.column_stack([offsets, np.ones(len(tidy))]),
    )
    field = cv2.GaussianBlur(field, (0, 0), 2)
    return cv2.resize(field[..., :2] / (field[..., 2:] + 0.02), (SIDE, SIDE))


def _sewn(ink: Pixels) -> Floats:
    """A seam's groove, with the cloth puckering up beside it."""
    line = ink / np.float32(255)
    groove = cv2.GaussianBlur(line, (0, 0), 0.8) + cv2.GaussianBlur(line, (0, 0), 2.5)
    return 0.1 * np.roll(cv2.GaussianBlur(line, (0, 0), 1.2), (2, 2), (0, 1)) - 0.16 * groove

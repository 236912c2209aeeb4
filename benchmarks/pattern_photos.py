"""Phone photos of flat designs. The code shares nothing with the sampler that trains the filter."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from core.system.arrays import Floats, Pixels


@dataclass(frozen=True)
class Photo:
    """A design that hangs unevenly, with a stain, in a shadow, seen at an angle."""

    pixels: Pixels
    to_design: Floats
    """(3, 3), but for the cloth's stretch."""


def phone_photo(design: Pixels, rng: np.random.Generator) -> Photo:
    """Of RGB, at the same size. The camera is up to 25 degrees off each way, with a lens of 24 to 40 mm."""
    height, width = design.shape[:2]

    def noise(knots: int, channels: int = 1) -> Floats:
        coarse = rng.standard_normal((knots, knots, channels), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).reshape(height, width, -1)

    grid = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.float32)
    reach = np.linalg.norm((grid - rng.uniform(0.2, 0.8, 2) * (width, height)) / (0.05 * width), axis=-1)
    stained = design / 255 * (1 - (1.5 - reach[..., None] + 0.2 * noise(30)).clip(0, 1) * (0.3, 0.45, 0.65))
    faded = stained + (0.85 - stained) * (0.08 + 0.06 * noise(3)).clip(0)
    focal = np.hypot(width, height) * rng.uniform(24, 40) / 43.3
    lens = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    turn = Rotation.from_euler("xyz", rng.uniform(-1, 1, 3) * (25, 25, 7), degrees=True).as_matrix()
    to_design = np.linalg.inv(lens @ np.column_stack([turn[:, :2], (0, 0, rng.uniform(0.88, 1))]) @ np.linalg.inv(lens))
    places = cv2.perspectiveTransform(grid, to_design) + 0.002 * width * noise(5, 2)
    seen = cv2.remap(
        faded.astype(np.float32), places, None, cv2.INTER_CUBIC, borderValue=rng.uniform(0.2, 0.7, 3).tolist()
    )
    lit = cv2.GaussianBlur(seen, (0, 0), 0.6) * (0.87 + 0.1 * noise(3)) * rng.uniform(0.93, 1.05, 3)
    pixels = (255 * lit + rng.normal(0, 3, lit.shape)).clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=85)
    return Photo(np.asarray(Image.open(file)), to_design)


def repainted(scene: Pixels, rng: np.random.Generator, hue: float) -> Pixels:
    """RGB as a painter copies it, and as it ages: in other hues, with lines that wander, and flaking."""
    height, width = scene.shape[:2]

    def noise(grain: int, channels: int) -> Floats:
        coarse = rng.standard_normal((height // grain, width // grain, channels), np.float32)
        return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).reshape(height, width, -1)

    grey = np.ones(3) / np.sqrt(3)
    colours = 0.06 + 0.85 * scene / 255 @ Rotation.from_rotvec(hue * grey, degrees=True).as_matrix()
    places = np.stack(np.meshgrid(np.arange(width), np.arange(height)), -1).astype(np.float32) + 0.6 * noise(16, 2)
    drawn = cv2.remap(colours.astype(np.float32), places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    flakes = (3 * (noise(4, 1) + 0.5 * noise(40, 1) - 1.9)).clip(0, 1)
    worn = drawn + (np.array([0.8, 0.76, 0.68]) - drawn) * flakes + 0.02 * noise(12, 1)
    Image.fromarray((255 * worn).clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=85)
    return np.asarray(Image.open(file))

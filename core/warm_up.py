"""Runs the quick tools once on tiny pictures, which compiles their kernels into numba's cache on disk."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from core.catalog import TOOLS
from core.tool import Result


def warm_up() -> None:
    """Takes about a minute after an install, and a second or two from then on."""
    # Three like shapes on no lattice, so that the search for motifs runs too.
    y, x = np.indices((128, 128))
    inside = np.any([(x - a) ** 2 + 2 * (y - b) ** 2 < 400 for a, b in ((30, 25), (95, 50), (45, 100))], axis=0)
    ring = np.abs(np.hypot(x - 64, y - 64) - 50) < 1.5
    pictures = {
        "dots": np.where(inside[..., None], (200, 40, 60), (250, 240, 220)),
        "ring": np.where(ring, 0, 255),
        "hints": np.where(inside[..., None], (200, 40, 60, 255), 0),
    }
    with tempfile.TemporaryDirectory() as folder:
        files = {name: Path(folder, f"{name}.png") for name in pictures}
        for name, pixels in pictures.items():
            Image.fromarray(pixels.astype(np.uint8)).save(files[name])
        for tool in TOOLS:
            if tool.pace != "slow":
                image = files["ring" if tool.name in ("colorize", "retone", "garment") else "dots"]
                *_, result = tool.run(image, {"strokes": 50, "hints": files["hints"]})
                assert isinstance(result, Result)
                result.view()


if __name__ == "__main__":
    print("Compiling the kernels, once...")
    warm_up()

"""Runs the quick tools once on a tiny picture, which compiles their kernels into numba's cache on disk."""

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
    dots = np.where(inside[..., None], (200, 40, 60), (250, 240, 220)).astype(np.uint8)
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(dots).save(picture := Path(folder, "dots.png"))
        for tool in TOOLS:
            if not tool.slow:
                *_, result = tool.run(picture, {"strokes": 50})
                assert isinstance(result, Result)
                result.view()


if __name__ == "__main__":
    print("Compiling the kernels, once...")
    warm_up()

"""Inputs of any size for each tool, from pictures that none was tuned on."""

from pathlib import Path

import numpy as np
from PIL import Image

from core.media.picture import read_picture
from core.pattern.motif import library
from training.pattern.sampler import drawn_by_resvg, sample

Size = tuple[int, int]

SIZES: dict[str, tuple[Size, Size]] = {
    **dict.fromkeys(("trace", "edit", "paint"), ((512, 512), (4000, 3000))),
    **dict.fromkeys(("screen", "colorize", "retone"), ((1414, 2000), (6071, 8598))),
    **dict.fromkeys(("pattern", "garment"), ((512, 512), (2048, 2048))),
}
"""A usual picture and a large one."""


def sample_for(tool: str, size: Size, data: Path, folder: Path) -> Path:
    """A file in `folder`. A larger ornament has more copies; any other picture is enlarged."""
    if tool == "pattern":
        count = round(25 * (size[0] / 512) ** 2)
        pixels = drawn_by_resvg(sample(library(), np.random.default_rng(2000), size[0], count))
    else:
        page, sketch = data / "manga/blackjack-066.jpg", data / "sketches/jacket-04.png"
        own = {"screen": min((data / "comics/test").iterdir()), "colorize": page, "retone": page, "garment": sketch}
        pixels = read_picture(own.get(tool, data / "photos/guitar.jpg")).on_paper(size)
    file = folder / f"{size[0]} x {size[1]}.{'png' if tool == 'pattern' else 'jpg'}"
    Image.fromarray(pixels).save(file, quality=92)
    return file

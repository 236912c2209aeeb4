"""Inputs of any size for each tool, from pictures that none was tuned on."""

from pathlib import Path

import numpy as np
from PIL import Image

from core.catalog import BY_NAME, TOOLS
from core.media.picture import read_picture
from core.pattern.motif import library
from training.pattern.sampler import drawn_by_resvg, sample

Size = tuple[int, int]

_PHOTO, _PAGE, _SQUARE = ((512, 512), (4000, 3000)), ((1414, 2000), (6071, 8598)), ((512, 512), (2048, 2048))
SIZES: dict[str, tuple[Size, Size]] = {
    tool.name: _PAGE if tool.books else _PHOTO if tool.name in ("trace", "edit", "paint") else _SQUARE for tool in TOOLS
}
"""A usual picture and a large one."""
_UNSEEN = {
    **dict.fromkeys(("trace", "edit", "paint"), "photos/guitar.jpg"),
    **dict.fromkeys(("colorize", "retone"), "manga/blackjack-066.jpg"),
    "screen": "comics/test/*",
    "garment": "sketches/jacket-04.png",
}


def sample_for(tool: str, size: Size, data: Path, folder: Path) -> Path:
    """A file in `folder`. A larger ornament has more copies; any other picture is enlarged."""
    if tool == "pattern":
        count = round(25 * (size[0] / 512) ** 2)
        pixels = drawn_by_resvg(sample(library(), np.random.default_rng(2000), size[0], count))
    else:
        pixels = read_picture(
            min(data.glob(_UNSEEN[tool])) if tool in _UNSEEN else BY_NAME[tool].sample.image
        ).on_paper(size)
    file = folder / f"{size[0]} x {size[1]}.{'png' if tool == 'pattern' else 'jpg'}"
    Image.fromarray(pixels).save(file, quality=92)
    return file

"""The colour pictures that the colouriser learns from, in groups that share their characters."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from core.media.picture import read_picture
from core.media.pixels import lab, paper_rgb, resized
from core.system.arrays import Pixels

SOURCES = ("figures", "avatars", "comics", "illustrations", "books", "scenes")
_SMALLEST_PANEL = 200
_LEAST_COLOURED = 0.15


@dataclass(frozen=True)
class Artwork:
    """One picture, or one panel of a comic."""

    name: str
    source: str
    group: str
    pixels: Pixels
    """Straight RGBA."""


def artworks(data: Path) -> Iterator[Artwork]:
    """All that is in colour, without its margins."""
    for source in SOURCES:
        folder = data / source / "train" if (data / source / "train").is_dir() else data / source
        for file in sorted(folder.iterdir()):
            pixels, group = read_picture(file).pixels(), re.sub(r"__.*|p\d+$|-\d+$", "", file.stem)
            for number, panel in enumerate(_panels(pixels, several=source == "comics")):
                chroma = np.linalg.norm(lab(resized(paper_rgb(panel), (48, 48)))[..., 1:], axis=-1)
                if source in ("figures", "scenes") or (chroma > 10).mean() > _LEAST_COLOURED:
                    yield Artwork(f"{source}/{file.stem}/{number}", source, group, panel)


def _panels(pixels: Pixels, several: bool) -> list[Pixels]:
    drawn = cv2.morphologyEx(np.uint8(paper_rgb(pixels).min(2) < 243), cv2.MORPH_OPEN, np.ones((5, 5)))
    boxes = cv2.connectedComponentsWithStats(drawn)[2][1:, :4] if several else [cv2.boundingRect(drawn)]
    return [pixels[y : y + h, x : x + w] for x, y, w, h in boxes if min(w, h) > _SMALLEST_PANEL]

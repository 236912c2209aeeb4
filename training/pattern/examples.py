"""Draws the Pattern tab's examples from the built-in motifs: `python -m training.pattern.examples`."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from core.media.pixels import css_colour
from core.media.svg.resvg import svg_pixels
from core.pattern.motif import affine, library, turned
from training.pattern.sampler import Ornament, drawn_by_resvg, sample

EXAMPLES = Path(__file__).parents[2] / "core/examples"
_MOTIFS = {motif.id: motif for motif in library()}
# Motif, copies, distance from the centre, size, and the share of a step that the ring is turned by.
_RINGS = (
    ("cloud-azurite", 4, 338, 124, 0.5),
    ("leaf-palmette-malachite", 12, 232, 118, 0.5),
    ("flame-jewel-cinnabar", 12, 190, 92, 0),
    ("lotus-petal-rose", 8, 104, 112, 0),
    ("rosette-whirl-azurite", 1, 0, 132, 0),
)
_TILES = """<svg xmlns="http://www.w3.org/2000/svg" width="512" height="512">
<defs><g id="fan"><circle r="36" fill="#fbf4e2"/><circle r="33" fill="#1f4e9a"/><circle r="26" fill="#fbf4e2"/>
<circle r="23" fill="#5f9bd1"/><circle r="16" fill="#fbf4e2"/><circle r="13" fill="#ee7f4f"/></g></defs>{}</svg>"""


def medallion() -> Ornament:
    """Rings of motifs around a rosette."""
    motifs, matrices = [], []
    for name, count, distance, size, offset in _RINGS:
        for step in range(count):
            turn = turned(math.tau * (step + offset) / count)
            motifs.append(_MOTIFS[name])
            matrices.append(affine(turn * size, 320 + turn @ (0, -distance)))
    return Ornament(640, css_colour("#7c1d1d"), motifs, matrices)


if __name__ == "__main__":
    Image.fromarray(drawn_by_resvg(medallion())).save(EXAMPLES / "medallion.png", optimize=True)
    few = [
        _MOTIFS[name] for name in ("lotus-rose", "leaf-sprig-malachite", "knot-endless-gold", "cloud-scroll-azurite")
    ]
    scatter = replace(sample(few, np.random.default_rng(0), count=25), background=css_colour("#f3e9d2"))
    Image.fromarray(drawn_by_resvg(scatter)).save(EXAMPLES / "scatter.png", optimize=True)
    fans = (
        f'<use href="#fan" x="{64 * x + 32 * (y % 2)}" y="{20 * y}"/>' for y in range(-2, 29) for x in range(-1, 10)
    )
    tiles = svg_pixels(_TILES.format("".join(fans)), (512, 512))
    Image.fromarray(tiles).save(EXAMPLES / "tiles.png", optimize=True)

"""EF-DT's algorithm 1: random ornaments whose truth is known."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import resvg_py
from lxml import etree
from PIL import Image

from core.media import encode
from core.media.pixels import hex_colour, to_bytes
from core.media.svg.document import SvgDocument
from core.pattern.motif import Motif, affine, turned
from core.system.arrays import Floats, Pixels

COUNTS = (9, 16, 25, 36, 49)


@dataclass(frozen=True)
class Ornament:
    """Copies are bottom first. Each matrix is (3, 3), from unit coordinates to pixels."""

    side: int
    background: Floats
    motifs: list[Motif]
    matrices: list[Floats]


def sample(motifs: Sequence[Motif], rng: np.random.Generator, side: int = 512, count: int | None = None) -> Ornament:
    """One to five motifs on a jittered grid. Copies are wider than their cells: they overlap, and cross the border."""
    count = count or int(rng.choice(COUNTS))
    kinds = rng.choice(len(motifs), min(len(motifs), int(rng.integers(1, 6))), replace=False)
    across = math.ceil(math.sqrt(count))
    cell, matrices = side / across, []
    for place in rng.permutation(across**2)[:count]:
        centre = (np.array(divmod(place, across)) + 0.5 + rng.uniform(-0.3, 0.3, 2)) * cell
        scales = cell * rng.uniform(0.9, 1.4) * np.exp(rng.uniform(-0.12, 0.12, 2))
        matrices.append(affine(turned(rng.uniform(0, math.tau), rng.random() < 0.5) * scales, centre))
    return Ornament(side, rng.random(3), [motifs[kind] for kind in rng.permutation(np.resize(kinds, count))], matrices)


def drawn_by_resvg(ornament: Ornament) -> Pixels:
    """RGB from the motifs' own files, which owes nothing to our compositor."""
    names = {motif: f"motif{index}" for index, motif in enumerate(dict.fromkeys(ornament.motifs))}
    definitions = "".join(f'<g id="{name}">{_markup(motif)}</g>' for motif, name in names.items())
    uses = "".join(
        '<use href="#{}" transform="matrix({} {} {} {} {} {})"/>'.format(
            names[motif], *(matrix @ motif.from_own)[:2].T.flat
        )
        for motif, matrix in zip(ornament.motifs, ornament.matrices, strict=True)
    )
    size = f'width="{ornament.side}" height="{ornament.side}"'
    ground = f'<rect {size} fill="{hex_colour(ornament.background)}"/>'
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" {size}><defs>{definitions}</defs>{ground}{uses}</svg>'
    # Each copy costs resvg a whole canvas, so a large scene would pass the caps on users' files.
    return np.asarray(Image.open(io.BytesIO(resvg_py.svg_to_bytes(svg, skip_system_fonts=True))).convert("RGB"))


def _markup(motif: Motif) -> str:
    source = motif.picture.source
    if isinstance(source, SvgDocument):
        kind, content = "svg+xml", etree.tostring(source.root)
    else:
        kind, content = "png", encode.png(motif.picture.pixels())
    box = 'x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none"'.format(*motif.box)
    return f'<image {box} href="data:image/{kind};base64,{base64.b64encode(content).decode()}"/>'


def photographed(pixels: Pixels, rng: np.random.Generator, blur: float = 0.8) -> Pixels:
    """Under uneven, tinted light, blurred by up to `blur` pixels, and saved as JPEG."""
    light = cv2.resize(rng.uniform(0.72, 1.08, (2, 2)), pixels.shape[1::-1])[..., None] * rng.uniform(0.93, 1.07, 3)
    lit = to_bytes(cv2.GaussianBlur(pixels * light / 255, (0, 0), rng.uniform(0.1, blur)))
    Image.fromarray(lit).save(buffer := io.BytesIO(), "JPEG", quality=int(rng.integers(60, 92)))
    return np.asarray(Image.open(buffer))

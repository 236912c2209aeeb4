"""Drafts what is sewn onto any garment."""

import numpy as np

from core.garment.frame import Line, Piece
from training.garment.drafting import Draft, bow, curve, joined, mirrored


def pocket(d: Draft, mouth: complex, half: float, pair: bool) -> None:
    """A patch, a patch with a flap, a welt, or a zip."""
    tilt = np.exp(1j * d.rng.choice([0, 0, d.between(-1.3, 0.3)]))
    if d.maybe(0.12):
        d.mark(Line.ZIP, mouth + tilt * bow(-half, half), pair, d.between(0.012, 0.03))
        return
    if d.maybe(0.25):
        d.band(mouth + tilt * bow(-half, half), d.between(0.05, 0.16), Piece.PATCH, pair)
        return
    depth, point = half * d.between(1.7, 2.8), half * d.rng.choice([0, 0.35])
    side = joined(
        0,
        half,
        bow(complex(half, 0.75 * depth), complex(half * d.between(0.6, 1), depth), -d.between(0, 0.2)),
        1j * (depth + point),
    )
    d.stitch(d.cloth(Piece.PATCH, mouth + joined(side, mirrored(side)[::-1]), pair=pair), 0.03, 0.6, pair)
    if d.maybe(0.45):
        flap = joined(0, half + 0.01, complex(half + 0.01, 0.3 * depth), 1j * (0.3 * depth + point))
        d.cloth(Piece.PATCH, mouth + joined(flap, mirrored(flap)[::-1]), pair=pair)
        if d.maybe(0.6):
            d.mark(Line.BUTTON, mouth + 0.18j * depth, pair, d.between(0.022, 0.045))
    else:
        d.stitch(mouth + bow(-half, half), 0.09, 0.5, pair)


def drawstrings(d: Draft, eyelet: complex, reach: float) -> None:
    """Two that hang."""
    size = d.between(0.01, 0.025)
    for start in (eyelet, -eyelet.conjugate()):
        sways = d.rng.normal(0, 0.04, 3).cumsum() + 0.1 * np.sign(start.real) * d.rng.random()
        d.mark(Line.CORD, curve(start, *(start + sways + 1j * reach * np.array([0.3, 0.65, 1]))), size=size)

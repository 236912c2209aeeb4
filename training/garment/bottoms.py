"""Drafts trousers, shorts and skirts."""

import numpy as np

from core.garment.frame import Line, Piece
from training.garment.drafting import Draft, Path, bow, curve, joined, mirrored, whole
from training.garment.trims import drawstrings, pocket


def hem_of(d: Draft, corner: complex, is_full: bool) -> tuple[Path, Path]:
    """From its right corner to the middle; and where a full one's flutes end."""
    t = np.linspace(1, 0, 60)
    hem = corner.real * t + 1j * (
        corner.imag + corner.real * d.between(0, 0.3 if is_full or d.maybe(0.3) else 0.08) * (1 - t * t)
    )
    if not (is_full and d.maybe(0.7)):
        return hem, hem[:0]
    waves = np.sin(d.between(8, 22) * (1 - t))
    flutes = np.flatnonzero(np.diff(np.sign(waves)))[1:]
    return hem + 1j * d.between(0.02, 0.1) * (np.abs(waves) if d.maybe(0.5) else np.tanh(5 * waves)), hem[flutes]


def skirt(d: Draft) -> None:
    """Straight, flared, gathered or pleated."""
    waist, corner = d.between(0.65, 0.95), complex(d.between(0.8, 2.6), d.between(1.4, 4.5))
    brim = bow(-waist, waist, d.between(0, 0.12))
    hem, flutes = hem_of(d, corner, corner.real > 1.25)
    half = joined(
        brim[10:],
        curve(waist, complex(max(waist + 0.15, waist + (corner.real - waist) * 0.35), 0.3 * corner.imag), corner),
        hem,
    )
    d.cloth(Piece.BODY, half, mirrored(half)[::-1])
    is_pleated = not len(flutes) and d.maybe(0.35)
    for end in hem[6 :: d.rng.integers(8, 30)] if is_pleated else flutes:
        start = end.real / corner.real * waist + 0.1j
        d.mark(
            Line.SEAM if is_pleated else Line.FOLD,
            bow(end, end + (start - end) * (1 if is_pleated else d.between(0.3, 0.9))),
            pair=is_pleated or d.maybe(0.8),
        )
    for place in brim[1:-1:2] if d.maybe(0.3) else ():
        d.folds(place + 0.05j, 0.6j + 0.3 * place.real, 1, 0.01)
    d.stitch(whole(hem[::-1]), -d.between(0.04, 0.14), 0.7)
    if d.maybe(0.25):
        d.mark(Line.SEAM, bow(0.1, hem[-1] + 0.1))
        d.buttons(0.35j, hem[-1] * 0.85, int(d.rng.integers(3, 8)), d.between(0.03, 0.06))
    if d.maybe(0.25):
        pocket(d, complex(0.55, d.between(0.5, 0.9)), d.between(0.18, 0.28), pair=True)
    _waistband(d, brim)


def trousers(d: Draft) -> None:
    """Long or short, from the front or the back."""
    waist, crotch, is_long = d.between(0.7, 1), d.between(1.1, 1.8), d.maybe(0.65)
    bottom = d.between(3.5, 5.8) if is_long else crotch + d.between(0.15, 1.3)
    inner = complex(d.between(0.06, 0.3 + 0.5 * is_long), bottom)
    outer = inner + (d.between(0.45, 1.3) if is_long else d.between(0.9, 1.25)) * np.exp(-1j * d.between(0, 0.25))
    hip = complex(d.between(1, 1.15), 0.7 * crotch)
    knee = (hip + outer) / 2 + (d.between(0.1, 0.7) if d.maybe(0.15) else d.between(-0.1, 0.06))
    brim, side, end = (
        bow(-waist, waist, d.between(0, 0.07)),
        curve(waist, hip, knee, outer),
        bow(outer, inner, d.between(-0.08, 0.03)),
    )
    has_cuffs = d.maybe(0.3)
    if has_cuffs:
        d.band((end - end.mean()) * d.between(0.75, 1) + end.mean() - 0.1j, -d.between(0.25, 0.45), pair=True)
    d.cloth(
        Piece.BODY,
        brim[10].imag * 1j,
        brim[10:],
        side,
        end,
        bow(inner, 1j * crotch, d.between(-0.04, 0.04)),
        spine=bow(0.5 * hip.real, end.mean()),
        pair=True,
    )
    d.stitch(end, d.between(0.06, 0.16), 0.7 * (not has_cuffs), pair=True)
    d.stitch(side, 0.04, 0.2, pair=True)
    d.folds(end.mean() - 0.05j, -0.6j, 5 * d.maybe(0.6 * has_cuffs), 0.13, pair=True)
    d.folds(1j * crotch, 0.45 - 0.25j, d.rng.poisson(1), 0.07, d.maybe(0.4))
    d.folds(knee - 0.35, d.rng.choice([0.4, 1j, -1j]), d.rng.poisson(1) * d.maybe(0.5), 0.12, d.maybe(0.5))
    if d.maybe(0.2):
        d.mark(Line.FOLD, bow(0.5 + d.between(0.1, 1.5) * 1j, end.mean() - 0.1j), pair=True)
    if d.maybe(0.25):
        d.mark(Line.SEAM, bow(0.45j, waist + 0.05 + 0.25j), pair=True)
        pocket(d, 0.55 + 0.6j, d.between(0.2, 0.28), pair=True)
    else:
        if d.maybe(0.75):
            fly = joined(bow(0.2 + 0.05j, 0.2 + 0.55j * crotch), bow(0.2 + 0.55j * crotch, 0.7j * crotch, -0.25))
            d.mark(Line.STITCH if d.maybe(0.75) else Line.SEAM, fly)
        if d.maybe(0.75):
            mouth = bow(brim[d.rng.integers(15, 19)], side[d.rng.integers(6, 14)], d.rng.choice([0, d.between(0, 0.3)]))
            d.mark(Line.SEAM, mouth, pair=True)
            d.stitch(mouth, 0.035, pair=True)
    if is_long and d.maybe(0.15):
        pocket(d, complex(knee.real - 0.25, crotch + 0.5), 0.24, pair=True)
    _waistband(d, brim)


def _waistband(d: Draft, brim: Path) -> None:
    height = d.between(0.1, 0.3) * d.maybe(0.9)
    if d.maybe(0.6):
        rim = brim - 1j * height
        d.cloth(Piece.INSIDE, rim, bow(rim[-1], rim[0], d.between(0.01, 0.13)))
    if not height:
        return
    d.cloth(Piece.BAND, brim, brim[::-1] - 1j * height, spine=brim)
    d.stitch(brim, -0.03, 0.4)
    d.stitch(brim - 1j * height, 0.03, 0.3)
    middle = brim[10].imag * 1j - 0.5j * height
    if d.maybe(0.3):
        for place in brim[1:-1]:
            d.folds(place, -1j * height * 0.8, 1, 0.01)
        drawstrings(d, middle + 0.06, d.between(0.3, 0.8))
    elif d.maybe(0.8):
        for place in brim[[13, 18]] if d.maybe(0.6) else ():
            d.band(bow(place - 1j * height, place + 0.05j), 0.06, Piece.PATCH, pair=True)
        d.mark(Line.SEAM, bow(middle - 0.5j * height, middle + 0.5j * height) - d.between(0, 0.2))
        d.mark(Line.BUTTON, middle + 0.06, size=min(0.35 * height, d.between(0.03, 0.06)))

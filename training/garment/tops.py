"""Drafts tops, coats and dresses."""

from collections.abc import Callable

import numpy as np

from core.garment.frame import Line, Piece
from training.garment.bottoms import hem_of
from training.garment.drafting import Draft, Path, beside, bow, curve, evenly, joined, mirrored, whole
from training.garment.trims import drawstrings, pocket

_NECKS = "plain", "rib", "roll", "shirt", "lapel", "hood"


def top(d: Draft) -> None:
    """From the front, or now and then from the back."""
    neck = d.rng.choice(_NECKS, p=(0.24, 0.22, 0.06, 0.19, 0.13, 0.16))
    is_back, is_long, has_sleeves = d.maybe(0.12), d.maybe(0.27), d.maybe(0.68 if neck in ("plain", "rib") else 0.93)
    bottom = d.between(3.6, 6.5) if is_long else d.between(1.8, 3.5)
    nape = d.between(0.3, 0.7 if neck == "plain" else 0.5) + 0j
    shoulder = (
        complex(d.between(0.85, 1.25), d.between(0.12, 0.42))
        if has_sleeves
        else nape + d.between(0.07, 0.45) * (1 + 0.25j)
    )
    armpit = complex(1, d.between(0.9, 1.45))
    waist = complex(d.between(0.72, 1.08), min(d.between(1.8, 2.3), 0.5 * (bottom + armpit.imag)))
    corner = complex(d.between(1.0, 2.3) if is_long else d.between(0.85, 1.25), bottom)
    depth = (
        d.between(0.05, 0.15)
        if is_back
        else {"lapel": d.between(0.9, 2), "plain": d.between(0.2, 1.1)}.get(neck, d.between(0.18, 0.55))
    )
    neckline = _neckline(d, nape, min(depth, bottom - 0.7), neck == "lapel" or (neck != "roll" and d.maybe(0.3)))
    armhole = bow(shoulder, armpit, d.between(0, 0.12) if has_sleeves else d.between(0.12, 0.28))
    side = _rippled(d, curve(armpit, waist, corner) if d.maybe(0.7) else joined(bow(armpit, waist), bow(waist, corner)))
    if not is_back and (neck not in ("plain", "rib") or d.maybe(0.72)):
        back = bow(-nape, nape, d.between(0, 0.15))
        d.cloth(Piece.INSIDE, back, nape + 1j * (depth + 0.05), -nape + 1j * (depth + 0.05))
        d.band(back, d.between(0.05, 0.13)) if neck == "rib" and d.maybe(0.7) else d.stitch(back, 0.05, 0.5)
        if d.maybe(0.2):
            d.mark(Line.SEAM, bow(0.15j, 1j * depth))
    sleeves, is_behind = _sleeve(d, shoulder, armpit) if has_sleeves else None, d.maybe(0.5)
    raglan = has_sleeves and not is_behind and d.maybe(0.3)
    if sleeves and is_behind:
        sleeves(armhole - 0.1)
    hem, flutes = hem_of(d, corner, is_long and corner.real > 1.4)
    half = joined(neckline, bow(nape, shoulder, d.between(-0.04, 0.03)), armhole, side, hem)
    if d.maybe(0.1):
        d.cloth(Piece.INSIDE, whole(hem[::-1]) * 0.98 + 0.06j + d.between(0.05, 0.3) * 1j, waist, -waist.conjugate())
    d.cloth(Piece.BODY, half, mirrored(half)[::-1])
    for flute in flutes:
        d.mark(
            Line.FOLD,
            bow(
                flute,
                flute + (complex(waist.real * flute.real / corner.real, waist.imag) - flute) * d.between(0.3, 0.9),
            ),
            d.maybe(0.8),
        )
    _body(d, neckline, shoulder, armpit, waist, whole(hem[::-1]), neck, is_back)
    if sleeves and not is_behind:
        sleeves(
            joined(bow(shoulder, nape), bow(nape, neckline[14]), bow(neckline[14], armpit, d.between(-0.05, 0.1)))
            if raglan
            else armhole
        )
    elif not sleeves:
        d.band(armhole, 0.08, pair=True) if d.maybe(0.3) else d.stitch(armhole, 0.06, pair=True)
    _collar(d, neck, neckline, shoulder, is_back)


def _neckline(d: Draft, nape: complex, depth: float, pointed: bool) -> Path:
    """From the middle to the right shoulder."""
    if pointed:
        return bow(1j * depth, nape, d.between(0, 0.1))
    turn, power = np.linspace(0, np.pi / 2, 20), d.between(0.35, 1.1)
    return nape.real * np.sin(turn) ** power + 1j * depth * np.cos(turn).clip(0) ** power


def _rippled(d: Draft, path: Path) -> Path:
    path, t = evenly(path, 48), np.linspace(0, 1, 48)
    ripple = np.sin(d.between(12, 40) * t + 3 * np.sin(d.between(3, 9) * t)) * np.sin(np.pi * t) * t
    return path + ripple * d.between(0, 0.07) * d.maybe(0.3)


def _sleeve(d: Draft, shoulder: complex, armpit: complex) -> Callable[[Path], None]:
    """A function that sets both sleeves into an armhole."""
    is_long = d.maybe(0.65)
    reach = d.between(1.9, 3.5) if is_long else d.between(0.5, 1.4)
    angle = d.between(0.1, 0.4) if d.maybe(0.65 if is_long else 0.15) else d.between(0.4, 1.45)
    way = 1j * np.exp(-1j * angle)
    lower = way * np.exp(1j * d.between(-0.03, 0.3) * is_long)
    breadth = max(0.42, abs(((armpit - shoulder) / way).imag)) * d.between(0.95, 1.2)
    elbow = shoulder + way * reach * 0.5 - 1j * way * d.between(0, 0.16)
    wrist = elbow + lower * reach * 0.5
    opening = d.between(0.28, 0.62) if is_long else breadth * d.between(0.7, 1.05)
    under = wrist + 1j * lower * opening * np.exp(1j * d.between(-0.1, 0.2))
    middle = (under + armpit) / 2 + 1j * way * d.between(-0.08, 0.1)
    outer, inner = _rippled(d, curve(shoulder, elbow, wrist)), _rippled(d, curve(armpit, middle, under))[::-1]
    end = bow(wrist, under, d.between(-0.12, 0.04))

    def set_in(edge: Path) -> None:
        cuff = None
        if d.maybe(0.55 if is_long else 0.15):
            cuff = beside((end - end.mean()) * d.between(0.7, 1) + end.mean(), 0.04)
            cuff = d.band(cuff, -d.between(0.14, 0.5 if is_long else 0.2), pair=True)
        if d.maybe(0.25):
            rim = end if cuff is None else cuff
            d.cloth(Piece.INSIDE, rim, bow(rim[-1], rim[0], d.between(0.15, 0.3)), pair=True)
        d.cloth(Piece.SLEEVE, outer, end, inner, edge[::-1], spine=outer, pair=True)
        d.stitch(end, d.between(0.04, 0.12), 0.6 if cuff is None else 0.2, pair=True)
        d.stitch(edge, -0.035, 0.12, pair=True)
        if d.maybe(0.15):
            d.mark(Line.SEAM, evenly(outer, 30) * 0.3 + evenly(inner[::-1], 30) * 0.7, pair=True)
        for _ in range(2):
            d.folds(
                (elbow + middle) / 2,
                way * d.rng.choice([0.3j, -0.3j, 0.8]),
                d.rng.poisson(1.2) * d.maybe(0.5),
                0.1,
                d.maybe(0.6),
            )
        d.folds(end.mean(), -lower * 0.35, 4 * d.maybe(0.2 * (cuff is not None)), 0.07, pair=True)

    return set_in


def _body(
    d: Draft, neckline: Path, shoulder: complex, armpit: complex, waist: complex, hem: Path, neck: str, is_back: bool
) -> None:
    throat, bottom = neckline[0], hem[len(hem) // 2]
    if d.maybe(0.25):
        start = armpit * 0.6 + shoulder * 0.35 if d.maybe(0.5) else (neckline[-1] + shoulder) / 2
        d.mark(
            Line.SEAM, curve(start, complex(0.6, armpit.imag + 0.2), waist - 0.4, hem[int(0.8 * len(hem))]), pair=True
        )
    for y, chance in ((d.between(0.4, 0.8), 0.6 if is_back else 0.15), (waist.imag, 0.5 * (bottom.imag > 3.6))):
        if y > throat.imag and d.maybe(chance):
            half = waist.real if y > 1 else 0.93
            across = bow(complex(-half, y), complex(half, y), d.between(0, 0.04))
            d.band(across, d.between(0.1, 0.3)) if y > 1 and d.maybe(0.4) else d.mark(Line.SEAM, across)
            d.stitch(across, -0.035, 0.35)
            for place in across[1:-1:2] if d.maybe(0.3) else ():
                d.folds(place + 0.03j, 0.5j + 0.15 * place.real, 1, 0.01)
    for _ in range(d.rng.poisson(2) * d.maybe(0.6)):
        place = complex(d.between(-0.85, 0.85), d.between(1, bottom.imag - 0.3))
        d.folds(
            place,
            d.rng.choice([0.9j, -0.9j, -0.9 * np.sign(place.real), -0.6 * np.sign(place.real) + 0.5j]),
            int(d.rng.integers(1, 4)),
            0.1,
            d.maybe(0.5),
        )
    d.band(hem, -d.between(0.13, 0.35)) if bottom.imag < 3.6 and d.maybe(0.35) else d.stitch(
        hem, -d.between(0.04, 0.14), 0.7
    )
    if is_back:
        if d.maybe(0.3):
            d.mark(Line.SEAM if d.maybe(0.6) else Line.ZIP, bow(throat, bottom), size=0.03)
        return
    if neck == "hood" and d.maybe(0.7):
        low = min(bottom.imag - 0.35, 3.2)
        side = joined(
            low * 1j - 0.85j,
            low * 1j - 0.85j + 0.45,
            bow(low * 1j - 0.85j + 0.45, low * 1j - 0.3j + 0.78, 0.15),
            low * 1j + 0.7,
        )
        d.stitch(d.cloth(Piece.PATCH, side, mirrored(side)[::-1], side[0]), 0.035)
    elif bottom.imag > 2.7 and d.maybe(0.4):
        pocket(
            d,
            complex(d.between(0.45, 0.68), d.between(2.0, max(2.05, min(3.2, bottom.imag - 0.8)))),
            d.between(0.18, 0.3),
            True,
        )
    if neck != "lapel" and throat.imag < 0.6 and d.maybe(0.3):
        pocket(d, complex(0.53, d.between(0.85, 1.1)), d.between(0.16, 0.26), d.maybe(0.5))
    if neck in ("plain", "hood") and d.maybe(0.15):  # A wrap.
        front = bow(
            neckline[d.rng.integers(len(neckline))],
            complex(-d.between(0.4, 0.95), d.between(1.5, bottom.imag)),
            d.between(-0.1, 0.1),
        )
        d.mark(Line.SEAM, front)
        d.stitch(front, -0.05)
        d.buttons(front[12] + 0.2, front[12], int(d.maybe(0.5)), d.between(0.05, 0.12))
    elif d.maybe({"shirt": 0.95, "lapel": 1, "hood": 0.55}.get(neck, 0.3)):
        _opening(d, throat, bottom if d.maybe(0.8) else throat + d.between(0.5, 1.1) * 1j, neck)


def _opening(d: Draft, throat: complex, end: complex, neck: str) -> None:
    size, front = d.between(0.022, 0.06) * (1.5 if neck == "lapel" else 1), bow(throat, end)
    if d.maybe(0.7 if neck == "hood" else 0.2):
        d.mark(Line.ZIP, front, size=d.between(0.015, 0.045))
        d.stitch(front, d.between(0.06, 0.1), pair=True)
        return
    first, last = (
        throat + d.between(0.06, 0.3) * 1j,
        throat + (end - throat) * d.between(0.3 if neck == "lapel" else 0.75, 0.95),
    )
    if neck == "lapel" and d.maybe(0.5):
        shift = d.between(0.2, 0.45)
        d.mark(Line.SEAM, joined(throat, throat + shift * (1 + 1j), end + shift * d.between(0.3, 1)))
        d.buttons(first + shift * (0.7 + 1j), last + shift * (0.7 + 1j), int(d.rng.integers(2, 5)), size, pair=True)
        return
    if neck != "lapel" and d.maybe(0.7):
        d.band(front + (half := size + d.between(0.015, 0.05)), 2 * half, Piece.PATCH)
    else:
        d.mark(Line.SEAM, front + size + 0.04)
        d.stitch(front, size + 0.04, 0.4)
    d.buttons(first, last, int(np.clip(abs(last - first) / d.between(0.25, 0.6), 1, 10)) * d.maybe(0.9), size)


def _collar(d: Draft, neck: str, neckline: Path, shoulder: complex, is_back: bool) -> None:
    throat, nape, ring = neckline[0], neckline[-1], whole(neckline)
    rise = d.between(0.12, 0.3) * 1j
    if neck == "plain":
        d.stitch(ring, d.between(0.04, 0.09))
    elif neck == "rib":
        d.band(ring, d.between(0.06, 0.2))
    elif neck == "roll":
        brim = bow(-0.92 * nape - 1.6 * rise, 0.92 * nape - 1.6 * rise, 0.1)
        d.cloth(Piece.INSIDE, brim, bow(brim[-1], brim[0], 0.1))
        d.cloth(Piece.BAND, ring, brim[::-1], spine=brim)
    elif neck == "hood":
        _hood(d, throat, nape, is_back)
    else:
        crest = 0.85 * nape - rise
        d.cloth(
            Piece.COLLAR if is_back else Piece.INSIDE,
            bow(-crest.conjugate(), crest, d.between(-0.15, 0.05)),
            bow(nape, -nape, -0.18),
            spine=ring[[0, -1]],
        )
        if is_back:
            return
        d.stitch(bow(-nape, nape, 0.18), -0.03, 0.5)
        slope = nape + (shoulder - nape) * d.between(0.08, 0.3)
        if neck == "lapel":
            notch = neckline[d.rng.integers(12, 17)]
            point = notch + complex(d.between(0.25, 0.5), d.between(-0.05, 0.2))
            lapel = d.cloth(Piece.COLLAR, throat, bow(throat, point, d.between(0, 0.08)), notch, throat, pair=True)
            d.stitch(lapel, -0.03, 0.3, pair=True)
            throat, tip = notch, (point + notch) / 2 + complex(d.between(0.08, 0.2), -d.between(0, 0.16))
        else:
            tip = throat + complex(d.between(0.2, 0.55), d.between(0, 0.35))
        leaf = d.cloth(
            Piece.COLLAR,
            bow(crest, slope),
            bow(slope, tip, d.between(-0.2, 0.03)),
            throat,
            bow(throat, crest, d.between(0, 0.12)),
            spine=bow(throat, slope),
            pair=True,
        )
        d.stitch(leaf[20:42], 0.03, 0.45, pair=True)


def _hood(d: Draft, throat: complex, nape: complex, is_back: bool) -> None:
    height, breadth = d.between(0.3, 1.3), nape.real + d.between(0.1, 0.45)
    outer = curve(
        -1j * height,
        complex(0.65 * breadth, -0.87 * height),
        complex(breadth, d.between(-0.4 * height, 0.1)),
        throat + 0.55 * breadth - 0.1j,
        throat + 0.05j,
    )
    d.cloth(Piece.COLLAR, outer, mirrored(outer)[::-1])
    if is_back:
        d.mark(Line.SEAM, bow(outer[0], outer[-1]))
        return
    brow = -1j * height * d.rng.choice([1, d.between(0.55, 0.92)])
    face = curve(
        brow,
        complex(0.45 * breadth, 0.9 * brow.imag),
        complex(d.between(0.45, 0.7) * breadth, 0.35 * brow.imag),
        throat,
    )
    d.cloth(Piece.INSIDE, face, mirrored(face)[::-1])
    d.stitch(face, -0.07, 0.5, pair=True)
    for edge in (bow(brow, 0.1j), bow(-0.6 * nape, 0.6 * nape, 0.05)):
        if d.maybe(0.5):
            d.mark(Line.SEAM, edge)
    for share in d.rng.uniform(0.3, 0.8, d.rng.poisson(1)):
        d.mark(
            Line.FOLD, bow(outer[int(18 + 20 * share)], throat + 0.2 - 0.1j * share, d.between(-0.1, 0.1)), pair=True
        )
    if d.maybe(0.7):
        drawstrings(d, throat + d.between(0.08, 0.25) - 0.04j, d.between(0.4, 1.2))

"""The motifs' shapes, bottom part first, after the painted beams and thangka borders of Tibet and China."""

import numpy as np

from training.pattern.library.pen import (
    CHALK,
    GOLD,
    INK,
    MAIN,
    SECOND,
    Part,
    around,
    both_sides,
    curl,
    curve,
    disc,
    interlaced,
    path,
    polar,
    ribbon,
    rounded_loop,
    spiral,
)

_PETAL = "M0-46C6-32 30-26 30 4C30 28 14 42 0 44C-14 42-30 28-30 4C-30-26-6-32 0-46z"
_SLIM_PETAL = "M0-46C5-36 14-30 14-17C14-6 6 0 0 2C-6 0-14-6-14-17C-14-30-5-36 0-46z"
_JEWEL = "M0-40C5-28 30-22 30 8A30 30 0 0 1-30 8C-30-22-5-28 0-40z"
_TONGUE = "M-4 44C-30 40-32 12-18-4C-6-18 6-24 0-48C22-32 20-14 16-2C14 6 22 8 26 0C34 22 20 44-4 44z"
_LEAF = "M0 0C-14-8-16-26-2-40C2-45 6-47 10-48C6-36 18-14 0 0z"


def _jewel(paint: str, scale: float, at: complex) -> list[Part]:
    shine = Part(ribbon(spiral(8j, 15, 190, 0.2, 15), 1.5, 5, 1.5), CHALK)
    return [part.placed(scale=scale, at=at) for part in (Part(path(_JEWEL), paint), shine)]


def _heart(radius: float, paint: str = SECOND) -> list[Part]:
    return [Part(disc(0, radius), GOLD), Part(disc(0, 0.55 * radius), paint)]


def _pair(*parts: Part) -> list[Part]:
    return [placed for part in parts for placed in (part, part.placed(mirror=True))]


def _clouds() -> dict[str, list[Part]]:
    tail = Part(ribbon(curve(-8 + 12j, 20 + 44j, 24 + 4j, 49 + 26j), 26, 17, 9, 1.5), SECOND)
    scroll = ribbon(
        np.concatenate([curve(48 + 20j, 28 + 14j, 14 + 36j, -14 + 30j), spiral(-10 - 1j, 31.2, 97, 1.45, 3)]),
        1.5,
        15,
        17,
        14,
        13,
    )
    half = [
        Part(
            ribbon(
                np.concatenate([curve(2 - 6j, -2 + 12j, -10 + 22j, -24 + 22j), spiral(-24 + 1j, 21, 90, 1.2, 2)]),
                15,
                15,
                12,
                12,
            )
        )
    ]
    ruyi = Part(both_sides(path("M0-42C8-28 40-30 46 0C48 24 20 36 0 22z")))
    crest = path("M-48 36C-30 30-40-36 6-38C30-38 42-16 32-2C26 6 12 4 14-8C0-8 0 26 48 36z")
    return {
        "cloud": [tail, *curl(-28 + 4j, 19, 300, -1.3), *curl(20 - 4j, 18, 230, 1.3), *curl(-5 - 10j, 25, 70, 1.6)],
        "cloud-scroll": [*(Part(disc(-10 - 1j + polar(37, a), 10), SECOND) for a in range(-130, 70, 36)), Part(scroll)],
        "cloud-twin": [
            *around(2, Part(path(_LEAF), SECOND).placed(-28, 0.92, -4j)),
            Part(half[0].figure | half[0].placed(180).figure),
            Part(disc(0, 9), GOLD),
        ],
        "cloud-ruyi": [
            Part(path(_PETAL), GOLD).placed(180, 0.5, 24j),
            ruyi,
            *_pair(*curl(24 + 8j, 20, 280, 1.4)),
            Part(path(_JEWEL), SECOND).placed(0, 0.42, -12j),
        ],
        "cloud-wave": [
            *(Part(disc(4 - 2j + polar(37, a), 9), SECOND) for a in range(-70, 81, 30)),
            Part(crest),
            Part(ribbon(curve(-26 + 28j, -14 + 14j, -24 - 26j, 16 - 22j), 1, 3, 3, 1), CHALK),
            *curl(24 + 26j, 13, 150, 1.2, SECOND),
        ],
    }


def _lotuses() -> dict[str, list[Part]]:
    slim = Part(path(_SLIM_PETAL))
    fan = [slim.placed(side * turn, size, 22j) for turn, size in ((80, 1.05), (52, 1.2), (26, 1.3)) for side in (1, -1)]
    bud = Part(path(_PETAL))
    throne = Part(both_sides(path("M0 46C8 34 42 36 42 0V-34H0z")))
    return {
        "lotus": [
            *_pair(Part(slim.figure, SECOND).placed(112, 0.8, 24j)),
            *fan,
            slim.placed(0, 1.42, 22j),
            Part(disc(24j, 9), GOLD),
        ],
        "lotus-petal": [bud, Part(bud.figure, SECOND).placed(0, 0.55, 17j), Part(disc(34j, 8), GOLD)],
        "lotus-bud": [
            Part(ribbon(curve(6 + 4j, 0 + 34j, -22 + 52j, -40 + 30j), 10, 9, 7), SECOND),
            Part(path(_LEAF), SECOND).placed(-48, 0.8, -6 + 26j),
            bud.placed(16, 0.72, 13 - 16j),
            slim.placed(-16, 0.95, 5 + 14j),
            slim.placed(50, 0.95, 5 + 14j),
            Part(disc(5 + 14j, 7), GOLD),
        ],
        "lotus-throne": [
            throne,
            Part(throne.figure, SECOND).placed(0, 0.56, -6j),
            *_pair(*curl(20 - 28j, 16, 180, 1.3, GOLD)),
            Part(disc(-28j, 8), SECOND),
        ],
    }


def _leaves() -> dict[str, list[Part]]:
    leaf, other = Part(path(_LEAF)), Part(path(_LEAF), SECOND)
    spine = spiral(4 + 2j, 34, 120, 1.15, 5)
    lobes = [
        leaf.placed(turn, size, complex(spine[at]))
        for at, turn, size in ((470, 112, 0.55), (370, 62, 0.66), (270, 14, 0.72), (170, -32, 0.72), (70, -72, 0.6))
    ]
    curled = path(
        "M-44 40C-50 0-22-40 18-40C44-40 52-10 34 0C24 6 14-2 20-12C2-14 14 8-2 14C6 18 6 24 2 28C-14 22-24 40-44 40z"
    )
    bodhi = path("M0 26C14 44 44 30 38 2C32-22 6-22 14-50C-6-34-36-22-38 4C-40 32-12 42 0 26z")
    veins = [
        ribbon(curve(1j * y, side * 10 + 1j * (y - 2), side * reach + 1j * (y - 11)), 2.6, 1)
        for y, reach in ((18, 25), (4, 22), (-10, 13))
        for side in (1, -1)
    ]
    stem = curve(-34 + 46j, -8 + 30j, -6 + 0j, 10 - 12j)
    return {
        "leaf-curled": [
            Part(curled),
            Part(ribbon(curve(-40 + 35j, -32 - 8j, -4 - 34j, 24 - 26j), 3.5, 3, 1), CHALK),
            *curl(30 - 12j, 13, 270, 1.2, SECOND),
        ],
        "leaf-scroll": [part.placed(0, 0.86, 4 + 4j) for part in (*lobes, Part(ribbon(spine, 7, 15, 14, 13), SECOND))],
        "leaf-bodhi": [
            Part(ribbon(curve(20j, 38j, -12 + 48j), 8, 7), SECOND),
            Part(bodhi),
            Part(np.any([ribbon(curve(26j, -2 - 10j, 5 - 30j), 3.4, 1), *veins], axis=0), CHALK),
        ],
        "leaf-palmette": [
            *(
                part
                for turn, size in ((66, 0.95), (40, 1.2), (16, 1.35))
                for part in _pair(leaf.placed(turn, size, 24j))
            ),
            Part(path(_SLIM_PETAL), SECOND).placed(0, 1.2, 22j),
            *_pair(*curl(15 + 32j, 14, 200, 1.2, GOLD)),
        ],
        "leaf-sprig": [
            Part(ribbon(stem, 6, 7, 6), GOLD),
            leaf.placed(-42, 0.9, complex(stem[220])),
            leaf.placed(84, 0.95, complex(stem[260])),
            other.placed(-28, 0.85, complex(stem[560])),
            other.placed(86, 0.85, complex(stem[600])),
            leaf.placed(28, 0.9, complex(stem[-1])),
        ],
    }


def _flames() -> dict[str, list[Part]]:
    tongue = Part(path(_TONGUE))
    licks = [
        ribbon(curve(*points), width, 0.7 * width, 0.4 * width, 1)
        for width, points in (
            (30, (-20 + 8j, -26 - 28j, 10 - 14j, 8 - 46j)),
            (30, (-16 + 12j, 6 - 20j, 30 + 4j, 44 - 34j)),
            (26, (-16 + 24j, 14 + 42j, 22 + 6j, 49 + 10j)),
        )
    ]
    halo = [tongue.placed(turn, 0.52, polar(25, turn) + 6j) for turn in (100, 50)]
    return {
        "flame": [
            tongue.placed(-32, 0.62, -22 + 12j),
            tongue.placed(0, 1, 4),
            Part(tongue.figure, GOLD).placed(0, 0.5, 3 + 18j),
        ],
        "flame-scroll": [Part(licks[0]), Part(licks[2]), Part(licks[1], GOLD), *curl(-22 + 18j, 22, 280, -1.5, SECOND)],
        "flame-jewel": [
            *_pair(*halo),
            tongue.placed(0, 0.62, -20j),
            *_jewel(SECOND, 0.74, 12j),
            *_pair(Part(path(_LEAF), GOLD).placed(82, 0.62, 40j)),
        ],
    }


def _jewels() -> dict[str, list[Part]]:
    comma = ribbon(spiral(0, 19.5, -90, 0.52, 37), 33, 22, 11, 1) & disc(0, 38)
    cradle = _pair(Part(path(_LEAF), SECOND).placed(66, 0.95, 42j))
    return {
        "jewel": [Part(path(_JEWEL), GOLD).placed(0, 1.12, -4j), *_jewel(MAIN, 0.86, -2j), *cradle],
        "jewel-triple": [
            *_jewel(MAIN, 0.72, -18j),
            *_jewel(SECOND, 0.72, -22 + 12j),
            *_jewel(SECOND, 0.72, 22 + 12j),
            Part(ribbon(curve(-36 + 36j, 50j, 36 + 36j), 6, 13, 6), GOLD),
        ],
        "jewel-whirl": [
            Part(disc(0, 47), GOLD),
            Part(disc(0, 40), INK),
            Part(comma),
            Part(comma, SECOND).placed(120),
            Part(comma, GOLD).placed(240),
        ],
        "jewel-coin": [
            Part(disc(0, 46), SECOND),
            Part(disc(0, 35), GOLD),
            *around(4, Part(path("M0-35A35 35 0 0 1 35 0A35 35 0 0 1 0-35z"))),
            Part(disc(0, 7), SECOND),
        ],
    }


def _knots() -> dict[str, list[Part]]:
    grid = [-2 - 1j, 2 - 1j, 2, -2, -2 + 1j, 2 + 1j, 2 + 2j, 1 + 2j, 1 - 2j, -2j, 2j, -1 + 2j, -1 - 2j, -2 - 2j]
    endless = rounded_loop([corner * polar(15.6, 135) for corner in grid], 9)
    t = np.linspace(0, 2 * np.pi, 1200, endpoint=False)
    trefoil = 13.6j * (np.exp(1j * t) - 2 * np.exp(-2j * t)) + 4j
    lozenge = rounded_loop([-30, -30j, 30, 30j], 14)
    first, second = interlaced([lozenge - 14, lozenge[::-1] + 14], 12)
    return {
        "knot-endless": [Part(interlaced([endless], 10.5)[0])],
        "knot-trefoil": [Part(disc(4j, 33) & ~disc(4j, 24), SECOND), Part(interlaced([trefoil], 13)[0])],
        "knot-lozenges": [Part(first), Part(second, SECOND)],
    }


def _rosettes() -> dict[str, list[Part]]:
    slim = Part(path(_SLIM_PETAL))
    calyx = Part(both_sides(path("M0-49C5-40 24-40 22-24C21-16 12-14 6-6L0 0z")))
    stamens = around(5, Part(ribbon(curve(-8j, -25j), 2.4) | disc(-26j, 3.2), CHALK))
    spoke = Part(path("M0-36L6-22L2-6H-2L-6-22z"), GOLD)
    return {
        "rosette": [
            *around(8, Part(slim.figure, SECOND), start=22.5),
            *around(8, slim.placed(0, 0.86, -4j)),
            *_heart(15),
        ],
        "rosette-whirl": [
            Part(disc(0, 34), INK),
            *around(7, *curl(-33j, 14.5, 150, 1.15)),
            *around(6, Part(slim.figure, SECOND).placed(0, 0.52)),
            Part(disc(0, 8), GOLD),
        ],
        "rosette-plum": [
            *around(5, Part(slim.figure, SECOND), start=36),
            *around(5, Part(disc(-25j, 19) | disc(-10j, 10))),
            *stamens,
            Part(disc(0, 10), GOLD),
        ],
        "rosette-calyx": [
            *around(4, Part(slim.figure, GOLD).placed(0, 0.9), start=45),
            *around(4, calyx),
            *around(4, Part(path(_JEWEL), SECOND).placed(0, 0.3, -24j)),
            *_heart(12),
        ],
        "rosette-wheel": [
            *around(8, Part(path(_JEWEL), SECOND).placed(0, 0.28, -40j)),
            *around(8, spoke),
            Part(disc(0, 39) & ~disc(0, 27)),
            *_heart(13),
        ],
    }


def _frets() -> dict[str, list[Part]]:
    def fret(data: str, width: float, paint: str = MAIN) -> Part:
        return Part(path(data, width, "miter"), paint)

    return {
        "fret": [Part(path("M-36-36H36V44H-36z"), SECOND), fret("M-38 38V-38H38V38H-13V-13H13V13", 14)],
        "fret-double": [fret("M-21 0V20H-42V-20H0V20H42V-20H21V0", 12), *around(2, Part(disc(-21 - 1j, 8), GOLD))],
        "fret-corner": [
            Part(path("M-30-30H24L-30 24z"), SECOND),
            fret("M20-18H40V-40H-40V40H-18V20", 13),
            *curl(-6 - 6j, 16, 45, 1.3, GOLD),
        ],
    }


def all_shapes() -> dict[str, list[Part]]:
    """Every shape by name."""
    return _clouds() | _lotuses() | _leaves() | _flames() | _jewels() | _knots() | _rosettes() | _frets()

"""Reads a black-and-white page into its lines and its map, with the ScreenVAE's encoder."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

from core.errors import LimnerError
from core.manga.hairlines import add_hairlines
from core.manga.screens import CODES, WEAVES
from core.media.picture import Picture
from core.media.pixels import lab, resized, to_bytes
from core.media.strips import with_page_side
from core.models.runtime import predictor
from core.system.arrays import Floats, Pixels
from core.system.threads import budget, parallel_map
from core.tool import Preview, Stage

BLANK = 0.035
"""Below this density there is no tone."""
# From past the margin the encoder takes one grey level at most, so no seam shows. All are multiples of its stride.
_TILE, _MARGIN, _EDGE = 1024, 80, 16
_PRINT_SIDE = 4000
"""The width of a B5 page at 600 dpi, or nearly."""
_RULED = "lines", "cross", "waves"
_DARKEST_PAPER = 185
# CIELAB chroma, and the shares of a page that may have it.
_VIVID, _STRAY_CHROMA, _MOST_VIVID, _MOST_STRAY = 28, 9, 0.08, 0.02
# In 8-bit RGB.
_LEAST_INK_CONTRAST, _OFF_INK = 80, 16
_INK_PERCENTILES = 0.5, 90
_FIRMER = to_bytes(np.interp(np.arange(256), (90, 190), (0, 1)))


@dataclass(frozen=True)
class Page:
    """A page is (1 - lines) times (1 - tone). Each plane covers the whole page, at its own resolution."""

    grey: Pixels
    """As it was given."""
    lines: Pixels
    density: Pixels
    """At half the resolution at which the page was read."""
    votes: Pixels
    """At a quarter: the probability of each weave."""
    octave: Floats
    """At a quarter: the tone's pitch."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.grey.shape[1], self.grey.shape[0]

    def lines_at(self, grey: Pixels) -> Pixels:
        """The lines of the same page at a larger size, as sharp as they are there."""
        if grey.shape == self.grey.shape:
            return self.lines
        # The share of the ink nearby that belongs to lines.
        lines, ink = (cv2.blur(plane, (2, 2)) for plane in (self.lines, _darkness(self.grey)))
        share = cv2.divide(lines, cv2.max(ink, 24), scale=255)
        return cv2.multiply(_darkness(grey), cv2.LUT(resized(share, grey.shape[::-1]), _FIRMER), scale=1 / 255)

    def legible(self) -> Floats:
        """At a quarter, from 0 to 1: how well the kind of tone shows."""
        density, lines = (
            resized(plane, self.octave.shape[::-1]) / np.float32(255) for plane in (self.density, self.lines)
        )
        return (np.minimum(density - BLANK, 0.97 - density) * 10).clip(0, 1) * (1 - lines) ** 2

    def code(self) -> Floats:
        """At a quarter: the weave's place in the map."""
        return self.votes @ (CODES / 255)


def grey_of(picture: Picture, cure: str) -> Pixels:
    """The page in grey. One in colour is refused, with `cure`. One ink on one paper, of any hues, is not colour."""
    rgb = picture.on_paper()
    small = resized(rgb, with_page_side(picture.size, 256))
    if (ink := _single_ink(rgb, small.reshape(-1, 3))) is not None:
        return cv2.transform(rgb, ink)
    if is_in_colour(small):
        raise LimnerError(f"{picture.name}: this page is already in colour; {cure}")
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)


def is_in_colour(rgb: Pixels) -> bool:
    """A yellowed or sepia picture is not."""
    colour = lab(resized(rgb, with_page_side((rgb.shape[1], rgb.shape[0]), 256))).reshape(-1, 3)
    ramp = np.column_stack([colour[:, 0], np.ones(len(colour))])
    stray = np.linalg.norm(colour[:, 1:] - ramp @ np.linalg.lstsq(ramp, colour[:, 1:])[0], axis=1)
    vivid = np.linalg.norm(colour[:, 1:], axis=1) > _VIVID
    return bool((stray > _STRAY_CHROMA).mean() > _MOST_STRAY or vivid.mean() > _MOST_VIVID)


def _single_ink(rgb: Pixels, colours: Pixels) -> Floats | None:
    """For a page in one coloured ink on pale paper, the (1, 4) map that makes the ink black and the paper white."""
    # Shrinking would thin the lines, so the ink itself is looked for in single pixels.
    samples = rgb[:: 1 + len(rgb) // 1000, :: 1 + rgb.shape[1] // 1000].reshape(-1, 3)
    totals = samples.sum(1)
    darkest, lightest = np.percentile(totals, _INK_PERCENTILES)
    ink, paper = np.median(samples[totals <= darkest], axis=0), np.median(samples[totals >= lightest], axis=0)
    ink_chroma, paper_chroma = np.linalg.norm(lab(np.array([[ink, paper]]) / 255)[0, :, 1:], axis=1)
    if ink_chroma < _VIVID / 2 or paper_chroma > _VIVID or np.linalg.norm(axis := paper - ink) < _LEAST_INK_CONTRAST:
        return None
    along = (colours - ink) @ axis / (axis @ axis)
    if (np.linalg.norm(colours - ink - along[:, None] * axis, axis=1) > _OFF_INK).mean() > _MOST_STRAY:
        return None
    return 255 / (axis @ axis) * np.append(axis, -ink @ axis)[None]


def read_page(grey: Pixels) -> Stage[Page]:
    """Encode the page tile by tile, so that memory and time follow its area."""
    height, width = grey.shape
    darkness = np.pad(_darkness(grey), [(_EDGE, _EDGE + -extent % 8) for extent in grey.shape], "reflect")
    rows, columns = darkness.shape
    planes = [
        np.empty((rows, columns), np.uint8),
        np.empty((rows // 2, columns // 2), np.uint8),
        np.empty((rows // 4, columns // 4, len(WEAVES)), np.uint8),
        np.empty((rows // 4, columns // 4), np.float32),
    ]

    def encode_tile(spans: tuple[tuple[int, int], ...]) -> None:
        starts = [max(start - _MARGIN, 0) for start, _ in spans]
        window = tuple(slice(first, end + _MARGIN) for first, (_, end) in zip(starts, spans, strict=True))
        for plane, part in zip(planes, _encode(darkness[window] / np.float32(255)), strict=True):
            step = rows // len(plane)
            own = (slice((a - first) // step, (b - first) // step) for first, (a, b) in zip(starts, spans, strict=True))
            plane[*(slice(a // step, b // step) for a, b in spans)] = part[*own]

    tiles, batch = list(itertools.product(_spans(rows), _spans(columns))), budget()
    for start in range(0, len(tiles), batch):
        yield Preview(start / len(tiles), "Reading the tone")
        parallel_map(encode_tile, tiles[start : start + batch])
    cut = [
        plane[_EDGE // step :, _EDGE // step :][: max(1, round(height / step)), : max(1, round(width / step))]
        for plane, step in zip(planes, (1, 2, 4, 4), strict=True)
    ]
    return Page(grey, *map(np.ascontiguousarray, cut))


def read_print_page(grey: Pixels) -> Stage[Page]:
    """As `read_page`, but a page at print resolution is read at half its size, where its tone is still plain."""
    if min(grey.shape) < _PRINT_SIDE:
        return (yield from read_page(grey))
    half = yield from read_page(resized(grey, (grey.shape[1] // 2, len(grey) // 2)))
    # Away from all tone, every speck of ink is line.
    bare = cv2.compare(cv2.dilate(half.density, np.ones((5, 5), np.uint8)), 0, cv2.CMP_EQ)
    darkness, bare = _darkness(grey), cv2.resize(bare, grey.shape[::-1], interpolation=cv2.INTER_NEAREST)
    lines = cv2.copyTo(darkness, bare, half.lines_at(grey))
    # A tone of lines is all hairlines. They are told from a drawn one by their weave's votes over a wider area.
    ruled = cv2.transform(half.votes, np.array([[weave.kind in _RULED for weave in WEAVES]], np.float32))
    add_hairlines(darkness, cv2.compare(cv2.blur(ruled, (9, 9)), 128, cv2.CMP_LT), lines)
    return Page(grey, lines, half.density, half.votes, half.octave + 1)


def _darkness(grey: Pixels) -> Pixels:
    return cv2.LUT(grey, to_bytes(1 - np.arange(256) / np.float32(_paper_level(grey))))


def _spans(length: int) -> list[tuple[int, int]]:
    edges = np.linspace(0, length // 8, -(-length // _TILE) + 1).round().astype(int) * 8
    return list(itertools.pairwise(edges.tolist()))


def _paper_level(grey: Pixels) -> float:
    """How light the blank paper at the page's edges is. A page with no such margin is taken as it is."""
    margins = [
        cv2.blur(strip, (5, 5))[2] for strip in (grey[:5], grey[-5:], grey.T[:5], grey.T[-5:]) if len(strip) == 5
    ]
    inner = np.percentile(grey[:: 3 + len(grey) // 1000, :: 3 + grey.shape[1] // 1000], 99)
    level = float(np.percentile(np.concatenate(margins), 60)) if margins else 0
    return level if level >= max(_DARKEST_PAPER, inner - 14) else 255


def _encode(darkness: Floats) -> tuple[Pixels, Pixels, Pixels, Floats]:
    inputs = {"darkness": darkness[None, None]}
    (gate,), (density,), (code,) = predictor("screenvae-encoder").run(["gate", "density", "code"], inputs)
    (logits,) = predictor("screenvae-decoder").run(None, {"code": np.ascontiguousarray(code.reshape(3, -1).T)})
    odds = np.exp(logits.clip(-40, 40))
    votes = to_bytes(odds / (odds @ np.ones((len(WEAVES), 1), np.float32))).reshape(*code.shape[1:], -1)
    # The gate is stretched so that it shuts on tone and opens on lines fully, and not nearly.
    share = (0.5 + 0.62 * np.tanh(gate[0] / 2)).clip(0, 1)
    lines = darkness * share
    return to_bytes(lines), _true_to_page(density[0], darkness, lines), votes, code[2]


def _true_to_page(density: Floats, darkness: Floats, lines: Floats) -> Pixels:
    """The encoder knows best where tone ends, and the page itself how much ink it holds."""
    density = np.minimum(density, 2 * density - BLANK).clip(0, 1)
    darkness, lines = (resized(plane, density.shape[::-1]) for plane in (darkness, lines))
    weight = (1 - 2 * lines).clip(0) * (density / BLANK - 1).clip(0, 1)
    missing = (darkness - lines) / (1.001 - lines) - density
    total, support = (cv2.GaussianBlur(plane, (0, 0), 5) for plane in (missing * weight, weight))
    density += total / (support + 0.02) * (density / BLANK).clip(0, 1)
    # Coarse or beating tone leaves a ripple of a few levels, which edges are far above.
    return cv2.bilateralFilter(to_bytes(density), 9, 9, 4)

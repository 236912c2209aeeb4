"""Pairs of small manga pages that share their characters, with the colour and the part of every pixel."""

from collections import defaultdict
from collections.abc import Sequence

import cv2
import numpy as np

from core.manga.parts import CELL, TILE, Part
from core.media.pixels import paper_rgb, resized, to_bytes
from core.system.arrays import Floats, Pixels
from training.manga import inking, pen
from training.manga.artwork import Artwork

SIDE = TILE * CELL
_SHARES = {"figures": 0.3, "avatars": 0.07, "comics": 0.24, "illustrations": 0.26, "books": 0.1, "scenes": 0.03}
_CUT_OUTS = "figures", "avatars"
Labelled = tuple[Artwork, Pixels]
"""A picture, and the part of each of its pixels."""
Role = tuple[Sequence[Labelled], int, int]
"""A group's pictures, the seed of its colours, and the seed of its tones."""


class Spreads:
    """A layer is (H, W, 5): grey, CIELAB and the part."""

    def __init__(self, pictures: Sequence[Labelled]) -> None:
        groups: defaultdict[str, defaultdict[str, list[Labelled]]] = defaultdict(lambda: defaultdict(list))
        for picture in pictures:
            # Manga is mostly people, so pictures of them count several times.
            groups[picture[0].source][picture[0].group] += [picture] * min(
                8, 1 + int(100 * (picture[1] == Part.SKIN).mean())
            )
        self._groups = {source: list(own.values()) for source, own in groups.items()}

    def pair(self, rng: np.random.Generator) -> tuple[Pixels, Floats, Pixels]:
        """Grey (2, SIDE, SIDE); CIELAB at an eighth of that size; parts at a quarter."""
        shares = np.array([_SHARES[source] for source in self._groups])
        source = list(self._groups)[rng.choice(len(shares), p=shares / shares.sum())]
        cast = [self._role(rng, source) for _ in range(rng.integers(2, 4) if source in _CUT_OUTS else 1)]
        # A reference is toned in another way than the page that it colours.
        retoned = [(group, colours, tones + (rng.random() < 0.3)) for group, colours, tones in cast]
        pages = np.stack([self._page(rng, each) for each in (cast, retoned)])
        colour = np.stack([resized(page[..., 1:4], (SIDE // 8,) * 2) for page in pages])
        return to_bytes(pages[..., 0]), colour, pages[:, 2::4, 2::4, 4].astype(np.uint8)

    def _role(self, rng: np.random.Generator, source: str) -> Role:
        groups = self._groups[source]
        weights = np.array([len(group) for group in groups]) ** 0.7
        group, seed = groups[rng.choice(len(groups), p=weights / weights.sum())], int(rng.integers(1 << 30))
        return [group[rng.integers(len(group))] for _ in range(rng.integers(1, 4))], seed, seed + 1

    def _page(self, rng: np.random.Generator, cast: Sequence[Role]) -> Floats:
        blank = np.array([rng.random() > 0.04, 100, 0, 0, Part.PAPER], np.float32)
        page, ink = np.tile(blank, (SIDE, SIDE, 1)), np.zeros((SIDE, SIDE), np.uint8)
        border = int(rng.choice([1, 1, 2, 2, 3]))
        for left, top, right, bottom in _panels(rng):
            page[top:bottom, left:right] = self._panel(rng, cast, right - left, bottom - top)
            bleed = np.array([left == 0, top == 0, right == SIDE, bottom == SIDE]) * (-4, -4, 4, 4)
            cv2.rectangle(ink, *(bleed + np.array([left, top, right, bottom])).reshape(2, 2).tolist(), 255, border)
        if rng.random() < 0.12:  # A sound effect.
            for _ in range(rng.integers(3, 9)):
                place = rng.uniform(100, 250, 2).astype(np.float32)
                pen.stroke(ink, place, rng.uniform(0, 6.3), rng.uniform(20, 90), rng.uniform(3, 13), rng.normal())
        for _ in range(rng.choice(5, p=(0.15, 0.3, 0.3, 0.15, 0.1))):
            text, balloon = cv2.resize(ink, (2 * SIDE,) * 2), rng.random() < 0.88
            cleared = resized(pen.letter(text, rng, int(rng.uniform(4.2, 7.6) ** 2), 2.6, balloon), ink.shape) > 127
            ink = np.where(cv2.dilate(cleared.view(np.uint8), None) | (not balloon), resized(text, ink.shape), ink)
            page[cleared, 0] = 1
            page[cleared & balloon, 1:] = blank[1:]
        grey = page[..., 0] * (1 - ink / np.float32(255))
        page[..., 0] = cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.2, 0.6)).clip(0, 1) ** rng.uniform(0.8, 1.25)
        return page

    def _panel(self, rng: np.random.Generator, cast: Sequence[Role], width: int, height: int) -> Floats:
        if cast[0][0][0][0].source not in _CUT_OUTS:
            return _layer(rng, cast[0], width, height)[0]
        settings = [source for source in ("scenes", "comics", "illustrations") if source in self._groups]
        if rng.random() < 0.5:
            panel = _layer(rng, self._role(rng, settings[rng.integers(len(settings))]), width, height)[0]
        else:
            panel = _backdrop(rng, width, height)
        for number in rng.permutation(len(cast))[: rng.choice([1, 1, 2, 3])]:
            layer, alpha = _layer(rng, cast[number], width, height)
            panel[..., 0] += alpha * (layer[..., 0] - panel[..., 0])
            panel[alpha > 0.5, 1:] = layer[alpha > 0.5, 1:]
        return panel


def _panels(rng: np.random.Generator) -> list[list[int]]:
    margins = (rng.uniform(8, 100, 4) * (rng.random(4) < 0.22)).astype(int)
    boxes = [[margins[0], margins[1], SIDE - margins[2], SIDE - margins[3]]]
    for _ in range(rng.choice(3, p=(0.3, 0.4, 0.3))):
        first = boxes.pop(0)
        axis = int(first[3] - first[1] + rng.normal(0, 40) > first[2] - first[0])
        cut, gap = int(np.interp(rng.uniform(0.3, 0.7), (0, 1), first[axis::2])), int(rng.integers(2, 13))
        second = list(first)
        first[axis + 2], second[axis] = cut - gap, cut + gap
        boxes += [first, second]
    return [box for box in boxes if min(box[2] - box[0], box[3] - box[1]) > 24]


def _backdrop(rng: np.random.Generator, width: int, height: int) -> Floats:
    panel, ink = np.zeros((height, width, 5), np.float32), np.zeros((height, width), np.uint8)
    if rng.random() < 0.3:  # Lines of speed or of focus.
        centre, clear = rng.uniform(0.2, 0.8, 2) * (width, height), rng.uniform(60, 200)
        for angle in rng.uniform(0, 2 * np.pi, rng.integers(40, 260)):
            start = centre + clear * rng.uniform(1, 1.6) * np.array([np.cos(angle), np.sin(angle)])
            pen.stroke(ink, start, angle, 600, rng.lognormal(-0.3, 0.6), 0)
    tone = rng.normal(0.2, 0.2, (rng.integers(1, 3), 1)).astype(np.float32) * (rng.random() < 0.45)
    panel[..., 0] = (1 - cv2.resize(tone, (width, height)).clip(0, 1)) * (1 - cv2.blur(ink, (2, 2)) / 255)
    panel[..., 1], panel[..., 4] = 100, Part.BACKDROP
    return panel


def _layer(rng: np.random.Generator, role: Role, width: int, height: int) -> tuple[Floats, Floats]:
    """And its opacity."""
    (art, parts), cut_out = role[0][int(rng.integers(len(role[0])))], role[0][0][0].source in _CUT_OUTS
    rows, columns = parts.shape
    if cut_out:  # From the whole figure down to its face.
        zoom = min(height / rows * np.exp(rng.uniform(-0.4, 1.6 if art.source == "figures" else 0.4)), 2.2)
        focus = np.array([columns / 2, rows * (0.13 if art.source == "figures" else 0.45)])
        place = (width * rng.uniform(0.15, 0.85), height * rng.uniform(0.15, 0.55))
    else:
        least = max(width / columns, height / rows)
        zoom = min(least * np.exp(rng.uniform(0, 1.2)), max(least, 2))
        people = np.argwhere(parts[::8, ::8] == Part.SKIN)[:, ::-1] * 8
        focus = (
            people[rng.integers(len(people))] if len(people) and rng.random() < 0.6 else rng.random(2) * (columns, rows)
        )
        reach = np.array([width, height]) / (2 * zoom)
        focus, place = focus.clip(reach, (columns, rows) - reach), (width / 2, height / 2)
    linear = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 13 if cut_out else 3), zoom)[:, :2]
    linear = linear * (rng.choice([1, -1]) * np.exp(rng.normal(0, 0.08)), 1)
    matrix, size = np.column_stack([linear, place - linear @ focus]), (width, height)
    border = cv2.BORDER_CONSTANT if cut_out else cv2.BORDER_REFLECT
    pixels = cv2.GaussianBlur(art.pixels, (0, 0), 0.35 / zoom) if zoom < 0.7 else art.pixels
    pixels = cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=border)
    parts = cv2.warpAffine(parts, matrix, size, flags=cv2.INTER_NEAREST, borderMode=border)
    colour = inking.without_lines(rgb := paper_rgb(pixels))
    if cut_out:
        _recolour(colour, parts, np.random.default_rng(role[1]))
    grey = inking.inked(rgb, colour, parts, rng, np.random.default_rng(role[2]))
    if art.source == "comics":  # Painted light tints everything.
        colour[..., 1:] -= 0.35 * colour[..., 1:].mean((0, 1))
    alpha = cv2.dilate(pixels[..., 3], np.ones((2, 2))) / np.float32(255)
    return np.dstack([grey, colour, parts]).astype(np.float32), alpha


def _recolour(colour: Floats, parts: Pixels, rng: np.random.Generator) -> None:
    """There are few figures, so each gets other hair and clothes every time."""
    for part in (Part.HAIR, Part.CLOTHES):
        angle, shift, inside = rng.uniform(0, 2 * np.pi), rng.normal(0, 16, 2), parts == part
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * (part == Part.CLOTHES)
        colour[inside, 1:] = colour[inside, 1:] @ turn + shift

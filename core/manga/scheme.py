"""Settles the colouriser's odds into a colour scheme: one colour a segment, and a few hues that share the page."""

import cv2
import numpy as np

from core.flats import means
from core.manga.areas import Areas
from core.manga.page import BLANK
from core.manga.segments import Segments
from core.manga.swatches import SWATCHES
from core.system.arrays import Bools, Floats

SKIN = np.array([-3.5, 3.5, 7], np.float32)
"""The tint of what is left untoned inside a panel, which in manga is mostly faces and hands."""
_SHADOW = np.array([0, 16, 21], np.float32)
_HUES = np.radians([20, 48, 75, 135, 170, 205, 235, 258, 280, 345])
OWN_COLOURS = np.column_stack([np.full(len(_HUES), 80), 27 * np.cos(_HUES), 27 * np.sin(_HUES)])
"""CIELAB. There is no yellow among them, since under tone it turns to mud."""

_MOST_HUES = 5
_SCRAP = 0.004


def scheme(areas: Areas, segments: Segments, odds: Floats, wanted: Bools, colours: Floats, whim: Floats) -> Floats:
    """A tint for each area. The `wanted` ones choose among `colours`, to each of whose odds `whim` is added."""

    def of_segments(values: Floats | Bools) -> Floats:
        return means(segments.of_area, values, np.bincount(areas.labels.ravel()).astype(np.float32))

    density, votes = of_segments(areas.mean(areas.density))[:, 0], of_segments(areas.votes)
    blank = density < BLANK
    liking = of_segments(odds[:, np.square(colours[:, None, 1:] - SWATCHES).sum(-1).argmin(1)])
    # What sets a segment apart from the rest of the page says more than what they all share.
    liking -= 0.65 * np.average(liking, axis=0, weights=segments.sizes)
    liking += whim
    # On a page of many weaves a change of tone is a change of colour. On a page of one, it is mostly shading.
    weaves = (segments.sizes * ~blank) @ votes
    shaded = not areas.is_bare and weaves.max() > 0.45 * weaves.sum()
    # Tone that lies among untoned things is likely a shadow on a face, which must not turn green.
    white = (areas.density < BLANK) * (1 - areas.lines)
    among_white = of_segments(areas.mean(cv2.blur(white, (max(areas.size) // 14 + 1,) * 2)))[:, 0] * shaded
    liking -= 1.5 * (among_white[:, None] - 0.08).clip(0) * np.maximum(-colours[:, 1], 0) * (colours[:, 2] > -15)
    liking -= 4.5 * _kinship(colours, _SHADOW[None])[:, 0] * shaded
    shadow = ~blank & (among_white > 0.21 + 3 * segments.sizes)
    free = np.flatnonzero((of_segments(wanted)[:, 0] > 0.5) & ~shadow)
    kinship, given = _kinship(colours, colours), np.zeros((len(density), len(colours)), np.float32)
    for segment in free[np.argsort(-segments.sizes[free])]:
        used, border = segments.sizes @ given / segments.sizes[free].sum(), segments.borders[segment].sum() + 1
        same_tone = np.exp(-np.square((density - density[segment]) / 0.03)) * (votes @ votes[segment]) * ~blank
        score = liking[segment] - 9 * used @ kinship + 1.2 * (same_tone[:, None] * given).max(0)
        # A scrap follows its neighbours, and anything larger stands out from them, unless no line lies between.
        is_scrap = segments.sizes[segment] < _SCRAP and not blank[segment]
        score += segments.borders[segment] @ given @ kinship / border * (8 if is_scrap else -2)
        score += 30 * shaded * segments.open_borders[segment] @ given / border
        given[segment, (score - 9 * (used == 0) * (np.count_nonzero(used) >= _MOST_HUES)).argmax()] = 1
    # A shadow that lies against a coloured segment is that segment's own.
    against = (segments.open_borders + 0.5 * segments.borders) @ given / (segments.borders.sum(1, keepdims=True) + 1)
    follows = shadow & (against.max(1) > 0.2)
    given[follows, against[follows].argmax(1)], shadow[follows] = 1, False
    tints = given @ (colours - [100, 0, 0])
    tints[~blank, 0], tints[shadow] = 0, _SHADOW
    tints[:, 1:] *= 1 - 0.55 * density[:, None]
    return tints[segments.of_area].astype(np.float32)


def _kinship(first: Floats, second: Floats) -> Floats:
    return np.exp(-np.square(first[:, None, 1:] - second[:, 1:]).sum(-1) / (2 * 20**2))

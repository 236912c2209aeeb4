"""Runs the reader on one view: what each mark is, what each place is, and how the grain runs."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax
from skimage.morphology import skeletonize

from core.garment.frame import FINE, Line
from core.garment.sketch import View
from core.media.pixels import resized
from core.models.runtime import predictor
from core.system.arrays import Bools, Floats, Pixels

_SURELY_NO_LINE = 2.0
_LEAST_SURE = {Line.BUTTON: 0.6, Line.ZIP: 0.68, Line.CORD: 0.6}


@dataclass(frozen=True)
class Reading:
    """Each covers the view's square."""

    lines: Pixels
    """At the view's size: the `Line` of each inked pixel."""
    areas: Pixels
    """At the reader's size: the likeliest `Line`, which also fills a button, a zip and a cord."""
    pieces: Floats
    """(H, W, pieces) of probabilities."""
    grain: Floats
    """(H, W, 2): the cosine and sine of twice its angle from upright."""

    def marks(self, *kinds: Line) -> Bools:
        """The ink of those kinds."""
        return cv2.LUT(self.lines, np.isin(np.arange(256), kinds).view(np.uint8)).view(bool)


def read(view: View) -> Reading:
    """The drawing keeps its greys and the widths of its lines, which say much."""
    darkness = resized(view.darkness, (FINE, FINE))
    pen = max(0.25, float(np.percentile(darkness[darkness > 0.06], 90))) if darkness.max() > 0.06 else 1
    (logits,), (pieces,), (grain,) = predictor("flats").run(None, {"darkness": (darkness / pen).clip(0, 1)[None, None]})
    _drop_doubtful_trims(logits)
    areas, best = np.zeros((FINE, FINE), np.uint8), logits[Line.NONE].copy()
    inked, best_inked = areas.copy(), best - _SURELY_NO_LINE
    for kind in list(Line)[1:]:
        for choice, top in ((areas, best), (inked, best_inked)):
            choice[logits[kind] > top] = kind
            np.maximum(top, logits[kind], out=top)
    odds = np.exp(pieces - pieces.max(0))
    lines = cv2.resize(inked, view.ink.shape, interpolation=cv2.INTER_NEAREST_EXACT) * view.ink
    return Reading(
        _by_stroke(lines, view.ink),
        areas,
        np.ascontiguousarray((odds / odds.sum(0)).transpose(1, 2, 0)),
        cv2.merge(list(grain)),
    )


def _drop_doubtful_trims(logits: Floats) -> None:
    """A knot of lines can look a little like a button or a zip. Each patch of trim must be likely as a whole."""
    best = logits.max(0)
    for kind, least in _LEAST_SURE.items():
        count, patches = cv2.connectedComponents((where := logits[kind] == best).view(np.uint8))
        own, odds = patches[where], softmax(logits.reshape(len(Line), -1)[:, np.flatnonzero(where)], 0)[kind]
        where[where] = (np.bincount(own, odds - least, count) > 0)[own]
        np.putmask(logits[kind], cv2.dilate(where.view(np.uint8), np.ones((7, 7))) == 0, -50)


def _by_stroke(lines: Pixels, ink: Bools) -> Pixels:
    """From one junction to the next, a line is of one kind. Buttons and zips are areas, and stay as they were read."""
    skeleton = skeletonize(ink).view(np.uint8)
    between = skeleton & (cv2.boxFilter(skeleton, -1, (3, 3), normalize=False) < 4)
    strokes = cv2.distanceTransformWithLabels(1 - between, cv2.DIST_L2, 3)[1][ink]
    kinds = lines[ink]
    votes = np.bincount(strokes * len(Line) + kinds, minlength=(strokes.max() + 1) * len(Line)).reshape(-1, len(Line))
    votes[:, [Line.NONE, Line.BUTTON, Line.ZIP]] = 0
    lines[ink] = np.where(np.isin(kinds, (Line.BUTTON, Line.ZIP)), kinds, votes.argmax(1)[strokes])
    return lines

"""Finds what must stay white: gutters, margins and balloons."""

import cv2
import numpy as np

from core.flats import means
from core.manga.areas import Areas
from core.manga.page import BLANK
from core.media.pixels import resized
from core.system.arrays import Bools, Floats


def paper_areas(areas: Areas, likelihood: Floats) -> Bools:
    """Of each area. `likelihood` is the colouriser's own map of paper."""
    blank = areas.mean(areas.density)[:, 0] < BLANK
    open_paper, likelihood = blank[areas.labels], resized(likelihood, areas.size)
    # A balloon is whatever its outline encloses, even if the colouriser is sure of only a part.
    evidence = np.dstack([likelihood, _round_lettering(areas, open_paper)])
    predicted, lettered = means(areas.enclosures, evidence, open_paper * (1 - areas.lines)).T
    paper = (predicted > 0.5) | ((lettered > 0.5) & (predicted > 0.08))
    for edge in (0, -1):
        paper[areas.enclosures[edge][open_paper[edge]]] = paper[areas.enclosures[:, edge][open_paper[:, edge]]] = True
    return blank & (areas.mean(paper[areas.enclosures].astype(np.float32))[:, 0] > 0.5)


def _round_lettering(areas: Areas, blank: Bools) -> Floats:
    """1 inside each rounded blank shape whose only contents are small marks, well away from its outline."""
    open_paper = ((areas.lines < 0.15) & blank).view(np.uint8)
    contours, family = cv2.findContours(open_paper, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    found = np.zeros(blank.shape, np.float32)
    if not contours:
        return found
    parents = family[0, :, 3]
    for index in np.flatnonzero(np.bincount(parents[parents >= 0]) >= 4):
        outline, area = contours[index], cv2.contourArea(contours[index])
        marks = np.array([cv2.contourArea(contours[hole]) for hole in np.flatnonzero(parents == index)])
        rounded = area > 0.7 * cv2.contourArea(cv2.convexHull(outline))
        if rounded and marks.sum() > 0.015 * area and marks.max() < 0.3 * area and area < 0.3 * blank.size:
            cv2.drawContours(found, [outline], 0, 1, cv2.FILLED)
    return found

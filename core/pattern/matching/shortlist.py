"""Narrows a library to the motifs that a picture may hold, since each one searched for costs time."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from core.media.pixels import resized
from core.media.strips import shrunk_to_page_area
from core.models.runtime import predictor
from core.pattern.matching.edges import colour_gap
from core.pattern.matching.template import template_of
from core.pattern.motif import Motif, library, one_of_each_shape
from core.system.arrays import Floats
from core.system.threads import kernel, parallel_map

_PANEL, _PANEL_STEP = 384, 320
_BAR = 2.0
"""The highest of many panels' logits must clear more than 0. Set on sampled scenes that no benchmark uses."""
KEEP_ABOVE = -3.5
"""A motif that is kept in error costs a tenth of a second; one that is dropped in error is lost."""
RAW_THRESHOLD = _BAR + KEEP_ABOVE
"""The same, in the network's own logits."""
_MOST, _MOST_SHAPES = 24, 6


def presence(image: Floats) -> Floats:
    """For each built-in motif, a logit that is positive if it is in the RGB picture, at any size or place."""
    session, panels = predictor("pattern"), []
    while True:
        padded = np.pad(image, [(0, max(0, 32 - side)) for side in image.shape[:2]] + [(0, 0)], mode="edge")
        tops, lefts = (range(0, max(1, side - _PANEL + _PANEL_STEP), _PANEL_STEP) for side in padded.shape[:2])
        panels += [padded[top : top + _PANEL, left : left + _PANEL] for top in tops for left in lefts]
        if max(image.shape[:2]) < 150 or min(image.shape[:2]) < 32:
            break
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)

    def run(panel: Floats) -> Floats:
        return session.run(["presence"], {"picture": panel.transpose(2, 0, 1)[None].astype(np.float32)})[0][0]

    return np.max(parallel_map(run, panels), axis=0) - _BAR


def built_in_shortlist(image: Floats) -> list[Motif]:
    """By the trained filter."""
    logits = presence(image)
    return [library()[index].afresh() for index in np.argsort(-logits)[:_MOST] if logits[index] > KEEP_ABOVE]


def built_in_shapes(image: Floats) -> list[Motif]:
    """Those that it may hold in any colours. The filter knows each in its own, so it is shown six turns of the hues."""
    small = resized(image, shrunk_to_page_area(image.shape[1::-1], (_PANEL + _PANEL_STEP // 2) ** 2))
    logits = np.max([presence(small[..., list(order)]) for order in itertools.permutations(range(3))], axis=0)
    likely = [library()[index] for index in np.argsort(-logits) if logits[index] > KEEP_ABOVE]
    return [motif.afresh() for motif in one_of_each_shape(likely)[:_MOST_SHAPES]]


def colour_shortlist(colours: Floats, motifs: Sequence[Motif], slack: float = 0.3) -> list[Motif]:
    """For motifs that no filter was trained on: those whose colours occur among the edges' `colours`."""
    colours = np.ascontiguousarray(colours[:: 2 * (len(colours) // 8000) + 1])
    templates = parallel_map(lambda motif: template_of(motif, 90), motifs)
    return [
        motif
        for motif, template in zip(motifs, templates, strict=True)
        if len(template.colours) and _share_present(template.colours, template.tolerances, colours, slack) > 0.85
    ]


@kernel
def _share_present(wanted: Floats, tolerances: Floats, colours: Floats, slack: float) -> float:
    present = 0
    for index in range(len(wanted)):
        for edge in range(len(colours)):
            if colour_gap(colours, edge, wanted, index, slack) < 0.5 * tolerances[index]:
                present += 1
                break
    return present / len(wanted)

"""Sorts a page's areas into things: all that takes one paint, in whichever panels it shows."""

from dataclasses import dataclass

import numpy as np

from core.flats import means
from core.manga.areas import Areas
from core.manga.page import BLANK
from core.manga.parts import PEOPLE, Part
from core.media.pixels import border_of
from core.system.arrays import Bools, Floats, Ints

_PRIORS = {Part.SKIN: 0.3, Part.EYES: 0.2, Part.PAPER: 0.7}
_PART_TRUST, _THING_TRUST = 0.6, 0.5
_SAME = {Part.SKIN: 0.3, Part.HAIR: 0.65, Part.CLOTHES: 0.66, Part.OTHER: 0.74, Part.LEAVES: 0.5, Part.WOOD: 0.5}
"""The least mean cosine within a thing. A part that is not listed is all one thing."""
_MOST_SEEDS, _MOST_OF_A_PART, _SMALLEST = 250, 16, 150
_TONE_WEIGHT, _LIT = 0.35, 0.25


@dataclass(frozen=True)
class Things:
    """Each array but `of_area` has a row for each thing."""

    of_area: Ints
    parts: Ints
    sizes: Floats
    tones: Floats
    """The density of its lit side. Any more is shadow."""
    inks: Floats
    embedding: Floats
    swatches: Floats
    paper: Floats
    """How likely it is to be a balloon or a margin after all."""


def things_of(areas: Areas) -> Things:
    """First each area's part, and then which areas of a part belong together."""
    odds = np.log(areas.parts + 0.003) + [_PRIORS.get(part, 0) for part in Part]
    parts = areas.chosen(odds, _PART_TRUST)
    parts[_margins(areas, parts)] = Part.PAPER
    # What no line divides is judged as a whole, which is far steadier than any of its areas.
    patches = areas.joined(parts, areas.open_borders > 0.4 * areas.borders)
    sizes = np.bincount(patches, areas.sizes).astype(float)
    embedding, tones = (means(patches, each, areas.sizes) for each in (areas.embedding, areas.tones))
    of_patch = np.zeros(len(sizes), int)
    of_patch[patches] = parts
    groups = [
        (part, own[group])
        for part in Part
        if len(own := np.flatnonzero(of_patch == part))
        for group in _clusters(embedding[own], tones[own, 0], sizes[own], _SAME.get(part, -1))
    ]
    centres = np.array([np.average(embedding[group], 0, sizes[group]) for _, group in groups])
    kinds = np.array([part for part, _ in groups])
    usual = np.array([quantile(tones[group, 0], sizes[group]) for _, group in groups])
    likeness = embedding @ (centres / np.linalg.norm(centres, axis=1, keepdims=True)).T - _TONE_WEIGHT * np.abs(
        tones - usual
    )
    for number, (_, group) in enumerate(groups):
        likeness[group, number] += 0.1
    odds = (8 * likeness - 1e3 * (of_patch[:, None] != kinds))[patches]
    # The strands of one head of hair, and the folds of one coat, are lined but belong together.
    used, of_area = np.unique(areas.chosen(odds, _THING_TRUST, areas.bonds + 0.5 * areas.borders), return_inverse=True)
    tones = np.array([quantile(areas.tones[of_area == n], areas.sizes[of_area == n], _LIT) for n in range(len(used))])
    embedding, swatches, paper = (
        means(of_area, each, areas.sizes) for each in (areas.embedding, areas.swatches, areas.parts[:, Part.PAPER])
    )
    inks = means(of_area, areas.inks, areas.sizes / (1.01 - areas.inks))[:, 0]
    return Things(
        of_area,
        kinds[used],
        np.bincount(of_area, areas.sizes).astype(float),
        tones,
        inks,
        embedding,
        swatches,
        paper[:, 0],
    )


def _margins(areas: Areas, parts: Ints) -> Bools:
    """Blank setting that runs out to the page's edge. With nothing drawn there, the colouriser can only guess."""
    is_blank = (
        (areas.tones < BLANK) & (areas.parts[:, PEOPLE].sum(1) < 0.75) & ~(np.isin(parts, PEOPLE) & (areas.inks > 0.04))
    )
    runs = areas.joined(is_blank, (areas.open_borders > 0.6 * areas.borders).multiply(areas.open_borders > 12))
    edge = runs[border_of(areas.labels)]
    outer = np.bincount(edge, minlength=runs.max() + 1) > 0.03 * len(edge)
    return is_blank & outer[runs]


def quantile(values: Floats, weights: Floats, share: float = 0.5) -> float:
    """Weighted."""
    return float(np.quantile(values, share, weights=weights + 1e-6, method="inverted_cdf"))


def _clusters(embedding: Floats, tones: Floats, sizes: Floats, same: float) -> list[Ints]:
    """Average linkage among the largest patches, weighted by their sizes."""
    seeds = np.argsort(-sizes, kind="stable")[: max(1, min(_MOST_SEEDS, int((sizes > _SMALLEST / 5).sum())))]
    units = embedding[seeds] / np.linalg.norm(embedding[seeds], axis=1, keepdims=True)
    likeness = units @ units.T - _TONE_WEIGHT * np.abs(tones[seeds, None] - tones[seeds])
    groups, weights = {n: [seed] for n, seed in enumerate(seeds)}, np.sqrt(sizes[seeds])
    np.fill_diagonal(likeness, -np.inf)
    while likeness.max() > same:
        kept, gone = map(int, np.unravel_index(likeness.argmax(), likeness.shape))
        likeness[kept] = likeness[:, kept] = np.average(likeness[[kept, gone]], 0, weights[[kept, gone]])
        likeness[gone] = likeness[:, gone] = -np.inf
        weights[kept] += weights[gone]
        groups[kept] += groups.pop(gone)
    ranked = sorted(map(np.array, groups.values()), key=lambda group: -sizes[group].sum())
    return [ranked[0], *(group for group in ranked[1:_MOST_OF_A_PART] if sizes[group].sum() > _SMALLEST)]

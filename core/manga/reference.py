"""What a reference picture says: a style code, and the colour of every tone."""

from dataclasses import dataclass

import numpy as np

from core.manga.art import without_lines
from core.manga.palette import palette_of
from core.manga.screens import WEAVES
from core.manga.swatches import LAB_SCALE, REFERENCE_SIDE
from core.media.picture import Picture
from core.media.pixels import resized
from core.media.strips import with_page_side
from core.models.runtime import predictor
from core.system.arrays import Floats

_SIDE = 320
_LEVELS = 64
# How much a tone borrows from colours that `screen` would give another weave. Most manga is all plain dots, so
# those say the least of hue.
_BORROWING = np.array([0.2] + [0.02] * (len(WEAVES) - 1))


@dataclass(frozen=True)
class Reference:
    """It depends on the picture alone, so one tone has one colour on every page."""

    style: Floats
    chart: Floats
    """CIELAB a and b, by weave and level of density."""
    main_colours: Floats
    """The lighter half of each family of colour, in CIELAB."""

    def chroma(self, votes: Floats, density: Floats) -> Floats:
        """CIELAB a and b for tones (N, weaves) of those densities (N,)."""
        sure = votes**3
        levels = (density * (_LEVELS - 1)).round().astype(int)
        return np.einsum("nw,wnc->nc", sure / sure.sum(1, keepdims=True), self.chart[:, levels])


def read_reference(picture: Picture) -> Reference:
    """Screen the reference as `screen` would, and note which colours come to each tone."""
    colour = without_lines(picture.on_paper(with_page_side(picture.size, _SIDE)))
    small = (resized(colour, (REFERENCE_SIDE,) * 2) / LAB_SCALE).transpose(2, 0, 1)
    (style,) = predictor("screenstyle-style").run(["style"], {"colour": np.ascontiguousarray(small[None])})
    palette = palette_of(colour)
    families, colours = palette.families(colour)[::2, ::2].ravel(), colour[::2, ::2].reshape(-1, 3)
    nearness = 1 / (1 + np.square((np.linspace(100, 0, _LEVELS)[:, None] - colours[:, 0]) / 5)) ** 2
    nearness *= colours[:, 0] < 97.5
    members = families == np.arange(len(palette.weaves))[:, None]
    amounts = members @ nearness.T + 1e-9
    chroma = np.stack([(members * colours[:, axis]) @ nearness.T / amounts for axis in (1, 2)], -1)
    affinity = np.where(palette.weaves == np.arange(len(WEAVES))[:, None], 1, _BORROWING[:, None])
    # The likeliest family wins nearly outright, since a mixture of hues is mud.
    odds = affinity[..., None] * np.sqrt(amounts)
    odds = (odds / odds.max(1, keepdims=True)) ** 6
    chart = np.einsum("wfl,flc->wlc", odds / odds.sum(1, keepdims=True), chroma)
    return Reference(style[0], chart, np.array([_lighter_half(colours[own]) for own in members if own.any()]))


def _lighter_half(colours: Floats) -> Floats:
    tinted = colours[colours[:, 0] < 97.5] if (colours[:, 0] < 97.5).any() else colours
    return np.median(tinted[tinted[:, 0] >= np.median(tinted[:, 0])], axis=0)

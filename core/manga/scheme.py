"""A first pass at colour: each thing takes a paint that suits its part, its tone and the colouriser's odds."""

import numpy as np

from core.manga.page import BLANK
from core.manga.parts import Part
from core.manga.swatches import SWATCHES
from core.manga.things import Things
from core.media.pixels import css_colour, lab
from core.system.arrays import Floats

WHITE = np.array([100, 0, 0], np.float32)
_PAINTBOX = {
    Part.SKIN: "#fcdcc2",
    Part.HAIR: "#f0d58a #d9a868 #b5763f #8a5a3b #5f4334 #c9683c #e9b0b8 #8fa3c9 #56608a #d8d5e0",
    Part.CLOTHES: "#f6f4ee #cfe0f2 #f3d9dc #e9dcb8 #cfe5cf #7fa6d6 #d9736b #e3b04f "
    "#78b08a #a98cc9 #4c6394 #a8434b #4f7a63 #8a6a4f #6a6f7c",
    Part.SKY: "#cfe8fa #9fcdf0 #6f9fd8 #46598f",
    Part.LEAVES: "#c9e0a0 #97c46f #6fa562 #467a52",
    Part.WOOD: "#e8d2ab #cfa877 #a97e55 #7a5a40",
    Part.BACKDROP: "#eef4fa #fbf7e6 #d5e3f0 #dcebdc #b9c6dc #c9bdd6 #8894b3 #5d6480",
    Part.OTHER: "#f5f0dc #e0ebf4 #e4efd8 #ebe4f0 #e6d7a4 #b3cde4 #bdd6ac #c9bedb "
    "#c9a06a #c98272 #7fa2c6 #86ad86 #9a8fb5 #8a6652 #56688c #527065",
}
_PAINTS = {
    part: lab(np.array([[css_colour(name)[:3] for name in names.split()]]))[0] for part, names in _PAINTBOX.items()
}
_SURELY_NOT_PAPER = 0.1


def first_colour(things: Things, thing: int, taken: Floats, rng: np.random.Generator) -> Floats:
    """CIELAB. It keeps away from the colours that things of its kind have `taken`."""
    part, tone = Part(things.parts[thing]), things.tones[thing]
    if part not in _PAINTS or (part == Part.BACKDROP and tone < BLANK and things.paper[thing] > _SURELY_NOT_PAPER):
        return WHITE
    paints = _PAINTS[part]
    if part == Part.SKIN:
        # Tone on most of a face is its complexion.
        return paints[0] + np.array([-55, 14, 22], np.float32) * min(tone, 0.6)
    is_worn = part in (Part.HAIR, Part.CLOTHES)
    # What shows through black hair, or a black coat, is only its sheen.
    tone += 0.8 * max(0, things.inks[thing] - 0.25) * is_worn
    nearness = np.exp(-np.square(paints[:, None, 1:] - SWATCHES).sum(-1) / 200)
    liking = np.log(nearness @ things.swatches[thing] / nearness.sum(1) + 1e-4) * (0.4 if is_worn else 1)
    liking -= np.square((paints[:, 0] - np.interp(tone, (0, 0.15, 0.7), (86 if is_worn else 92, 70, 35))) / 10)
    liking -= (3 if is_worn else 1) * np.exp(-np.square(paints[:, None] - taken).sum(-1) / 400).sum(1)
    return paints[(liking + rng.gumbel(0, 0.8, len(paints))).argmax()]

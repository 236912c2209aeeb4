"""An artist's marks. Each gives exactly its colour to its thing, wherever that shows, and to nothing else."""

from dataclasses import dataclass

import numpy as np

from core.flats import marked_flats, means
from core.manga.areas import Areas
from core.manga.parts import PEOPLE, Part
from core.manga.things import Things, quantile
from core.media.pixels import lab
from core.system.arrays import Floats, Ints, Pixels

_SHAPELESS = [Part.PAPER, Part.BACKDROP, Part.OTHER]
_SAME_OBJECT, _SURE = 0.9, 0.85


@dataclass(frozen=True)
class Mark:
    """One colour on one thing."""

    colour: Pixels
    thing: int
    areas: Ints
    """All that take the colour."""
    tone: float
    """The density that shows as the colour itself."""
    spreads: bool


def marks_on(areas: Areas, things: Things, hints: Pixels) -> list[Mark]:
    """From RGBA of the areas' size, which is opaque where it is marked."""
    # A mark that slips over a line is judged by the patches that it touches, and not by their many areas.
    patches = areas.joined(things.of_area, areas.open_borders > 0.25 * areas.borders)
    rows, columns = np.nonzero(marked_flats(patches[areas.labels], hints[..., 3] > 0, areas.lines < 0.5)[0])
    under, colours = areas.labels[rows, columns], hints[rows, columns, :3].astype(np.int64) @ (1 << 16, 1 << 8, 1)
    # Each area takes the colour that it has most of.
    pairs, counts = np.unique(under.astype(np.int64) << 24 | colours, return_counts=True)
    winners = dict(
        zip(
            (pairs[order := np.argsort(counts, kind="stable")] >> 24).tolist(),
            (pairs[order] & 0xFFFFFF).tolist(),
            strict=True,
        )
    )
    marked, wanted = np.array(list(winners), int), np.array(list(winners.values()), int)
    units, marks = _units(means(patches, areas.embedding, areas.sizes))[patches], []
    for thing in np.unique(things.of_area[marked]):
        own, is_own = np.flatnonzero(things.of_area == thing), things.of_area[marked] == thing
        sources, together = marked[is_own], patches[own, None] == patches[marked[is_own]]
        likeness = units[own] @ units[sources].T
        gaps = np.linalg.norm(areas.centres[own, None] - areas.centres[sources], axis=-1)
        # Marks in several colours share a thing out: each area follows the likest and nearest.
        nearest = (likeness - 0.06 * np.log(gaps + 3) + 2 * together + 9 * (own[:, None] == sources)).argmax(1)
        part = things.parts[thing]
        is_same = (part not in _SHAPELESS) | (part == Part.OTHER) & (likeness.max(1) > _SAME_OBJECT)
        for colour in np.unique(wanted[is_own]):
            takers, rgb = wanted[is_own][nearest] == colour, np.frombuffer(int(colour).to_bytes(3), np.uint8)
            first = own[takers & together.any(1)]
            # Skin on a doubtful sleeve, or blue on a doubtful hand, mends a mistake, and goes no further.
            is_sure = np.average(areas.parts[first, part], weights=areas.sizes[first]) > _SURE
            spreads = bool(is_sure or part not in PEOPLE or _is_skin(rgb) == (part == Part.SKIN))
            takers &= together.any(1) | is_same & spreads
            marks.append(Mark(rgb, int(thing), own[takers], quantile(areas.tones[first], areas.sizes[first]), spreads))
    return marks


def _is_skin(rgb: Pixels) -> bool:
    _, a, b = lab(rgb[None, None])[0, 0]
    return bool(6 < np.hypot(a, b) < 42 and 25 < np.degrees(np.arctan2(b, a)) < 85)


def _units(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

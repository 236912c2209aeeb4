"""The things whose colours are known already: from references, from marks, and from a book's earlier pages."""

from dataclasses import dataclass, field

import numpy as np

from core.manga.parts import EMBEDDING, PEOPLE, Part
from core.manga.scheme import WHITE, first_colour
from core.manga.things import Things
from core.system.arrays import Floats, Ints

CHOSEN, REFERRED, MARKED = range(3)
"""Where a colour came from. A later one overrules an earlier one."""
_LEAST_LIKENESS = {CHOSEN: 0.62, REFERRED: 0.0, MARKED: 0.62}
_LEAST_FOR_SETTING = 0.45
_MOST = 1500
_PART, _SOURCE, _WEIGHT, _COLOUR, _VECTOR = 0, 1, 2, slice(3, 6), slice(6, None)


@dataclass
class Cast:
    """One row for each known thing, so that it can be stored as one array."""

    rows: Floats = field(default_factory=lambda: np.zeros((0, 6 + EMBEDDING), np.float32))

    def add(self, source: int, parts: Ints, sizes: Floats, colours: Floats, embedding: Floats) -> None:
        """Colours are CIELAB."""
        units = embedding / np.linalg.norm(embedding, axis=1, keepdims=True)
        new = np.column_stack([parts, np.full(len(parts), source), np.sqrt(sizes), colours, units])
        self.rows = np.vstack([self.rows, new], dtype=np.float32)[:_MOST]

    def colour(self, things: Things, seed: int) -> Floats:
        """CIELAB for each thing. One that is like none here gets a colour of its own, and joins the cast."""
        colours, taken = np.tile(WHITE, (len(things.parts), 1)), np.zeros(len(things.parts), bool)
        fresh = []
        for thing in np.argsort(-things.sizes, kind="stable"):
            part, rng = int(things.parts[thing]), np.random.default_rng([seed, int(taken.sum())])
            if (
                part not in (Part.PAPER, Part.EYES)
                and (known := self._known(part, things.embedding[thing])) is not None
            ):
                colours[thing] = known
            else:
                colours[thing] = first_colour(things, thing, colours[taken & (things.parts == part)], rng)
                fresh += [thing] * (part != Part.BACKDROP)
            taken[thing] = True
        self.add(CHOSEN, things.parts[fresh], things.sizes[fresh], colours[fresh], things.embedding[fresh])
        return colours

    def _known(self, part: int, embedding: Floats) -> Floats | None:
        """The colour that most of the likest rows have."""
        for source in (MARKED, REFERRED, CHOSEN):
            rows = self.rows[(self.rows[:, _PART] == part) & (self.rows[:, _SOURCE] == source)]
            likeness = rows[:, _VECTOR] @ embedding / np.linalg.norm(embedding)
            if likeness.max(initial=-1) > max(_LEAST_LIKENESS[source], _LEAST_FOR_SETTING * (part not in PEOPLE)):
                votes, colours = rows[:, _WEIGHT] * np.exp(14 * likeness), rows[:, _COLOUR]
                # Of a thing's lit and shaded colours, the lit one is its paint.
                support = np.exp(-np.square((colours[:, None] - colours) * (0.5, 1, 1)).sum(-1) / 150) @ votes
                return colours[np.argmax(support * np.exp(colours[:, 0] / 60 * (source == REFERRED)))]
        return None

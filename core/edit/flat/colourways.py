"""Searches for flat art's colourways: the palette model proposes, contrast rules out, and CLIP chooses."""

from collections.abc import Callable, Generator, Sequence

import numpy as np

from core.edit.flat.inks import KEEP, Families
from core.edit.flat.lettering import Word
from core.system.arrays import Floats, Ints

COLOURWAYS = 4
_PROPOSED, _JUDGED, _PARENTS = 600, 20, 4
_MERIT = 1.3
"""What a deviation of merit is worth, in hundredths of CLIP's cosine."""
_DISTINCT = 26
"""The mean difference in CIELAB at which two colourways are plainly two."""


def search(
    families: Families,
    affinities: Floats,
    grounds: Floats,
    words: Sequence[Word],
    judge: Callable[[list[Floats]], Floats],
    rounds: int,
    rng: np.random.Generator,
) -> Generator[list[Floats], None, None]:
    """After each round, the changes of the stops for each colourway, the best first. `judge` gives their cosines."""
    merits, count = families.merits(affinities), len(families.weights)

    def worth(choices: Ints) -> Floats:
        # One stray colour spoils a colourway, however small its shapes.
        each = merits[np.arange(count), choices]
        stray = ((0.6 - each).clip(0) * (choices != KEEP)).max(1)
        return np.asarray(each @ families.weights - stray - families.faults(choices, grounds, words))

    def drawn(spread: float) -> Ints:
        return np.asarray((merits + spread * rng.gumbel(size=(_PROPOSED, *merits.shape))).argmax(-1))

    tried, scores = np.zeros((0, count), np.int64), np.zeros(0)
    for _ in range(rounds):
        proposed = drawn(0.55)
        if len(tried):
            parents = tried[rng.choice(_varied(families, tried, scores, _PARENTS, 0.15), _PROPOSED)]
            proposed = np.where(rng.random(proposed.shape) < 1.5 / count, drawn(1.1), parents)
        proposed = np.unique(proposed, axis=0)
        proposed = proposed[~(proposed[:, None] == tried).all(-1).any(1) & (proposed != KEEP).any(1)]
        if len(proposed):
            worths = worth(proposed)
            # Later rounds trust the proposals less, since a beard may have to turn white.
            noisy = worths + 0.4 * bool(len(tried)) * rng.gumbel(size=len(worths))
            picked = _varied(families, proposed, noisy, _JUDGED, 0.02 if len(tried) else 0.06)
            cosines = judge([families.change(choice) for choice in proposed[picked]])
            flawed = families.faults(proposed[picked], grounds, words)
            tried = np.vstack([tried, proposed[picked]])
            scores = np.append(scores, 100 * cosines + _MERIT * worths[picked] - 3 * flawed)
        best = tried[_varied(families, tried, scores, COLOURWAYS, 0.4)] if len(tried) else np.full((1, count), KEEP)
        yield [families.change(choice) for choice in np.resize(best, (COLOURWAYS, count))]


def _varied(families: Families, choices: Ints, scores: Floats, count: int, variety: float) -> list[int]:
    """The best, one by one, where being near an earlier one costs `variety` for each unit of CIELAB."""
    colours, apart, picked = families.chosen(choices), np.full(len(choices), float(_DISTINCT)), list[int]()
    for _ in range(min(count, len(choices))):
        totals = scores + variety * apart
        totals[picked] = -np.inf
        picked.append(int(totals.argmax()))
        apart = np.minimum(apart, np.linalg.norm(colours - colours[picked[-1]], axis=-1) @ families.weights)
    return picked

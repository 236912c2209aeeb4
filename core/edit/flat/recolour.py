"""Which inks each prompt may change, and the colourways of all the prompts together."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from core.edit.constraints import visible_means
from core.edit.flat.colourways import COLOURWAYS, search
from core.edit.flat.inks import Families
from core.edit.recipe import Problem
from core.media.pixels import lab
from core.system.arrays import Bools, Floats, Ints
from core.vector.scene import owners
from core.vector.symbols import Ties

_ROUNDS = {"draft": 3, "standard": 8}
_ROUNDS_ALONE = 3
"""When only colours change, an answer is wanted at once."""


def colourways_of(
    problem: Problem, affinities: Sequence[Floats], judge: Callable[[int, list[Floats]], Floats]
) -> Iterator[tuple[float, Floats]]:
    """Progress, and (colourways, stops, 4) so far. `judge` takes a goal's number, and the stops' colours to try."""
    scene, options, goals = problem.scene, problem.options, problem.goals
    rounds = _ROUNDS_ALONE if options.only else max(_ROUNDS_ALONE, _ROUNDS[options.quality] // len(goals))
    (areas, goal_of), paths = _goals_of_stops(problem), owners(scene.stop_starts)
    colourways, grounds = np.tile(scene.colours, (COLOURWAYS, 1, 1)), np.zeros((0, 3))
    if (paper := problem.constraints.paper) is not None:
        grounds = lab(paper[None, None])[0]

    def changed(base: Floats, own: Bools, change: Floats) -> Floats:
        colours = base.copy()
        colours[own, :3] = (scene.colours[own, :3] + change).clip(0, 1)
        return colours

    def judged(goal: int, changes: list[Floats]) -> Floats:
        return judge(goal, [changed(colourways[0], goal_of == goal, change) for change in changes])

    for goal in range(len(goals)):
        if not (own := goal_of == goal).any():
            continue
        families = Families(scene.colours[own, :3], areas[own], paths[own], options.strength)
        found = search(families, affinities[goal], grounds, problem.words, partial(judged, goal), rounds, problem.rng)
        for done, changes in enumerate(found, 1):
            colourways = np.stack([changed(base, own, each) for base, each in zip(colourways, changes, strict=True)])
            yield (goal + done / rounds) / len(goals), colourways


def _goals_of_stops(problem: Problem) -> tuple[Floats, Ints]:
    """How much of each stop shows where the edit does, and the goal that it belongs to, or -1."""
    scene, constraints = problem.scene, problem.constraints
    boxes = [np.zeros_like(constraints.where) for _ in problem.goals]
    for box, goal in zip(boxes, problem.goals, strict=True):
        x, y, width, height = (round(value) for value in goal.box)
        box[y : y + height, x : x + width] = 1
    selected = constraints.where > 0.9 * constraints.where.max()
    whole, means = visible_means(scene, [selected.astype(np.float32), *boxes])
    areas, paths = whole * means[:, 0], scene.stop_starts[:-1]
    inside, total = (np.repeat(np.add.reduceat(each, paths), np.diff(scene.stop_starts)) for each in (areas, whole))
    # A brush that spills a little over a large shape does not mean that shape.
    free = (inside >= 0.25 * total) | (inside > 0.6 * areas.sum()) | (inside == inside.max()) & (areas.sum() > 0)
    if constraints.paper is not None:
        inked = (np.abs(scene.colours[:, :3] - constraints.paper).max(1) > 0.04) | (problem.image[0, 0, 3] < 0.5)
        free &= inked if (free & inked).any() else True
    if any(scene.copies):
        free = Ties(scene).colours(np.tile(free[:, None], 4).astype(np.float32))[:, 0] > 0
    # A region's prompt goes before the whole picture's.
    claims = (means[:, 1:] > 0.5) * np.arange(1, len(boxes) + 1)
    claimed = np.maximum.reduceat(claims.max(1), paths)[owners(scene.stop_starts)]
    return areas, np.where(free, np.maximum(claimed - 1, 0), -1)

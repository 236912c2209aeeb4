"""The edit's loop: draw, ask CLIP, step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from core.edit.accents import without_hairlines
from core.edit.clip import Clip
from core.edit.constraints import constraints_of
from core.edit.fast import FastRecipe
from core.edit.guidance import Guidance
from core.edit.mask import EditMask
from core.edit.paper import PaperRecipe
from core.edit.recipe import Parameters, Problem, Recipe
from core.edit.spec import EditOptions
from core.edit.views import Goal, by_page
from core.system.arrays import Floats
from core.vector.raster import Gradients, render
from core.vector.renderers import chosen_renderer
from core.vector.scene import Scene
from core.vector.symbols import Ties

_VIEWS_BETWEEN_YIELDS = 24
_SEAM_PULL = 5
_DARK_BACKDROP, _NEARLY_WHITE = 0.15, 0.85


@dataclass(frozen=True)
class Step:
    """The edit so far."""

    progress: float
    posed: Scene
    given_paths: int
    """The paths past these are accents."""
    drawn: Any
    """On the renderer's device."""

    def scene(self) -> Scene:
        """What is worth keeping."""
        return without_hairlines(self.posed, self.given_paths)

    def image(self) -> Floats:
        """The whole picture, premultiplied."""
        return torch.as_tensor(self.drawn).float().numpy(force=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.progress, self.posed, self.given_paths, self.image().astype(np.float16))


def optimise(
    clip: Clip,
    whole: Scene,
    goals: Sequence[Goal],
    mask: EditMask | None,
    options: EditOptions,
    texts: Mapping[str, Floats],
    pages: int = 1,
) -> Iterator[Step]:
    """Edit a scene of the working size. With a mask, the steps hold only the paths that reach into it."""
    draw, original, on_cpu = chosen_renderer(), render(whole), clip.to_device().type == "cpu"
    # Behind a transparent picture CLIP sees white, unless the picture would vanish on it.
    backdrop = _DARK_BACKDROP if original[..., :3].sum() > _NEARLY_WHITE * 3 * original[..., 3].sum() else 1.0
    start = original[..., :3] + backdrop * (1 - original[..., 3:])
    constraints = constraints_of(whole, original, goals, None if mask is None else mask.weight, options, pages)
    editable, goals = whole if mask is None else mask.overlapping(whole), by_page(goals, whole, pages)
    problem = Problem(
        editable, original, start, goals, constraints, options, on_cpu, np.random.default_rng(options.seed)
    )
    recipe: Recipe = PaperRecipe(problem) if options.quality == "paper" else FastRecipe(problem)
    parameters = _Tied(recipe.parameters, editable) if any(editable.copies) else recipe.parameters
    guidance = Guidance(clip, goals, [texts[goal.prompt] for goal in goals], texts[options.origin], start, recipe.loss)
    planes = [] if mask is None else [original, mask.cover, (1 - mask.weight[..., None]) ** 2]
    fixed = [torch.tensor(plane, dtype=torch.float32) for plane in planes]

    for step in range(recipe.steps + 1):
        scene, progress = parameters.scene(), step / recipe.steps
        drawing = draw(scene)
        # From here to the scene's gradient, pixels stay on the renderer's device.
        image = torch.as_tensor(drawing.image)
        fixed = [plane.to(image.device) for plane in fixed]
        if mask is not None:
            before, cover, rim = fixed
            image = torch.lerp(before, image, cover)
        so_far = Step(progress, scene, len(editable), image)
        if step == recipe.steps:
            yield so_far
            return
        seen, views = image[..., :3] + backdrop * (1 - image[..., 3:]), recipe.views(step)
        gradient, stride = torch.zeros_like(seen), _VIEWS_BETWEEN_YIELDS if on_cpu else len(views)
        for first in range(0, len(views), stride):
            yield so_far
            gradient += guidance.gradient(seen, views[first : first + stride])
        gradient = recipe.adjust(gradient, seen)
        gradient = torch.cat([gradient, gradient @ seen.new_full((3, 1), -backdrop)], dim=-1)
        if mask is not None:
            # The rim of the mask is held to the original, so that the clip leaves no seam.
            gradient = cover * (gradient + _SEAM_PULL * rim * gradient.square().mean().sqrt() * (image - before))
        parameters.descend(drawing.backward(gradient), recipe.pace(progress))


class _Tied:
    """Lets a scene change only as its symbols' copies can."""

    def __init__(self, free: Parameters, start: Scene) -> None:
        self._free, self._start, self._ties = free, start, Ties(start)

    def scene(self) -> Scene:
        free, start = self._free.scene(), self._start
        colours = start.colours + self._ties.colours(free.colours - start.colours)
        return replace(free, points=start.points + self._ties.points(free.points - start.points), colours=colours)

    def descend(self, gradients: Gradients, pace: float) -> None:
        tied = replace(
            gradients, points=self._ties.points(gradients.points), colours=self._ties.colours(gradients.colours)
        )
        self._free.descend(tied, pace)

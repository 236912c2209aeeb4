"""The edit's loop: draw, ask CLIP, step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from core.edit.constraints import as_seen, backdrop_of
from core.edit.fast import FlatRecipe, PhotoRecipe
from core.edit.flat.recolour import colourways_of
from core.edit.guidance import Guidance, Networks
from core.edit.paper import PaperRecipe
from core.edit.recipe import Parameters, Problem, Recipe
from core.edit.start import Start
from core.edit.views import SIDES, by_page
from core.media.pixels import resized
from core.system.arrays import Floats
from core.system.threads import budget, parallel_map
from core.vector.raster import Gradients, render
from core.vector.renderers import chosen_renderer
from core.vector.scene import Scene
from core.vector.symbols import Ties

_VIEWS_BETWEEN_YIELDS = 24
_SEAM_PULL = 5
_RECOLOURING = 0.3
"""Its share of an edit of flat art."""


@dataclass(frozen=True)
class Step:
    """The edit so far, as `Edit` has it."""

    progress: float
    moves: Floats
    colourways: Floats
    drawn: Any
    """On CLIP's device."""

    def image(self) -> Floats:
        """The whole picture, premultiplied."""
        return torch.as_tensor(self.drawn).float().numpy(force=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Step, (self.progress, self.moves, self.colourways, self.image().astype(np.float16))


def optimise(
    networks: Networks, start: Start, texts: Mapping[str, Floats], origin: Floats, palettes: Sequence[Floats]
) -> Iterator[Step]:
    """`texts` and `origin` embed the prompts and the source, and `palettes` are each goal's affinities."""
    device, options, scene = networks.clip.to_device(), start.options, start.working()
    if networks.structure is not None and device.type == "cuda":
        networks.structure.weights.to_cuda()
    seen, rng = as_seen(start.image, backdrop_of(start.image)), np.random.default_rng(options.seed)
    problem = Problem(scene, start.image, seen, start.goals, start.constraints, start.words, options, device, rng)
    step = Step(0, np.zeros_like(scene.points), scene.colours[None], start.image)
    if start.is_flat and start.constraints.colour:
        yield step
        share = _RECOLOURING if start.constraints.shape else 1
        for progress, colourways in colourways_of(problem, palettes, partial(_judged, networks, start, texts)):
            scene = replace(scene, colours=colourways[0])
            yield (step := Step(share * progress, step.moves, colourways, _drawn(start, scene)))
        if not start.constraints.shape:
            return
    problem = replace(problem, scene=scene, goals=by_page(start.goals, scene, start.constraints.pages))
    recipe: Recipe
    if start.is_flat:
        recipe = FlatRecipe(problem, start.held)
    else:
        recipe = PaperRecipe(problem) if options.quality == "paper" else PhotoRecipe(problem, np.mean(palettes, 0))
    guidance = Guidance(
        networks, problem.goals, [texts[goal.prompt] for goal in problem.goals], origin, seen, recipe.loss
    )
    scale = np.divide(start.canvas.size, (scene.width, scene.height), dtype=np.float32)
    for progress, posed, image in _descent(start, problem, recipe, guidance):
        colourways = step.colourways if start.is_flat else posed.colours[None]
        moves = (posed.points - scene.points) * scale
        yield Step(step.progress + (1 - step.progress) * progress, moves, colourways, image)


def _drawn(start: Start, scene: Scene) -> Floats:
    image = render(scene)
    return image if start.zone is None else start.image + start.zone.cover * (image - start.image)


def _judged(networks: Networks, start: Start, texts: Mapping[str, Floats], goal: int, tries: list[Floats]) -> Floats:
    """How like its prompt the goal's box is, in each of those colours."""
    scene, backdrop, clip = start.working(), backdrop_of(start.image), networks.clip
    x, y, width, height = (int(value) for value in start.goals[goal].box)

    def view(colours: Floats) -> Floats:
        box = _drawn(start, replace(scene, colours=colours))[y : y + height + 1, x : x + width + 1]
        return as_seen(resized(box, (SIDES[1],) * 2), backdrop)

    views = torch.from_numpy(np.stack(parallel_map(view, tries))).permute(0, 3, 1, 2).to(clip.device)
    embeddings = torch.cat(parallel_map(clip.images, views.chunk(budget() if clip.device.type == "cpu" else 1)))
    return np.asarray(embeddings.numpy(force=True) @ texts[start.goals[goal].prompt])


def _descent(
    start: Start, problem: Problem, recipe: Recipe, guidance: Guidance
) -> Iterator[tuple[float, Scene, Tensor]]:
    draw, backdrop, zone = chosen_renderer(), backdrop_of(start.image), start.zone
    is_tied = any(problem.scene.copies) and not start.is_flat
    parameters = _Tied(recipe.parameters, problem.scene) if is_tied else recipe.parameters
    planes = [] if zone is None else [start.image, zone.cover, (1 - zone.weight[..., None]) ** 2 * (not start.is_flat)]
    fixed = [torch.tensor(plane, dtype=torch.float32, device=problem.device) for plane in planes]
    for step in range(recipe.steps + 1):
        scene, progress = parameters.scene(), step / recipe.steps
        drawing = draw(scene)
        # From here to the scene's gradient, pixels stay on CLIP's device.
        drawn = torch.as_tensor(drawing.image)
        image = drawn.to(problem.device)
        if zone is not None:
            before, cover, rim = fixed
            image = torch.lerp(before, image, cover)
        if step == recipe.steps:
            yield progress, scene, image
            return
        seen, views = image[..., :3] + backdrop * (1 - image[..., 3:]), recipe.views(step)
        gradient, stride = torch.zeros_like(seen), _VIEWS_BETWEEN_YIELDS if seen.is_cpu else len(views)
        for first in range(0, len(views), stride):
            yield progress, scene, image
            gradient += guidance.gradient(seen, views[first : first + stride])
        gradient = recipe.adjust(gradient, seen)
        gradient = torch.cat([gradient, gradient @ seen.new_full((3, 1), -backdrop)], dim=-1)
        if zone is not None:
            # In a photo the zone's rim is held to the original, so that the clip leaves no seam.
            gradient = cover * (gradient + _SEAM_PULL * rim * gradient.square().mean().sqrt() * (image - before))
        parameters.descend(drawing.backward(gradient.to(drawn.device)), recipe.pace(progress))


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

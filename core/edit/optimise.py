"""The edit's loop: draw, ask CLIP, step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from core.edit.accents import Accents, without_hairlines
from core.edit.clip import Clip
from core.edit.constraints import Constraints, box_map, subject_of
from core.edit.enrich import with_more_nodes, with_shading
from core.edit.guidance import Guidance
from core.edit.mask import EditMask
from core.edit.parameterisation import PaperParameters, Parameters, SmoothParameters
from core.edit.regulariser import Regulariser
from core.edit.spec import EditOptions
from core.edit.views import Goal, paper_views, random_views
from core.edit.vision import SIDES, VIEW
from core.system.arrays import Floats
from core.vector.raster import render
from core.vector.renderers import chosen_renderer
from core.vector.scene import Scene


@dataclass(frozen=True)
class Schedule:
    """How long an edit runs. Fewer steps are longer ones."""

    steps: int
    pace: float
    views: int = 0
    cuda_views: int = 0


SCHEDULES = {"draft": Schedule(50, 2.05, 4, 8), "standard": Schedule(130, 1.2, 6, 32), "paper": Schedule(150, 1.0)}

_FLAT_ART_PATHS = 350
_VIEWS_BETWEEN_YIELDS = 24
_SEAM_PULL = 5


@dataclass(frozen=True)
class Step:
    """The edit so far."""

    progress: float
    scene: Callable[[], Scene]
    image: Callable[[], Floats]
    """The whole picture, premultiplied."""


def optimise(
    clip: Clip, whole: Scene, goals: Sequence[Goal], zone: EditMask | None, options: EditOptions
) -> Iterator[Step]:
    """Edit a scene of the working size. With a zone, the steps hold only the paths that reach into it."""
    rng, draw, paper = np.random.default_rng(options.seed), chosen_renderer(), options.quality == "paper"
    schedule, on_cpu = SCHEDULES[options.quality], clip.device.type == "cpu"
    original = render(whole)
    # Behind a transparent picture CLIP sees white, unless the picture would vanish on it.
    backdrop = 0.15 if original[..., :3].sum() > 0.85 * 3 * original[..., 3].sum() else 1.0
    start = original[..., :3] + backdrop * (1 - original[..., 3:])
    constraints = _constraints(whole, original, goals, zone, options)
    editable = whole if zone is None else zone.overlapping(whole)
    parameters = (
        PaperParameters(editable, constraints)
        if paper
        else _smooth_parameters(editable, original, goals, constraints, rng)
    )
    guidance, regulariser = (
        Guidance(clip, goals, options.source, start, published=paper),
        Regulariser(start, constraints),
    )
    count = max(schedule.views if on_cpu else schedule.cuda_views, 2 * len(goals))
    planes = [] if zone is None else [original, zone.cover, (1 - zone.weight[..., None]) ** 2]
    fixed = [torch.tensor(plane, dtype=torch.float32) for plane in planes]

    for step in range(schedule.steps + 1):
        scene, progress = parameters.scene(), step / schedule.steps
        drawing = draw(scene)
        # From here to the scene's gradient, pixels stay on the renderer's device.
        image = torch.as_tensor(drawing.image)
        fixed = [plane.to(image.device) for plane in fixed]
        if zone is not None:
            before, cover, rim = fixed
            image = torch.lerp(before, image, cover)
        so_far = Step(progress, partial(without_hairlines, scene, len(editable)), partial(image.numpy, force=True))
        if step == schedule.steps:
            yield so_far
            return
        seen = image[..., :3] + backdrop * (1 - image[..., 3:])
        views = paper_views(goals, rng) if paper else random_views(goals, count, step, rng)
        gradient, stride = torch.zeros_like(seen), _VIEWS_BETWEEN_YIELDS if on_cpu else len(views)
        for first in range(0, len(views), stride):
            yield so_far
            gradient += guidance.gradient(
                seen, views[first : first + stride], VIEW if paper else SIDES[step % len(SIDES)]
            )
        if not paper:
            gradient = seen.new_tensor(regulariser.adjust(gradient.numpy(force=True), seen.numpy(force=True)))
        gradient = torch.cat([gradient, gradient @ seen.new_full((3, 1), -backdrop)], dim=-1)
        if zone is not None:
            # The rim of the zone is held to the original, so that the clip leaves no seam.
            gradient = cover * (gradient + _SEAM_PULL * rim * gradient.square().mean().sqrt() * (image - before))
        settling = 1 if paper else min(1, 2.2 * (1.03 - progress))
        parameters.descend(drawing.backward(gradient), schedule.pace * options.strength * settling)


def _constraints(
    scene: Scene, image: Floats, goals: Sequence[Goal], zone: EditMask | None, options: EditOptions
) -> Constraints:
    where = np.max([box_map(goal, (scene.width, scene.height)) for goal in goals], axis=0)
    where = where if zone is None else where * zone.weight
    flat_art = len(scene) < _FLAT_ART_PATHS
    subject = subject_of(image, where) if flat_art else np.ones_like(where)
    return Constraints(options.only != "color", options.only != "shape", options.strength, where, flat_art, subject)


def _smooth_parameters(
    scene: Scene, image: Floats, goals: Sequence[Goal], constraints: Constraints, rng: np.random.Generator
) -> Parameters:
    if not constraints.flat_art:
        return SmoothParameters(scene, image, goals, constraints)
    scene = with_more_nodes(scene) if constraints.shape else scene
    scene = with_shading(scene, constraints) if constraints.colour else scene
    parameters = SmoothParameters(scene, image, goals, constraints)
    return Accents(parameters, image, constraints, rng) if constraints.shape and constraints.colour else parameters

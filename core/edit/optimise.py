"""The edit's loop: draw, ask CLIP, step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from core.arrays import Floats
from core.edit.accents import Accents, without_hairlines
from core.edit.clip import Clip
from core.edit.controls import Controls, PaperControls, SmoothControls
from core.edit.enrich import with_more_nodes, with_shading
from core.edit.freedom import Freedom, box_map, subject_of
from core.edit.guidance import Guidance
from core.edit.spec import EditOptions
from core.edit.taste import Taste
from core.edit.views import Goal, paper_views, random_views
from core.edit.vision import SIDES, VIEW
from core.edit.zone import Zone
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
    clip: Clip, whole: Scene, goals: Sequence[Goal], zone: Zone | None, options: EditOptions
) -> Iterator[Step]:
    """Edit a scene of the working size. With a zone, the steps hold only the paths that reach into it."""
    rng, draw, paper = np.random.default_rng(options.seed), chosen_renderer(), options.quality == "paper"
    schedule, on_cpu = SCHEDULES[options.quality], clip.device.type == "cpu"
    original = render(whole)
    # Behind a transparent picture CLIP sees white, unless the picture would vanish on it.
    backdrop = 0.15 if original[..., :3].sum() > 0.85 * 3 * original[..., 3].sum() else 1.0
    start = original[..., :3] + backdrop * (1 - original[..., 3:])
    freedom = _freedom(whole, original, goals, zone, options)
    editable = whole if zone is None else zone.overlapping(whole)
    controls = PaperControls(editable, freedom) if paper else _smooth_controls(editable, original, goals, freedom, rng)
    guidance, taste = Guidance(clip, goals, options.source, start, published=paper), Taste(start, freedom)
    count = max(schedule.views if on_cpu else schedule.cuda_views, 2 * len(goals))
    planes = [] if zone is None else [original, zone.cover, (1 - zone.freedom[..., None]) ** 2]
    fixed = [torch.tensor(plane, dtype=torch.float32) for plane in planes]

    for step in range(schedule.steps + 1):
        scene, progress = controls.scene(), step / schedule.steps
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
            gradient = seen.new_tensor(taste.temper(gradient.numpy(force=True), seen.numpy(force=True)))
        gradient = torch.cat([gradient, gradient @ seen.new_full((3, 1), -backdrop)], dim=-1)
        if zone is not None:
            # The rim of the zone is held to the original, so that the clip leaves no seam.
            gradient = cover * (gradient + _SEAM_PULL * rim * gradient.square().mean().sqrt() * (image - before))
        settling = 1 if paper else min(1, 2.2 * (1.03 - progress))
        controls.descend(drawing.backward(gradient), schedule.pace * options.strength * settling)


def _freedom(scene: Scene, image: Floats, goals: Sequence[Goal], zone: Zone | None, options: EditOptions) -> Freedom:
    where = np.max([box_map(goal, (scene.width, scene.height)) for goal in goals], axis=0)
    where = where if zone is None else where * zone.freedom
    flat_art = len(scene) < _FLAT_ART_PATHS
    subject = subject_of(image, where) if flat_art else np.ones_like(where)
    return Freedom(options.only != "color", options.only != "shape", options.strength, where, flat_art, subject)


def _smooth_controls(
    scene: Scene, image: Floats, goals: Sequence[Goal], freedom: Freedom, rng: np.random.Generator
) -> Controls:
    if not freedom.flat_art:
        return SmoothControls(scene, image, goals, freedom)
    scene = with_more_nodes(scene) if freedom.shape else scene
    scene = with_shading(scene, freedom) if freedom.colour else scene
    controls = SmoothControls(scene, image, goals, freedom)
    return Accents(controls, image, freedom, rng) if freedom.shape and freedom.colour else controls

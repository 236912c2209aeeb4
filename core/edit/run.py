"""The `edit` tool: trace, then let CLIP move the shapes and colours."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from core.edit.mask import EditMask
from core.edit.spec import EditOptions
from core.edit.views import Goal
from core.errors import LimnerError
from core.media import encode
from core.media.picture import Picture
from core.media.pixels import fitted, straight, with_area
from core.models import hub
from core.system.arrays import Pixels
from core.tool import Frames, Preview, Result, within
from core.vector.output import vector_result
from core.vector.raster import render
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart, write_svg
from core.vector.trace.regions import Box
from core.vector.vectorize import vectorize

CLIP_FILE = "timm/vit_base_patch32_clip_224.openai", "open_clip_model.safetensors"
"""open_clip's `ViT-B-32-quickgelu`, pretrained `openai`."""

_SIDE, _PAPER_SIDE, _LARGEST_SIDE = 384, 512, 640
_PREVIEW_SIDE, _TIME_LAPSE_FRAMES = 720, 36
_TRACING = 0.06


def edit(picture: Picture, options: EditOptions, mask: Picture | None = None) -> Frames:
    """Edit the picture towards its prompts."""
    regions = _regions(picture, options)
    size = _working_size(picture, options, regions)
    zone = None if mask is None else EditMask(mask, picture, size)
    across, down = np.divide(size, picture.size)
    goals = [Goal(prompt, (x * across, y * down, w * across, h * down)) for prompt, (x, y, w, h) in regions]
    if options.prompt:
        goals.insert(0, Goal(options.prompt, (0, 0, *size) if zone is None else zone.box()))

    # With a mask, what lies outside it must be the plain trace, so regions get no round of their own.
    rounds = {f"region-{number}": box for number, (_, box) in enumerate(regions, 1) if zone is None}
    original = yield from within(0, _TRACING, vectorize(picture, options.paths, rounds))
    scene = original.scene.resized(*size)
    start = render(scene)
    if not (start[..., 3:] * (1 if zone is None else zone.cover) > 0.01).any():
        place = "the picture" if zone is None else "all that the mask selects"
        raise LimnerError(f"{picture.name}: {place} is transparent, so there is nothing to edit")
    file = yield from within(_TRACING, _TRACING, hub.fetch(*CLIP_FILE, "CLIP"))
    yield Preview(_TRACING, "Loading CLIP", partial(straight, start))

    # Torch takes seconds to import, which neither a refusal nor the first preview should wait for.
    from core.edit.clip import load_clip
    from core.edit.optimise import Step, optimise

    def result(edited: Callable[[], Scene], frames: Sequence[Pixels]) -> Result:
        part = replace(original, scene=edited().resized(*picture.size))
        if options.only == "color" and zone is None:
            # Scaling there and back would move a few points by their last digit.
            part = replace(part, scene=replace(part.scene, points=original.scene.points))
        parts: Sequence[SvgPart] = [part] if zone is None else zone.parts(original, part, start[..., 3].min() > 0.99)
        summary = f"{sum(len(part.scene) for part in parts):,} paths"
        write = partial(write_svg, parts, options.prompt)
        return vector_result(write, picture.size, summary, webp=partial(_time_lapse, frames, picture.size))

    def view(step: Step) -> Pixels:
        return straight(step.image() if zone else render(step.scene().resized(*fitted(*size, _PREVIEW_SIDE))))

    frames: list[Pixels] = []
    for step in optimise(load_clip(file), scene, goals, zone, options):
        if step.progress * _TIME_LAPSE_FRAMES >= len(frames):
            frames.append(straight(step.image()))
        so_far = partial(result, step.scene, tuple(frames))
        yield Preview(_TRACING + (1 - _TRACING) * step.progress, "Editing", partial(view, step), so_far)
    yield so_far()


def _regions(picture: Picture, options: EditOptions) -> list[tuple[str, Box]]:
    """Each region's prompt, and the part of its box that is on the picture."""
    width, height = picture.size
    regions = []
    for region in options.region:
        left, top = max(0, region.x), max(0, region.y)
        right, bottom = min(width, region.x + region.width), min(height, region.y + region.height)
        if right - left < 1 or bottom - top < 1:
            box = f"{region.x:g},{region.y:g},{region.width:g},{region.height:g}"
            raise LimnerError(f"{picture.name}: region {box} is off the picture, which is {width} x {height}")
        regions.append((region.prompt, (left, top, right - left, bottom - top)))
    return regions


def _working_size(picture: Picture, options: EditOptions, regions: Sequence[tuple[str, Box]]) -> tuple[int, int]:
    """Large enough for the smallest region to fill CLIP's view, within reason."""
    whole = math.prod(picture.size)
    smallest = min((box[2] * box[3] for _, box in regions), default=whole)
    least = _PAPER_SIDE if options.quality == "paper" else _SIDE
    return with_area(*picture.size, np.clip(200**2 * whole / smallest, least**2, _LARGEST_SIDE**2))


def _time_lapse(frames: Sequence[Pixels], size: tuple[int, int]) -> bytes:
    size = fitted(*size, min(max(size), encode.SCREEN_SIDE))
    return encode.time_lapse([cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC) for frame in frames])

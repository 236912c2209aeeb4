"""What an edit starts from: the trace, the paths that may change, and where each prompt speaks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from core.edit.constraints import Constraints, as_seen, backdrop_of, box_map, constraints_of, visible_means
from core.edit.flat.cut import cut_along
from core.edit.flat.geometry import with_more_nodes
from core.edit.flat.lettering import Word, lettered, words_in
from core.edit.flat.tiles import with_own_tile
from core.edit.spec import EditOptions
from core.edit.views import Goal
from core.edit.zone import Zone
from core.errors import LimnerError, OptionError
from core.media.canvas import Canvas
from core.media.picture import Picture
from core.media.pixels import sample, to_bytes
from core.media.strips import pages_in, with_page_area
from core.system.arrays import Floats
from core.tool import Stage
from core.vector.raster import render
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart
from core.vector.symbols import detached
from core.vector.trace.regions import Box
from core.vector.vectorize import vectorize

_SIDE, _PAPER_SIDE, _LARGEST_SIDE = 384, 512, 640
_FEW_PATHS, _FEW_COLOURS = 350, 48


@dataclass(frozen=True)
class Start:
    """`original` and `editable` have the picture's size, and all else the working size."""

    canvas: Canvas
    options: EditOptions
    original: SvgPart
    editable: Scene
    image: Floats
    """The whole unedited picture, premultiplied."""
    goals: Sequence[Goal]
    zone: Zone | None
    constraints: Constraints
    is_flat: bool
    """It is edited as flat art, which the paper's recipe never does."""
    words: Sequence[Word]
    held: Sequence[Word]
    """The words that no region or mask asks for."""

    def working(self) -> Scene:
        """The paths that may change."""
        return self.editable.resized(self.image.shape[1], self.image.shape[0])


def start_of(picture: Picture, options: EditOptions, mask: Picture | None) -> Stage[Start]:
    """Bad regions and masks are refused before anything is traced."""
    regions, pages = _regions(picture, options), pages_in(picture.size)
    boxes = [box for _, box in regions]
    size = _working_size(picture, options, boxes)
    zone = Zone(picture, size, mask, () if options.prompt else boxes) if mask or not options.prompt else None
    across, down = np.divide(size, picture.size)
    goals = [Goal(prompt, (x * across, y * down, w * across, h * down)) for prompt, (x, y, w, h) in regions]
    where = np.ones(size[::-1], np.float32) if zone is None else zone.weight
    asked = np.max([where * (mask is not None), *(box_map(goal, size) for goal in goals)], axis=0)
    for number, goal in enumerate(goals, 1):
        if mask is not None and not (box_map(goal, size) * where > 0.25).any():
            raise OptionError("region", f"number {number} lies outside the mask, so it would change nothing; move it")

    # With a mask, what lies outside it must be the plain trace, so regions get no round of their own.
    rounds = {f"region-{number}": box for number, box in enumerate(boxes, 1) if mask is None}
    original = yield from vectorize(with_own_tile(picture), options.paths, rounds)
    whole = original.scene.resized(*size)
    image = render(whole)
    if not (image[..., 3] * where > 0.01).any():
        place = "the picture" if zone is None else "all that is selected"
        raise LimnerError(f"{picture.name}: {place} is transparent, so there is nothing to edit")
    is_flat = options.quality != "paper" and _is_flat(whole, picture.is_vector, pages)
    constraints, editable = constraints_of(image, where, options, pages), original.scene
    figure = cv2.boundingRect(constraints.figure.view(np.uint8))
    if options.prompt:
        goals.insert(0, Goal(options.prompt, _around(figure, size) if is_flat or zone else (0, 0, *size)))
    # Copies change alike, which a region cannot live with. A tile bends only as a whole, and only in flat art.
    is_rigid = (zone is not None or not is_flat) and any(copy and copy.tiling for copy in editable.copies)
    if regions or (options.only == "shape" and is_rigid):
        editable = detached(editable)
    editable = editable if zone is None else zone.overlapping(editable)
    words = words_in(whole, as_seen(image, backdrop_of(image))) if is_flat else []
    held = [word for word in words if sample(asked, word.box.mean(0)) < 0.5]
    if is_flat and constraints.colour and len(goals) > 1:
        editable = cut_along(editable, boxes)
    if is_flat and constraints.shape:
        side = math.sqrt(figure[2] * figure[3]) / across
        editable = with_more_nodes(editable, side, lettered(editable.resized(*size), held))
    return Start(picture.canvas, options, original, editable, image, goals, zone, constraints, is_flat, words, held)


def _is_flat(scene: Scene, is_vector: bool, pages: int) -> bool:
    """A drawing of few paths, or anything in few colours. A painting's strokes each have their own."""
    if any(copy and copy.symbol.tinted is not None for copy in scene.copies):
        return False
    areas, _ = visible_means(scene, [np.ones(1)])
    totals = np.sort(np.bincount(np.unique(to_bytes(scene.colours), axis=0, return_inverse=True)[1].ravel(), areas))
    # The commonest colour may be a photo's plain backdrop.
    return (is_vector and len(scene) < _FEW_PATHS * pages) or totals[:-_FEW_COLOURS].sum() <= 0.1 * totals[:-1].sum()


def _around(box: Sequence[int], size: tuple[int, int]) -> Box:
    """What CLIP should look at: the box and a little more."""
    (x, y, width, height), border = box, 0.1 * max(*box[2:], 64)
    left, top = max(0, x - border), max(0, y - border)
    return left, top, min(size[0], x + width + border) - left, min(size[1], y + height + border) - top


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


def _working_size(picture: Picture, options: EditOptions, boxes: Sequence[Box]) -> tuple[int, int]:
    """Large enough for the smallest region to fill CLIP's view, within reason."""
    whole = math.prod(picture.size) / pages_in(picture.size)
    smallest = min((box[2] * box[3] for box in boxes), default=whole)
    least = _PAPER_SIDE if options.quality == "paper" else _SIDE
    return with_page_area(picture.size, np.clip(200**2 * whole / smallest, least**2, _LARGEST_SIDE**2))

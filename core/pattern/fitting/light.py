"""How the picture was taken, judged from the copies found so far: its light, and its blur."""

import math

import cv2
import numpy as np

from core.pattern.fitting.composite import pixel_costs
from core.pattern.fitting.layout import Layout, commonest, likely_ground, window
from core.pattern.motif import softened
from core.system.arrays import Bools, Floats

_SIDE = 128
_EVEN = 0.025


def relight(layout: Layout) -> None:
    """Update the layout's target and background colour."""
    layer = layout.layer(layout.instances, layout.frame)
    height, width = layer.shape[:2]
    size = max(1, round(_SIDE * width / max(height, width))), max(1, round(_SIDE * height / max(height, width)))
    seen, drawn = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (layout.picture, layer))
    solid, bare = drawn[..., 3] > 0.98, drawn[..., 3] < 0.02
    light = _fit(seen, drawn[..., :3], solid)
    # Only copies can show that light is uneven. A shaded background alone is part of the design.
    if solid.any() and np.abs(light[solid] - 1).mean() > _EVEN:
        ground = commonest((seen / light)[bare]) if bare.any() else layout.background
        light = _fit(seen, np.where(bare[..., None], ground, drawn[..., :3]), solid | bare)
        layout.aim_at(layout.picture / cv2.resize(light, (width, height)))
    elif not np.array_equal(layout.target, layout.picture):
        layout.aim_at(layout.picture)
    if (uncovered := layer[..., 3] < 0.01).mean() > 0.002:
        layout.background = likely_ground(layout.target, uncovered)


def estimate_blur(layout: Layout) -> tuple[float, float]:
    """The blur of lightness and of colour, in pixels, under which sharp copies look most like the picture's."""
    shown = sorted(layout.instances, key=lambda instance: instance.fit.error)[:8]
    boxes = [box for instance in shown if (box := layout.box_around(instance.pose, 0))]
    pairs = [
        (layout.flattened(layout.layer(layout.instances, box)), layout.target[window(box)].copy()) for box in boxes
    ]

    def error(blur: tuple[float, float]) -> float:
        return sum(float(pixel_costs(softened(drawn, *blur), seen).sum()) for drawn, seen in pairs)

    return min(
        ((light, math.hypot(light, more)) for light in (0, 0.45, 0.6, 0.8, 1.1, 1.5) for more in (0, 0.9)), key=error
    )


def _fit(seen: Floats, drawn: Floats, usable: Bools) -> Floats:
    """(H, W, 3): one tint times a smooth brightness, by reweighted least squares."""
    y, x = np.indices(usable.shape) / _SIDE - 0.5
    # The curved terms are scaled down, so that the ridge keeps them small where there is little to go on.
    basis = np.stack([np.ones_like(x), x, y, x * y, 0.3 * x * x, 0.3 * y * y], -1)
    terms, have, want = basis[usable], drawn[usable], seen[usable]
    tint, shape = np.ones(3), np.zeros(basis.shape[-1])
    for spread in (0.3, 0.15, 0.08, 0.04, 0.03):
        model = have * tint * (1 + terms @ shape)[:, None]
        trust = (1 + np.square(model - want).sum(1) / spread**2) ** -2
        lit = have * tint
        system = (terms.T * (trust * np.square(lit).sum(1))) @ terms + 0.05 * np.eye(len(shape))
        shape = np.linalg.solve(system, terms.T @ (trust * (lit * (want - lit)).sum(1)))
        bright = have * (1 + terms @ shape)[:, None]
        tint = ((trust @ (bright * want) + 1) / (trust @ (bright * bright) + 1)).clip(0.8, 1.25)
    return np.asarray((1 + basis @ shape).clip(0.45, 1.4)[..., None] * tint, np.float32)

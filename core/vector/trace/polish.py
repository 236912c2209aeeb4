"""Fits a traced scene to its picture by gradient descent."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.system.arrays import Floats
from core.vector.adam import Adam
from core.vector.raster import Raster
from core.vector.rig import Rig
from core.vector.scene import Scene

_POINT_RATE, _COLOUR_RATE, _OPACITY_SHARE = 1.0, 0.8, 0.25
_ANCHOR_LEASH = 3.0


def polish(scene: Scene, target: Floats, steps: int) -> Iterator[tuple[Scene, Floats]]:
    """Yield the scene and its latest premultiplied image at each step, as it nears `target`."""
    rig, move = Rig(scene), np.zeros_like(scene.points)
    adam, drift = Adam(noise_floor=0.003, momentum=0.55, memory=0.7), np.zeros_like(scene.colours)
    # A handle that strays further than its own length makes a loop: no error in pixels, but ugly enlarged.
    chords = scene.chords()
    leash = np.stack([np.minimum(_ANCHOR_LEASH, 0.7 + 0.25 * chords), 0.3 * chords, 0.3 * chords], axis=1)[..., None]
    raster = Raster(scene)
    # The picture is linear in a colour, so its gradient over the area that it shows on is nearly a Newton step.
    rates = np.tile(_COLOUR_RATE / (raster.backward(np.ones_like(target)).colours[:, :1] + 0.5), 4)
    rates[:, 3] *= (scene.colours[:, 3] < 1) * _OPACITY_SHARE * scene.colours[:, 3]
    for step in range(steps):
        yield scene, raster.image
        gradients = raster.backward(raster.image - target)
        pace = min(1, (step + 1) / 4) * (1 - 0.85 * step / max(1, steps - 1))
        move = (move + adam.step(rig.pull_back(gradients.points), _POINT_RATE * pace)).clip(-leash, leash)
        drift = 0.5 * drift - rates * gradients.colours
        scene = replace(scene, points=rig.pose(move), colours=(scene.colours + drift).clip(0, 1))
        raster = Raster(scene) if step + 1 < steps else raster
    yield scene, raster.image

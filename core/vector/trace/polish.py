"""Fits a traced scene to its picture by gradient descent."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.system.arrays import Floats
from core.vector.adam import Adam
from core.vector.raster import Raster
from core.vector.rig import Rig
from core.vector.scene import Scene

_POINT_RATE, _COLOUR_RATE = 0.75, 0.025
_ANCHOR_LEASH = 3.0


def polish(scene: Scene, target: Floats, steps: int) -> Iterator[tuple[Scene, Floats]]:
    """Yield the scene and its premultiplied image at each step, as it nears `target`."""
    rig, move = Rig(scene), np.zeros_like(scene.points)
    point_adam, colour_adam = Adam(noise_floor=0.01), Adam(noise_floor=0.01)
    # A handle that strays further than its own length makes a loop: no error in pixels, but ugly enlarged.
    chords = scene.chords()
    leash = np.stack([np.minimum(_ANCHOR_LEASH, 0.7 + 0.25 * chords), 0.3 * chords, 0.3 * chords], axis=1)[..., None]
    adjustable = np.ones_like(scene.colours)
    adjustable[:, 3] = scene.colours[:, 3] < 1
    for step in range(steps):
        raster = Raster(scene)
        yield scene, raster.image
        gradients = raster.backward(raster.image - target)
        decay = min(1, (step + 1) / 3) * (0.53 + 0.47 * math.cos(math.pi * step / steps))
        move = (move + point_adam.step(rig.pull_back(gradients.points), _POINT_RATE * decay)).clip(-leash, leash)
        colours = scene.colours + colour_adam.step(gradients.colours * adjustable, _COLOUR_RATE * decay)
        scene = replace(scene, points=rig.pose(move), colours=colours.clip(0, 1))

"""The picture is cloth times light."""

import cv2
import numpy as np

from core.garment.frame import SIDE
from core.garment.tailor import Cut
from core.media.pixels import resized, to_bytes
from core.system.arrays import Floats, Pixels

# No real cloth is pure black or white, and on either, folds would not show.
_BLACKEST, _WHITEST = 0.062, 0.95
_LUMA = np.array([[0.3, 0.55, 0.15]], np.float32)


def light_of(shading: Floats, form: Floats, cut: Cut, coverage: Floats, rng: np.random.Generator) -> Floats:
    """Log brightness at the size of `coverage`. Its median is 0, so the cloth keeps the colour that was asked for."""
    side = len(coverage)
    # Outside its edge the network's shading means nothing, and enlarging would draw that in.
    inside = np.float32(resized(cut.depth, (SIDE, SIDE)) > 1.5)
    beyond = cv2.GaussianBlur(shading * inside, (0, 0), 1.5) / (cv2.GaussianBlur(inside, (0, 0), 1.5) + 1e-3)
    shading = np.where(inside, shading, beyond)
    light = cv2.resize(shading, (side, side), interpolation=cv2.INTER_CUBIC if side > SIDE else cv2.INTER_AREA)
    light += resized(form, (side, side)) + cut.relief(side) + _weave(side, rng)
    return light - np.median(light[::3, ::3][coverage[::3, ::3] > 0.5])


def lit(cloth: Floats, light: Floats, coverage: Floats) -> Pixels:
    """Straight RGBA. `cloth` is (H, W, 3), or (1, 1, 3) for one colour."""
    cloth = (
        cloth + (_BLACKEST - cloth.max(-1, keepdims=True)).clip(0) - (cloth.min(-1, keepdims=True) - _WHITEST).clip(0)
    )
    luma = cloth @ _LUMA.T
    # Dark cloth shows its folds by sheen, and pale cloth fills its own shadows.
    sheen = 0.1 + 0.3 * (1 - luma) ** 4
    light = light[..., None] * (1.1 - 0.6 * luma**2) - light.clip(0)[..., None] * 0.3 * luma**4
    picture = (cloth + sheen) * np.exp(light) - sheen
    return np.dstack([to_bytes(picture), to_bytes(coverage)])


def _weave(side: int, rng: np.random.Generator) -> Floats:
    """Threads, which the network's square is too small to hold. They fade out where a pixel is wider than one."""
    warp, weft = (cv2.blur(rng.standard_normal((256, 256), np.float32), size) for size in ((1, 5), (5, 1)))
    twill = np.sin(np.add.outer(*[np.arange(256, dtype=np.float32)] * 2) * np.float32(np.pi / 2))
    repeats = -(-side // 256)
    return np.tile(0.03 * warp + 0.02 * weft + 0.008 * twill, (repeats, repeats))[:side, :side] * min(1.3, side / 800)

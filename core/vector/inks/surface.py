"""A picture made ready for its inks to be read: premultiplied, with its noise known and JPEG's soft chroma mended."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.system.arrays import Floats, Pixels
from core.system.threads import parallel_map

_SAMPLE_PIXELS = 400_000
_EDGE = 40
_NOISY = 0.6
_SOFT_CHROMA = 0.8
"""Of luma's sharpness. Below it, chroma was stored at half the resolution."""
_CHROMA_BLUR, _CHROMA_WINDOW, _FAINTEST_GUIDE = 1.0, 1.3, 12.0
_NOISY_CHROMA_WEIGHT = 0.6
_CLEAN_DEVIATION, _BY_NOISE, _RINGING = 2.0, 1.0, 0.012
_TO_LUMA_CHROMA = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]], np.float32)


@dataclass(frozen=True)
class Surface:
    """All is in levels, from 0 to 255."""

    pixels: Pixels
    """Premultiplied RGBA."""
    noise: float
    """The deviation beside edges, where JPEG rings."""
    grain: float
    """The deviation far from them, as on scanned paper."""

    @property
    def metric(self) -> Floats:
        """(4, 4) from RGBA to luma, two chromas and alpha, scaled so that distances there can be trusted alike."""
        metric = np.eye(4, dtype=np.float32)
        metric[:3, :3] = _TO_LUMA_CHROMA
        metric[1:3] *= _NOISY_CHROMA_WEIGHT if self.noise > _NOISY else 1
        return metric

    @cached_property
    def weighted(self) -> Pixels:
        """The pixels in that metric, and smoothed if they are grainy."""
        if not self.noise:
            return self.pixels
        pixels = cv2.GaussianBlur(self.pixels, (3, 3), 0.7) if self.grain > 1 else self.pixels
        return cv2.transform(pixels, np.column_stack([self.metric, (0, 128, 128, 0)]))

    @cached_property
    def deviations(self) -> Pixels:
        """How far each pixel may be from its inks. JPEG rings more beside a stronger edge."""
        ringing = _RINGING * min(self.noise, 4)
        return cv2.convertScaleAbs(
            spread(self.pixels, 7 if ringing else 1), alpha=ringing, beta=_CLEAN_DEVIATION + _BY_NOISE * self.noise
        )


def surface_of(straight: Pixels) -> Surface:
    """From straight RGBA."""
    pixels = cv2.cvtColor(straight, cv2.COLOR_RGBA2mRGBA)
    sample = busiest_rows(pixels)
    noise, grain = _noise(sample)
    return Surface(
        _in_bands(_with_sharp_chroma, pixels) if noise > _NOISY and _has_soft_chroma(sample) else pixels, noise, grain
    )


def busiest_rows(pixels: Pixels, band: int = 32) -> Pixels:
    """Enough of a large picture to judge it by."""
    bands = len(pixels) // band
    wanted = max(1, _SAMPLE_PIXELS // (band * pixels.shape[1]))
    if bands <= wanted:
        return pixels
    coarse = pixels[: bands * band : 4, ::4].astype(np.int16)
    busy = np.abs(np.diff(coarse, axis=1)).reshape(bands, -1).sum(1)
    return np.concatenate([pixels[band * n : band * (n + 1)] for n in np.sort(np.argsort(-busy)[:wanted])])


def spread(pixels: Pixels, side: int) -> Pixels:
    """The largest difference of any channel within that square around each pixel."""
    red, green, blue, alpha = cv2.split(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)))
    return np.asarray(cv2.max(cv2.max(red, green), cv2.max(blue, alpha)))


def _noise(pixels: Pixels) -> tuple[float, float]:
    edges = (spread(pixels, 3) > _EDGE).view(np.uint8)
    on, near = (cv2.dilate(edges, np.ones((side, side), np.uint8)) > 0 for side in (3, 9))
    ripple = cv2.absdiff(pixels, cv2.blur(pixels, (3, 3)))[..., :3]
    # The upper quartile, since clean art is exactly even nearly everywhere, and JPEG is not.
    beside, far = (
        float(np.quantile(ripple[where][::3].mean(1), 0.7)) if where.any() else 0 for where in (near & ~on, ~near)
    )
    return max(beside, far) * 1.5, far * 1.5


def _has_soft_chroma(pixels: Pixels) -> bool:
    planes = cv2.cvtColor(pixels[..., :3], cv2.COLOR_RGB2YCrCb).astype(np.float32)
    fine, coarse = (np.square(planes[:, step:] - planes[:, :-step]).sum((0, 1)) + 1 for step in (1, 4))
    if coarse[1:].sum() < 0.002 * coarse[0]:
        return False
    return bool(fine[1:].sum() / coarse[1:].sum() < _SOFT_CHROMA * fine[0] / coarse[0])


def _in_bands(work: Callable[[Pixels], Pixels], pixels: Pixels, rows: int = 256, margin: int = 8) -> Pixels:
    def band(top: int) -> Pixels:
        return work(pixels[max(0, top - margin) : top + rows + margin])[min(top, margin) :][:rows]

    return np.concatenate(parallel_map(band, range(0, len(pixels), rows)))


def _with_sharp_chroma(pixels: Pixels) -> Pixels:
    """Where two inks meet, chroma follows luma. So it gets back the detail that luma kept and it lost."""
    luma, *chromas = (
        plane.astype(np.float32) for plane in cv2.split(cv2.cvtColor(pixels[..., :3], cv2.COLOR_RGB2YCrCb))
    )

    def local(plane: Floats) -> Floats:
        return cv2.GaussianBlur(plane, (7, 7), _CHROMA_WINDOW)

    soft = cv2.GaussianBlur(luma, (5, 5), _CHROMA_BLUR)
    mean = local(soft)
    detail, variance = luma - soft, local(soft * soft) - mean * mean + _FAINTEST_GUIDE**2
    mended = [each + detail * ((local(soft * each) - mean * local(each)) / variance).clip(-3, 3) for each in chromas]
    planes = cv2.merge([(plane + 0.5).clip(0, 255).astype(np.uint8) for plane in (luma, *mended)])
    return np.dstack([cv2.cvtColor(planes, cv2.COLOR_YCrCb2RGB), pixels[..., 3]])

"""Compares a picture with itself moved, whatever its light: at every shift at once, and place by place."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import scipy.fft

from core.media.pixels import lab
from core.pattern.motif import affine
from core.system.arrays import Bools, Floats, Pixels

_FINE, _COARSE = 1.0, 5.0
_QUIET = 0.04
"""Contrast under this share of the picture's own is noise."""
_WINDOW = 4.0
_MATCHED = 0.35
_TO_CORNERS, _TO_CENTRES = affine(np.eye(2), (0.5, 0.5)), affine(np.eye(2), (-0.5, -0.5))


def blurred(image: Floats, radius: float) -> Floats:
    """Nearly Gaussian, in a time that does not depend on the radius."""
    box = (2 * round(radius * 1.22) + 1,) * 2
    return cv2.blur(cv2.blur(image, box), box)


def warped(image: Floats, matrix: Floats, size: tuple[int, ...], flags: int = cv2.INTER_LINEAR) -> Floats:
    """At each place, the image's value where the (3, 3) matrix takes that place. Past its edges it goes on."""
    matrix = _TO_CENTRES @ matrix @ _TO_CORNERS
    return cv2.warpPerspective(image, matrix, size, flags=flags | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)


def mapped(matrix: Floats, points: Floats) -> Floats:
    """Points (..., 2) under a homography."""
    points = np.asarray(points, float)
    return cv2.perspectiveTransform(points.reshape(1, -1, 2), np.asarray(matrix, float)).reshape(points.shape)


def centres(width: int, height: int) -> Floats:
    """(H, W, 2) of the pixels."""
    return np.stack(np.meshgrid(*(np.arange(side, dtype=np.float32) + 0.5 for side in (width, height))), -1)


def sampled(image: Floats, places: Floats, flags: int = cv2.INTER_LINEAR) -> Floats:
    """The image at places (H, W, 2)."""
    return cv2.remap(image, (places - 0.5).astype(np.float32), None, flags, borderMode=cv2.BORDER_REPLICATE)


def squared(image: Floats) -> Floats:
    """Summed over the channels."""
    return cv2.transform(image * image, np.ones((1, image.shape[2])))


@dataclass(frozen=True)
class Detail:
    """Band-passed CIELAB with its contrast evened out. Fading, stains and uneven light hardly change it."""

    values: Floats
    seen: Floats
    """(H, W): 1 on the picture and 0 off it."""

    @classmethod
    def of(cls, image: Floats, seen: Floats | None = None) -> "Detail":
        """From premultiplied RGBA."""
        seen = np.ones(image.shape[:2], np.float32) if seen is None else seen
        colours = lab(image[..., :3] + (1 - image[..., 3:]) * np.array([0.45, 0.6, 0.5], np.float32))
        band = (cv2.GaussianBlur(colours, (0, 0), _FINE) - blurred(colours, _COARSE)) * seen[..., None]
        power = squared(band)
        around = blurred(power, 0.06 * np.sqrt(power.size)) + _QUIET * power.mean() + 0.3
        return cls(band / np.sqrt(around)[..., None], seen)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.seen.shape[1], self.seen.shape[0]

    @cached_property
    def energy(self) -> Floats:
        """(H, W)."""
        return squared(self.values)

    def moved(self, matrix: Floats) -> "Detail":
        """As `warped`."""
        seen = cv2.warpPerspective(
            self.seen, _TO_CENTRES @ matrix @ _TO_CORNERS, self.size, flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        )
        return Detail(warped(self.values, matrix, self.size) * seen[..., None], seen)

    @cached_property
    def _spectra(self) -> Floats:
        shape = [2 * scipy.fft.next_fast_len(side, True) for side in self.seen.shape]
        return scipy.fft.rfft2(np.dstack([self.values, self.energy, self.seen]).transpose(2, 0, 1), shape)

    def mismatches(self, other: "Detail") -> tuple[Floats, Floats]:
        """With `other` read at every shift: the mismatch from 0, and the share of the picture that was compared.

        No shift at all lies in the middle.
        """
        (*own, energy, seen), (*others, other_energy, other_seen) = self._spectra.conj(), other._spectra
        spectra = sum(map(np.multiply, own, others)), energy * other_seen + seen * other_energy, seen * other_seen
        product, power, area = (scipy.fft.fftshift(scipy.fft.irfft2(spectrum)) for spectrum in spectra)
        total = 2 * self.energy.sum() + 1e-3
        return 1 - 2 * product / (power + 1e-4 * total), np.minimum(area / self.seen.sum(), power / total)

    def flow_to(self, other: "Detail", fine: bool) -> Floats:
        """(H, W, 2) from each place here to the same thing in `other`, which lies nearly on it."""
        some = self.values[::3, ::3].reshape(-1, 3)
        axis = np.linalg.eigh(some.T @ some)[1][:, -1:].T
        both = self.seen * other.seen

        def grey(values: Floats) -> Pixels:
            return np.pad((128 + 45 * both * cv2.transform(values, axis)).clip(0, 255).astype(np.uint8), ((0, 32),) * 2)

        search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        search.setFinestScale(0 if fine else 1)
        search.setCoarsestScale(2)
        search.setPatchSize(12 if fine else 8)
        search.setPatchStride(6 if fine else 4)
        return search.calc(grey(self.values), grey(other.values), None)[:-32, :-32]


@dataclass(frozen=True)
class Comparison:
    """Two details, place by place."""

    mismatch: Floats
    """0 where they are the same, and 1 where they are unrelated."""
    weight: Floats
    """How much there is to compare."""
    flow: Floats

    @classmethod
    def of(cls, first: Detail, second: Detail, rigid: bool = False, fine: bool = False) -> "Comparison":
        """Unless `rigid`, the second may bend a little, as cloth does and as a hand draws."""
        both, values = first.seen * second.seen, second.values
        flow: Floats = np.zeros((*first.seen.shape, 2), np.float32)
        if not rigid:
            trust = both * first.energy + 1e-4
            flow = blurred(first.flow_to(second, fine) * trust[..., None], _WINDOW) / blurred(trust, _WINDOW)[..., None]
            values = sampled(values, centres(*first.size) + flow, cv2.INTER_CUBIC)
        power = blurred((first.energy + squared(values)) * both, _WINDOW)
        return cls(
            blurred(squared(first.values - values) * both, _WINDOW) / (power + 0.05), power.clip(0, 2) * both, flow
        )

    @property
    def trust(self) -> Floats:
        """(H, W): where the flow can be believed."""
        return self.weight * np.exp(-np.square(self.mismatch / _MATCHED))

    def share(self, bar: float = _MATCHED) -> float:
        """Of what was compared, how much matches."""
        return float(self.weight[self.mismatch < bar].sum() / (self.weight.sum() + 1e-6))

    def mean(self) -> float:
        """The mismatch."""
        return float((self.weight * self.mismatch).sum() / (self.weight.sum() + 1e-6))


def dips(mismatch: Floats, allowed: Bools) -> tuple[Floats, Floats]:
    """The shifts (N, 2) at which a map from `mismatches` is least, to a fraction of a pixel, and its values there."""
    is_dip = (mismatch <= cv2.erode(mismatch, np.ones((3, 3), np.uint8)) + 2e-4) & allowed
    rows, columns = np.nonzero(is_dip[1:-1, 1:-1])
    rows, columns = rows + 1, columns + 1
    shifts, depth = (
        np.stack([columns, rows], 1).astype(float) - np.divide(mismatch.shape[::-1], 2),
        mismatch[rows, columns],
    )
    peak = centre = (1 - depth).clip(1e-3)
    # Band-passed detail correlates as a cosine does.
    for axis, (down, across) in enumerate([(0, 1), (1, 0)]):
        before, after = 1 - mismatch[rows - down, columns - across], 1 - mismatch[rows + down, columns + across]
        rate = np.arccos(((before + after) / (2 * centre)).clip(0, 0.9995))
        phase = np.arctan((after - before) / (2 * centre * np.sin(rate))).clip(-rate / 2, rate / 2)
        shifts[:, axis] += phase / rate
        peak = peak / np.cos(phase)
    return shifts, (1 - peak).clip(0)


def refined(detail: Detail, matrix: Floats) -> Floats:
    """An affine map under which the picture matches itself, with its shift made exact."""
    slopes = np.stack([cv2.Scharr(detail.values, cv2.CV_32F, *axis, scale=1 / 32) for axis in ((1, 0), (0, 1))], -1)
    for _ in range(2):
        other = detail.moved(matrix)
        both = cv2.erode(detail.seen * other.seen, np.ones((21, 21), np.uint8), borderValue=0)
        miss = detail.values - warped(detail.values, matrix, detail.size, cv2.INTER_CUBIC)
        trust = both / (1 + 20 * blurred(squared(miss), _WINDOW))
        terms = (slopes * trust[..., None, None]).reshape(-1, 2)
        system = (terms.T @ slopes.reshape(-1, 2)).astype(float)
        # The damping leaves a shift along stripes, where any will do, as it is.
        step = np.linalg.solve(system + (1e-6 + 1e-3 * system.trace()) * np.eye(2), terms.T @ miss.ravel())
        matrix = matrix @ affine(np.eye(2), step.clip(-1, 1))
    return matrix


def mismatch_under(detail: Detail, move: Floats) -> float:
    """0 if the move leaves it as it is, and about 1 if nothing matches."""
    other = detail.moved(move)
    power = float((detail.energy * other.seen).sum() + other.energy.sum())
    return 1 - 2 * float((detail.values * other.values).sum()) / (power + 1e-6)

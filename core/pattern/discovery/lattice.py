"""Finds the two shifts under which a picture repeats, and the tile that they repeat."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np
import scipy.fft

from core.media.strips import shrunk_to_page_area
from core.pattern.motif import affine
from core.system.arrays import Floats

_SEARCH_AREA = 640**2
_LEAST_OVERLAP = 0.3
_SHORTEST, _SMALLEST_TILE = 4, 20
_MOST_COPIES = 49


@dataclass(frozen=True)
class Lattice:
    """Each (2, 2) holds two vectors as its columns, in pixels."""

    vectors: Floats
    """The shortest two."""
    tile: Floats
    """The sides of the tile that is written: upright where a few cells make an upright one."""

    @property
    def tile_size(self) -> tuple[int, int]:
        """The tile's own pixels."""
        width, height = np.linalg.norm(self.tile, axis=0).round().astype(int).tolist()
        return width, height

    @property
    def from_tile(self) -> Floats:
        """(3, 3) from the tile's pixels to the picture's."""
        return affine(self.tile / self.tile_size)

    def places(self, width: int, height: int) -> Floats:
        """The corners (N, 2) of the tiles that reach into a picture."""
        corners = np.linalg.solve(self.tile, [[0, width, 0, width], [0, 0, height, height]])
        spans = (range(int(np.floor(row.min() + 1e-6)), int(np.ceil(row.max() - 1e-6))) for row in corners)
        places = np.array(list(itertools.product(*spans))) @ self.tile.T
        low, high = places + self.tile.clip(max=0).sum(1), places + self.tile.clip(min=0).sum(1)
        return np.asarray(places[((high > 0) & (low < (width, height))).all(1)])

    def cut(self, image: Floats) -> Floats:
        """The tile, as the median of its copies in the picture."""
        height, width = image.shape[:2]
        places = self.places(width, height)
        places = places[np.argsort(np.abs(places + self.tile.sum(1) / 2 - (width / 2, height / 2)).max(1))]
        grid = _centres(*self.tile_size) @ self.from_tile[:2, :2].T - 0.5
        copies = []
        for place in places[:_MOST_COPIES]:
            where = (grid + place).astype(np.float32)
            copy = cv2.remap(image, where, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            copies.append(
                np.where(((where > -0.6) & (where < (width - 0.4, height - 0.4))).all(-1)[..., None], copy, np.inf)
            )
        # Sorting puts what fell off the picture last.
        ranked = np.sort(copies, axis=0)
        middle = (np.isfinite(ranked).sum(0, keepdims=True) - 1).clip(0) // 2
        return np.asarray(np.take_along_axis(ranked, middle, 0)[0].clip(0, 1), np.float32)

    def spread(self, tile: Floats, width: int, height: int) -> Floats:
        """The picture that the tile makes."""
        # OpenCV's own wrapping goes wrong after the first repeat.
        where = _centres(width, height) @ np.linalg.inv(self.from_tile)[:2, :2].T % self.tile_size + 2.5
        wrapped = np.pad(tile, ((3, 3), (3, 3), (0, 0)), mode="wrap")
        return np.asarray(cv2.remap(wrapped, where.astype(np.float32), None, cv2.INTER_CUBIC))


def _centres(width: int, height: int) -> Floats:
    return np.moveaxis(np.indices((height, width))[::-1], 0, -1) + 0.5


def find_lattice(image: Floats) -> Lattice | None:
    """The lattice of a picture (H, W, channels) that holds at least about three cells, or None."""
    height, width = image.shape[:2]
    size = shrunk_to_page_area((width, height), _SEARCH_AREA)
    soft = cv2.GaussianBlur(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (0, 0), 1)
    if min(size) < 16 or soft.var((0, 1)).sum() < 1e-5:
        return None
    shifts, mismatches = _dips(soft)
    vectors: list[Floats] = []
    bar = 2.5 * np.quantile(mismatches, 0.1) + 0.004 if len(shifts) else 0
    for shift in shifts[mismatches < bar][:4000]:
        if (
            not vectors
            or abs(np.linalg.det([vectors[0], shift])) > 0.4 * np.linalg.norm([vectors[0], shift], axis=1).prod()
        ):
            vectors.append(_refined(soft, shift))
        if len(vectors) == 2:
            basis = np.transpose(_tidied(*vectors)) * [[width / size[0]], [height / size[1]]]
            is_repeated = 8 < abs(np.linalg.det(basis)) < width * height / 3
            return Lattice(basis, _tile_for(basis, width, height)) if is_repeated else None
    return None


def _tidied(first: Floats, second: Floats) -> list[Floats]:
    """Pointing right or down. Any shift along stripes repeats them, so theirs is made a square lattice."""
    if np.linalg.norm(first) < _SHORTEST + 1.5:
        along = first / np.linalg.norm(first)
        second = second - along * (along @ second)
        first = along * np.linalg.norm(second)
    return [vector * np.sign(vector[np.abs(vector).argmax()]) for vector in (first, second)]


def _dips(image: Floats) -> tuple[Floats, Floats]:
    """The shifts (N, 2) under which the picture nearly matches itself, shortest first, and how nearly."""
    height, width = image.shape[:2]
    shape = scipy.fft.next_fast_len(2 * height, True), scipy.fft.next_fast_len(2 * width, True)
    centred = image - image.mean((0, 1))
    planes = np.dstack([centred, np.square(centred).sum(-1), np.ones((height, width), np.float32)])
    *colours, energy, ones = scipy.fft.rfft2(planes.transpose(2, 0, 1), shape)
    spectra = sum(np.abs(colour) ** 2 for colour in colours), (energy * ones.conj()).real, np.abs(ones) ** 2
    product, power, shared = (scipy.fft.fftshift(scipy.fft.irfft2(spectrum, shape)) for spectrum in spectra)
    mismatch = (1 - product / (power + 1e-3 * planes[..., -2].mean() * height * width / 100)).astype(np.float32)
    y, x = np.indices(shape) - np.reshape(shape, (2, 1, 1)) // 2
    is_dip = (mismatch <= cv2.erode(mismatch, np.ones((3, 3), np.uint8)) + 2e-4) & (mismatch < 0.3)
    rows, columns = np.nonzero(
        is_dip & (shared > _LEAST_OVERLAP * height * width) & (y >= 0) & (x**2 + y**2 >= _SHORTEST**2)
    )
    # A parabola each way gives the bottom of a dip between pixels.
    shifts, depth = np.stack([x[rows, columns], y[rows, columns]], 1).astype(float), mismatch[rows, columns]
    centre = depth.copy()
    for axis, (down, across) in enumerate([(0, 1), (1, 0)]):
        before, after = mismatch[rows - down, columns - across], mismatch[rows + down, columns + across]
        offset = ((before - after) / (2 * (before + after - 2 * centre) + 1e-3)).clip(-0.5, 0.5)
        shifts[:, axis] += offset
        depth -= (before - after) * offset / 4
    order = np.argsort(np.linalg.norm(shifts, axis=1), kind="stable")
    return shifts[order], depth[order].clip(0)


def _refined(image: Floats, shift: Floats) -> Floats:
    """Measured over ever more repeats, so that the error does not add up across the picture."""
    height, width = image.shape[:2]
    slopes = np.stack([cv2.Scharr(image, cv2.CV_32F, *axis, scale=1 / 32) for axis in ((1, 0), (0, 1))], -1)
    most = max(1, int(0.6 / np.abs(shift / (width, height)).sum()))
    for repeats in (1, min(most, 4), min(most, 16), most, most):
        x, y = total = shift * repeats
        moved = cv2.warpAffine(image, affine(np.eye(2), -total)[:2], (width, height), flags=cv2.INTER_CUBIC)
        both = np.s_[max(4, 5 - int(y)) : height - max(4, 5 + int(y)), max(4, 5 - int(x)) : width - max(4, 5 + int(x))]
        terms, miss = slopes[both].reshape(-1, 2), (image - moved)[both].ravel()
        system = (terms.T @ terms).astype(float)
        # The damping leaves a shift along stripes, where any will do, as it is.
        shift = shift + np.linalg.solve(system + (1e-6 + 1e-3 * system.trace()) * np.eye(2), terms.T @ miss) / repeats
    return np.asarray(np.where(np.abs(shift - shift.round()) * most < 0.06, shift.round(), shift))


def _tile_for(basis: Floats, width: int, height: int) -> Floats:
    combined = np.array([pair for pair in itertools.product(range(-4, 5), repeat=2) if any(pair)]) @ basis.T
    sides = []
    for axis, extent in enumerate((width, height)):
        along, astray = combined[:, axis], np.abs(combined[:, 1 - axis])
        level = along[(along > 0) & (along <= extent) & (astray * extent < 0.25 * along)]
        sides.append(level.min(initial=np.inf))
    tile = np.diag(sides) if sides[0] * sides[1] < 4.1 * abs(np.linalg.det(basis)) else basis
    tile = tile if np.linalg.det(tile) > 0 else tile[:, ::-1]
    return np.asarray(tile * np.ceil(_SMALLEST_TILE / np.linalg.norm(tile, axis=0)))

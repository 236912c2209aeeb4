"""How the drapes are chosen: the soft folds of the cleanest photos of each family of shapes. Nothing is learned."""

from pathlib import Path

import cv2
import numpy as np
import torch
from scipy import ndimage
from scipy.cluster.vq import kmeans2
from torch import Tensor, nn

from core.garment.frame import SHAPE_SIDE, SIDE, shape_of
from core.garment.light import combed
from core.media.pixels import resized
from core.system.arrays import Bools, Floats, Pixels
from core.system.threads import parallel_map
from training.garment import photos
from training.garment.pairs import plainness
from training.recipe import Graph, Recipe

_DRAPES, _DRAPE_SIDE, _LEVELS = 144, 128, 400
_PLAIN, _SHAPE_GROUPS = 0.55, 12


class _Drapes(nn.Module):
    drapes: Tensor
    shapes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("drapes", torch.zeros(_DRAPES, _DRAPE_SIDE, _DRAPE_SIDE, dtype=torch.int8))
        self.register_buffer("shapes", torch.zeros(_DRAPES, SHAPE_SIDE**2))

    def forward(self, shape: Tensor, rank: Tensor) -> tuple[Tensor]:
        """The drape of the garment that is that far down the list of those most like each shape."""
        order = (shape[:, None] - self.shapes).square().sum(-1).topk(24, largest=False).indices
        return (self.drapes[order.gather(1, rank[:, None])[:, 0]].float() / _LEVELS,)


class DrapesRecipe(Recipe):
    """The best third of the plain photos replace as many drapes."""

    name = "garment"
    datasets = ("garments",)

    def __init__(self) -> None:
        self._bank = _Drapes()
        self.network = nn.ModuleDict({"drapes": self._bank})

    def prepare(self, data: Path, cache: Path) -> None:
        """This is all its work."""
        plain = plainness(data / "garments")
        files = [file for file in sorted((data / "garments/train").iterdir()) if plain.get(file, 1) >= _PLAIN]
        drapes, shapes, unfit = map(np.array, zip(*parallel_map(_drape_of, files), strict=True))
        groups = kmeans2(shapes, min(_SHAPE_GROUPS, len(shapes)), minit="++", seed=0)[1]
        place = np.array([(unfit[groups == group] < own).mean() for group, own in zip(groups, unfit, strict=True)])
        chosen = np.argsort(place + unfit)[: min(_DRAPES, len(files) // 3 + 1)]
        self._bank.drapes[-len(chosen) :] = torch.from_numpy((_LEVELS * drapes[chosen]).round().clip(-127, 127))
        self._bank.shapes[-len(chosen) :] = torch.from_numpy(shapes[chosen])

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """None."""
        return {}

    def validate(self) -> dict[str, float]:
        """The deviation of the drapes' log brightness."""
        return {"contrast": (self._bank.drapes / _LEVELS).std().item()}

    def sheet(self) -> Pixels:
        """All of them."""
        rows = self._bank.drapes.cpu().numpy().reshape(12, -1, _DRAPE_SIDE, _DRAPE_SIDE)
        return np.hstack(np.hstack(list(rows + np.int16(128)))).astype(np.uint8)  # type: ignore[call-overload]

    def graphs(self) -> list[Graph]:
        """One."""
        return [Graph({"shape": self._bank.shapes[-3:] * 0.9, "rank": torch.arange(3)}, ("drape",), part="drapes")]


def _drape_of(file: Path) -> tuple[Floats, Floats, float]:
    """Stretched to fill its square; its shape; and how unfit it is."""
    garment = photos.analyse(*photos.cut_out(file))
    drape = _soft_folds(garment)
    x, y, width, height = (each * _DRAPE_SIDE // SIDE for each in cv2.boundingRect(garment.mask.view(np.uint8)))
    clean = combed(drape[y : y + height + 1, x : x + width + 1])
    stretched = cv2.resize(clean, (_DRAPE_SIDE,) * 2, interpolation=cv2.INTER_CUBIC)
    return stretched, shape_of(garment.mask).ravel(), garment.flaws + _blotchiness(drape, garment.mask[::2, ::2])


def _soft_folds(garment: photos.Garment) -> Floats:
    """Without seams or edges, which a sketch supplies, and mirrored out past the outline."""
    seams, depth = np.zeros((SIDE, SIDE), np.uint8), cv2.distanceTransform(garment.mask.view(np.uint8), cv2.DIST_L2, 3)
    cv2.polylines(seams, [line.round().astype(np.int32) for line in garment.lines[:14]], True, 1, 6)
    soft = cv2.GaussianBlur(photos.filled(garment.detail, (seams == 0) & garment.mask), (0, 0), 1.1)
    soft, depth = (resized(each, (_DRAPE_SIDE,) * 2) for each in (soft, depth))
    outside = depth < min(7, depth.max() / 2)
    nearest = ndimage.distance_transform_edt(outside, return_distances=False, return_indices=True)
    soft = (soft * ~outside)[*(2 * nearest - np.indices(outside.shape)).clip(0, _DRAPE_SIDE - 1)]
    return 0.3 * np.tanh(np.where(outside, cv2.GaussianBlur(soft, (0, 0), 0.8), soft) / 0.3)


def _blotchiness(drape: Floats, mask: Bools) -> float:
    """Folds run one way for a while, and are neither broad nor stark. Prints, fading and noise fail on one of these."""
    dx, dy = (cv2.Sobel(drape, cv2.CV_32F, *order) * mask for order in ((1, 0), (0, 1)))
    xx, yy, xy = (cv2.GaussianBlur(product, (0, 0), 4) for product in (dx * dx, dy * dy, dx * dy))
    aimless = 1 - np.hypot(xx - yy, 2 * xy).sum() / ((xx + yy).sum() + 1e-9)
    broadest, starkest = (np.abs(cv2.GaussianBlur(drape, (0, 0), sigma) * mask).max() for sigma in (5, 2))
    return float(3 * aimless + 8 * broadest + 40 * max(0, starkest - 0.2))

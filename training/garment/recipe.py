"""How the garment network is trained: encoder and generator together, growing from 128 to 256 px."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.garment.frame import LATENT, LIGHTS, SIDE, STYLED_LAYERS
from core.media.pixels import to_bytes
from core.system.arrays import Pixels
from training import vgg
from training.critic import PatchCritic
from training.data import remembered
from training.garment import sketches
from training.garment.dataset import Example, GarmentDataset, analyse_all
from training.garment.network import DRAPES, GarmentNetwork
from training.layers import packed
from training.recipe import Graph, Recipe

# A batch is photos, then doodles, then masked copies of the last doodles.
_PHOTOS, _DOODLES, _COPIES = 7, 6, 3
_GROWN_AT = 0.2
_MARGIN = 0.5


class GarmentRecipe(Recipe):
    """L2, perceptual and adversarial losses on the shading, cross-entropy on the silhouette, and the triplet loss."""

    name = "garment"
    datasets = ("garments",)
    learning_rate = 2.5e-3
    muon = True

    def __init__(self, content: bool = True, spatial: bool = True) -> None:
        self.network: GarmentNetwork = GarmentNetwork(content, spatial)
        self.critic: PatchCritic = PatchCritic(4, 24, 48, 96, 128)
        self._content = content

    @cached_property
    def _vgg(self) -> vgg.Features:
        return vgg.Features(vgg.RELU1_2, vgg.RELU2_2)

    def prepare(self, data: Path, cache: Path) -> None:
        """Analyse the photos, and take drapes from them. A few new photos replace only a few drapes."""
        self._dataset = GarmentDataset(remembered(cache / "garments.npz", lambda: analyse_all(data / "garments")))
        drapes, shapes = self._dataset.best_drapes(min(DRAPES, len(self._dataset.plain) // 3 + 1))
        self.network.drapes.drapes[-len(drapes) :] = torch.from_numpy(drapes)
        self.network.drapes.shapes[-len(shapes) :] = torch.from_numpy(shapes)

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """Once grown, the fine layers train on a quarter of each picture, so a step costs what it did before."""
        photos = [self._dataset.photographed(rng, number) for number in rng.choice(self._dataset.plain, _PHOTOS)]
        doodles = [self._dataset.doodled(rng) for _ in range(_DOODLES)]
        copies = [Example(sketches.masked(rng, doodle.ink), doodle.mask) for doodle in doodles[-_COPIES:]]
        ink, mask, latents = self._inputs(rng, [*photos, *doodles, *copies])
        with self.fast_arithmetic():
            silhouette, features, styles, content = self.network.cutter(ink, latents)
        guides, truth = self._guides(rng, photos, ink, mask), self._stack([photo.shading for photo in photos])
        features, seen = features[:_PHOTOS], guides[:, :3]
        if grown := progress >= _GROWN_AT:
            corners = rng.integers(SIDE // 32, SIDE // 8 - SIDE // 32 + 1, size=(_PHOTOS, 2))
            corners[:, 0] = rng.choice([0, 0, 8, 16, 24, 32], _PHOTOS)
            features, guides, truth = (_quarters(each, corners) for each in (features, guides, truth))
            seen = guides[:, :3]
        else:
            truth, seen = functional.avg_pool2d(truth, 2), functional.avg_pool2d(seen, 2)
        with self.fast_arithmetic():
            (shading,) = self.network.lighter(features, styles[:_PHOTOS], guides, grown)
            real, fake = truth * seen[:, 1:2], shading * seen[:, 1:2]
            context = seen * seen.new_tensor([1, 0.5, 4]).view(3, 1, 1)
            fooling, judging = self.critic.contest(*(torch.cat([6 * each, context], 1) for each in (real, fake)))
            perceptual = self._perceptual(real[:2, :, 24:104, 24:104], fake[:2, :, 24:104, 24:104])
        return {
            "silhouette": 3 * functional.binary_cross_entropy_with_logits(silhouette, mask),
            "triplet": 0.05 * self._content * _triplet(content[-2 * _COPIES : -_COPIES], content[-_COPIES:]),
            "l2": 25 * functional.mse_loss(fake, real),
            "perceptual": 0.35 * perceptual,
            "adversarial": 0.06 * min(1, progress * 10) * fooling,
            "critic": judging,
        }

    def validate(self) -> dict[str, float]:
        """The silhouette's overlap with the truth, and the errors of the shading given the photo's own drape."""
        rng = np.random.default_rng(0)
        photos = [self._dataset.photographed(rng, number) for number in self._dataset.validation[:32]]
        doodles = [self._dataset.doodled(rng) for _ in range(64)]
        _, mask, found, shading = self._render(rng, photos)
        truth = self._stack([photo.shading for photo in photos])
        ink, doodle_mask, latents = self._inputs(rng, doodles)
        return {
            "photo_iou": _overlap(found, mask > 0.5),
            "doodle_iou": _overlap(self.network.cutter(ink, latents)[0] > 0, doodle_mask > 0.5),
            "shading_error": (((shading - truth).square() * mask).sum() / mask.sum()).sqrt().item(),
            "perceptual_error": self._perceptual((truth * mask)[:8], (shading * found)[:8]).item(),
        }

    def sheet(self) -> Pixels:
        """Rows of sketch, photo's shading and result."""
        rng = np.random.default_rng(1)
        photos = [self._dataset.photographed(rng, number) for number in self._dataset.validation[::7][:6]]
        ink, mask, found, shading = self._render(rng, photos)
        truth = self._stack([photo.shading for photo in photos])
        rows = [1 - ink, torch.where(mask > 0.5, 0.55 * truth.exp(), 1), torch.where(found, 0.55 * shading.exp(), 1)]
        return to_bytes(torch.stack(rows)[:, :, 0].transpose(1, 2).flatten(2).flatten(0, 1).cpu().numpy())

    def graphs(self) -> list[Graph]:
        """Three graphs, since the silhouette chooses the drape that the fine layers are given."""
        rng = np.random.default_rng(0)
        photos = [self._dataset.photographed(rng, number) for number in rng.choice(self._dataset.plain, 3)]
        ink, mask, latents = self._inputs(rng, photos)
        _, features, styles, _ = self.network.cutter(ink, latents)
        fine = {"features": features, "styles": styles, "guides": self._guides(rng, photos, ink, mask)}
        return [
            Graph(
                {"ink": ink.contiguous(), "latents": latents},
                ("silhouette", "features", "styles", "content"),
                part="cutter",
            ),
            Graph({name: value.contiguous() for name, value in fine.items()}, ("shading",), part="lighter"),
            Graph({"shape": self.network.drapes.shapes[-3:] * 0.9, "rank": torch.arange(3)}, ("drape",), part="drapes"),
        ]

    def _render(self, rng: np.random.Generator, photos: Sequence[Example]) -> tuple[Tensor, ...]:
        ink, mask, latents = self._inputs(rng, photos)
        silhouette, features, styles, _ = self.network.cutter(ink, latents)
        found = silhouette > 0
        return ink, mask, found, *self.network.lighter(features, styles, self._guides(rng, photos, ink, found.float()))

    def _inputs(self, rng: np.random.Generator, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
        """Sketches, silhouettes, and latents that switch from one draw to another at some layer: style mixing."""
        before = np.arange(STYLED_LAYERS)[:, None] < rng.integers(STYLED_LAYERS + 1, size=(len(examples), 1, 1))
        latents = np.where(before, *rng.standard_normal((2, len(examples), 1, LATENT), np.float32))
        for latent, example in zip(latents, examples, strict=True):
            if example.light is not None:
                latent[:, :LIGHTS] = example.light
        ink, mask = self._stack([each.ink for each in examples]), self._stack([each.mask for each in examples])
        return packed(ink / 255), mask, torch.from_numpy(latents).to(self.device)

    def _guides(self, rng: np.random.Generator, photos: Sequence[Example], ink: Tensor, mask: Tensor) -> Tensor:
        drape = self._stack([photo.drape for photo in photos])
        noise = self._stack(list(rng.standard_normal((len(photos), SIDE, SIDE), np.float32)))
        return torch.cat([ink[: len(photos)], mask[: len(photos)], drape, noise], 1)

    def _stack(self, planes: Sequence[np.ndarray | None]) -> Tensor:
        return torch.from_numpy(np.array(planes, np.float32)).to(self.device)[:, None]

    def _perceptual(self, real: Tensor, fake: Tensor) -> Tensor:
        with torch.no_grad():
            wanted = self._vgg((0.5 + real).expand(-1, 3, -1, -1))
        got = self._vgg((0.5 + fake).expand(-1, 3, -1, -1))
        return torch.stack([functional.l1_loss(a, b) for a, b in zip(got, wanted, strict=True)]).sum()


def _quarters(pictures: Tensor, corners: np.ndarray) -> Tensor:
    """Half the height and width of each picture, from corners that are given in 64ths."""
    unit = pictures.shape[-1] // 64
    cuts = [
        p[:, y * unit : (y + 32) * unit, x * unit : (x + 32) * unit]
        for p, (y, x) in zip(pictures, corners, strict=True)
    ]
    return packed(torch.stack(cuts))


def _triplet(content: Tensor, of_masked: Tensor) -> Tensor:
    """A masked copy must lie nearer to its sketch than another sketch does."""
    content, of_masked = (functional.normalize(each, dim=1) for each in (content, of_masked))
    near, far = ((of_masked - other).square().sum(1) for other in (content, content.roll(1, 0)))
    return functional.relu(near - far + _MARGIN).mean()


def _overlap(found: Tensor, truth: Tensor) -> float:
    return ((found & truth).sum((1, 2, 3)) / (found | truth).sum((1, 2, 3))).mean().item()

"""How the translators are trained. Synthetic maps pair each picture with a page, which the paper could not do."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from core.manga.screens import CODES
from core.manga.swatches import LAB_SCALE, REFERENCE_SIDE, STYLE_SIZE, SWATCHES
from core.media.pixels import resized, to_bytes
from core.system.arrays import Pixels
from training import vgg
from training.critic import PatchCritic
from training.data import Arrays, on_paper, remembered, split
from training.layers import doubled, packed
from training.manga import plates
from training.manga.translators import Translators
from training.recipe import Graph, Recipe

_BATCH, _CROP = 24, 128
# Of each batch, the first few take their weaves from the screener, and the last few a style drawn by chance.
_CYCLED, _DRAWN = 4, 4
_SWATCH_SPREAD = 7
_LAB_TO_RGB = torch.tensor([[3.080, -1.537, -0.543], [-0.921, 1.876, 0.045], [0.053, -0.204, 1.151]])


class TranslatorRecipe(Recipe):
    """Cycle consistency, an adversary in each domain, the style loss and its KL, and the paired losses."""

    name = "screenstyle"
    datasets = ("comics", "illustrations")
    learning_rate = 3e-3
    muon = True

    def __init__(self) -> None:
        self.network: Translators = Translators()
        self._critics = PatchCritic(5, 32, 48, 64), PatchCritic(2, 16, 32)
        self.critic = nn.ModuleList(self._critics)

    @cached_property
    def _vgg(self) -> vgg.Features:
        return vgg.Features(vgg.RELU1_1, vgg.RELU2_1)

    def prepare(self, data: Path, cache: Path) -> None:
        """Make the plates."""
        self._plates = remembered(cache / "plates.npz", lambda: _make_plates(data))

    def losses(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        """One batch of crops. The reference is the mirrored plate that a crop is cut from."""
        chosen = self._plates["train"][rng.integers(len(self._plates["train"]), size=_BATCH)]
        page, colour, paper, reference, customary = self._batch(rng, chosen, _CROP)
        noise = self._tensor(rng.standard_normal((_BATCH, STYLE_SIZE)))
        known, weaves = slice(-_DRAWN), plates.customary_weave(colour.permute(0, 2, 3, 1).cpu().numpy() * LAB_SCALE)
        with self.fast_arithmetic():
            mean, log_variance = self.network.style(reference)
            (weave_logits,) = self.network.screener(colour)
        style = torch.cat([(mean + (log_variance / 2).exp() * noise)[known], noise[-_DRAWN:]])
        code = self._code(weave_logits)
        cycled = doubled(doubled(code[:_CYCLED])) * (page[:_CYCLED, 1:2] > 0.04)
        page = torch.cat([torch.cat([page[:_CYCLED, :2], cycled], 1), page[_CYCLED:]])
        with self.fast_arithmetic():
            logits, lightness, paper_logit = self.network.colouriser(packed(page), style)
        painted, small = self._colour(logits, lightness), functional.avg_pool2d(page, 4)
        with self.fast_arithmetic():
            (weaves_again,) = self.network.screener(packed(painted))
            seen = [torch.cat([picture, small[:, :2]], 1)[-2 * _DRAWN :] for picture in (colour, painted)]
            colour_contest = self._critics[0].contest(*seen)
            map_contest = self._critics[1].contest(self._tensor(CODES[weaves[-4:]]), code[:4])
            styles = [self._statistics(picture[:4]) for picture in (painted, reference[..., ::2, ::2])]
        nearness = -(colour[:, None, 1:] * 50 - self._tensor(SWATCHES)[..., None, None]).square().sum(2)
        wanted = (nearness / (2 * _SWATCH_SPREAD**2)).softmax(1)
        # Vivid colours are rare, and count for more so that they are not given up.
        weight = 0.6 + colour[:, 1:].norm(dim=1)
        return {
            "swatch": (functional.cross_entropy(logits, wanted, reduction="none") * weight)[known].mean(),
            "cycle_colour": 3 * functional.l1_loss(painted[known], colour[known]),
            "cycle_map": 0.2 * ((self._code(weaves_again) - small[:, 2:]).abs() * customary * small[:, 1:2]).mean(),
            "custom": 0.3 * functional.cross_entropy(weave_logits, torch.from_numpy(weaves).to(self.device)),
            "even": 0.3 * (code.diff(dim=2).abs().mean() + code.diff(dim=3).abs().mean()),
            "paper": 2 * functional.binary_cross_entropy_with_logits(paper_logit, paper),
            "style": 0.3 * functional.l1_loss(styles[0], styles[1]),
            "kl": 0.012 * (mean.square() + log_variance.exp() - log_variance - 1).sum(1).mean() / 2,
            "adversarial": 0.05 * colour_contest[0] + 0.02 * map_contest[0],
            "critic": colour_contest[1] + map_contest[1],
        }

    def validate(self) -> dict[str, float]:
        """The error in a and b as a share of grey's, with each plate's own style; and the overlap of the paper."""
        page, colour, paper, reference, _ = self._batch(np.random.default_rng(0), self._plates["validation"][:128], 256)
        logits, lightness, paper_logit = self.network.colouriser(page, self.network.style(reference)[0])
        error = (self._colour(logits, lightness) - colour)[:, 1:].norm(dim=1).mean()
        found, truth = paper_logit > 0, paper > 0.5
        return {
            "chroma_error": (error / colour[:, 1:].norm(dim=1).mean()).item(),
            "paper_iou": ((found & truth).sum() / (found | truth).sum().clamp(min=1)).item(),
        }

    def sheet(self) -> Pixels:
        """Rows of the page, the truth, its colours from its own style, and from two drawn styles."""
        rng = np.random.default_rng(0)
        page, colour, _, reference, _ = self._batch(rng, self._plates["validation"][::19][:8], 256)
        styles = [
            self.network.style(reference)[0],
            *(self._tensor(rng.normal(size=(len(page), STYLE_SIZE))) for _ in "ab"),
        ]
        colours = [colour, *(self._colour(*self.network.colouriser(page, style)[:2]) for style in styles)]
        rows = [(1 - page[:, 1:2]).expand(-1, 3, -1, -1), *(doubled(doubled(_rgb(each))) for each in colours)]
        grid = (torch.stack(rows) * (1 - page[:, :1])).permute(0, 3, 1, 4, 2)
        return to_bytes(grid.flatten(2, 3).flatten(0, 1).cpu().numpy())

    def graphs(self) -> list[Graph]:
        """The colouriser takes any size that is a multiple of 16."""
        page, colour, _, reference, _ = self._batch(np.random.default_rng(0), self._plates["train"][:3], _CROP)
        inputs = {"page": page[..., :96].contiguous(), "style": torch.linspace(-1, 1, 3 * STYLE_SIZE).view(3, -1)}
        return [
            Graph({"colour": reference.contiguous()}, ("style", "log_variance"), part="style"),
            Graph(inputs, ("logits", "lightness", "paper"), (0, 2, 3), "colouriser"),
            Graph({"colour": colour[..., :24].contiguous()}, ("logits",), (0, 2, 3), "screener"),
        ]

    def _batch(self, rng: np.random.Generator, chosen: Pixels, side: int) -> tuple[Tensor, ...]:
        """Pages; at a quarter of their size, colour and paper; references; and which pages are toned by custom."""
        pages, small, customary = [], [], []
        for plate in chosen:
            top, left = rng.integers(plates.SIDE - side + 1, size=2)
            crop = np.ascontiguousarray(plate[top : top + side, left : left + side][:, :: rng.choice([1, -1])])
            page, by_custom = plates.as_manga(rng, crop)
            pages.append(page)
            customary.append(by_custom)
            small.append(resized(crop, (side // 4,) * 2))
        step, crops = plates.SIDE // REFERENCE_SIDE, np.stack(small)
        colour, reference = (plates.colour_of(each) / LAB_SCALE for each in (crops, chosen[:, ::step, ::-step]))
        arrays = np.stack(pages), colour, crops[..., 3:4] / 255, reference, np.reshape(customary, (-1, 1, 1, 1))
        return tuple(map(self._tensor, arrays))

    def _tensor(self, array: np.ndarray) -> Tensor:
        tensor = torch.from_numpy(array.astype(np.float32, copy=False)).to(self.device)
        return tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor

    def _code(self, logits: Tensor) -> Tensor:
        return torch.einsum("nkhw,kc->nchw", logits.softmax(1), self._tensor(CODES))

    def _colour(self, logits: Tensor, lightness: Tensor) -> Tensor:
        return torch.cat(
            [lightness, torch.einsum("nkhw,kc->nchw", (2 * logits).softmax(1), self._tensor(SWATCHES / 50))], 1
        )

    def _statistics(self, colour: Tensor) -> Tensor:
        features = [each.float() for each in self._vgg(_rgb(colour))]
        return torch.cat([torch.cat([each.mean((2, 3)), (each.var((2, 3)) + 1e-4).sqrt()], 1) for each in features], 1)


def _rgb(colour: Tensor) -> Tensor:
    """Scaled CIELAB as sRGB, without the linear toes, which have little say in a style."""
    y = (colour[:, 0] * 100 + 16) / 116
    cubed = torch.stack([y + colour[:, 1] / 10, y, y - colour[:, 2] / 4], 1) ** 3
    return torch.einsum("ck,nkhw->nchw", _LAB_TO_RGB.to(colour.device), cubed).clamp(1e-3, 1) ** (1 / 2.2)


def _make_plates(data: Path) -> Arrays:
    rng = np.random.default_rng(0)
    comics, illustrations = split(data / "comics"), split(data / "illustrations")
    parts = {"train": comics[0] * 4 + illustrations[0], "validation": comics[1] * 2 + illustrations[1]}
    return {
        part: np.stack([plates.plate(rng, art) for art in map(on_paper, files) for _ in range(2)])
        for part, files in parts.items()
    }

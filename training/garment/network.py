"""A small StyleGAN2. Its coarse layers cut the silhouette, and its fine layers light the cloth."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from core.garment.frame import DRAPE_SIDE, LATENT, SHAPE_SIDE
from training.garment.encoder import LAYERS, PYRAMID, STYLE, SketchEncoder
from training.layers import doubled, packed

DRAPES = 144


class Modulated(nn.Module):
    """StyleGAN2's convolution. Scaling the input and the output equals scaling the kernel, and keeps one kernel."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.affine = nn.Linear(STYLE, inputs)
        self.weight = nn.Parameter(torch.randn(outputs, inputs, 3, 3) / (3 * inputs**0.5))
        self.bias = nn.Parameter(torch.zeros(outputs, 1, 1))

    def forward(self, features: Tensor, style: Tensor, added: Tensor | None = None) -> Tensor:
        """`added` joins where StyleGAN adds its noise."""
        scale = 1 + 0.5 * self.affine(style)
        demodulation = 1.3 * (scale.square() @ self.weight.square().sum((2, 3)).T + 1e-4).rsqrt()
        features = functional.conv2d(features * scale[..., None, None], self.weight, padding=1)
        shift = self.bias.to(features.dtype) if added is None else added + self.bias.to(features.dtype)
        return functional.leaky_relu(
            torch.addcmul(shift, features, demodulation.to(features.dtype)[..., None, None]), 0.2
        )


class Cutter(nn.Module):
    """The encoder, the mapping network, and the generator from 8 to 64 px."""

    def __init__(self, content: bool, spatial: bool) -> None:
        super().__init__()
        self._spatial = spatial
        self.encoder = SketchEncoder(content)
        self.mapping = nn.Sequential(nn.Linear(LATENT, STYLE), nn.LeakyReLU(0.2), nn.Linear(STYLE, STYLE, bias=False))
        self.mean_style = nn.Parameter(torch.zeros(STYLE))
        self.constant = nn.Parameter(torch.randn(1, PYRAMID[0], 8, 8) * 0.5)
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in pairwise(PYRAMID))
        self.layers = nn.ModuleList(Modulated(width, width) for width in (*PYRAMID, PYRAMID[-1]))
        self.silhouette = nn.Conv2d(PYRAMID[-1], 16, 1)

    def forward(self, ink: Tensor, latents: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """From a sketch and a latent for each layer: silhouette logits, features, the fine styles, and content."""
        pyramid, offsets = self.encoder(ink)
        styles = self.mean_style + offsets + self.mapping(latents)
        features = self.constant.expand(ink.shape[0], -1, -1, -1).to(pyramid[0].dtype)
        for index, level in enumerate(pyramid):
            if index:
                features = doubled(self.narrow[index - 1](features), "bilinear")
            features = self.layers[index](level + features if self._spatial else features, styles[:, index])
        features = self.layers[-1](features, styles[:, len(pyramid)])
        silhouette = 2 * functional.pixel_shuffle(self.silhouette(features), 4).float()
        return silhouette, features, styles[:, -LAYERS[-1] :], functional.avg_pool2d(pyramid[0], 2).flatten(1).float()


class Lighter(nn.Module):
    """The generator from 64 to 256 px. Its noise inputs are white noise, and a drape: the soft folds of a photo."""

    def __init__(self, spatial: bool) -> None:
        super().__init__()
        self._spatial = spatial
        widths = (48, 32, 16)
        self.narrow = nn.ModuleList(nn.Conv2d(a, b, 1) for a, b in zip((PYRAMID[-1], *widths), widths, strict=False))
        self.guides = nn.ModuleList(
            nn.Conv2d(4, b, size + 2, size, 1) for b, size in zip(widths, (4, 2, 1), strict=True)
        )
        self.layers = nn.ModuleList(Modulated(width, width) for width in widths)
        self.noise = nn.ParameterList(torch.full((width, 1, 1), 0.02) for width in widths[1:])
        self.to_shading = nn.ModuleList(nn.Conv2d(width, 1, 3, padding=1) for width in widths)
        for layer in self.to_shading:
            nn.init.zeros_(layer.weight)  # type: ignore[arg-type]

    def forward(self, features: Tensor, styles: Tensor, guides: Tensor, grown: bool = True) -> tuple[Tensor]:
        """`guides` (N, 4, H, W) are ink, silhouette, drape and noise. Gives log shading, at half size until grown."""
        if not self._spatial:
            guides = guides * guides.new_tensor([0, 0, 1, 1]).view(4, 1, 1)
        scaled, shading = packed(guides * guides.new_tensor([2, 1, 8, 0.3]).view(4, 1, 1)), None
        for index in range(3 if grown else 2):
            features = self.narrow[index](features)
            features = (doubled(features, "bilinear") if index else features) + self.guides[index](scaled)
            step = 4 >> index
            noise = (guides[:, 3:, ::step, ::step] * self.noise[index - 1]).to(features.dtype) if index else None
            features = self.layers[index](functional.leaky_relu(features, 0.2), styles[:, index], noise)
            layer = 0.1 * self.to_shading[index](features).float()
            shading = layer if shading is None else doubled(shading, "bilinear") + layer
        assert shading is not None
        return (shading + guides[:, 2:3, ::step, ::step],)


class Drapes(nn.Module):
    """Drapes from the training photos, each with the shape of its garment. They are chosen, not learned."""

    drapes: Tensor
    shapes: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("drapes", torch.zeros(DRAPES, DRAPE_SIDE, DRAPE_SIDE, dtype=torch.int8))
        self.register_buffer("shapes", torch.zeros(DRAPES, SHAPE_SIDE**2))

    def forward(self, shape: Tensor, rank: Tensor) -> tuple[Tensor]:
        """The drape of the garment that is that far down the list of those most like each shape."""
        order = (shape[:, None] - self.shapes).square().sum(-1).topk(24, largest=False).indices
        return (self.drapes[order.gather(1, rank[:, None])[:, 0]].float() / 400,)


class GarmentNetwork(nn.Module):
    """The whole. Without `content` and `spatial` it is a plain pSp, to measure what each earns."""

    def __init__(self, content: bool = True, spatial: bool = True) -> None:
        super().__init__()
        self.cutter, self.lighter, self.drapes = Cutter(content, spatial), Lighter(spatial), Drapes()
        self.to(memory_format=torch.channels_last)

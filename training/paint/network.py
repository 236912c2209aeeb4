"""The stroke predictor: two small CNNs, then a transformer whose learned queries each become a stroke."""

import math

import torch
from torch import Tensor, nn

from core.paint.plan import QUERIES
from core.paint.search import MIN_ELONGATION, MOST_BEND, MOST_TAPER

_WIDTH, _HEADS = 96, 4
_GRID = math.isqrt(QUERIES)


class StrokePredictor(nn.Module):
    """Looks at what a patch should be and what it is, and proposes strokes with a keep/drop neuron each."""

    anchors: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.target_encoder, self.canvas_encoder = _encoder(3), _encoder(4)
        self.fuse = nn.Sequential(
            nn.Conv2d(64, 64, 3, padding=1), nn.ReLU(), nn.Conv2d(64, _WIDTH, 4, stride=2, padding=1)
        )
        self.positions = nn.Parameter(0.3 * torch.randn(QUERIES, _WIDTH))
        self.queries = nn.Parameter(0.3 * torch.randn(QUERIES, _WIDTH))
        self.encoder = nn.ModuleList(_Layer(cross=False) for _ in range(2))
        self.decoder = nn.ModuleList(_Layer(cross=True) for _ in range(2))
        self.memory_norm, self.norm = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.head = nn.Linear(_WIDTH, 7)
        self.curve_head = nn.Linear(_WIDTH, 4, bias=False)
        nn.init.zeros_(self.curve_head.weight)
        cells = (torch.arange(_GRID) + 0.5) / _GRID
        self.register_buffer("anchors", torch.cartesian_prod(cells, cells).flip(1), persistent=False)

    def forward(self, target: Tensor, canvas: Tensor) -> tuple[Tensor, Tensor]:
        """(N, 3, 32, 32) twice, to strokes (N, 16, 7) in patch units and keep logits (N, 16)."""
        # The best strokes do not depend on the patch's contrast, so the network never sees it.
        residual = _unit_contrast(target - canvas)
        error = residual.square().mean(1, keepdim=True).add(1e-6).sqrt()
        features = [
            self.target_encoder(_unit_contrast(target - target.mean((2, 3), keepdim=True))),
            self.canvas_encoder(torch.cat([residual, error], 1)),
        ]
        memory = self.fuse(torch.cat(features, 1)).flatten(2).transpose(1, 2) + self.positions
        for layer in self.encoder:
            memory = layer(memory)
        # Tying each query to one cell of the patch spares the long search for roles that DETR is known for.
        tokens, memory = memory + self.queries, self.memory_norm(memory)
        for layer in self.decoder:
            tokens = layer(tokens, memory)
        tokens = self.norm(tokens)
        raw, curves = self.head(tokens).float(), self.curve_head(tokens).float()
        centre = self.anchors + 0.25 * raw[..., :2].mul(0.5).tanh()
        length = 0.1 * 10 ** raw[..., 2:3].sigmoid()
        width = length / MIN_ELONGATION * 0.07 ** (raw[..., 3:4] - 0.5).sigmoid()
        # A stroke looks the same after half a turn, so the head gives the doubled angle as a vector.
        angle = 0.5 * torch.atan2(raw[..., 4:5], raw[..., 5:6])
        # Bend and taper change sign with that half turn, so they too are vectors, in the patch's own axes.
        along, across = torch.cat([angle.cos(), angle.sin()], -1), torch.cat([-angle.sin(), angle.cos()], -1)
        bend = (curves[..., :2] * across).sum(-1, keepdim=True).tanh() * MOST_BEND * (length / (5 * width)).clamp(max=1)
        taper = (curves[..., 2:] * along).sum(-1, keepdim=True).tanh() * MOST_TAPER
        middle = centre - across * bend * length / 3
        return torch.cat([middle, length, width, angle, bend, taper], -1), raw[..., 6]


def _unit_contrast(patches: Tensor) -> Tensor:
    return patches * (patches.square().mean((1, 2, 3), keepdim=True) + 1e-4).rsqrt()


def _encoder(channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, 16, 4, stride=2, padding=1), nn.ReLU(), nn.Conv2d(16, 32, 4, stride=2, padding=1), nn.ReLU()
    )


class _Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.query, self.out = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, _WIDTH)
        self.key_value = nn.Linear(_WIDTH, 2 * _WIDTH)

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        normed = self.norm(tokens)
        query = self.query(normed).unflatten(-1, (_HEADS, -1)).transpose(1, 2)
        pairs = self.key_value(normed if memory is None else memory).unflatten(-1, (2 * _HEADS, -1)).transpose(1, 2)
        key, value = pairs.float().chunk(2, dim=1)
        with torch.autocast(tokens.device.type, enabled=False):
            mixed = (query.float() @ key.mT * (_WIDTH // _HEADS) ** -0.5).softmax(-1) @ value
        change: Tensor = self.out(mixed.transpose(1, 2).flatten(2))
        return tokens + change


class _Layer(nn.Module):
    def __init__(self, cross: bool) -> None:
        super().__init__()
        self.attend = _Attention()
        self.consult = _Attention() if cross else None
        self.feed = nn.Sequential(
            nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )

    def forward(self, tokens: Tensor, memory: Tensor | None = None) -> Tensor:
        tokens = self.attend(tokens)
        if self.consult is not None:
            tokens = self.consult(tokens, memory)
        change: Tensor = self.feed(tokens)
        return tokens + change

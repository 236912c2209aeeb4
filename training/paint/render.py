"""The differentiable stroke renderer. Patches are flat here: (N, 1024, 3)."""

import torch
from torch import Tensor
from torch.nn.functional import hardtanh

from core.paint.plan import PATCH
from core.paint.search import LEAST_TAPER


def coverage(strokes: Tensor, softness: float = 1.0) -> Tensor:
    """Strokes (N, S, 7) in patch units to alpha (N, S, 1024), with edges `softness` pixels wide.

    A negative taper narrows the end at which the brush lands.
    """
    x, y, length, width = (strokes[..., :4, None] * (PATCH / softness)).unbind(-2)
    angle, bend, taper = strokes[..., 4:, None].unbind(-2)
    centres = (torch.arange(PATCH, device=strokes.device) + 0.5) / softness
    dx, dy = centres - x, centres - y

    def plane(per_column: Tensor, per_row: Tensor) -> Tensor:
        return (per_column[..., None, :] + per_row[..., :, None]).flatten(-2)

    u, across = (
        plane(dx * (2 * angle.cos() / length), dy * (2 * angle.sin() / length)),
        plane(-dx * angle.sin(), dy * angle.cos()),
    )
    lost, square = _size_of(taper) * width / 8, u * u
    half = torch.addcmul(torch.addcmul(width / 2 + 0.5 - lost, square, -lost), u, -taper * width / 4)
    ends = torch.addcmul(length / 2 + 0.5, u.abs(), -length / 2)
    return hardtanh(ends, 0.0, 1.0) * hardtanh(half - torch.addcmul(across, square, -bend * length).abs(), 0.0, 1.0)


def _size_of(taper: Tensor) -> Tensor:
    return (taper.square() + LEAST_TAPER**2 / 4).sqrt()


def visibility(alpha: Tensor) -> Tensor:
    """How much of each stroke shows under the later ones: (N, S, 1024)."""
    clear = torch.ones_like(alpha[:, 0])
    shown = []
    for layer in reversed(alpha.unbind(1)):
        shown.append(layer * clear)
        clear = clear - shown[-1]
    return torch.stack(shown[::-1], 1)


def composite(canvas: Tensor, shown: Tensor, colours: Tensor) -> Tensor:
    """Lay colours (N, S, 3) on the canvas by their visibility."""
    return canvas * (1 - shown.sum(1))[..., None] + shown.mT @ colours


def paint(target: Tensor, canvas: Tensor, alpha: Tensor) -> Tensor:
    """Composite the strokes, each in the mean colour of the target where it shows."""
    shown = visibility(alpha)
    with torch.no_grad():
        colours = shown @ target / (shown.sum(-1, keepdim=True) + 1e-4)
    return composite(canvas, shown, colours)


def gains(target: Tensor, canvas: Tensor, strokes: Tensor, alpha: Tensor) -> Tensor:
    """The share of the patch's squared error that each stroke would remove alone: (N, S)."""
    centred = target - target.mean(1, keepdim=True)
    error = (target - canvas).square().sum(-1, keepdim=True)
    sums = alpha @ torch.cat([centred, error - centred.square().sum(-1, keepdim=True), torch.ones_like(error)], -1)
    gain = sums[..., 3] + sums[..., :3].square().sum(-1) / (sums[..., 4] + 0.5)
    # What leaves the patch lands on paint that the network cannot see, and usually spoils it.
    outside = (strokes[..., 2] * strokes[..., 3] * (1 - _size_of(strokes[..., 6]) / 3) * PATCH**2 - sums[..., 4]).relu()
    return (gain - 0.5 * outside * error.mean(1)) / (error.sum(1) + 0.05)

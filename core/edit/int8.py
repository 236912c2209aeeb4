"""A frozen linear layer in 8-bit integers, in both directions. Each token and each output has its own scale."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor

from core.models.runtime import cpu_session
from core.system.arrays import Floats, Ints
from core.system.threads import inline, kernel

_ZERO = 128


class Int8Linear:
    """`x @ weight.T + bias` on the CPU, differentiable in `x`."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._forward = _Product(weight.numpy(), bias.numpy())
        self._backward = _Product(weight.T.contiguous().numpy(), np.zeros(weight.shape[1], np.float32))

    def __call__(self, tokens: Tensor) -> Tensor:
        """(..., inputs) to (..., outputs)."""
        outputs: Tensor = _Apply.apply(tokens, self._forward, self._backward)
        return outputs


class _Product:
    def __init__(self, weight: Floats, bias: Floats) -> None:
        codes, self._scales = _quantize(weight)
        self._bias = bias.copy()
        signed = (codes ^ _ZERO).view(np.int8).T
        graph = onnx.parser.parse_model(
            f'<ir_version: 9, opset_import: ["": 18]> product (uint8[m, {len(signed)}] x) => (int32[m, n] y)'
            f"<uint8 zero = {{{_ZERO}}}> {{ y = MatMulInteger(x, weight, zero) }}"
        )
        graph.graph.initializer.append(onnx.numpy_helper.from_array(signed, "weight"))
        # From bytes, the session would keep a second copy of the weights.
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "product.onnx")).write_bytes(graph.SerializeToString())
            self._session = cpu_session(file)

    def __call__(self, tokens: Tensor) -> Tensor:
        codes, scales = _quantize(tokens.detach().reshape(-1, tokens.shape[-1]).contiguous().numpy())
        (sums,) = self._session.run(["y"], {"x": codes})
        return torch.from_numpy(_rescale(sums, scales, self._scales, self._bias)).view(*tokens.shape[:-1], -1)


class _Apply(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tokens: Tensor, forward: _Product, backward: _Product) -> Tensor:
        context.product = backward
        return forward(tokens)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.product(gradients[0]), None, None


@inline
def _rotate(row: Floats) -> None:
    """A Hadamard transform in place. It is orthogonal, so applied to both factors it leaves their product alone.

    It spreads CLIP's few huge activations over many channels. Without it, 8-bit gradients point 45 degrees astray.
    """
    block, half = np.uint64(len(row)), np.float32(0.5)
    while block % 4 == 0 and block >= 192:
        quarter = block // np.uint64(4)
        for start in range(np.uint64(0), np.uint64(len(row)), block):
            for first in range(start, start + quarter):
                second, third, fourth = first + quarter, first + quarter + quarter, first + block - quarter
                a, b = half * (row[first] + row[second]), half * (row[first] - row[second])
                c, d = half * (row[third] + row[fourth]), half * (row[third] - row[fourth])
                row[first], row[second], row[third], row[fourth] = a + c, b + d, a - c, b - d
        block = quarter


@kernel
def _quantize(rows: Floats) -> tuple[Ints, Floats]:
    codes, scales = np.empty(rows.shape, np.uint8), np.empty(len(rows), np.float32)
    values, peak = np.empty(rows.shape[1], np.float32), np.empty(1, np.int32)
    # Floats order as their bits do once the sign is cleared, and an integer maximum vectorizes.
    bits = values.view(np.int32)
    for row in range(len(rows)):
        for column in range(len(values)):
            values[column] = rows[row, column]
        _rotate(values)
        largest = np.int32(0)
        for column in range(len(values)):
            largest = max(largest, np.int32(bits[column] & 0x7FFFFFFF))
        peak[0] = largest
        scales[row] = max(peak.view(np.float32)[0], 1e-30) / 127
        inverse = np.float32(1 / scales[row])
        for column in range(len(values)):
            codes[row, column] = np.int32(values[column] * inverse + np.float32(_ZERO + 0.5))
    return codes, scales


@kernel
def _rescale(sums: Ints, row_scales: Floats, column_scales: Floats, bias: Floats) -> Floats:
    values = np.empty(sums.shape, np.float32)
    for row in range(len(sums)):
        scale = row_scales[row]
        for column in range(sums.shape[1]):
            values[row, column] = np.float32(sums[row, column]) * scale * column_scales[column] + bias[column]
    return values

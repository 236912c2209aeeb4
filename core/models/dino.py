"""DINOv2-small's patch tokens, from the Hub's tensors, as an ONNX graph with 8-bit matrices. It needs no torch."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import load_file

from core.models.runtime import cpu_session
from core.system.arrays import Floats

REPOSITORY, FILE, TITLE = "facebook/dinov2-small", "model.safetensors", "DINOv2"
PATCH, WIDTH = 14, 384
LAYERS = (5, 8, 11)
"""The blocks whose tokens are read."""
HEADS = 6
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def tokens(file: Path, picture: Floats) -> Floats:
    """(H, W) or (H, W, 3) from 0 to 1, in multiples of `PATCH`, to (H / 14, W / 14, 3 * 384)."""
    session, first, positions = _load(file)
    rows, columns = picture.shape[0] // PATCH, picture.shape[1] // PATCH
    scaled = (np.atleast_3d(picture) - MEAN) / DEVIATION
    patches = scaled.reshape(rows, PATCH, columns, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(1, rows * columns, -1)
    places = np.dstack([cv2.resize(part, (columns, rows), interpolation=cv2.INTER_CUBIC) for part in positions])
    (found,) = session.run(None, {"patches": patches, "places": places.reshape(1, -1, WIDTH), "first": first})
    return found[0, 1:].reshape(rows, columns, -1)


class _Graph:
    """Each call adds a node, and returns the name of its output."""

    def __init__(self, tensors: dict[str, Floats]) -> None:
        self.tensors = tensors
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        domain, _, operator = operator.rpartition(".")
        self.nodes.append(onnx.helper.make_node(operator, names, [f"n{len(self.nodes)}"], domain=domain, **attributes))
        return self.nodes[-1].output[0]

    def norm(self, x: str, name: str) -> str:
        return self("LayerNormalization", x, self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"], epsilon=1e-6)

    def linear(self, x: str, name: str, gain: Floats | float = 1.0, exact: bool = False) -> str:
        weight, bias = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"] * gain
        weight = weight.reshape(len(weight), -1).T * gain
        if exact:
            return self("Add", self("MatMul", x, weight), bias)
        # Seven bits, since processors without VNNI overflow on eight.
        step = np.abs(weight).max(0) / 63 + 1e-12
        return self("com.microsoft.DynamicQuantizeMatMul", x, np.rint(weight / step).astype(np.int8), step, "", bias)

    def _constant(self, value: NDArray[Any]) -> str:
        self.constants.append(onnx.numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name


@cache
def _load(file: Path) -> tuple[onnxruntime.InferenceSession, Floats, list[Floats]]:
    node = _Graph(tensors := load_file(file))
    x = node("Add", node.linear("patches", "embeddings.patch_embeddings.projection", exact=True), "places")
    x, read = node("Concat", "first", x, axis=1), []
    for layer in range(LAYERS[-1] + 1):
        block = f"encoder.layer.{layer}"
        seen = node.norm(x, f"{block}.norm1")
        parts = (node.linear(seen, f"{block}.attention.attention.{part}") for part in ("query", "key", "value"))
        attended = node("com.microsoft.MultiHeadAttention", *parts, num_heads=HEADS)
        gain = tensors[f"{block}.layer_scale1.lambda1"]
        x = node("Add", x, node.linear(attended, f"{block}.attention.output.dense", gain))
        # This one matrix would cause two thirds of the rounding error.
        hidden = node("Gelu", node.linear(node.norm(x, f"{block}.norm2"), f"{block}.mlp.fc1", exact=layer == 0))
        x = node("Add", x, node.linear(hidden, f"{block}.mlp.fc2", tensors[f"{block}.layer_scale2.lambda1"]))
        if layer in LAYERS:
            read.append(node.norm(x, "layernorm"))
    inputs, outputs = (
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (1, None, None)) for name in names]
        for names in (("patches", "places", "first"), (node("Concat", *read, axis=2),))
    )
    opsets = [onnx.helper.make_opsetid("", 20), onnx.helper.make_opsetid("com.microsoft", 1)]
    graph = onnx.helper.make_graph(node.nodes, "dino", inputs, outputs, node.constants)
    session = cpu_session(onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString())
    positions = tensors["embeddings.position_embeddings"]
    side = round(np.sqrt(positions.shape[1] - 1))
    # OpenCV resizes 128 channels at most.
    grid = np.dsplit(positions[0, 1:].reshape(side, side, WIDTH), 3)
    return session, tensors["embeddings.cls_token"] + positions[:, :1], grid

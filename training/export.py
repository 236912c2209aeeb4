"""Writes a trained network to a weights folder as ONNX, checks it against torch, and records it."""

import platform
import tempfile
from pathlib import Path

import numpy as np
import onnx_ir
import torch

from core.models import registry
from core.models.runtime import cpu_session
from core.system.files import write_atomically
from core.system.threads import budget
from training.recipe import Graph, Recipe

# Float32 sums in another order; a wrong operator is off by far more.
_TOLERANCE = 2e-3


def export(recipe: Recipe, folder: Path, steps: int, command: str) -> None:
    """Replace the model in `folder`, but only if the exported graph gives what the network gives."""
    network = recipe.network.cpu().to(memory_format=torch.contiguous_format).eval()
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        for graph in recipe.graphs():
            name = f"{recipe.name}-{graph.part}" if graph.part else recipe.name
            _write_checked(network.get_submodule(graph.part), graph, Path(scratch, f"{name}.onnx"))
        files = sorted(Path(scratch).iterdir())
        record = registry.ModelRecord(
            files={file.name: registry.digest(file) for file in files},
            command=command,
            data=list(recipe.datasets),
            steps=steps,
            hardware=torch.cuda.get_device_name() if torch.cuda.is_available() else _processor(),
            scores={name: round(score, 4) for name, score in recipe.validate().items()},
        )
        folder.mkdir(parents=True, exist_ok=True)
        for file in files:
            write_atomically(folder / file.name, file.read_bytes())
    manifest = folder / registry.MANIFEST
    records = registry.manifest(str(folder)) if manifest.exists() else {}
    records.pop(recipe.name, None)  # The newest is listed last.
    write_atomically(manifest, registry.Manifest.dump_json(records | {recipe.name: record}, indent=2) + b"\n")


def _write_checked(network: torch.nn.Module, graph: Graph, file: Path) -> None:
    # Unoptimised, the graph keeps every tensor under its torch name, so training can go on from it.
    program = torch.onnx.export(
        network,
        kwargs=graph.example,
        input_names=list(graph.example),
        output_names=list(graph.outputs),
        dynamic_shapes={
            name: {axis: torch.export.Dim.DYNAMIC for axis in graph.free_axes if axis < value.ndim}
            for name, value in graph.example.items()
        },
        optimize=False,
        verbose=False,
    )
    assert program is not None
    _forget_source_paths(program.model)
    onnx_ir.save_safetensors(program.model, file)
    # A batch of another size than the export saw proves that axis to be free.
    inputs = {name: value[1:] for name, value in graph.example.items()}
    answers = cpu_session(file).run(None, {name: value.numpy() for name, value in inputs.items()})
    for answer, expected in zip(answers, network(**inputs), strict=True):
        np.testing.assert_allclose(answer, expected.numpy(), atol=_TOLERANCE)


def _processor() -> str:
    return f"{budget()} {platform.machine()} CPU cores"


def _forget_source_paths(model: onnx_ir.Model) -> None:
    """The exporter notes a stack trace on every node, which would publish the trainer's folder names."""
    model.graph.metadata_props.clear()
    for node in model.graph.all_nodes():
        node.metadata_props.clear()
        for value in node.outputs:
            value.metadata_props.clear()

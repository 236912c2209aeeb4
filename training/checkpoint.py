"""A run's full state as one safetensors file, and the way back from exported weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx_ir
import safetensors.torch
import torch
from torch.optim import Optimizer

from core.models import registry
from core.system.files import write_atomically
from training.recipe import Recipe

_FILE = "checkpoint.safetensors"


@dataclass
class Progress:
    """Steps taken in this run, and steps that the weights it started from had behind them."""

    step: int = 0
    inherited: int = 0


def save(recipe: Recipe, optimisers: Sequence[Optimizer], folder: Path, progress: Progress) -> None:
    """Write the weights, the optimisers' moments and the step count."""
    tensors = {_key(name): value for name, value in recipe.trained.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser{number or ''}/{index}/{name}": value for name, value in state.items()}
    tensors["progress"] = torch.tensor([progress.step, progress.inherited])
    write_atomically(folder / _FILE, safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}))


def restore(recipe: Recipe, optimisers: Sequence[Optimizer], folder: Path, start_from: Path | None) -> Progress:
    """Load the run's checkpoint if it has one, or else the weights that it starts from."""
    if (folder / _FILE).exists():
        progress, tensors = load_network(recipe, folder)
        # A checkpoint that also holds networks which the recipe has dropped numbers its moments otherwise.
        for key, value in tensors.items() if all(key.startswith("optimiser") for key in tensors) else ():
            owner, index, name = key.split("/")
            optimiser = optimisers[int(owner.removeprefix("optimiser") or 0)]
            parameter = optimiser.param_groups[0]["params"][int(index)]
            # Fused Adam walks a moment and its parameter in memory order, so their layouts must agree.
            like = torch.empty_like(parameter) if value.shape == parameter.shape else value.to(parameter.device)
            optimiser.state[parameter][name] = like.copy_(value)
        return progress
    if start_from is None or recipe.name not in registry.manifest(str(start_from)):
        return Progress()
    record = registry.record(recipe.name, str(start_from))
    values = {}
    for graph in (file.removesuffix(".onnx") for file in record.files if file.endswith(".onnx")):
        part = graph.partition("-")[2]
        for name, stored in onnx_ir.load(registry.locate(graph, str(start_from))).graph.initializers.items():
            values[f"{part}.{name}" if part else name] = stored.const_value
    # Batch norm's counter plays no part in inference, so it is not exported.
    names = [name for name in recipe.network.state_dict() if not name.endswith("num_batches_tracked")]
    names = [name for name in names if name in values or name not in recipe.added]
    recipe.network.load_state_dict({name: torch.tensor(np.asarray(values[name])) for name in names}, strict=False)
    return Progress(inherited=record.steps)


def load_network(recipe: Recipe, folder: Path) -> tuple[Progress, dict[str, torch.Tensor]]:
    """Load the checkpoint's weights. Returns the progress and the optimisers' tensors."""
    tensors = safetensors.torch.load_file(folder / _FILE)
    for name in recipe.added:
        tensors.setdefault(f"network/{name}", recipe.network.state_dict()[name])
    recipe.trained.load_state_dict({name: tensors.pop(_key(name)) for name in recipe.trained.state_dict()})
    return Progress(*tensors.pop("progress").tolist()), tensors


def _key(name: str) -> str:
    """`network/...` or `critic/...`. Users keep checkpoints, so these names must not change."""
    return name.replace(".", "/", 1)

"""A run's full state as one safetensors file, and the way back from exported weights."""

from dataclasses import dataclass
from pathlib import Path

import onnx_ir
import safetensors.torch
import torch

from core.files import write_atomically
from core.models import registry
from training.recipe import Recipe

_FILE = "checkpoint.safetensors"


@dataclass
class Progress:
    """Steps taken in this run, and steps that the weights it started from had behind them."""

    step: int = 0
    inherited: int = 0


def save(recipe: Recipe, optimiser: torch.optim.Optimizer, folder: Path, progress: Progress) -> None:
    """Write the weights, the optimiser's moments and the step count."""
    tensors = {f"network/{name}": value for name, value in recipe.network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"optimiser/{index}/{name}": value for name, value in state.items()}
    tensors["progress"] = torch.tensor([progress.step, progress.inherited])
    write_atomically(folder / _FILE, safetensors.torch.save({k: v.contiguous() for k, v in tensors.items()}))


def restore(recipe: Recipe, optimiser: torch.optim.Optimizer, folder: Path, start_from: Path | None) -> Progress:
    """Load the run's checkpoint if it has one, or else the weights that it starts from."""
    if (folder / _FILE).exists():
        progress, tensors = load_network(recipe, folder)
        state = optimiser.state_dict()
        for key, value in tensors.items():
            _, index, name = key.split("/")
            state["state"].setdefault(int(index), {})[name] = value
        optimiser.load_state_dict(state)
        return progress
    if start_from is None:
        return Progress()
    stored = onnx_ir.load(registry.locate(recipe.name, str(start_from))).graph.initializers
    values = {name: value.const_value for name, value in stored.items() if value.const_value is not None}
    # Batch norm's counter plays no part in inference, so it is not exported.
    names = [name for name in recipe.network.state_dict() if not name.endswith("num_batches_tracked")]
    recipe.network.load_state_dict({name: torch.tensor(values[name].numpy()) for name in names}, strict=False)
    manifest = registry.Manifest.validate_json((start_from / registry.MANIFEST).read_bytes())
    return Progress(inherited=manifest[recipe.name].steps)


def load_network(recipe: Recipe, folder: Path) -> tuple[Progress, dict[str, torch.Tensor]]:
    """Put the checkpoint's weights in the network. Returns the progress and the optimiser's tensors."""
    tensors = safetensors.torch.load_file(folder / _FILE)
    recipe.network.load_state_dict({name: tensors.pop(f"network/{name}") for name in recipe.network.state_dict()})
    return Progress(*tensors.pop("progress").tolist()), tensors

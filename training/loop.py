"""The one training loop: seeded, resumable, on CPU or CUDA, alone or under torchrun."""

import json
import math
import os
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
from PIL import Image

from core.threads import budget
from training import checkpoint
from training.recipe import Recipe


@dataclass(frozen=True)
class Run:
    """One run's settings. The same settings resume it."""

    data: Path
    folder: Path
    steps: int
    seed: int = 0
    report_every: int = 500
    start_from: Path | None = None
    """A weights folder whose model is trained further, when the run has no checkpoint yet."""


def train(recipe: Recipe, run: Run) -> checkpoint.Progress | None:
    """Train to `run.steps`. Returns how far the model has come, on the first process alone."""
    rank, workers, device = _join_workers()
    run.folder.mkdir(parents=True, exist_ok=True)
    network = recipe.network.to(device)
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    progress = checkpoint.restore(recipe, optimiser, run.folder, run.start_from)
    for turn in range(2):
        # The first process fills the cache that the others then read.
        if (rank > 0) == turn:
            recipe.prepare(run.data, run.folder)
        if workers > 1:
            dist.barrier()

    recent: defaultdict[str, list[float]] = defaultdict(list)
    started = time.monotonic()
    while progress.step < run.steps:
        # Chance depends on the step and not on the history, so a resumed run equals an unbroken one.
        rng = np.random.default_rng([run.seed, progress.inherited + progress.step, rank])
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * _schedule(progress.step, run.steps)
        terms = recipe.losses(rng, (progress.inherited + progress.step) / (progress.inherited + run.steps))
        optimiser.zero_grad()
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        if workers > 1:
            _average_gradients(network, workers)
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            optimiser.step()
        progress.step += 1
        for name, term in terms.items():
            recent[name].append(term.item())
        if rank == 0 and (progress.step % run.report_every == 0 or progress.step == run.steps):
            losses = {name: float(np.mean(values)) for name, values in recent.items()}
            _report(recipe, run.folder, {"step": progress.step, "seconds": time.monotonic() - started, **losses})
            checkpoint.save(recipe, optimiser, run.folder, progress)
            recent.clear()
    if workers > 1:
        dist.destroy_process_group()
    return progress if rank == 0 else None


def _join_workers() -> tuple[int, int, torch.device]:
    cuda = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0"))) if cuda else torch.device("cpu")
    torch.set_num_threads(max(1, budget() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))))
    if not dist.is_torchelastic_launched():
        return 0, 1, device
    dist.init_process_group("nccl" if cuda else "gloo", device_id=device if cuda else None)
    return dist.get_rank(), dist.get_world_size(), device


def _schedule(step: int, steps: int) -> float:
    """A short warm-up, then half a cosine."""
    return min(1.0, (step + 1) / min(300, steps / 10)) * (0.505 + 0.495 * math.cos(math.pi * step / steps))


def _average_gradients(network: torch.nn.Module, workers: int) -> None:
    for parameter in network.parameters():
        if parameter.grad is not None:
            dist.all_reduce(parameter.grad)
            parameter.grad /= workers


def _report(recipe: Recipe, folder: Path, row: dict[str, float]) -> None:
    recipe.network.eval()
    with torch.no_grad():
        line = json.dumps({name: round(value, 4) for name, value in (row | recipe.validate()).items()})
        Image.fromarray(recipe.sheet()).save(folder / "sheet.png")
    recipe.network.train()
    print(line, flush=True)
    with (folder / "log.jsonl").open("a") as log:
        print(line, file=log)

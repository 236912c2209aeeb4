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

from core.system.threads import budget
from training import checkpoint
from training.optimisers import optimisers_of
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
    trained = recipe.trained.to(device)
    optimisers = optimisers_of(recipe)
    progress = checkpoint.restore(recipe, optimisers, run.folder, run.start_from)
    for turn in range(2):
        # The first process fills the cache that the others then read.
        if (rank > 0) == turn:
            recipe.prepare(run.data, run.folder)
        if workers > 1:
            dist.barrier()

    if not optimisers:
        return progress if rank == 0 else None
    recent: defaultdict[str, list[float]] = defaultdict(list)
    started = time.monotonic()
    while progress.step < run.steps:
        # Chance depends on the step and not on the history, so a resumed run equals an unbroken one.
        rng = np.random.default_rng([run.seed, progress.inherited + progress.step, rank])
        recipe.steps_taken = range(progress.inherited, progress.inherited + progress.step)
        terms = recipe.losses(rng, (progress.inherited + progress.step) / (progress.inherited + run.steps))
        trained.zero_grad()
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        if workers > 1:
            _average_gradients(trained, workers)
        if all(torch.nn.utils.clip_grad_norm_(part.parameters(), 1.0).isfinite() for part in trained.values()):
            for optimiser in optimisers:
                group = optimiser.param_groups[0]
                group["lr"] = group["peak"] * _schedule(progress.step, run.steps)
                optimiser.step()
        progress.step += 1
        for name, term in terms.items():
            recent[name].append(term.item())
        if rank == 0 and (progress.step % run.report_every == 0 or progress.step == run.steps):
            losses = {name: float(np.mean(values)) for name, values in recent.items()}
            _report(recipe, run.folder, {"step": progress.step, "seconds": time.monotonic() - started, **losses})
            checkpoint.save(recipe, optimisers, run.folder, progress)
            recent.clear()
    if workers > 1:
        dist.destroy_process_group()
    return progress if rank == 0 else None


def _join_workers() -> tuple[int, int, torch.device]:
    cuda = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0"))) if cuda else torch.device("cpu")
    torch.set_num_threads(max(1, budget() // int(os.environ.get("LOCAL_WORLD_SIZE", "1"))))
    torch.backends.cudnn.benchmark = True
    if not dist.is_torchelastic_launched():
        return 0, 1, device
    dist.init_process_group("nccl" if cuda else "gloo", device_id=device if cuda else None)
    return dist.get_rank(), dist.get_world_size(), device


def _schedule(step: int, steps: int) -> float:
    """A short warm-up, then half a cosine."""
    return min(1.0, (step + 1) / min(300, steps / 10)) * (0.505 + 0.495 * math.cos(math.pi * step / steps))


def _average_gradients(network: torch.nn.Module, workers: int) -> None:
    gradients = [parameter.grad for parameter in network.parameters() if parameter.grad is not None]
    joined = torch.cat([gradient.flatten() for gradient in gradients]) / workers
    dist.all_reduce(joined)
    for gradient, mean in zip(gradients, joined.split([gradient.numel() for gradient in gradients]), strict=True):
        gradient.copy_(mean.view(gradient.shape))


def _report(recipe: Recipe, folder: Path, row: dict[str, float]) -> None:
    recipe.network.eval()
    with torch.no_grad():
        line = json.dumps({name: round(value, 4) for name, value in (row | recipe.validate()).items()})
        Image.fromarray(recipe.sheet()).save(folder / "sheet.png")
    recipe.network.train()
    print(line, flush=True)
    with (folder / "log.jsonl").open("a") as log:
        print(line, file=log)

"""What the content encoder and the spatial features each earn: short runs of equal length, from a plain pSp up."""

import contextlib
import io
import itertools
import tempfile
from pathlib import Path
from typing import Annotated

import torch
import typer

from benchmarks.common import Data, row
from training.garment.recipe import GarmentRecipe
from training.loop import Run, train


def main(
    data: Data,
    steps: int = 400,
    work: Annotated[Path | None, typer.Option(help="A run whose analysed photos to use.")] = None,
) -> None:
    """The scores are the recipe's own, on validation garments and made-up doodles."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if work is not None:
            (folder / "garments.npz").symlink_to(work.resolve() / "garments.npz")
        row("Spatial features", "Content encoder", "Photo IoU", "Doodle IoU", "Shading error", "Perceptual error")
        for spatial, content in itertools.product((False, True), repeat=2):
            torch.manual_seed(0)
            recipe = GarmentRecipe(content, spatial)
            with contextlib.redirect_stdout(io.StringIO()):
                train(recipe, Run(data, folder, steps, report_every=steps))
            (folder / "checkpoint.safetensors").unlink()
            recipe.network.eval()
            with torch.no_grad():
                row(spatial, content, *recipe.validate().values())


if __name__ == "__main__":
    typer.run(main)

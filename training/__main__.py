"""`python -m training MODEL --data FOLDER`: train a model, or resume its run, then export it."""

import shutil
from pathlib import Path
from typing import Annotated

import torch
import typer

from core.models.registry import SHIPPED
from training import checkpoint
from training.edit.palette_recipe import PaletteRecipe
from training.export import export
from training.garment.drapes_recipe import DrapesRecipe
from training.garment.folds_recipe import FoldsRecipe
from training.garment.reader_recipe import ReaderRecipe
from training.loop import Run, train
from training.manga.colouriser_recipe import ColouriserRecipe
from training.manga.translator_recipe import TranslatorRecipe
from training.manga.vae_recipe import ScreenVaeRecipe
from training.paint.recipe import PaintRecipe
from training.pattern.recipe import FilterRecipe
from training.recipe import Recipe

_ALL = PaletteRecipe, PaintRecipe, FilterRecipe, ScreenVaeRecipe, TranslatorRecipe, ColouriserRecipe
RECIPES: dict[str, type[Recipe]] = {recipe.name: recipe for recipe in (*_ALL, ReaderRecipe, DrapesRecipe, FoldsRecipe)}


def main(
    model: Annotated[str, typer.Argument(help=f"One of: {', '.join(RECIPES)}.")],
    steps: Annotated[int, typer.Option(min=1, help="The length of the run.")],
    data: Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder of the data sets.")] = Path(),
    work: Annotated[Path | None, typer.Option(help="Checkpoint, log and sheet. [~/.cache/limner/runs/MODEL]")] = None,
    start_from: Annotated[Path | None, typer.Option(help="Train the model in this weights folder further.")] = None,
    out: Annotated[Path, typer.Option(help="The weights folder to export to.", show_default="weights")] = SHIPPED,
    seed: int = 0,
    report_every: Annotated[int, typer.Option(min=1, help="Steps between validations and checkpoints.")] = 1000,
    export_only: Annotated[bool, typer.Option(help="Export the run's checkpoint as it stands.")] = False,
) -> None:
    """Train MODEL. The same command resumes an interrupted run."""
    if model not in RECIPES:
        raise typer.BadParameter(f"choose from {', '.join(RECIPES)}", param_hint="MODEL")
    torch.manual_seed(seed)
    recipe = RECIPES[model]()
    folder = work or Path.home() / ".cache/limner/runs" / model
    progress: checkpoint.Progress | None
    if export_only:
        progress, _ = checkpoint.load_network(recipe, folder)
        recipe.prepare(data, folder)
    else:
        progress = train(recipe, Run(data, folder, steps, seed, report_every, start_from))
    if progress is not None:
        command = f"python -m training {model} --steps {steps} --seed {seed}" + " --data DATA" * bool(recipe.datasets)
        command += " --start-from weights" if progress.inherited else ""
        if start_from is not None and not out.exists():
            # The other models come too, so that LIMNER_WEIGHTS can name the new folder.
            shutil.copytree(start_from, out, ignore=shutil.ignore_patterns("__*"))
        export(recipe, out, progress.inherited + progress.step, command)


if __name__ == "__main__":
    typer.run(main)

"""How time and memory grow when a job is ten times as large."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from benchmarks.common import Data, row, timed
from benchmarks.interfaces import alone, by_command
from benchmarks.samples import SIZES, sample_for
from core.catalog import TOOLS
from core.errors import LimnerError

Job = tuple[Path, dict[str, int]]
_COUNTS = {"trace": "paths", "paint": "strokes"}


def main(data: Data, only: Annotated[list[str] | None, typer.Option(help="A tool. May be repeated.")] = None) -> None:
    """Seconds are warm; memory is a command's peak."""
    row("Tool", "Ten times the", "Seconds", "At ten times", "Ratio", "MB", "At ten times", "Ratio")
    with tempfile.TemporaryDirectory() as scratch:
        for tool in (tool for tool in TOOLS if tool.name in (only or SIZES)):
            jobs: dict[str, Callable[[int], Job]] = {"pixels": partial(_with_pixels, tool.name, data, Path(scratch))}
            if tool.name in _COUNTS:
                jobs[_COUNTS[tool.name]] = partial(_with_count, tool.name, jobs["pixels"](1)[0])
            if tool.name == "trace":
                jobs["SVG elements"] = partial(_with_elements, Path(scratch))
            for name, job_of in jobs.items():
                pair = job_of(1), job_of(10)
                alone(tool, pair[0][0])
                try:
                    seconds = [timed(partial(alone, tool, file, **options))[1] for file, options in pair]
                except LimnerError as error:
                    row(tool.name, name, error)
                    continue
                peaks = [by_command(tool, file, **options)[1] for file, options in pair]
                row(tool.name, name, *seconds, seconds[1] / seconds[0], *peaks, peaks[1] / peaks[0])


def _with_pixels(tool: str, data: Path, folder: Path, times: int) -> Job:
    width, height = (round(side * times**0.5) for side in SIZES[tool][0])
    return sample_for(tool, (width, height), data, folder), {}


def _with_count(tool: str, file: Path, times: int) -> Job:
    return file, {_COUNTS[tool]: 2000 * times}


def _with_elements(folder: Path, times: int) -> Job:
    dots = np.random.default_rng(0).integers(1000, size=(9900 * times, 3))
    body = "".join(f'<circle cx="{x}" cy="{y}" r="5" fill="#{colour:03}"/>' for x, y, colour in dots)
    (file := folder / f"dots-{times}.svg").write_text(f'<svg viewBox="0 0 1000 1000">{body}</svg>')
    return file, {}


if __name__ == "__main__":
    typer.run(main)

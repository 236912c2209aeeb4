"""Runs a tool on a picture, under a progress bar."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.progress import Progress

from core.media.file import File, printable
from core.request import Request, split
from core.system import cancellation
from core.system.threads import budget
from core.tool import Memory, Result, Tool

_MOST_LANES = 4
"""Each job spreads over the cores itself, and may take a gigabyte."""


class Worker:
    """One tool with one set of values. `problems` collects what it carried on past."""

    def __init__(self, tool: Tool[Any], values: Mapping[str, Any]) -> None:
        self.tool, self.values = tool, values
        self.problems: list[str] = []
        self.bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
        given = (
            each
            for given in split(tool, values)[1].values()
            for each in (given if isinstance(given, tuple) else [given])
        )
        self.lanes = 1 if tool.queue == "slow" or tool.remembers else min(budget(), _MOST_LANES)
        """How many files or pages are made at a time."""
        self.further_inputs = [each.path for each in given if isinstance(each, File) and each.path]

    def run(
        self, image: Path | File, values: Mapping[str, Any] | None = None, memory: Memory | None = None
    ) -> Result[Any]:
        """The finished result. A book's page has `values` of its own."""
        request = replace(Request.of(self.tool, image, self.values if values is None else values), memory=memory)
        task, frames = self.bar.add_task("Starting", total=1), request.run()
        try:
            while not isinstance(frame := next(frames), Result):
                cancellation.current().check()
                self.bar.update(task, completed=frame.progress, description=frame.stage)
        finally:
            self.bar.remove_task(task)
        return frame

    def pass_over(self, files: Iterable[Path]) -> None:
        """Name the files in a folder that the tool does not take."""
        for file in files:
            click.echo(f"limner: {printable(str(file))}: passed over; {self.tool.name} does not read it", err=True)

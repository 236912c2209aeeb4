"""One tool beside a peer in one process. The peer is any function on the Python path that takes a picture's path."""

import pkgutil
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.common import result_of, row, timed
from core.catalog import TOOLS


def main(
    name: str, image: Path, peer: Annotated[str, typer.Argument(metavar="MODULE:FUNCTION")], repeats: int = 3
) -> None:
    """Medians, after one run of each. Ours reads the file and writes its first format."""
    tool, theirs = next(tool for tool in TOOLS if tool.name == name), pkgutil.resolve_name(peer)
    runs = lambda: result_of(tool.run(image, {})).encoders[tool.formats[0]](), lambda: theirs(image)
    for run in runs:
        run()
    own, other = (timed(run, repeats)[1] for run in runs)
    row("Tool", "Ours, s", "Peer, s", "Ratio")
    row(name, own, other, other / own)


if __name__ == "__main__":
    typer.run(main)

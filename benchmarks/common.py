"""What the benchmarks share."""

import io
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import typer
from PIL import Image

from core.media.picture import Picture, read_picture
from core.media.pixels import fitted, on_white, premultiplied, to_bytes
from core.media.svg.document import SvgDocument
from core.system.arrays import Floats, Pixels

T = TypeVar("T")
Data = Annotated[Path, typer.Option(exists=True, file_okay=False, help="The folder that holds the data sets.")]


def at_size(path: Path, side: int = 512) -> Picture:
    """A file as pixels, with that longer side."""
    picture = read_picture(path)
    return Picture(picture.name, Image.fromarray(picture.pixels(fitted(*picture.size, side))))


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The work's product, and its median time in seconds."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        product = work()
        times.append(time.perf_counter() - started)
    return product, statistics.median(times)


def drawn(svg: bytes, size: tuple[int, int]) -> Floats:
    """An SVG as resvg draws it, in RGB on white."""
    return on_white(premultiplied(SvgDocument.parse(svg).render(size)))


def decoded(png: bytes) -> Floats:
    """A PNG in RGB on white."""
    return on_white(premultiplied(np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))))


def row(*cells: Any) -> None:
    """Print one row of a Markdown table."""
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def contact_sheet(pictures: Iterable[Floats], columns: int, side: int = 400) -> Pixels:
    """RGB pictures in a grid, for the eye."""
    tiles: Sequence[Image.Image] = [Image.fromarray(to_bytes(picture)) for picture in pictures]
    sheet = Image.new("RGB", (columns * side, -(-len(tiles) // columns) * side), "white")
    for index, tile in enumerate(tiles):
        small = tile.resize(fitted(*tile.size, side - 4), Image.Resampling.LANCZOS)
        sheet.paste(small, (index % columns * side, index // columns * side + (side - small.height) // 2))
    return np.asarray(sheet)

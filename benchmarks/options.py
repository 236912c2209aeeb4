"""The options that change a tool's work, and every format, on a real file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import limner
from benchmarks.common import Data, row, timed
from core.catalog import BY_NAME
from core.media.picture import read_picture

Values = dict[str, Any]
_WORTH_REPEATING = 9
"""A shorter first run is largely loading."""


def jobs(data: Path) -> Iterator[tuple[str, Path | bytes, list[Values]]]:
    """A tool, its file, and what it is given. The first run of each file is also written in every format."""
    drawing, photo = data / "clipart/bluewhale-md.svg", data / "photos/dog.jpg"
    logo, mask = limner.trace(drawing).encode("png"), _patch(photo)[..., 3]
    yield "trace", logo, [{}, {"colors": 4}, {"layout": "cut"}, {"centerline": True}, {"separations": True}]
    yield "trace", photo, [{}, {"colors": 8}, {"centerline": True}, {"drop_background": True}]
    scan, cloth = data / "ornaments/pimpernel.jpg", {"area": "140x100cm", "width": "32cm", "dpi": 100}
    yield "pattern", scan, [{}, {"colors": 4}, {"tile": "0,0,325,400"}, cloth, {"separations": True}]
    yield "paint", photo, [{}, {"fidelity": 0}, {"mask": mask}, {"size": 6000}, {"strokes": 20000}]
    art, page = data / "comics/test/pepper-e20p03.jpg", data / "manga/tojime-no-siora-020.jpg"
    yield "screen", art, [{}, {"levels": 3}, {"skin": "toned"}, {"dpi": 600}]
    yield "colorize", page, [{}, {"reference": [art]}, {"hints": _patch(page)}]
    yield "retone", page, [{}, {"flat": True}, {"scale": 0.5}, {"mask": _patch(page)[..., 3], "tones": "fill"}]
    flat, colours = data / "flats/huey.png", ["navy", "tomato", "ivory"]
    yield "garment", flat, [{}, {"color": colours}, {"fabric": scan}, {"hints": _patch(flat)}, {"material": "knit"}]
    yield "garment", flat, [{"style": "flat"}, {"size": 4096}]
    wolf = {"prompt": "a wolf", "quality": "draft"}
    yield "edit", photo, [wolf, {**wolf, "mask": mask}, {**wolf, "region": "100,100,300,300=a tiger"}]
    yield "edit", drawing, [{"prompt": "autumn", "only": "color"}]


def _patch(file: Path) -> Any:
    """A red square on a clear layer of that picture's size."""
    width, height = read_picture(file).size
    layer = np.zeros((height, width, 4), np.uint8)
    layer[2 * height // 5 : height // 2, 2 * width // 5 : width // 2] = (220, 60, 50, 255)
    return layer


def main(data: Data, only: Annotated[list[str] | None, typer.Option(help="A tool. May be repeated.")] = None) -> None:
    """Warm seconds through the library, from the file to the tool's first format."""
    row("Tool", "Given", "Seconds", "Further formats")
    for name, file, given in jobs(data):
        for values in given if name in (only or BY_NAME) else ():
            first, *others = BY_NAME[name].formats
            first = "pdf" if "separations" in values else "png" if "area" in values else first
            result, seconds = timed(work := partial(_made, name, file, values, first))
            if seconds < _WORTH_REPEATING and not BY_NAME[name].remembers:
                result, seconds = timed(work)
            formats = [f"{kind} {timed(partial(result.encode, kind))[1]:.2g}" for kind in others if values is given[0]]
            words = [f"{key}={value}" if isinstance(value, str | int | float) else key for key, value in values.items()]
            row(name, ", ".join(words), seconds, ", ".join(formats))


def _made(name: str, file: Path | bytes, values: Values, kind: str) -> Any:
    result = getattr(limner, name)(file, **values)
    result.encode(kind)
    return result


if __name__ == "__main__":
    typer.run(main)

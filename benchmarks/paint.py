"""Painting's error and speed: with the predictor, with random proposals, and against Geometrize."""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from benchmarks.common import Data, at_size, decoded, row, timed
from benchmarks.metrics import perceptual_distance
from core.media.picture import Picture
from core.media.pixels import on_white
from core.paint.plan import QUERIES, random_proposer
from core.paint.run import paint
from core.paint.spec import PaintOptions
from core.system.arrays import Floats
from core.tool import result_of

_GEOMETRIZE = """
const {Bitmap, ImageRunner, ShapeTypes} = require("geometrizejs"), fs = require("fs"), file = process.argv[1];
const runner = new ImageRunner(Bitmap.createFromByteArray(256, 256, [...fs.readFileSync(file)]));
const options = {shapeTypes: [ShapeTypes.ROTATED_RECTANGLE], alpha: 255};
Object.assign(options, {candidateShapesPerStep: 50, shapeMutationsPerStep: 100});
for (let shape = 0; shape < 1000; shape++) runner.step(options);
fs.writeFileSync(file, Buffer.from(runner.getImageData().data.flatMap((p) => [p >> 24, p >> 16, p >> 8, p])));
"""


def painted(picture: Picture, brush: str = "flat", blind: int = 0, **options: Any) -> Floats:
    """Our painting, by way of its PNG. With `blind`, from random proposals: so many times the predictor's."""
    propose = random_proposer(np.random.default_rng(0), blind * QUERIES) if blind else None
    return decoded(result_of(paint(picture, PaintOptions(**options), brush, propose=propose)).encoders["png"]())


def geometrized(picture: Picture, folder: Path) -> Floats:
    """1,000 opaque rotated rectangles, from the geometrizejs that is installed in `folder`."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(picture.pixels().tobytes())
        subprocess.run(["node", "-e", _GEOMETRIZE, file.name], cwd=folder, check=True)
        return np.fromfile(file.name, np.uint8).reshape(256, 256, 4)[..., :3] / 255


def main(
    data: Data, geometrize: Annotated[Path | None, typer.Option(help="A folder with geometrizejs installed.")] = None
) -> None:
    """Warm, at 512 px."""
    photos = [at_size(file) for file in sorted((data / "photos").iterdir())]
    painted(photos[0], strokes=50, refine=True)
    methods: dict[str, Callable[[Picture], Floats]] = {
        "flat": painted,
        **{f"flat, random x{times}": partial(painted, blind=times) for times in (1, 8)},
        **{f"flat, random, {count} strokes": partial(painted, blind=1, strokes=count) for count in (2000, 2800)},
        **{brush: partial(painted, brush=brush) for brush in ("oil", "watercolour", "pastel")},
        "oil, random x8": partial(painted, brush="oil", blind=8),
        "oil, fidelity 1": partial(painted, brush="oil", fidelity=1),
        "flat, refined": partial(painted, refine=True),
    }
    row("Method", "L1", "LPIPS", "Seconds")
    for name, method in methods.items():
        paintings, times = zip(*(timed(partial(method, photo)) for photo in photos), strict=True)
        pairs = [(painting, on_white(photo.floats())) for painting, photo in zip(paintings, photos, strict=True)]
        error = float(np.mean([np.abs(painting - target).mean() for painting, target in pairs]))
        row(name, error, np.mean([perceptual_distance(*pair) for pair in pairs]), np.mean(times))
    if geometrize is not None:
        row("256 px, 1,000 strokes", "Our L1, refined", "Seconds", "Geometrize's L1", "Seconds")
        for name in ("dog.jpg", "city.jpg"):
            small = at_size(data / "photos" / name, 256)
            runs = (
                timed(partial(painted, small, strokes=1000, refine=True)),
                timed(partial(geometrized, small, geometrize)),
            )
            row(
                name,
                *(x for image, time in runs for x in (float(np.abs(image - on_white(small.floats())).mean()), time)),
            )


if __name__ == "__main__":
    typer.run(main)

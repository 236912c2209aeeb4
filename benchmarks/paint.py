"""Painting's error and speed: with the predictor, with random proposals, and against Geometrize."""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import cv2
import numpy as np
import timm
import torch
import typer

from benchmarks.common import Data, at_size, decoded, row, timed
from core.media.picture import Picture
from core.media.pixels import on_white
from core.paint.plan import random_proposer
from core.paint.run import paint
from core.paint.spec import PaintOptions
from core.system.arrays import Floats
from core.tool import result_of

SIMPLE = ("baby.jpg", "bulb.jpg", "dog.jpg", "girl.jpg")
"""One subject against a soft background."""

_GEOMETRIZE = """
const {Bitmap, ImageRunner, ShapeTypes} = require("geometrizejs"), fs = require("fs"), file = process.argv[1];
const runner = new ImageRunner(Bitmap.createFromByteArray(256, 256, [...fs.readFileSync(file)]));
const options = {shapeTypes: [ShapeTypes.ROTATED_RECTANGLE], alpha: 255};
Object.assign(options, {candidateShapesPerStep: 50, shapeMutationsPerStep: 100});
for (let shape = 0; shape < 1000; shape++) runner.step(options);
fs.writeFileSync(file, Buffer.from(runner.getImageData().data.flatMap((p) => [p >> 24, p >> 16, p >> 8, p])));
"""


def painted(picture: Picture, brush: str = "flat", blind: bool = False, **options: Any) -> Floats:
    """Our painting, by way of its PNG."""
    propose = random_proposer(np.random.default_rng(0)) if blind else None
    return decoded(result_of(paint(picture, PaintOptions(**options), brush, propose=propose)).encoders["png"]())


def geometrized(picture: Picture, folder: Path) -> Floats:
    """1,000 opaque rotated rectangles, from the geometrizejs that is installed in `folder`."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(picture.pixels().tobytes())
        subprocess.run(["node", "-e", _GEOMETRIZE, file.name], cwd=folder, check=True)
        return np.fromfile(file.name, np.uint8).reshape(256, 256, 4)[..., :3] / 255


def perceptual_distance() -> Callable[[Floats, Floats], float]:
    """The mean squared distance of unit-length VGG-16 features, over its first four stages."""
    vgg = timm.create_model("vgg16.tv_in1k", pretrained=True, features_only=True, out_indices=(0, 1, 2, 3)).eval()

    @torch.no_grad()
    def distance(first: Floats, second: Floats) -> float:
        small = np.stack([cv2.resize(p, (256, 256), interpolation=cv2.INTER_AREA) for p in (first, second)])
        batch = torch.tensor((small - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).float().permute(0, 3, 1, 2)
        stages = [torch.nn.functional.normalize(stage, dim=1) for stage in vgg(batch)]
        return float(np.mean([(a - b).square().sum(0).mean().item() for a, b in stages]))

    return distance


def main(
    data: Data, geometrize: Annotated[Path | None, typer.Option(help="A folder with geometrizejs installed.")] = None
) -> None:
    """Warm, at 512 px, with 3,000 strokes unless a row says otherwise."""
    photos = [at_size(file) for file in sorted((data / "photos").iterdir())]
    painted(photos[0], strokes=50, refine=True)
    methods: dict[str, Callable[[Picture], Floats]] = {
        "flat": painted,
        "flat, refined": partial(painted, refine=True),
        "flat, random proposals": partial(painted, blind=True),
        "flat, random proposals, 4,000 strokes": partial(painted, blind=True, strokes=4000),
        **{brush: partial(painted, brush=brush) for brush in ("oil", "watercolour", "pastel")},
        "blur of 3 px": lambda picture: cv2.GaussianBlur(on_white(picture.floats()), (0, 0), 3),
    }
    distance = perceptual_distance()
    row("Method", "L1", "L1, simple subjects", "VGG distance", "Seconds")
    for name, method in methods.items():
        paintings, times = zip(*(timed(partial(method, photo)) for photo in photos), strict=True)
        pairs = [(painting, on_white(photo.floats())) for painting, photo in zip(paintings, photos, strict=True)]
        errors = np.array([np.abs(painting - target).mean() for painting, target in pairs], float)
        simple = errors[[photo.name in SIMPLE for photo in photos]].mean()
        row(name, errors.mean(), simple, np.mean([distance(*pair) for pair in pairs]), np.mean(times))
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

"""Painting's error and speed: with the predictor, and with random proposals."""

from collections.abc import Callable
from functools import partial
from typing import Any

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


def painted(picture: Picture, brush: str = "flat", blind: int = 0, **options: Any) -> Floats:
    """Our painting, by way of its PNG. With `blind`, from random proposals: so many times the predictor's."""
    propose = random_proposer(np.random.default_rng(0), blind * QUERIES) if blind else None
    return decoded(result_of(paint(picture, PaintOptions(**options), brush, propose=propose)).encoders["png"]())


def main(data: Data) -> None:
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


if __name__ == "__main__":
    typer.run(main)

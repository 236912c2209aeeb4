"""The rasterizer's speed against diffvg, where that is installed, and its accuracy against resvg."""

import importlib.util
from collections.abc import Callable
from functools import partial

import cv2
import typer

from benchmarks.common import Data, at_size, drawn, row, timed
from core.media.canvas import Canvas
from core.media.pixels import on_white, psnr
from core.tool import finish
from core.vector.raster import Raster, Rendering, render
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart, write_svg
from core.vector.vectorize import vectorize


def there_and_back(renderer: Callable[[Scene], Rendering], scene: Scene) -> None:
    """One forward and one backward pass."""
    drawing = renderer(scene)
    drawing.backward(drawing.image - 0.5)


def main(data: Data) -> None:
    """Time traces of one photo at 512 px."""
    row("Paths", "Curves", "Ours, ms", "diffvg, ms", "Ratio", "dB against resvg at 8x")
    for paths in (500, 2000, 8000):
        scene = finish(vectorize(at_size(data / "photos/flowers.jpg"), paths)).scene
        ours, theirs = timed(partial(there_and_back, Raster, scene), 41)[1], float("nan")
        if importlib.util.find_spec("pydiffvg"):
            from core.vector.diffvg import DiffvgRaster

            theirs = timed(partial(there_and_back, DiffvgRaster, scene), 3)[1]
        large = drawn(write_svg([SvgPart(scene, 40_000)], Canvas(scene.width, scene.height)).encode(), (4096, 4096))
        accuracy = psnr(on_white(render(scene)), cv2.resize(large, (512, 512), interpolation=cv2.INTER_AREA))
        row(len(scene), len(scene.points), 1000 * ours, f"{1000 * theirs:.0f}", f"{theirs / ours:.0f}", accuracy)


if __name__ == "__main__":
    typer.run(main)

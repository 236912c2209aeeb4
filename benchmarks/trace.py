"""Tracing against vtracer's defaults, and the round trip of real SVG files."""

import io
from functools import partial

import numpy as np
import typer
import vtracer
from PIL import Image

from benchmarks.common import Data, at_size, drawn, row, timed
from core.edit.spec import TraceOptions
from core.edit.trace import trace
from core.media.picture import Picture, read_picture
from core.media.pixels import fitted, on_white, psnr
from core.tool import result_of
from core.vector.vectorize import DEFAULT_PATHS


def traced(picture: Picture, paths: int | None = None) -> bytes:
    """Our SVG."""
    return result_of(trace(picture, TraceOptions(paths=paths))).encoders["svg"]()


def vtraced(picture: Picture) -> bytes:
    """vtracer's SVG, with its default settings."""
    Image.fromarray(picture.pixels()).save(png := io.BytesIO(), "PNG", compress_level=0)
    return str(vtracer.convert_raw_image_to_svg(png.getvalue(), "png")).encode()


def compare(picture: Picture, paths: int | None = None) -> list[float]:
    """Our gain in dB, our share of the bytes, and both times. Without `paths`, our cap is vtracer's number."""
    theirs, their_time = timed(partial(vtraced, picture))
    ours, our_time = timed(partial(traced, picture, paths or max(1, theirs.count(b"<path"))))
    our_score, their_score = (psnr(drawn(svg, picture.size), on_white(picture.floats())) for svg in (ours, theirs))
    return [our_score - their_score, len(ours) / len(theirs), our_time, their_time]


def main(data: Data) -> None:
    """Pictures are 512 px."""
    traced(at_size(data / "photos/dog.jpg", 64))
    clipart = sorted((data / "clipart").glob("*.svg"))
    sets = {
        "photos": sorted((data / "photos").iterdir()),
        "illustrations": sorted((data / "illustrations/test").iterdir())[::16],
    }
    row("Set", "Mean gain, dB", "Least gain", "Mean share of bytes", "Largest share", "Mean s", "Slowest", "vtracer, s")
    for name, files in sets.items():
        gain, share, ours, theirs = np.array([compare(at_size(file)) for file in files]).T
        row(
            f"{len(files)} {name}",
            gain.mean(),
            gain.min(),
            share.mean(),
            share.max(),
            ours.mean(),
            ours.max(),
            theirs.mean(),
        )
    row("Photos, at most", "Mean gain, dB", "Least gain", "Mean s", "vtracer, s")
    for paths in (DEFAULT_PATHS, 150):
        gain, _, ours, theirs = np.array([compare(at_size(file), paths) for file in sets["photos"]]).T
        row(f"{paths} paths", gain.mean(), gain.min(), ours.mean(), theirs.mean())
    scores = []
    for picture in map(read_picture, clipart):
        size = fitted(*picture.size, 512)
        scores.append(psnr(drawn(traced(picture), size), on_white(picture.floats(size))))
    row("SVG files", "At 28 dB or better", "Median dB", "Least dB")
    row(len(scores), sum(score >= 28 for score in scores), np.median(scores), min(scores))


if __name__ == "__main__":
    typer.run(main)

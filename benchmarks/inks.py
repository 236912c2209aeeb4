"""Flat art against its vector original, beside vtracer and potrace."""

import io
import itertools
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import typer
import vtracer
from PIL import Image

from benchmarks.common import Data, row, timed
from benchmarks.ink_truth import Case, cases, nodes_of
from core.edit.spec import TraceOptions
from core.edit.trace import trace
from core.media.pixels import css_colour, on_white, to_bytes
from core.tool import result_of

_VTRACER_SETTINGS = [
    {"filter_speckle": speckle, "color_precision": 8, "layer_difference": step, "mode": mode}
    for speckle, step, mode in itertools.product((1, 4), (16, 48), ("spline", "polygon"))
] + [{"colormode": "binary", "filter_speckle": 1, "mode": mode} for mode in ("spline", "polygon")]


def ours(case: Case) -> tuple[bytes, tuple[str, ...]]:
    """The SVG and its inks."""
    result = result_of(trace(case.picture, TraceOptions()))
    return result.encode("svg"), result.facts.inks


def vtraced(case: Case, **settings: Any) -> bytes:
    """On white, which suits it better than clear does."""
    Image.fromarray(to_bytes(on_white(case.picture.floats()))).save(png := io.BytesIO(), "PNG", compress_level=0)
    return str(vtracer.convert_raw_image_to_svg(png.getvalue(), "png", **settings)).encode()


def potraced(case: Case) -> bytes:
    """With its defaults, from grey."""
    Image.fromarray(to_bytes(on_white(case.picture.floats()))).convert("L").save(grey := io.BytesIO(), "PPM")
    return subprocess.run(["potrace", "--svg"], input=grey.getvalue(), capture_output=True, check=True).stdout


def measure(case: Case) -> dict[str, float]:
    """vtracer's best is chosen for each picture, with the answer in hand."""
    _ = case.picture
    ((svg, inks), seconds), (theirs, their_seconds) = timed(partial(ours, case)), timed(partial(vtraced, case))
    score, default = case.score(svg), case.score(theirs)
    colours = np.reshape([css_colour(ink) for ink in inks], (-1, 4))
    counted = len(inks) > 0 and abs(len(inks) - len(case.inks)) <= 1
    is_black = bool((np.ptp(case.inks, axis=1) < 0.02).all() and (np.abs(case.inks - 0.5) > 0.48).all())
    return {
        "counted": counted,
        "right": counted and case.ink_error(colours[:, :3] * colours[:, 3:] + 1 - colours[:, 3:]) <= 2,
        "score": score,
        "default": score - default,
        "best": score - max(default, *(case.score(vtraced(case, **each)) for each in _VTRACER_SETTINGS)),
        "potrace": score - case.score(potraced(case)) if is_black and shutil.which("potrace") else np.nan,
        "nodes": nodes_of(svg) / case.nodes,
        "seconds": seconds,
        "theirs": their_seconds,
    }


def main(data: Data, final: bool = True) -> None:
    """With --no-final, the two thirds of the files on which the tracer was tuned."""
    chosen = list(cases(data, final))
    ours(chosen[0])
    measured = [measure(case) for case in chosen]
    sets: dict[str, Callable[[Case], bool]] = {
        f"{group}, {'JPEG' if jpeg else 'PNG'}": partial(
            lambda key, case: (case.group, case.jpeg) == key, (group, jpeg)
        )
        for group, jpeg in dict.fromkeys((case.group, case.jpeg) for case in chosen)
    }
    gains = "Over vtracer", "Over its best", "Over potrace"
    row(
        "Set", "Count", "Count and colours", "dB", *gains, "Nodes", "At most twice", "Median s", "Slowest", "vtracer, s"
    )
    for name, holds in (sets | {"all": lambda _: True}).items():
        own = {
            key: np.array([m[key] for m, c in zip(measured, chosen, strict=True) if holds(c)]) for key in measured[0]
        }
        black = own["potrace"][np.isfinite(own["potrace"])]
        row(
            f"{len(own['score'])} {name}",
            *(f"{own[key].mean():.0%}" for key in ("counted", "right")),
            *(own[key].mean() for key in ("score", "default", "best")),
            f"{black.mean():.1f} (of {len(black)})" if len(black) else "",
            np.median(own["nodes"]),
            f"{(own['nodes'] <= 2).mean():.0%}",
            *(round(value, 3) for value in (np.median(own["seconds"]), own["seconds"].max(), np.median(own["theirs"]))),
        )


if __name__ == "__main__":
    typer.run(main)

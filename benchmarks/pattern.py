"""Pattern recovery: with a library, with none, the filter alone, and the paper's grid start."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from benchmarks.common import Data, at_size, drawn, row, timed
from benchmarks.pattern_photos import repainted
from benchmarks.pattern_truth import score
from benchmarks.trace import vtraced
from core.media.picture import Picture, read_pictures
from core.media.pixels import on_white, psnr
from core.media.svg.document import SvgDocument
from core.pattern.fitting import solver
from core.pattern.fitting.composite import pixel_costs
from core.pattern.fitting.layout import Instance, Layout, Pose
from core.pattern.fitting.rounds import solve
from core.pattern.matching.shortlist import KEEP_ABOVE, colour_shortlist, presence
from core.pattern.motif import Motif, affine, library, motifs_from, turned
from core.pattern.output.design import Design
from core.pattern.run import recover
from core.system.arrays import Floats, Pixels
from core.tool import finish
from training.pattern.sampler import Ornament, drawn_by_resvg, photographed, sample

FIRST_SEED = 1000
"""The solver was tuned on seeds below 100."""


def as_picture(pixels: Pixels) -> Picture:
    """RGB as a tool's input."""
    return Picture("scene.png", Image.fromarray(pixels).convert("RGBA"))


def design_of(picture: Picture, motifs: Sequence[Picture] | None = None) -> Design:
    """The whole tool."""
    return finish(recover(picture, motifs or ()))


def pile(rng: np.random.Generator) -> tuple[list[Picture], Ornament]:
    """Four discs that differ only in their spots, in rows that each hide about half of the one before."""
    pictures = []
    for number in range(4):
        spots = "".join(
            f'<circle cx="{50 + 33 * math.cos(a):.1f}" cy="{50 + 33 * math.sin(a):.1f}" r="{r:.1f}" fill="#630"/>'
            for a, r in zip(np.arange(7) * 0.9 + rng.uniform(0, 0.45, 7), rng.uniform(3, 8, 7), strict=True)
        )
        disc = f'<circle cx="50" cy="50" r="47" fill="#fc4" stroke="#c80" stroke-width="4"/>{spots}'
        pictures.append(
            Picture(f"disc-{number}.svg", SvgDocument.parse(f'<svg viewBox="0 0 100 100">{disc}</svg>'.encode()))
        )
    places = [
        rng.uniform(-5, 5, 2) + np.array([60 + 78 * (n % 6) + 39 * (n // 6 % 2), 70 + 62 * (n // 6)]) for n in range(42)
    ]
    matrices = [affine(turned(rng.uniform(0, math.tau), rng.random() < 0.5) * rng.uniform(104, 116), p) for p in places]
    return pictures, Ornament(512, rng.random(3), list(rng.choice(np.array(motifs_from(pictures)), 42)), matrices)


def recovery(name: str, cases: Sequence[tuple[Ornament, Sequence[Picture] | None]], photograph: bool = False) -> None:
    """One row: how many copies are right, and how well the SVG without its residual matches the clean scene."""
    counts, scores, times = np.zeros(5), [], []
    for number, (ornament, motifs) in enumerate(cases):
        clean = drawn_by_resvg(ornament)
        picture = as_picture(photographed(clean, np.random.default_rng(number)) if photograph else clean)
        design, seconds = timed(partial(design_of, picture, motifs))
        counts += score(ornament, design.copies)
        scores.append(psnr(drawn(replace(design, residual=None).to_svg().encode(), picture.size), clean / 255))
        times.append(seconds)
    true, right, spurious, pairs, ordered = counts
    shares = f"{right / true:.1%} of {true:.0f}", int(spurious), f"{ordered / pairs:.1%}"
    row(name, *shares, float(np.median(scores)), min(scores), np.mean(times), max(times))


def repainting(name: str, cases: Sequence[tuple[Ornament, Sequence[Picture] | None]]) -> None:
    """One row: copies in other hues, drawn by a wandering hand and flaking. One is right if its shape lies on it."""
    right, spurious, times = 0, 0, list[float]()
    for number, (ornament, motifs) in enumerate(cases):
        rng = np.random.default_rng(number)
        design, seconds = timed(
            partial(design_of, as_picture(repainted(drawn_by_resvg(ornament), rng, rng.uniform(0, 360))), motifs)
        )
        true = [Pose(motif, matrix) for motif, matrix in zip(ornament.motifs, ornament.matrices, strict=True)]
        shape = (lambda pose: pose.motif.id) if motifs else (lambda pose: pose.motif.id.rpartition("-")[0])
        found = sum(
            any(shape(a) == shape(b) and np.abs(np.subtract(a.box, b.box)).max() < 0.06 * a.size for b in design.copies)
            for a in true
        )
        right, spurious, times = right + found, spurious + len(design.copies) - found, [*times, seconds]
    total = sum(len(ornament.motifs) for ornament, _ in cases)
    row(name, f"{right / total:.1%} of {total}", spurious, "", "", "", np.mean(times), max(times))


def without_library(name: str, pictures: Sequence[Picture]) -> None:
    """One row: how often the SVG is at least as faithful as vtracer's and a quarter of its size."""
    rows = []
    for picture in pictures:
        design, seconds = timed(partial(design_of, picture))
        ours, theirs = design.to_svg().encode(), vtraced(picture)
        our_score, their_score = (psnr(drawn(svg, picture.size), on_white(picture.floats())) for svg in (ours, theirs))
        rows.append((our_score - their_score, len(theirs) / len(ours), seconds, not design.copies))
    gains, ratios, times, plain = np.transpose(rows)
    met = f"{((gains >= 0) & (ratios >= 4)).sum()} of {len(pictures)}"
    row(name, met, int(plain.sum()), np.median(gains), np.median(ratios), times.mean(), times.max())


def filtering(ornaments: Sequence[Ornament]) -> None:
    """The trained filter, and the plain stand-in that users' motifs get: a check of colours."""
    truth = np.array([[motif in ornament.motifs for motif in library()] for ornament in ornaments])
    clean = [drawn_by_resvg(ornament) for ornament in ornaments]
    spoiled = [photographed(pixels, np.random.default_rng(number), blur=1.5) for number, pixels in enumerate(clean)]

    def by_colour(image: Floats) -> list[bool]:
        kept = colour_shortlist(Layout(image).edges.colours, library())
        return [motif in kept for motif in library()]

    for name, pictures, judge in (
        ("filter, clean", clean, lambda image: presence(image) > KEEP_ABOVE),
        ("filter, with blur, JPEG and colour cast", spoiled, lambda image: presence(image) > KEEP_ABOVE),
        ("colour check, clean", clean, by_colour),
    ):
        said = np.array([judge(pixels / np.float32(255)) for pixels in pictures])
        row(name, *(f"{(said & truth).sum() / total.sum():.3f}" for total in (said, truth)))


def from_a_grid(layout: Layout, motifs: Sequence[Motif], across: int, steps: int) -> tuple[float, list[Pose]]:
    """The paper's start for the same solver: blind copies on a grid, laid again wherever pruning leaves a gap."""
    rng, cell, started = np.random.default_rng(0), layout.frame[2] / across, time.perf_counter()
    best = math.inf, 0.0, list[Pose]()
    for step in range(steps):
        if step % 6 == 0:
            unexplained = layout.figure() & ~layout.explained()
            for place in np.ndindex(across, across):
                x, y = centre = (np.array(place) + rng.uniform(0.2, 0.8, 2)) * cell
                if unexplained[int(y), int(x)]:
                    angle = rng.uniform(0, math.tau)
                    rivals = [
                        Pose(m, affine(turned(angle, flip) * 1.15 * cell, centre))
                        for m in motifs
                        for flip in (False, True)
                    ]
                    layout.instances.insert(0, Instance(rivals[0], dict.fromkeys(rivals, 0.0)))
        solver.step(layout, motifs)
        if step % 6 == 5:
            solver.prune(layout, most_error=0.6)
        if (error := float(pixel_costs(layout.image(), layout.target).mean())) < 0.99 * best[0]:
            best = error, time.perf_counter() - started, [instance.pose for instance in layout.instances]
    return best[1:]


def starts(ornament: Ornament) -> None:
    """One row. Both starts are told which motifs are present, and the grid how many copies there are."""
    motifs, image = list(dict.fromkeys(ornament.motifs)), drawn_by_resvg(ornament) / np.float32(255)
    layout = Layout(image)
    _, ours = timed(lambda: list(solve(layout, motifs)))
    theirs, poses = from_a_grid(Layout(image), motifs, math.isqrt(len(ornament.motifs)), 60)
    right = (int(score(ornament, found)[1]) for found in ([each.pose for each in layout.instances], poses))
    row(len(ornament.motifs), next(right), ours, next(right), theirs, theirs / ours)


def main(
    data: Data,
    scenes: int = 20,
    part: Annotated[
        list[str] | None, typer.Option(help="library, repainted, none, filter, grid or large. May be repeated.")
    ] = None,
) -> None:
    """Warm, at 512 px, on scenes drawn by resvg."""
    parts, emoji = part or ["library", "repainted", "none", "filter", "grid", "large"], read_pictures(data / "motifs")
    built_in, own = (
        [sample(m, np.random.default_rng(FIRST_SEED + n)) for n in range(10 * scenes)]
        for m in (library(), motifs_from(emoji))
    )
    design_of(as_picture(drawn_by_resvg(own[-1])))
    if "library" in parts:
        row("Scenes", "Copies right", "Spurious", "Order right", "Median dB", "Least dB", "Mean s", "Slowest")
        for photograph, suffix in ((False, ""), (True, ", photographed")):
            recovery(f"built-in{suffix}", [(ornament, None) for ornament in built_in[:scenes]], photograph)
            recovery(f"80 of the user's own{suffix}", [(ornament, emoji) for ornament in own[:scenes]], photograph)
        recovery("pile of look-alikes", [pile(np.random.default_rng(FIRST_SEED + n))[::-1] for n in range(3)])
    if "repainted" in parts:
        repainting("built-in, repainted", [(ornament, None) for ornament in built_in[:scenes]])
        given = [
            [picture for picture in emoji if Path(picture.name).stem in {m.id for m in o.motifs}] for o in own[:scenes]
        ]
        repainting("the user's own, repainted", list(zip(own, given, strict=False)))
    if "large" in parts:
        recovery("2,048 px", [(sample(library(), np.random.default_rng(FIRST_SEED + 1), 2048, 500), None)])
    if "none" in parts:
        row("Pictures", "Met", "Plain traces", "Median gain, dB", "Median times smaller", "Mean s", "Slowest")
        without_library("scenes of unknown motifs", [as_picture(drawn_by_resvg(ornament)) for ornament in own[:scenes]])
        without_library(
            "designers' patterns", [at_size(file) for file in sorted(Path(data, "patterns").glob("*.svg"))[1::2]]
        )
    if "filter" in parts:
        row("Method", "Precision", "Recall")
        filtering(built_in)
    if "grid" in parts:
        row("Copies", "Right, from matches", "Seconds", "Right, from a grid", "Seconds to its best", "Ratio")
        for ornament in built_in[:3]:
            starts(ornament)


if __name__ == "__main__":
    typer.run(main)

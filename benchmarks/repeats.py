"""Repeats in real scans, in designers' patterns, and in phone photos of both."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

import limner
from benchmarks.common import Data, decoded, row, timed
from benchmarks.pattern_photos import phone_photo
from core.media import encode
from core.media.picture import read_picture, read_pictures
from core.media.pixels import lab, on_white, paper_rgb, psnr, resized, straight, with_area
from core.pattern.repeat.compare import mapped
from core.pattern.repeat.find import find_repeat, find_rosette
from core.system.arrays import Floats, Pixels

SHIFTS = {
    "flowers": [(0, 566)],
    "marigold": [(366, 0), (0, 366)],
    "peacock-and-dragon": [(402, 0), (0, 538)],
    "pimpernel": [(0, 486)],
    "snakeshead": [(180, 0), (0, 234)],
    "st-james-palace": [(0, 864)],
    "strawberry-thief": [(362, 0), (0, 400)],
    "trellis-design": [(0, 770)],
    "trellis-green": [(382, 0), (0, 380)],
    "tulip": [(221, 0), (0, 508)],
    "vine": [(0, 231)],
}
"""Model-labelled. The other ornaments have none."""
_TOLERANCE, _CELL = 0.04, 240

Judge = Callable[[Floats], bool]
"""Whether shifts (N, 2) are the right ones."""
Case = tuple[str, Pixels, Judge]


def ornaments(data: Path) -> Iterator[tuple[bool, Case]]:
    """With whether each has a repeat."""

    def judge(true: Floats, found: Floats) -> bool:
        gaps = (np.linalg.norm(np.abs(found) - shift, axis=1).min() / np.linalg.norm(shift) for shift in true)
        return len(found) == len(true) and all(gap < _TOLERANCE for gap in gaps)

    for file in sorted((data / "ornaments").iterdir()):
        true = np.array(SHIFTS.get(file.stem, []))
        yield file.stem in SHIFTS, (file.stem, paper_rgb(read_picture(file).pixels()), partial(judge, true))


def patterns(files: Sequence[Path]) -> Iterator[Case]:
    """The truth is every shift under which the designer's cell matches itself."""
    for file in files:
        sizes = re.search(r"<pattern[^>]*width='(.*?)' height='(.*?)'[^>]*scale\((.*?)\)", file.read_text())
        assert sizes is not None
        picture, cell = read_picture(file), np.array([float(sizes[1]), float(sizes[2])]) * float(sizes[3])
        # Drawn so that the cell is a whole number of pixels, which resvg needs.
        one = paper_rgb(picture.pixels(tuple(np.rint(picture.size * (_CELL / cell)).astype(int))))[:_CELL, :_CELL]
        soft = cv2.GaussianBlur(np.tile(lab(one), (3, 3, 1)), (0, 0), 2)[_CELL:-_CELL, _CELL:-_CELL]
        like = np.fft.irfft2(np.square(np.abs(np.fft.rfft2(soft - soft.mean((0, 1)), axes=(0, 1)))).sum(-1))
        drawn = np.rint(cell) * 4
        pixels = resized(
            np.tile(resized(one, tuple(drawn.astype(int))), (*np.ceil(2048 / drawn[::-1]).astype(int), 1))[
                :2048, :2048
            ],
            (512, 512),
        )
        yield file.stem, pixels, partial(_fits_cell, like > 0.99 * like[0, 0], np.rint(cell))


def _fits_cell(valid: Floats, cell: Floats, found: Floats) -> bool:
    if len(found) != 2:
        return False
    shifts = np.argwhere(valid)[:, ::-1] / _CELL
    gaps = np.linalg.norm(((found[:, None] / cell - shifts + 0.5) % 1 - 0.5) * cell, axis=-1).min(1)
    _, _, stats, middles = cv2.connectedComponentsWithStats(np.tile(valid, (3, 3)).view(np.uint8))
    is_striped = stats[1:, 2:4].max() > _CELL
    cells = (((middles[1:] + 3) // _CELL) == 1).all(1).sum()
    is_smallest = is_striped or abs(np.linalg.det(found)) < 1.3 * cell.prod() / cells
    return bool(is_smallest and (gaps < 1 + _TOLERANCE * np.linalg.norm(found, axis=1)).all())


def found_in(pixels: Pixels, to_design: Floats) -> Floats:
    """The shifts, as they lie in the design that was photographed."""
    if (repeat := find_repeat(np.dstack([pixels / np.float32(255), np.ones_like(pixels[..., 0])]))) is None:
        return np.zeros((0, 2))
    middle = repeat.frame.mean(0)
    ends = [mapped(to_design, repeat.sheet.in_picture(middle + way * repeat.group.shifts.T)) for way in (0.5, -0.5)]
    return ends[0] - ends[1]


def rightness(title: str, cases: Sequence[Case], photos: int, seed: int) -> None:
    """A row for the pictures as they are, and one for photos of them."""
    shots = [
        (name, phone_photo(pixels, np.random.default_rng([seed, number, shot])), judge)
        for number, (name, pixels, judge) in enumerate(cases)
        for shot in range(photos)
    ]
    for label, trials in (
        (title, [(name, pixels, np.eye(3), judge) for name, pixels, judge in cases]),
        ("Photos of them", [(name, photo.pixels, photo.to_design, judge) for name, photo, judge in shots]),
    ):
        wrong = [name for name, pixels, to_design, judge in trials if not judge(found_in(pixels, to_design))]
        row(label, f"{len(trials) - len(wrong)} of {len(trials)}", ", ".join(wrong))


def faithfulness(file: Path) -> None:
    """One row: the repeat against the registered scan, beside a plain trace of that with ten times the bytes."""
    image = read_picture(file).floats()
    if (repeat := find_repeat(image) or find_rosette(image)) is None:
        return
    result, seconds = timed(lambda: limner.pattern(file))
    height, width = image.shape[:2]
    # Margins and selvedges are left out, as the repeat leaves them out.
    inner, scan = (
        np.s_[height // 10 : -height // 10, width // 10 : -width // 10],
        repeat.sheet.read(np.eye(3), (width, height))[0].clip(0, 1),
    )
    source, size = encode.png(straight(scan)), len(result.encode("svg"))
    paths = 2000
    for _ in range(2):
        plain = limner.trace(source, paths=paths)
        paths = int(np.clip(paths * 10 * size / len(plain.encode("svg")), 1, 50_000))
    plain = limner.trace(source, paths=paths)
    ours, theirs = (psnr(decoded(each.encode("png"))[inner], on_white(scan)[inner]) for each in (result, plain))
    row(file.stem, len(result.facts.inks), size // 1000, ours, len(plain.encode("svg")) // 1000, theirs, seconds)


def main(
    data: Data,
    part: Annotated[list[str] | None, typer.Option(help="scans, patterns, fit or time. May be repeated.")] = None,
    tuning: Annotated[bool, typer.Option(help="Use the patterns and the photos that the search was tuned on.")] = False,
) -> None:
    """Warm."""
    parts, seed = part or ["scans", "patterns", "fit", "time"], int(not tuning)
    row("Pictures", "Right", "Wrong")
    if "scans" in parts:
        for title, repeats in (("Scans that repeat", True), ("Scans that do not", False)):
            rightness(title, [case for has, case in ornaments(data) if has == repeats], 3, seed)
    if "patterns" in parts:
        rightness("Designers' patterns", list(patterns(sorted((data / "patterns").glob("*.svg"))[seed::2])), 1, seed)
    if "fit" in parts:
        row("Scan", "Inks", "kB", "dB", "Plain trace, kB", "dB", "Seconds")
        for file in sorted((data / "ornaments").iterdir()):
            faithfulness(file)
    if "time" in parts:
        row("At 4 megapixels", "Seconds", "Result")
        for folder in ("manga", "photos", "ornaments"):
            for picture in read_pictures(data / folder)[1:12:5]:
                pixels = picture.pixels(with_area(*picture.size, 4e6))
                result, seconds = timed(partial(limner.pattern, pixels))
                row(picture.name, seconds, result.summary)


if __name__ == "__main__":
    typer.run(main)

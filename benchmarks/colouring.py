"""`colorize` on real pages, at the model-labelled points of `manga_points.csv`: skin, paper, and named things."""

import contextlib
import csv
import io
import itertools
import re
import resource
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import cv2
import numpy as np
import typer
from PIL import Image
from skimage.color import deltaE_ciede2000

import limner
from benchmarks.common import Data, decoded, row, timed
from core.catalog import BY_NAME
from core.manga import perceive, study
from core.media import encode
from core.media.picture import read_picture
from core.media.pixels import lab, to_bytes
from core.request import Request
from core.system.arrays import Floats
from core.system.recent import Recent
from core.tool import Memory, Result, result_of

TUNED_ON = ("blackjack", "balloon-dream", "rasetugari")
_MARKS = [(200, 40, 60), (30, 110, 200), (240, 200, 40), (60, 160, 90), (150, 70, 190), (240, 130, 30), (40, 190, 200)]
_SKIN = lab(np.array([[(252, 220, 194)]], np.uint8))[0] + np.linspace(0, 0.6, 30)[:, None] * (-55, 14, 22)


@dataclass(frozen=True)
class Labelled:
    """A page, and its points by their labels."""

    file: Path
    points: dict[str, list[tuple[int, int]]]

    @property
    def story(self) -> str:
        """Within one, a thing's name means the same on every page."""
        return self.file.stem.rpartition("-")[0]

    @property
    def things(self) -> list[str]:
        """Each has a point in every panel that shows it."""
        return sorted(self.points.keys() - {"skin", "paper"})

    def coloured(self, memory: Memory | None = None, marks: dict[str, Any] | None = None) -> "Coloured":
        """With a dab on the first point of each thing in `marks`."""
        hints = np.zeros((*Image.open(self.file).size[::-1], 4), np.uint8)
        for name, colour in (marks or {}).items():
            cv2.circle(hints, self.points[name][0], len(hints) // 250, (*colour, 255), -1)
        request = Request.of(BY_NAME["colorize"], self.file, {"hints": hints if marks else None})
        return Coloured(self, result_of(Request(request.tool, request.work, memory=memory).run()))


class Coloured:
    """A result's layers."""

    def __init__(self, page: Labelled, result: Result[Any]) -> None:
        archive, self._page = zipfile.ZipFile(io.BytesIO(result.encode("ora"))), page
        self.flats, self.shading = (decoded(archive.read(f"data/{name}.png")) for name in ("flats", "shading"))

    def at(self, name: str, shaded: bool = False) -> Floats:
        """CIELAB at each of a label's points."""
        x, y = np.reshape(self._page.points.get(name, []), (-1, 2)).T.astype(int)
        return lab((self.flats[y, x] * (self.shading[y, x] if shaded else 1))[None])[0] if len(x) else np.zeros((0, 3))


def labelled(data: Path) -> list[Labelled]:
    """In their stories' order."""
    pages: defaultdict[Path, defaultdict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for name, x, y, label in csv.reader(Path(__file__).with_name("manga_points.csv").read_text().splitlines()):
        width, height = Image.open(file := data / "manga" / f"{name}.jpg").size
        pages[file][label].append((int(float(x) * width), int(float(y) * height)))
    return [Labelled(file, dict(points)) for file, points in pages.items()]


def _same(first: Floats, second: Floats) -> Any:
    return deltaE_ciede2000(*np.broadcast_arrays(first, second)) < 3


def scores(pages: Sequence[Labelled]) -> dict[str, list[bool]]:
    """Each measure's trials."""
    trials: defaultdict[str, list[bool]] = defaultdict(list)
    for _, story in itertools.groupby(pages, lambda page: page.story):
        memory, carried = Memory(), dict[str, Floats]()
        for number, page in enumerate(story):
            plain, marks = page.coloured(), dict(zip(page.things, _MARKS, strict=False))
            trials["Skin is skin"] += [_same(each, _SKIN).any() for each in plain.at("skin")]
            trials["Paper is white"] += list(plain.at("paper", shaded=True)[:, 0] > 98.5)
            points = [(name, colour) for name in page.things for colour in plain.at(name)]
            trials["Hair and clothes are not skin"] += [not _same(colour, _SKIN).any() for _, colour in points]
            for (first, a), (second, b) in itertools.combinations(points, 2):
                trials["One colour across panels" if first == second else "Two things differ"].append(
                    _same(a, b) == (first == second)
                )
            marked = page.coloured(None if number else memory, marks)
            wanted = {name: lab(np.array([[colour]], np.uint8))[0, 0] for name, colour in marks.items()}
            for name in marks:
                trials["A mark's flat is its colour"].append(_same(marked.at(name)[0], wanted[name]))
                trials["and with its shading"].append(_same(marked.at(name, shaded=True)[0], wanted[name]))
                trials["It reaches other panels"] += list(_same(marked.at(name)[1:], wanted[name]))
            for name in ("skin", "paper"):
                trials["Skin and paper are unchanged"] += list(_same(marked.at(name), plain.at(name)))
            if number:
                later = page.coloured(memory)
                trials["It reaches other pages"] += [each for n in carried for each in _same(later.at(n), carried[n])]
            else:
                carried = wanted
    return trials


@contextlib.contextmanager
def _without_dino() -> Iterator[None]:
    """A plain stand-in: everything is clothes, and things are alike if their greys are."""

    def by_grey(grey: Floats, _: Path) -> perceive.Perception:
        soft = cv2.medianBlur(to_bytes(grey[::4, ::4]), 7)[..., None] / np.float32(255)
        embedding = np.exp(-np.square((soft - np.linspace(0, 1, 32, dtype=np.float32)) / 0.07)) / 1.65
        parts = np.where(soft > 0.97, np.eye(10, dtype=np.float32)[3] * 0.7, np.eye(10, dtype=np.float32)[5])
        return perceive.Perception(parts, np.ones((*soft.shape[:2], 43), np.float32), embedding)

    with mock.patch.object(study, "perceive", by_grey), mock.patch.object(study, "_studies", Recent(3)):
        yield


def referred(files: Sequence[Path]) -> Iterator[tuple[float, ...]]:
    """A comic's page in plain dots, coloured from its episode's next page and in other ways: errors in a and b."""
    for _, episode in itertools.groupby(files, lambda file: re.sub(r"p\d+$", "", file.stem)):
        for file, other in itertools.pairwise(episode):
            toned = limner.screen(file, tones="dots", skin="toned").encode("png")
            truth, reference = (
                lab(cv2.blur(read_picture(each).on_paper(), (9, 9)))[::4, ::4] for each in (file, other)
            )
            ours, alone = (
                lab(cv2.blur(decoded(limner.colorize(toned, reference=each).encode("png")), (9, 9)))[::4, ::4]
                for each in (other, None)
            )
            colours = reference.reshape(-1, 3)
            by_tone = np.array(
                [colours[np.abs(colours[:, 0] - light).argsort()[:2000]].mean(0) for light in range(0, 101, 5)]
            )
            guesses = ours, alone, by_tone[np.rint(truth[..., 0] / 5).astype(int)], 0 * truth
            yield tuple(float(np.linalg.norm((guess - truth)[..., 1:], axis=-1).mean()) for guess in guesses)


def timings(file: Path) -> None:
    """Warm, to PNG."""
    page = np.asarray(Image.open(file).convert("L"))
    limner.colorize(page[::-1].copy())
    row("1,414 x 2,000 px, s", timed(lambda: limner.colorize(file).encode("png"))[1])
    row("Peak memory, GB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6)
    hints = encode.png(cv2.circle(np.zeros((*page.shape, 4), np.uint8), (700, 600), 9, (200, 30, 30, 255), -1))
    row("A mark, to the picture that is shown, s", timed(lambda: limner.colorize(file, hints=hints).view(), 3)[1])
    Image.fromarray(cv2.resize(page, (6071, 8598), interpolation=cv2.INTER_CUBIC) > 127).save(
        large := io.BytesIO(), "PNG"
    )
    row("B4 at 600 dpi, s", timed(lambda: limner.colorize(large.getvalue()).encode("png"))[1])


def main(
    data: Data,
    part: Annotated[
        list[str] | None, typer.Option(help="time, tuned, unseen, plain or reference. May be repeated.")
    ] = None,
) -> None:
    """The stories in `TUNED_ON` were looked at while the tool was made, and the others were not."""
    parts, pages = part or ["time", "tuned", "unseen", "plain", "reference"], labelled(data)
    if "time" in parts:
        timings(pages[0].file)
    for name in (name for name in ("tuned", "unseen", "plain") if name in parts):
        with _without_dino() if name == "plain" else contextlib.nullcontext():
            for measure, trials in scores([p for p in pages if (p.story in TUNED_ON) == (name == "tuned")]).items():
                row(name, measure, f"{np.mean(trials):.1%} of {len(trials)}")
    if "reference" in parts:
        errors = np.array(list(referred(sorted((data / "comics/test").iterdir()))))
        row("Pages", "With the reference", "Without", "The reference's colour of the same lightness", "Grey")
        row(len(errors), *errors.mean(0))


if __name__ == "__main__":
    typer.run(main)

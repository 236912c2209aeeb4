"""`screen` on the test splits, `retone` on real pages, and what the ScreenVAE earns."""

import contextlib
import io
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import cv2
import numpy as np
import typer
from PIL import Image
from scipy import ndimage

from benchmarks.common import Data, row, timed
from benchmarks.manga_truth import Truth, fine_energy, rhythm
from core.manga import page as page_module
from core.manga.retone import retone
from core.manga.screen import screen
from core.manga.screens import WEAVES
from core.manga.spec import RetoneOptions, ScreenOptions
from core.media.picture import Picture, read_picture
from core.media.pixels import lab, to_bytes
from core.system.arrays import Floats, Pixels
from core.tool import Frames, result_of

_BLUR = 4


def _picture(pixels: Pixels) -> Picture:
    return Picture("picture", Image.fromarray(pixels).convert("RGBA"))


def _made(frames: Frames) -> Picture:
    return Picture("result", Image.open(io.BytesIO(result_of(frames).encoders["png"]())).convert("RGBA"))


def _blurred(rgb: Pixels) -> Floats:
    return cv2.GaussianBlur(rgb / np.float32(255), (0, 0), _BLUR)


def correlation(file: Path) -> float:
    """Of the screened page with the art's lightness."""
    art = read_picture(file)
    lightness = cv2.GaussianBlur(lab(art.on_paper())[..., 0], (0, 0), _BLUR)
    toned = _blurred(_made(screen(art, ScreenOptions(skin="toned"))).on_paper())[..., 0]
    return float(np.corrcoef(lightness.ravel(), toned.ravel())[0, 1])


def real_page(file: Path) -> list[float]:
    """Of `--flat`: fine energy left and lines kept. Of decoding: the regions that keep their density and kind."""
    page = read_picture(file)
    grey = page.on_paper()[..., 0]
    truth = Truth.of(grey)
    flat, again = (_made(retone(page, RetoneOptions(flat=flat))).on_paper()[..., 0] for flat in (True, False))
    drift = np.abs([again[box].mean() - grey[box].mean() for box in truth.patches]) / 255
    same = [rhythm(again[box]) == rhythm(grey[box]) for box in truth.patches]
    energy = fine_energy(flat)[truth.tone].sum() / fine_energy(grey)[truth.tone].sum()
    return [energy, (flat[truth.lines] < 128).mean(), (drift <= 0.03).mean(), float(np.mean(same)), len(drift)]


def _plain_encoder(darkness: Floats) -> tuple[Pixels, Pixels, Pixels, Floats]:
    """Lines are what is dark, and too long to be a dot; density is a blur of the rest; all tone is dots."""
    labels, _ = ndimage.label(darkness > 0.6)
    lines = darkness * cv2.dilate(np.uint8((np.bincount(labels.ravel()) > 30)[labels] & (labels > 0)), None)
    density = cv2.GaussianBlur(darkness - lines, (0, 0), 2.5) / (cv2.GaussianBlur(1 - lines, (0, 0), 2.5) + 0.01)
    votes = np.zeros((*darkness[::4, ::4].shape, len(WEAVES)), np.uint8)
    votes[..., 0] = 255
    return to_bytes(lines), to_bytes(density[::2, ::2]), votes, np.zeros(votes.shape[:2], np.float32)


def _without(network: str) -> contextlib.AbstractContextManager[Any]:
    return mock.patch.object(page_module, "_encode", _plain_encoder) if network else contextlib.nullcontext()


def main(
    data: Data,
    split: str = "test",
    every: Annotated[int, typer.Option(help="Take one picture in this many.")] = 1,
    stand_ins: bool = True,
) -> None:
    """Warm."""
    row("Pictures", "Correlation, mean", "least")
    for name in ("comics", "illustrations"):
        scores = [correlation(file) for file in sorted((data / name / split).iterdir())[::every]]
        row(f"{len(scores)} {name}", float(np.mean(scores)), min(scores))
    pages = sorted((data / "manga").glob("blackjack-*.jpg"))
    row("Without", "Energy left, mean", "most", "Lines kept, mean", "least", "Density kept", "Kind kept", "Regions")
    for network in ("", "ScreenVAE")[: 1 + stand_ins]:
        with _without(network):
            energy, lines, density, kind, count = np.array([real_page(file) for file in pages]).T
        shares = (float(np.average(each, weights=count)) for each in (density, kind))
        row(network, energy.mean(), energy.max(), lines.mean(), lines.min(), *shares, int(count.sum()))
    page = read_picture(pages[0])
    art = _picture(read_picture(next((data / "comics" / split).iterdir())).on_paper(page.size))
    row("screen, s", timed(lambda: result_of(screen(art, ScreenOptions())).encoders["png"](), 3)[1])
    row("retone, s", timed(lambda: result_of(retone(page, RetoneOptions())).encoders["png"](), 3)[1])


if __name__ == "__main__":
    typer.run(main)

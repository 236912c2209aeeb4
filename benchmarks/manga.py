"""The manga tools: the round trip on the test splits, real pages, and what each network earns."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import cv2
import numpy as np
import typer
from PIL import Image
from scipy import ndimage
from skimage.color import deltaE_ciede2000

from benchmarks.common import Data, row, timed
from benchmarks.manga_truth import Truth, fine_energy, rhythm
from core.manga import colorize as colorize_module
from core.manga import page as page_module
from core.manga import palette
from core.manga.colorize import colorize
from core.manga.retone import retone
from core.manga.screen import screen
from core.manga.screens import WEAVES
from core.manga.spec import ColorizeOptions, RetoneOptions, ScreenOptions
from core.manga.swatches import SWATCHES
from core.media.picture import Picture, read_picture
from core.media.pixels import fitted, lab, to_bytes
from core.system.arrays import Floats, Pixels
from core.tool import Frames, result_of

_BLUR, _DOTS, _DOT_RADIUS, _REFERENCE_SIDE = 4, 100, 4, 256


def _picture(pixels: Pixels) -> Picture:
    return Picture("picture", Image.fromarray(pixels).convert("RGBA"))


def _made(frames: Frames) -> Picture:
    return Picture("result", Image.open(io.BytesIO(result_of(frames).encoders["png"]())).convert("RGBA"))


def _blurred(rgb: Pixels) -> Floats:
    return cv2.GaussianBlur(rgb / np.float32(255), (0, 0), _BLUR)


def round_trip(file: Path, tones: Any) -> list[float]:
    """The screen's correlation with lightness; and the errors with hints, a reference and neither, over grey's."""
    art, rng = read_picture(file), np.random.default_rng(0)
    rgb, toned = art.on_paper(), _made(screen(art, ScreenOptions(tones=tones)))
    hints = np.zeros((*rgb.shape[:2], 4), np.uint8)
    for x, y in rng.integers(art.size, size=(_DOTS, 2)).tolist():
        cv2.circle(hints, (x, y), _DOT_RADIUS, (*rgb[y, x].tolist(), 255), -1)
    reference = _picture(art.on_paper(fitted(*art.size, _REFERENCE_SIDE))[:, ::-1])
    truth = lab(_blurred(rgb)[::4, ::4])

    def error(picture: Picture) -> float:
        return float(deltaE_ciede2000(truth, lab(_blurred(picture.on_paper())[::4, ::4])).mean())

    grey = error(_picture(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)))
    lightness = cv2.GaussianBlur(lab(rgb)[..., 0], (0, 0), _BLUR)
    steered: list[dict[str, Any]] = [{"hints": _picture(hints)}, {"reference": reference}, {}]
    errors = [error(_made(colorize(toned, ColorizeOptions(), **inputs))) for inputs in steered]
    return [np.corrcoef(lightness.ravel(), _blurred(toned.on_paper())[..., 0].ravel())[0, 1], grey, *errors]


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


@contextlib.contextmanager
def _without(network: str) -> Iterator[None]:
    def no_beliefs(areas: Any, style: Floats) -> tuple[Floats, Floats]:
        return np.zeros((len(areas.votes), len(SWATCHES))), np.full((4, 4), 0.1, np.float32)

    with contextlib.ExitStack() as stack:
        if network == "ScreenVAE":
            stack.enter_context(mock.patch.object(page_module, "_encode", _plain_encoder))
        if network == "translators":
            stack.enter_context(mock.patch.object(colorize_module, "predict_colours", no_beliefs))
            no_liking = lambda colour: np.zeros((colour[..., 0].size, len(WEAVES)))  # noqa: E731
            stack.enter_context(mock.patch.object(palette, "_weave_odds", no_liking))
        yield


def main(
    data: Data,
    split: str = "test",
    every: Annotated[int, typer.Option(help="Take one picture in this many.")] = 1,
    stand_ins: bool = True,
) -> None:
    """Errors are sums over the pictures, divided by the same sum for the grey copies."""
    row("Pictures", "Tones", "Without", "Correlation, mean", "least", "100 hints", "Reference", "Automatic")
    cases = [("mixed", "", 1), ("dots", "", 6)] + [
        ("mixed", name, 6) for name in ("", "ScreenVAE", "translators")
    ] * stand_ins
    for name in ("comics", "illustrations"):
        for tones, network, thinning in cases:
            with _without(network):
                files = sorted((data / name / split).iterdir())[:: every * thinning]
                scores = np.array([round_trip(file, tones) for file in files])
            ratios = scores[:, 2:].sum(0) / scores[:, 1].sum()
            row(f"{len(files)} {name}", tones, network, scores[:, 0].mean(), scores[:, 0].min(), *ratios)
    pages = sorted((data / "manga").glob("*.jpg"))
    row("Without", "Energy left, mean", "most", "Lines kept, mean", "least", "Density kept", "Kind kept", "Regions")
    for network in ("", "ScreenVAE")[: 1 + stand_ins]:
        with _without(network):
            energy, lines, density, kind, count = np.array([real_page(file) for file in pages]).T
        shares = (float(np.average(each, weights=count)) for each in (density, kind))
        row(network, energy.mean(), energy.max(), lines.mean(), lines.min(), *shares, int(count.sum()))
    page = read_picture(pages[0])
    art = _picture(read_picture(next((data / "comics" / split).iterdir())).on_paper(page.size))
    row("screen, s", timed(lambda: result_of(screen(art, ScreenOptions())).encoders["png"](), 3)[1])
    row("colorize, s", timed(lambda: result_of(colorize(page, ColorizeOptions())).encoders["png"](), 3)[1])
    row("retone, s", timed(lambda: result_of(retone(page, RetoneOptions())).encoders["png"](), 3)[1])


if __name__ == "__main__":
    typer.run(main)

"""The garment tool on the test split and on people's doodles, beside photos' drapes and a silhouette filled flat."""

from typing import Annotated, Any
from unittest import mock

import cv2
import numpy as np
import typer
from PIL import Image
from scipy import ndimage
from skimage.color import deltaE_ciede2000

from benchmarks.common import Data, row, timed
from benchmarks.metrics import inception_features, realism
from core.errors import LimnerError
from core.garment.run import garment
from core.garment.spec import COLOURWAYS, GarmentOptions
from core.media.picture import Picture, read_picture
from core.media.pixels import css_colour, hex_colour, lab, paper_rgb
from core.system.arrays import Bools, Pixels
from core.tool import result_of
from training.garment import photos, sketches
from training.garment.pairs import plainness

_PLAIN, _SPARSE_LINES = 0.8, 5


def _sewn(sketch: Picture, **options: Any) -> Pixels:
    return result_of(garment(sketch, GarmentOptions(transparent=True, **options))).view()


def _as_picture(ink: Pixels) -> Picture:
    return Picture("sketch", Image.fromarray(255 - ink).convert("RGBA"))


def _overlap(found: Bools, truth: Bools, ink: Pixels) -> float:
    return float((found & truth)[ink == 0].sum() / (found | truth)[ink == 0].sum())


def _flood_filled(ink: Pixels) -> Bools:
    """The plain stand-in for the silhouette: close small gaps, and fill."""
    return ndimage.binary_erosion(ndimage.binary_fill_holes(ndimage.binary_dilation(ink, iterations=3)), iterations=3)


def _is_solid(mask: Bools, ink: Bools) -> bool:
    """One piece with no hole, that fills most of the drawing's hull and reaches most of its lines."""
    hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(ink.view(np.uint8))))
    reached = ndimage.binary_dilation(mask, iterations=8)[ink].mean()
    whole = ndimage.label(mask)[1] == 1 and np.array_equal(ndimage.binary_fill_holes(mask), mask)
    return bool(whole and mask.sum() > 0.4 * hull and reached > 0.8)


def _realism(real: list[Pixels], made: dict[str, list[Pixels]]) -> None:
    truth = inception_features([picture / np.float32(255) for picture in real])
    row(f"{len(real)} plain garments", "KID", "FID")
    for name, pictures in made.items():
        row(name, *realism(truth, inception_features([picture / np.float32(255) for picture in pictures])))


def main(data: Data, split: str = "test", every: Annotated[int, typer.Option(help="One in this many.")] = 1) -> None:
    """A sparse sketch is the outline and the five most telling lines."""
    rng, plain = np.random.default_rng(0), plainness(data / "garments")
    overlaps, real, made = [], [], dict[str, list[Pixels]](Limner=[], Drapes=[], Flat=[])
    for number, file in enumerate(sorted((data / "garments" / split).iterdir())[::every]):
        rgb, mask = photos.cut_out(file)
        outline, lines = sketches.outline_of(mask), photos.analyse(rgb, mask).lines[:_SPARSE_LINES]
        inks = [sketches.drawn(sketches.with_gaps(rng, outline, share, 3) + lines) for share in (0, 0.15)]
        colour = np.median(rgb[mask], axis=0)
        results = [_sewn(_as_picture(ink), color=hex_colour(colour / 255), seed=number) for ink in inks]
        found = [*(result[..., 3] > 127 for result in results), *map(_flood_filled, inks)]
        overlaps.append([_overlap(each, mask, ink) for each, ink in zip(found, inks * 2, strict=True)])
        if plain.get(file, 0) >= _PLAIN:
            real.append(paper_rgb(np.dstack([rgb, cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.5)])))
            made["Limner"].append(paper_rgb(results[0]))
            with mock.patch("core.models.registry.last_trained", return_value="garment"):
                made["Drapes"].append(
                    paper_rgb(_sewn(_as_picture(inks[0]), color=hex_colour(colour / 255), seed=number))
                )
            made["Flat"].append(
                (np.where(mask[..., None], colour, 255) * (1 - inks[0][..., None] / 255)).astype(np.uint8)
            )
    row(f"IoU of {len(overlaps)}", "Whole", "15% erased", "Flood fill, whole", "Flood fill, erased")
    row("mean", *np.mean(overlaps, axis=0).tolist())
    doodles = [read_picture(file) for file in sorted((data / "sketches").glob("*.png"))]
    _doodles(doodles)
    _realism(real, made)
    row("512 px, s", timed(lambda: result_of(garment(doodles[1], GarmentOptions())).encoders["png"](), 9)[1])


def _doodles(doodles: list[Picture]) -> None:
    solid, errors = [], []
    for seed, doodle in enumerate(doodles):
        colour, ink = ("white", "black", *COLOURWAYS)[seed % 10], doodle.on_paper()[..., 0] < 128
        try:
            photo = _sewn(doodle, color=colour, seed=seed)
        except LimnerError:
            solid.append((False, False))
            continue
        solid.append((_is_solid(photo[..., 3] > 127, ink), _is_solid(_flood_filled(ink.view(np.uint8)), ink)))
        median = np.median(lab(photo[..., :3])[photo[..., 3] == 255], axis=0)
        errors.append(deltaE_ciede2000(median, lab(css_colour(colour)[None, None, :3])[0, 0]))
    row(f"Solid, of {len(doodles)} doodles", *np.sum(solid, axis=0).tolist())
    row("Colour error, mean and most", float(np.mean(errors)), float(np.max(errors)))


if __name__ == "__main__":
    typer.run(main)

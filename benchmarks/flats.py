"""`garment` on real technical flats: whether the photo is the garment that was drawn."""

import io
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image
from scipy import ndimage
from skimage.morphology import skeletonize

import limner
from benchmarks.common import Data, contact_sheet, row, timed
from core.media import encode
from core.media.picture import read_picture
from core.media.pixels import lab, paper_rgb
from core.system.arrays import Pixels
from core.tool import EXAMPLES

BUTTONS = {
    "ashley": 1,
    "carlita": 6,
    "charlie": 1,
    "cornelius": 1,
    "devon": 7,
    "jett": 7,
    "percy": 6,
    "simon": 8,
    "yuri": 1,
}
"""Model-labelled. The other flats have none."""
_INK, _VISIBLE = 170, 3.0


def truth_to(drawing: Pixels, photo: Pixels) -> tuple[float, float]:
    """The silhouettes' IoU, less the ink; and the share of inner lines that stand out by 3 in L*, within 2 px."""
    ink, cloth = drawing.min(-1) < _INK, photo[..., 3] > 127
    enclosed = ndimage.binary_fill_holes(ndimage.binary_dilation(ink))
    counted = ~ndimage.binary_dilation(ink, iterations=2)
    light = lab(paper_rgb(photo))[..., 0]
    shown = cv2.dilate(np.abs(light - ndimage.median_filter(light, 9)), np.ones((5, 5))) > _VISIBLE
    # The outline, however thick, is no inner line: the IoU measures it.
    to_edge, half_width = (ndimage.distance_transform_edt(each) for each in (enclosed, ink))
    lines = skeletonize(ink) & (to_edge > np.maximum(7, half_width + 3))
    return (enclosed & cloth)[counted].sum() / (enclosed | cloth)[counted].sum(), shown[lines].mean()


def main(data: Data, sheet: Path | None = None) -> None:
    """With the defaults, in a mid blue."""
    pictures, rows = [], []
    row("Flat", "IoU", "Lines that show", "Buttons", "Drawn")
    for file in sorted((data / "flats").glob("*.png")):
        result = limner.garment(file, color="#6d93b8", transparent=True)
        drawing, photo = read_picture(file).on_paper(), np.asarray(Image.open(io.BytesIO(result.encode("png"))))
        scores, buttons = truth_to(drawing, photo), (result.facts.buttons, BUTTONS.get(file.stem, 0))
        row(file.stem, f"{scores[0]:.4f}", scores[1], *buttons)
        rows.append((*scores, buttons[0] == buttons[1]))
        pictures += [drawing / 255, paper_rgb(photo) / 255]
    overlap, lines, right = np.mean(rows, axis=0)
    row("All", f"{overlap:.4f}", lines, round(right * len(rows)), len(rows))
    if sheet:
        sheet.write_bytes(encode.png(contact_sheet(pictures, 8)))
    made = partial(limner.garment, EXAMPLES / "shirt.png")
    row("720 px, to the picture that is shown, s", timed(lambda: made().view(), 7)[1])
    row("2,048 px, to PNG, s", timed(lambda: made(size=2048).encode("png"), 3)[1])


if __name__ == "__main__":
    typer.run(main)

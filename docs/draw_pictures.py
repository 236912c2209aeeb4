"""Makes the pictures in the README and the docs from real results: `python -m docs.draw_pictures`."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from apps.web.picker import EXAMPLES
from benchmarks.common import contact_sheet, result_of
from core.edit.spec import EDIT
from core.garment.spec import GARMENT
from core.manga.spec import COLORIZE
from core.media.picture import read_picture
from core.media.pixels import css_colour, on_white, premultiplied
from core.paint.spec import PAINT
from core.pattern import run
from core.pattern.motif import library
from core.pattern.output.artwork import artwork_of
from core.pattern.spec import PATTERN
from core.system.arrays import Floats
from core.tool import Result, Tool

PICTURES = Path(__file__).parent / "pictures"


def square(picture: Floats) -> Floats:
    """The middle of a landscape picture."""
    margin = (picture.shape[1] - picture.shape[0]) // 2
    return picture[:, margin : margin + picture.shape[0]]


def made(tool: Tool, example: str, **values: Any) -> Result:
    """A tool's result on one of the studio's examples."""
    return result_of(tool.run(EXAMPLES / example, values))


def restyled_medallion() -> Result:
    """With one motif swapped and one recoloured."""
    design = made(PATTERN, "medallion.png").details
    found, jewel = {motif.id: motif for motif in design.counts()}, next(m for m in library() if m.id == "jewel-azurite")
    design = design.swapped(found["flame-jewel-cinnabar"], jewel, artwork_of(jewel))
    return run.result_of(design.recoloured(found["leaf-palmette-malachite"], css_colour("#e0a526")[:3]))


if __name__ == "__main__":
    results = {
        "astronaut.jpg": made(EDIT, "astronaut.jpg", prompt="zombie"),
        "medallion.png": restyled_medallion(),
        "cat.jpg": made(PAINT, "cat.jpg", strokes=900),
        "comic-toned.png": made(COLORIZE, "comic-toned.png", reference=EXAMPLES / "comic.png"),
        "shirt.png": made(GARMENT, "shirt.png", seed=6),
    }
    before = [on_white(read_picture(EXAMPLES / name).floats()) for name in results]
    after = [on_white(premultiplied(np.asarray(Image.fromarray(r.view()).convert("RGBA")))) for r in results.values()]
    PICTURES.mkdir(exist_ok=True)
    Image.fromarray(contact_sheet(map(square, before + after), 5, 360)).save(PICTURES / "gallery.jpg", quality=88)
    motifs = (on_white(motif.picture.floats((200, 200))) for motif in library())
    Image.fromarray(contact_sheet(motifs, 16, 100)).save(PICTURES / "motifs.jpg", quality=90)
    garments = [
        made(GARMENT, "dress.png", fabric=EXAMPLES / "tiles.png", seed=7),
        *(made(GARMENT, f"{name}.png", seed=seed) for seed, name in enumerate(("dress", "trousers", "hoodie"), 7)),
    ]
    Image.fromarray(contact_sheet((r.view() / 255 for r in garments), 4)).save(PICTURES / "garments.jpg", quality=90)

"""Makes the pictures in the README, the docs and the empty tabs from real results: `python -m docs.draw_pictures`."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import limner
from apps.web.layout import STATIC
from benchmarks.common import contact_sheet
from core.media.picture import read_picture
from core.media.pixels import on_white, premultiplied
from core.pattern.motif import library
from core.system.arrays import Floats
from core.tool import EXAMPLES, Result

PICTURES = Path(__file__).parent / "pictures"


def square(picture: Floats) -> Floats:
    """The middle of a landscape picture, or the top of an upright one."""
    margin = max(0, picture.shape[1] - picture.shape[0]) // 2
    return picture[: picture.shape[1], margin : margin + picture.shape[0]]


def pair(example: str, result: Result[Any]) -> list[Floats]:
    """Before and after."""
    after = premultiplied(np.asarray(Image.fromarray(result.view()).convert("RGBA")))
    return [square(on_white(each)) for each in (read_picture(EXAMPLES / example).floats(), after)]


def main() -> None:
    """Each result is given only what its caption in the README says."""
    jobs: dict[str, tuple[str, dict[str, Any]]] = {
        "edit": ("astronaut.jpg", {"prompt": "zombie"}),
        "pattern": ("strawberry-thief.jpg", {"area": "tile"}),
        "paint": ("cat.jpg", {}),
        "screen": ("witches.jpg", {"dpi": 600}),
        "garment": ("jacket.png", {"color": "#7a3247"}),
        "trace": ("logo.jpg", {"recolor": "#e2553d=#2a9d8f"}),
    }
    pairs = {
        name: pair(file, getattr(limner, name)(EXAMPLES / file, **values)) for name, (file, values) in jobs.items()
    }
    shown = [each[side] for side in (0, 1) for each in list(pairs.values())[:5]]
    Image.fromarray(contact_sheet(shown, 5, 360)).save(PICTURES / "gallery.jpg", quality=88)
    for name in ("edit", "trace", "pattern", "paint", "screen"):
        Image.fromarray(contact_sheet(pairs[name], 2, 380)).save(STATIC / "posters" / f"{name}.jpg", quality=82)
    motifs = (on_white(motif.picture.floats((200, 200))) for motif in library())
    Image.fromarray(contact_sheet(motifs, 16, 100)).save(PICTURES / "motifs.jpg", quality=90)
    garments = [
        limner.garment(EXAMPLES / "dress.png", fabric=EXAMPLES / "tiles.png", seed=7),
        *(
            limner.garment(EXAMPLES / f"{name}.png", seed=seed, material=material)  # type: ignore[arg-type]
            for name, material, seed in (("dress", "satin", 7), ("trousers", "denim", 0), ("hoodie", "jersey", 9))
        ),
    ]
    Image.fromarray(contact_sheet((r.view() / 255 for r in garments), 4)).save(PICTURES / "garments.jpg", quality=90)


if __name__ == "__main__":
    main()

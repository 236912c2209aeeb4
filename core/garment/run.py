"""The `garment` tool."""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from PIL import Image

from core.errors import IncompleteError, LimnerError, OptionError
from core.garment import compose, dye
from core.garment.cloth import drape, silhouette
from core.garment.frame import FILL
from core.garment.pieces import Pieces, pieces_of
from core.garment.sketch import FINE, Sketch, read_sketch
from core.garment.spec import GarmentFacts, GarmentOptions
from core.garment.tailor import Cut, cut_of
from core.media import encode
from core.media.picture import Picture
from core.media.pixels import css_colour, fitted, paper_rgb, resized
from core.system.arrays import Floats, Pixels
from core.tool import Frames, Preview, Result

_LARGEST_SQUARE = 2400
_VARIATIONS, _THUMBNAIL_SIDE = 4, 240
_SMALLEST_GARMENT = 0.01


@dataclass(frozen=True)
class Design:
    """All that is the same for every seed."""

    sketch: Sketch
    pieces: Pieces
    cut: Cut
    colour: Floats | None
    fabric: Picture | None
    panels: Floats | None
    options: GarmentOptions

    def photo(self, seed: int, size: tuple[int, int]) -> Pixels:
        """The garment where the sketch has it, on a canvas of that size."""
        zoom = size[0] / self.sketch.size[0] / self.sketch.matrix[0, 0]
        side = max(round(FINE * zoom), 1)
        square = Image.fromarray(self._square(seed, int(np.clip(side, 64, _LARGEST_SQUARE))))
        corner = (-0.5 - self.sketch.matrix[:, 2] + 0.5 * self.sketch.matrix[0, 0]) * zoom
        canvas = Image.new("RGBA", size)
        canvas.paste(square.resize((side, side)), tuple(corner.round().astype(int)))
        return np.asarray(canvas) if self.options.transparent else paper_rgb(np.asarray(canvas))

    def _square(self, seed: int, side: int) -> Pixels:
        rng = np.random.default_rng(seed)
        shading, coverage = drape(self.sketch, self.pieces, rng), self.cut.coverage(side)
        # Neighbouring seeds, which a page shows side by side, never share a colour.
        colour = css_colour(dye.COLOURWAYS[seed % len(dye.COLOURWAYS)]) if self.colour is None else self.colour
        cloth: Floats = colour[None, None, :3].astype(np.float32)
        if self.fabric is not None:
            repeat = FILL * side / 2 * self.options.scale
            cloth = dye.printed(self.fabric, cloth, repeat, shading, self.cut.depth, side)
        if self.panels is not None:
            over = resized(self.panels, (side, side))
            cloth = over[..., :3] + cloth * (1 - over[..., 3:])
        return compose.lit(cloth, compose.light_of(shading, self.pieces.form, self.cut, coverage, rng), coverage)


def garment(
    picture: Picture, options: GarmentOptions, fabric: Picture | None = None, hints: Picture | None = None
) -> Frames:
    """Cut the garment from the sketch, light it, and dye it."""
    colour = None if options.color is None else _colour(options.color)
    sketch = read_sketch(picture)
    yield Preview(0.3, "Cutting the cloth")
    mask = silhouette(sketch)
    if mask.mean() < _SMALLEST_GARMENT:
        raise IncompleteError(f"{picture.name}: these lines enclose no garment yet; draw more of its outline")
    pieces = pieces_of(sketch, mask)
    panels = None if hints is None else dye.panels(pieces, sketch.framed(hints.marks(picture, sketch.size)))
    design = Design(sketch, pieces, cut_of(sketch.lines, mask), colour, fabric, panels, options)
    size = fitted(*picture.size, options.size or max(picture.size))
    photo = cache(lambda size: design.photo(options.seed, size))
    shown = min(size, encode.screen_size(size))
    encoders = {"png": lambda: encode.png(photo(size), picture.canvas.at(size).dpi)}
    seeds = [(options.seed + step) % 2**32 for step in range(1, _VARIATIONS + 1)]
    variations = {f"seed/{seed}": partial(design.photo, seed, fitted(*size, _THUMBNAIL_SIDE)) for seed in seeds}
    summary = f"{size[0]:,} x {size[1]:,} px · seed {options.seed}"
    yield Result(encoders, summary, lambda: photo(shown), GarmentFacts(size=size, seed=options.seed), variations)


def _colour(text: str) -> Floats:
    try:
        return css_colour(text)
    except LimnerError as error:
        raise OptionError("color", str(error)) from None

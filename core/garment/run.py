"""The `garment` tool."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import cv2
import numpy as np
from PIL import Image

from core.errors import IncompleteError, OptionError
from core.garment import dye, flat
from core.garment.cut import Cut, cut_of
from core.garment.folds import folds_of
from core.garment.light import form_of
from core.garment.materials import MATERIALS
from core.garment.photo import Cloth, Square
from core.garment.reading import read
from core.garment.silhouette import silhouette
from core.garment.sketch import View, read_sketch
from core.garment.spec import COLOURWAYS, GarmentFacts, GarmentOptions
from core.media import encode, limits
from core.media.canvas import Canvas, Size
from core.media.formats.layers import Layer
from core.media.picture import Picture
from core.media.pixels import fitted, option_colour, paper_rgb, resized, straight
from core.system.arrays import Floats, Pixels
from core.system.threads import parallel_map
from core.tool import Frames, Preview, Result, counted
from core.vector.svg.write import SvgWriter

_LARGEST_SQUARE = 2600
_VARIATIONS, _THUMBNAIL_SIDE = 4, 240
_SMALLEST_GARMENT = 0.01
_INK = np.array([0.11, 0.1, 0.09], np.float32)


@dataclass(frozen=True)
class _Garment:
    """One view, and all of it that is the same at every size."""

    cut: Cut
    cloth: Cloth
    options: GarmentOptions

    @cached_property
    def light(self) -> tuple[Floats, Floats]:
        """Folds, and form."""
        options, rng = self.options, np.random.default_rng(self.options.seed)
        wrinkles = np.interp(options.folds, (0, 1), (-2.0, 1.2)) + self.cloth.material.wrinkles
        folds, form = parallel_map(
            lambda work: work(),
            [partial(folds_of, self.cut, options.material, wrinkles, rng), partial(form_of, self.cut)],
        )
        return folds * np.float32(np.interp(options.folds, (0, 0.4, 1), (0.35, 0.9, 1.1))), form

    def drawn(self, zoom: float, colours: Sequence[Floats], layered: bool) -> list[list[Pixels]]:
        """For each colour, straight RGBA: the picture, and if `layered` its lines, highlights, shading and cloth."""
        side = int(np.clip(round(len(self.cut.mask) * zoom), 16, _LARGEST_SQUARE))
        is_flat = self.options.style == "flat"
        square = Square(self.cut, self.cloth, side, *(() if is_flat else self.light))
        cover, pictures = square.coverage, []
        for dyed in map(square.dyed, colours):
            lit, lines = (dyed, self._ink(side)) if is_flat else (square.lit(dyed), square.trimmings(dyed))
            picture, where = _with_alpha(lit, cover), np.nonzero(lines[..., 3])
            under = lit[where].clip(0, 1) * cover[where][:, None]
            picture[where] = straight(lines[where] + (1 - lines[where][:, 3:]) * np.column_stack([under, cover[where]]))
            layers = ((lit - dyed) / (1.001 - dyed), lit / (dyed + 1e-3) + (dyed == 0), dyed) if layered else ()
            pictures.append([picture, *[straight(lines)] * layered, *(_with_alpha(each, cover) for each in layers)])
        return pictures

    def _ink(self, side: int) -> Floats:
        own = cv2.dilate(flat.drawn(self.cut).view(np.uint8), None)
        ink = resized((self.cut.view.darkness * own / (0.75 * self.cut.view.pen)).clip(0, 1), (side, side))
        return ink[..., None] * np.append(_INK, np.float32(1))


@dataclass(frozen=True)
class _Sheet:
    """Every view in every colour. Colourways stand in a grid."""

    garments: list[_Garment]
    colours: list[Floats]
    sketch_size: Size
    transparent: bool

    @property
    def grid(self) -> tuple[int, int]:
        """Columns and rows."""
        rows = math.ceil(len(self.colours) / max(3, math.ceil(math.sqrt(len(self.colours)))))
        return math.ceil(len(self.colours) / rows), rows

    def planes(self, size: Size, layered: bool = False) -> list[Pixels]:
        """As `_Garment.drawn`, with each garment where the sketch has it. `size` is one colourway's."""
        zoom, (columns, rows) = size[0] / self.sketch_size[0], self.grid
        planes = [Image.new("RGBA", (columns * size[0], rows * size[1])) for _ in range(1 + 4 * layered)]
        for garment, pictures in zip(
            self.garments, parallel_map(lambda g: g.drawn(zoom, self.colours, layered), self.garments), strict=True
        ):
            side, corner = (
                max(1, round(len(garment.cut.mask) * zoom)),
                np.rint(np.multiply(garment.cut.view.corner, zoom)),
            )
            for number, own in enumerate(pictures):
                for plane, pixels in zip(planes, own, strict=True):
                    cell = Image.new("RGBA", size)
                    cell.paste(Image.fromarray(pixels).resize((side, side)), tuple(corner.astype(int)))
                    plane.alpha_composite(cell, (number % columns * size[0], number // columns * size[1]))
        return list(map(np.asarray, planes))

    def picture(self, size: Size) -> Pixels:
        """On white, unless it is transparent."""
        (pixels,) = self.planes(size)
        return pixels if self.transparent else paper_rgb(pixels)

    def psd(self, size: Size, canvas: Canvas) -> bytes:
        """Its layers merge into the same picture."""
        from core.media.formats import psd

        picture, lines, highlights, shading, cloth = self.planes(size, layered=True)
        layers = [
            Layer("Lines", lines),
            Layer("Highlights", highlights, "screen"),
            Layer("Shading", shading, "multiply"),
            Layer("Cloth", cloth),
        ]
        paper = [] if self.transparent else [Layer("Paper", np.full_like(picture[..., :3], 255))]
        return psd.write(layers + paper, picture if self.transparent else paper_rgb(picture), canvas.dpi)

    def svg(self, canvas: Canvas) -> bytes:
        """`canvas` is the whole sheet's."""
        writer, body, (columns, _) = SvgWriter(canvas), list[str](), self.grid
        zoom = canvas.view_box[0] / columns / self.sketch_size[0]
        for garment in self.garments:
            panels, lines = flat.panel_outlines(garment.cut), flat.line_elements(garment.cut)
            for number, colour in enumerate(self.colours):
                x, y = zoom * (np.multiply(divmod(number, columns)[::-1], self.sketch_size) + garment.cut.view.corner)
                view = flat.view_svg(writer, garment.cut, garment.cloth, colour, panels, lines)
                body += writer.layer("view", view, f' transform="matrix({zoom:.6g} 0 0 {zoom:.6g} {x:.6g} {y:.6g})"')
        paper = [] if self.transparent else [f'<rect id="background" {writer.extent} fill="#ffffff"/>']
        return writer.document(paper + body).encode()


def garment(
    picture: Picture,
    options: GarmentOptions,
    fabric: Picture | None = None,
    hints: Picture | None = None,
    contrast: Picture | None = None,
) -> Frames:
    """Read the drawing, cut each view into panels, and make it up in cloth."""
    colours, sketch = [option_colour("color", text) for text in options.color], read_sketch(picture)
    yield Preview(0.3, "Cutting the cloth")
    marks = None if hints is None else hints.marks(picture, sketch.size)
    cuts = [cut for cut in parallel_map(_cut, sketch.views) if cut is not None]
    if not cuts:
        raise IncompleteError(f"{picture.name}: these lines enclose no garment yet; draw more of its outline")
    marked = [{} if marks is None else dye.marked_panels(cut, cut.view.framed(marks)) for cut in cuts]
    if contrast is not None and not any(marked):
        raise OptionError("contrast", "it goes on the panels that are marked; mark one with hints")
    cloths = [Cloth(MATERIALS[options.material], fabric, contrast, options.scale, own) for own in marked]

    def sheet(seed: int) -> _Sheet:
        # Neighbouring seeds, which a page shows side by side, never share a colour.
        own = colours or [option_colour("color", COLOURWAYS[seed % len(COLOURWAYS)])]
        garments = [
            _Garment(*each, options.model_copy(update={"seed": seed})) for each in zip(cuts, cloths, strict=True)
        ]
        return _Sheet(garments, own, sketch.size, options.transparent)

    yield _result(sheet, picture, options)


def _cut(view: View) -> Cut | None:
    mask = silhouette(view.ink, reading := read(view))
    return cut_of(view, reading, mask) if mask.mean() > _SMALLEST_GARMENT else None


def _with_alpha(rgb: Floats, cover: Floats) -> Pixels:
    return cv2.convertScaleAbs(cv2.max(cv2.merge([*cv2.split(rgb), cover]), (0, 0, 0, 0)), alpha=255)


def _result(sheet: Callable[[int], _Sheet], picture: Picture, options: GarmentOptions) -> Result[GarmentFacts]:
    own, one = sheet(options.seed), fitted(*picture.size, options.size or max(picture.size))
    (columns, rows), single = own.grid, picture.canvas.at(one)
    size = columns * one[0], rows * one[1]
    limits.check_pixels(*size)
    canvas = replace(
        single,
        width=columns * single.width,
        height=rows * single.height,
        paper=single.paper and (columns * single.paper[0], rows * single.paper[1]),
    )
    shown, drawn = min(one, fitted(*one, max(one) * encode.screen_size(size)[0] / size[0])), cache(own.picture)
    encoders: dict[str, Callable[[], bytes]] = {
        "png": lambda: encode.png(drawn(one), canvas.dpi),
        "psd": partial(own.psd, one, canvas),
        "svg": partial(own.svg, canvas),
    }
    seeds = [(options.seed + step) % 2**32 for step in range(1, _VARIATIONS + 1)]
    variations = {f"seed/{seed}": partial(sheet(seed).picture, fitted(*one, _THUMBNAIL_SIDE)) for seed in seeds}
    cuts = [each.cut for each in own.garments]
    facts = GarmentFacts(
        size=size,
        seed=options.seed,
        views=len(cuts),
        panels=sum(len(cut.panels) for cut in cuts),
        buttons=sum(len(cut.buttons) for cut in cuts),
    )
    summary = f"{size[0]:,} x {size[1]:,} px · {counted(facts.panels, 'panel')} · seed {options.seed}"
    return Result(encoders, summary, lambda: drawn(shown), facts, variations)

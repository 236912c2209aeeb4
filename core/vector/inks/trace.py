"""Pixels to flat art: inks, mixtures, shared edges, curves, and layers."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from core.media.pixels import resized
from core.system import cancellation
from core.system.arrays import Floats, Pixels
from core.vector.inks import posterise
from core.vector.inks.arcs import with_true_arcs
from core.vector.inks.centerline import Stroke, broad_parts, strokes_of
from core.vector.inks.chains import find_chains, thinned
from core.vector.inks.labels import label_cells
from core.vector.inks.palette import Palette, find_palette
from core.vector.inks.pixel_art import squares_of
from core.vector.inks.plates import Plates, border_ink
from core.vector.inks.polish import polished
from core.vector.inks.residual import band_of, refined
from core.vector.inks.segments import as_polygons, fit_chains
from core.vector.inks.shading import Shaded, extended, find_shaded, shading_of, straight_colours
from core.vector.inks.surface import Surface, busiest_rows, spread, surface_of
from core.vector.inks.symmetry import Edge, edges_of, symmetrised

_MOST_UNEXPLAINED, _MOST_NOISE, _LEAST_EVEN = 0.012, 6, 0.2
_FINE_CELLS_UP_TO = 600_000
_CLEAN_TOLERANCE, _LOOSEST = 0.03, 0.45
_FAINTEST, _FAINTEST_BY_NOISE, _SPECK, _SPECK_BY_NOISE = 0.16, 0.03, 1.2, 0.8
_TOLERANCE_BY_NOISE = 2.5
_ROUGHEST_BLENDED = 0.04
_POLISH_STEPS, _FEWEST_STEPS, _POLISH_POINTS = 64, 6, 3_000_000
_WELL_EXPLAINED = 4
_STEEPEST_CALM = 40
_TEXTURED, _MOST_TONE_IF_TEXTURED = 3.5, 0.03
"""Above this noise, what is off its ink may be an illustrator's texture, which inks would lose."""
_MOST_TONE, _MOST_TONE_IF_SHADED = 0.08, 0.006
"""A smooth photo can pass for a few shaded areas, so a picture that has any must be very clean."""
_HOPELESS, _GLANCE = 1.5, 40_000
_LARGE = 1_000_000


def trace_inks(pixels: Pixels, centerline: bool = False, pixel_art: bool = True) -> Plates | None:
    """Straight RGBA in its own inks. None if it has none, as a photo has not."""
    size = pixels.shape[1], pixels.shape[0]
    if pixel_art and not centerline and (squares := squares_of(cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA))) is not None:
        edges = edges_of(as_polygons(find_chains(squares[0], 1, corners=True)))
        return Plates(size, straight_colours(squares[1]), squares[0], edges, squares=True)
    if size[0] * size[1] > _LARGE and _as_flat_art(surface_of(busiest_rows(pixels))) is None:
        return None
    surface = surface_of(pixels)
    cancellation.current().check()
    if (found := _as_flat_art(surface)) is None:
        return None
    shaded, palette = found
    cells, inks, shadings = _cells(palette, surface.noise), palette.inks, {}
    zoom = len(cells) // size[1]
    for column, row in shaded.seeds:
        if (ink := cells[zoom * row, zoom * column]) < len(palette.inks):
            cv2.floodFill(cells, None, (zoom * column, zoom * row), len(inks))
            if (shading := shading_of(surface, (cells[::zoom, ::zoom] == len(inks)) & shaded.smooth)) is None:
                return None
            shadings[len(inks)], inks = shading, np.vstack([inks, inks[ink]])
    return replace(_plates(shaded.flattened, palette, inks, cells, centerline), shadings=shadings)


def trace_in_inks(pixels: Pixels, colours: int | Floats, centerline: bool = False) -> Plates:
    """Any straight RGBA in so many inks, or in those given."""
    surface = surface_of(pixels)
    cancellation.current().check()
    palette = _asked_palette(surface, colours)
    cells = _cells(palette, surface.noise + float(palette.mixture.error[::3, ::3].mean()) / 3)
    return _plates(surface, palette, palette.inks, cells, centerline)


def _cells(palette: Palette, roughness: float) -> Pixels:
    cancellation.current().check()
    zoom = 3 if palette.mixture.error.size < _FINE_CELLS_UP_TO else 2
    faintest = min(_FAINTEST + _FAINTEST_BY_NOISE * roughness, 0.4)
    return label_cells(palette.mixture, zoom, faintest, _SPECK + _SPECK_BY_NOISE * roughness)


def _plates(surface: Surface, palette: Palette, inks: Floats, cells: Pixels, centerline: bool) -> Plates:
    height, width = palette.mixture.error.shape
    zoom = len(cells) // height
    shares = palette.mixture.shares[::2, ::2, 0]
    blended = np.count_nonzero(shares < 200) > 0.1 * np.count_nonzero(np.diff(palette.mixture.inks[::2, ::2, 0]))
    strokes = _lift_strokes(cells, palette, zoom) if centerline else {}
    # Edges cannot be placed exactly in a picture that its inks hardly explain.
    effort = 0 if strokes else 1 if palette.mixture.error[::3, ::3].mean() < _WELL_EXPLAINED else 0.1
    edges = _edges(surface, inks, cells, zoom, effort, bool(blended))
    return Plates((width, height), straight_colours(inks), cells, edges, strokes=strokes)


def _as_flat_art(surface: Surface) -> tuple[Shaded, Palette] | None:
    if not _may_be_flat(surface) or (shaded := find_shaded(surface)) is None:
        return None
    palette = _own_palette(shaded.flattened, _MOST_TONE_IF_SHADED if shaded.seeds else _MOST_TONE)
    return None if palette is None else (shaded, palette)


def _may_be_flat(surface: Surface) -> bool:
    """A quick look, which most photos fail."""
    return (
        surface.noise <= _MOST_NOISE and (spread(surface.weighted, 3) <= 1.5 * surface.deviations).mean() > _LEAST_EVEN
    )


def _own_palette(surface: Surface, most_tone: float = _MOST_TONE) -> Palette | None:
    most_tone = min(most_tone, _MOST_TONE_IF_TEXTURED) if surface.noise > _TEXTURED else most_tone
    # Unmixing is slow, and the nearest inks already show a smooth photo for what it is.
    if (palette := find_palette(surface, lambda inks: _tone(surface, inks) < _HOPELESS * most_tone)) is None:
        return None
    main = palette.mixture.inks[..., 0]
    drawn = np.maximum(np.count_nonzero(main != main[0, 0]), 0.05 * main.size)
    unexplained = np.count_nonzero(palette.mixture.error // 4 >= surface.deviations)
    is_flat = unexplained < _MOST_UNEXPLAINED * drawn and _tone(surface, palette.inks, main) < most_tone
    return palette if is_flat else None


def _tone(surface: Surface, inks: Floats, labels: Pixels | None = None) -> float:
    """The share of the art, away from its edges, that is off its ink: the one in `labels`, or else the nearest.

    Black and white can be mixed into any grey photo, but flat art is mixed along its edges alone.
    """
    area = surface.pixels[..., 0].size
    stride = 1 + (int((area / _GLANCE) ** 0.5) if labels is None else area // (4 * _LARGE))
    steepness = spread(surface.weighted, 7)[::stride, ::stride]
    calm = steepness < _STEEPEST_CALM
    colours = cv2.blur(surface.pixels, (3, 3))[::stride, ::stride][calm] @ surface.metric.T
    inks = inks.astype(np.float32) @ surface.metric.T
    if labels is None:
        main = (np.square(inks).sum(1) - 2 * colours @ inks.T).argmin(1)
    else:
        main = labels[::stride, ::stride][calm]
    off = np.linalg.norm(colours - inks[main], axis=1) > 3 + surface.grain + 0.25 * steepness[calm]
    return float(off.sum() / (len(main) - np.bincount(main, minlength=1).max() + 0.1 * calm.size))


def _asked_palette(surface: Surface, colours: int | Floats) -> Palette:
    if not isinstance(colours, int):
        return posterise.palette_of(surface, 255 * np.hstack([colours[:, :3] * colours[:, 3:], colours[:, 3:]]))
    own = _own_palette(surface) if surface.noise <= _MOST_NOISE else None
    if own is not None and (own.inks[:, 3] > 0).sum() <= colours:
        return own
    return posterise.palette_of(
        surface, posterise.clustered(surface, colours) if own is None else posterise.merged_down(own, colours)
    )


def _edges(surface: Surface, inks: Floats, cells: Pixels, zoom: int, effort: float, blended: bool) -> list[Edge]:
    chains = thinned(find_chains(cells, zoom), zoom, zoom)
    band = band_of(surface, inks, chains)
    cancellation.current().check()
    chains, roughness = refined(chains, band)
    cancellation.current().check()
    # A short chain cannot show its own roughness, so the picture's speaks for it.
    known = np.isfinite(roughness)
    usual = float(np.median(np.repeat(roughness[known], np.diff(chains.starts)[known]))) if known.any() else 0
    usual = usual if surface.grain > 1 or not blended else min(usual, _ROUGHEST_BLENDED)
    contrast = np.linalg.norm(band.colours[chains.sides[:, 0]] - band.colours[chains.sides[:, 1]], axis=1)
    tolerances = np.sqrt(
        _CLEAN_TOLERANCE**2 + usual**2 + (_TOLERANCE_BY_NOISE * surface.noise / (contrast + 1)) ** 2
    ).clip(max=_LOOSEST)
    steps = int(np.clip(effort * _POLISH_POINTS // len(chains.points), _FEWEST_STEPS, _POLISH_STEPS))
    curves = polished(fit_chains(chains, tolerances), band if effort else None, tolerances, steps)
    cancellation.current().check()
    return symmetrised(edges_of(with_true_arcs(curves, tolerances)), float(np.median(tolerances)))


def _lift_strokes(cells: Pixels, palette: Palette, zoom: int) -> dict[int, Sequence[Stroke]]:
    """Each ink's lines as strokes. Their cells go to whatever lies beside them."""
    step = zoom if cells.size > 4 * _FINE_CELLS_UP_TO * zoom**2 else 1
    strokes, lifted, ground = (
        dict[int, Sequence[Stroke]](),
        np.zeros(cells[::step, ::step].shape, bool),
        border_ink(cells),
    )
    for ink in (ink for ink in range(len(palette.inks)) if ink != ground and palette.inks[ink, 3]):
        mask = resized((cells == ink).view(np.uint8) * np.uint8(255), lifted.shape[::-1]) > 100
        lines = mask & ~broad_parts(mask)
        coverage = ((palette.mixture.inks == ink) * palette.mixture.shares).sum(-1, dtype=np.uint8)
        strokes[ink], lifted = strokes_of(lines, coverage), lifted | lines
    if lifted.any():
        lifted = cv2.dilate(lifted.view(np.uint8), np.ones((2 * step - 1,) * 2, np.uint8)) > 0
        filled, _ = extended(cells[::step, ::step], ~lifted)
        np.copyto(cells, filled.repeat(step, 0).repeat(step, 1), where=lifted.repeat(step, 0).repeat(step, 1))
    return strokes

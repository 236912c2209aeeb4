"""Fills an erased part of a page with the tone around it, in step with that tone's own rows."""

from dataclasses import replace

import cv2
import numpy as np
from scipy import fft, ndimage

from core.manga.page import BLANK, Page
from core.media.pixels import resized, to_bytes
from core.system.arrays import Bools, Floats, Pixels

_WAVES = 10
_MARGIN, _SHORTEST_RULE = 48, 91
_WIDEST_WINDOW = 1024
# Below this share of its variance in a few waves, a tone is sand, and has no rows to continue.
_REGULAR = 0.4


def erased(page: Page, hole: Bools) -> Page:
    """The page without the lines in `hole`, and with the map around it drawn inwards. A panel's border stays."""
    lines = page.lines * (~hole | _ruled(page.lines, hole))

    def inwards(plane: np.ndarray, blur: float) -> np.ndarray:
        size = plane.shape[1::-1]
        inside, walls = (resized(each, size) > least for each, least in ((hole * np.uint8(255), 0), (lines, 60)))
        sound = ~ndimage.binary_dilation(inside | (resized(page.lines, size) > 60), iterations=2)
        rooms, filled = ndimage.label(~walls)[0], plane.copy()
        boxes = ndimage.find_objects(rooms)
        # Tone comes only from its own side of a line.
        for room in np.unique(rooms[inside & ~walls]):
            box = boxes[room - 1]
            own = rooms[box] == room
            sources = sound[box] & own
            if sources.any():
                nearest = plane[box][
                    *ndimage.distance_transform_edt(~sources, return_distances=False, return_indices=True)
                ]
                nearest = cv2.GaussianBlur(cv2.medianBlur(nearest, 9), (0, 0), blur) if blur else nearest
            filled[box][own & inside[box]] = nearest[own & inside[box]] if sources.any() else 0
        return filled

    planes = {"density": inwards(page.density, 2), "votes": inwards(page.votes, 0), "octave": inwards(page.octave, 0)}
    return replace(page, lines=lines, **planes)


def _ruled(lines: Pixels, hole: Bools) -> Bools:
    """Level and upright rules that run on well past the hole."""
    ruled = np.zeros_like(hole)
    for shape in ((1, _SHORTEST_RULE), (_SHORTEST_RULE, 1)):
        rules = cv2.morphologyEx((lines > 100).view(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        count, pieces = cv2.connectedComponents(rules)
        outside = np.bincount(pieces[~hole], minlength=count) > 2 * _SHORTEST_RULE
        ruled |= outside[pieces] & (rules > 0)
    return cv2.dilate(ruled.view(np.uint8), None).view(bool)


def continue_rows(canvas: Pixels, page: Page, hole: Bools, choice: Pixels) -> None:
    """Where a hole lies in regular tone, redraw it on `canvas` from that tone's own waves. `page` is `erased`."""
    choice, density = (
        cv2.resize(choice, page.size, interpolation=cv2.INTER_NEAREST_EXACT),
        resized(page.density, page.size),
    )
    labels, _ = ndimage.label(hole)
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        margin = _MARGIN + max(span.stop - span.start for span in box) // 4
        window = tuple(slice(max(span.start - margin, 0), span.stop + margin) for span in box)
        if max(hole[window].shape) > _WIDEST_WINDOW:
            continue
        toned = density[window] > 255 * BLANK
        clear = toned & ~hole[window] & (cv2.dilate(page.lines[window], None) < 60)
        for screen in np.unique(choice[window][labels[window] == number]):
            own = choice[window] == screen
            wanted, known = own & toned & (labels[window] == number) & (page.lines[window] < 60), own & clear
            if wanted.any() and known.sum() > 400:
                values = _continued(
                    1 - page.grey[window] / np.float32(255), density[window] / np.float32(255), known, wanted
                )
                if values is not None:
                    canvas[window][wanted] = to_bytes(1 - values)


def _continued(darkness: Floats, density: Floats, known: Bools, wanted: Bools) -> Floats | None:
    """Darkness for the wanted pixels: the known tone's strongest waves, given its own spread of greys."""
    residual = (darkness - density - (darkness - density)[known].mean()) * known
    variance, waves = np.square(residual).sum(), np.zeros_like(residual)
    y, x = (np.arange(extent, dtype=np.float32) for extent in residual.shape)
    shape = [fft.next_fast_len(2 * extent) for extent in residual.shape]
    for _ in range(_WAVES):
        row, column = np.unravel_index(np.abs(fft.rfft2(residual, shape)).argmax(), (shape[0], shape[1] // 2 + 1))
        # The phase must hold across the hole, so the peak is placed to a sixteenth of a bin.
        down, across = (
            np.exp(-2j * np.pi * ((peak + np.linspace(-1, 1, 33)) / bins)[:, None] * axis).astype(np.complex64)
            for peak, bins, axis in zip((row, column), shape, (y, x), strict=True)
        )
        row, column = np.unravel_index(np.abs(down @ residual @ across.T).argmax(), (33, 33))
        wave = down[row, :, None] * across[column]
        basis = np.stack([wave.real, wave.imag], -1)
        fitted = basis @ np.linalg.lstsq(basis[known], residual[known], rcond=1e-3)[0]
        waves += fitted
        residual -= fitted * known
    if np.square(residual).sum() > (1 - _REGULAR) * variance:
        return None
    ranks = np.searchsorted(np.sort(waves[known]), waves[wanted]) / known.sum()
    greys = np.sort(darkness[known])
    return greys[((ranks + density[wanted] - density[known].mean()) * len(greys)).astype(int).clip(0, len(greys) - 1)]

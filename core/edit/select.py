"""The object under a click, as the outline of a mask."""

import cv2
import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from core.errors import LimnerError
from core.media.picture import Picture
from core.media.pixels import border_of, fitted, lab, resized, with_area
from core.models import dino, hub
from core.system.arrays import Bools, Floats, Pixels
from core.tool import Stage

_AREA, _TOKENS, _REFINED_SIDE = 900**2, 28**2, 360
_TIGHT, _LOOSE = 14, 32
_NEIGHBOURLY, _SPREAD, _MODESTY, _FEWEST = 0.14, 0.995, 0.55, 3
_NEAR_COLOUR = 20


def outline_at(picture: Picture, x: float, y: float) -> Stage[Floats]:
    """One polygon (N, 2) in the picture's pixels, which is filled by the even-odd rule."""
    if not (0 <= x < picture.size[0] and 0 <= y < picture.size[1]):
        raise LimnerError("click on the picture to select something")
    size = with_area(*picture.size, _AREA)
    rgb, place = picture.on_paper(size), np.divide((x, y), picture.size)
    if (chosen := _flat_area(rgb, place)) is None:
        weights = yield from hub.fetch(dino.REPOSITORY, dino.FILE, dino.TITLE)
        grid = np.multiply(np.maximum(with_area(*picture.size, _TOKENS, _TOKENS // 4), 3), dino.PATCH)
        tokens = dino.tokens(weights, resized(rgb, tuple(grid)) / np.float32(255))[..., -dino.WIDTH :]
        chosen = _refined(rgb, _alike(tokens, lab(resized(rgb, tokens.shape[1::-1])), place), place)
    contours = cv2.findContours(chosen.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    loops = [cv2.approxPolyDP(contour, 0.6, closed=True)[:, 0] + 0.5 for contour in contours]
    # Each loop is reached from the first point and left the same way, which encloses nothing.
    joined = np.vstack([part for loop in loops for part in (loop, loop[:1], loops[0][:1])])
    return np.asarray(joined * np.divide(picture.size, chosen.shape[::-1]))


def _index(place: Floats, shape: tuple[int, ...]) -> tuple[int, int]:
    return int(place[1] * shape[0]), int(place[0] * shape[1])


def _flat_area(rgb: Pixels, place: Floats) -> Bools | None:
    """An area of one colour with a sharp edge all round. Unless it is the ground, with all that it encloses."""
    seed = _index(place, rgb.shape)
    distances = cv2.absdiff(rgb, np.full_like(rgb, rgb[seed])).max(-1)
    tight, loose = (
        labels == labels[seed] for labels, _ in (ndimage.label(distances < each) for each in (_TIGHT, _LOOSE))
    )
    if loose.sum() > 1.06 * ndimage.binary_dilation(tight).sum() or np.median(distances[tight]) > 3 or tight.sum() < 30:
        return None
    return np.asarray(loose if border_of(loose).mean() > 0.3 else ndimage.binary_fill_holes(loose))


def _alike(tokens: Floats, colours: Floats, place: Floats) -> Bools:
    """The tokens that a walk from the click stays among, where it steps between those that are alike."""
    flat = tokens.reshape(-1, tokens.shape[-1])
    units = (flat - flat.mean(0)) / (np.linalg.norm(flat - flat.mean(0), axis=1, keepdims=True) + 1e-9)
    spots = np.indices(tokens.shape[:2]).reshape(2, -1).T
    links = np.exp((units @ units.T - 1) / _NEIGHBOURLY) * (np.abs(spots[:, None] - spots).max(-1) <= 3)
    links *= 0.15 + np.exp(-cdist(*[colours.reshape(-1, 3)] * 2) / _NEAR_COLOUR)
    np.fill_diagonal(links, 0)
    start = np.ravel_multi_index(_index(place, tokens.shape), tokens.shape[:2])
    reached = np.linalg.solve(np.diag(links.sum(1) + 1e-12) - _SPREAD * links, np.eye(len(flat))[start])
    # Of the nearest so many tokens, the set that is most weakly linked to the rest (Andersen et al., 2006).
    order = np.argsort(-reached)
    ranked = links[np.ix_(order, order)]
    volumes = ranked.sum(1).cumsum()
    cuts = volumes - 2 * np.tril(ranked).sum(1).cumsum()
    costs = cuts / (np.minimum(volumes, volumes[-1] - volumes) + 1e-9) * np.arange(1, len(flat) + 1) ** _MODESTY
    count = _FEWEST + costs[_FEWEST : int(0.8 * len(flat))].argmin()
    return np.asarray((reached >= reached[order[count]]).reshape(tokens.shape[:2]))


def _refined(rgb: Pixels, chosen: Bools, place: Floats) -> Bools:
    """GrabCut takes the edge from a token's width to a pixel's."""
    size = fitted(rgb.shape[1], rgb.shape[0], _REFINED_SIDE)
    rough = cv2.resize(chosen.astype(np.float32), size)
    band = cv2.blur(np.float32(rough > 0.5), (_REFINED_SIDE // 18,) * 2)
    states = np.select([band > 0.97, rough > 0.5, band > 0.03], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD)
    marks, seed = states.astype(np.uint8), _index(place, states.shape)
    marks[seed] = cv2.GC_FGD
    if min((marks & 1).sum(), (~marks & 1).sum()) > 20:
        cv2.grabCut(
            resized(rgb, size), marks, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK
        )
    kept = cv2.medianBlur(marks & 1, 5)
    kept[seed] = 1
    labels, _ = ndimage.label(kept)
    return np.asarray(labels == labels[seed])

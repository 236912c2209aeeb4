"""How a wall or a cloth was tilted from the camera, judged from how its repeat shrinks into the distance."""

import cv2
import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from core.pattern.motif import affine
from core.pattern.repeat.compare import Comparison, Detail, centres, mapped
from core.system.arrays import Floats
from core.system.threads import parallel_map

_FOCAL = 0.7
"""A phone's lens, in diagonals of the picture. It sets only how much a tilt foreshortens."""
_PATCHES = ((0.5, 0.5), (0.3, 0.3), (0.7, 0.3), (0.3, 0.7), (0.7, 0.7))
_MOST_SEEDS, _LEAST_LIKE = 6, 0.35
_REACHES = (0.12, 0.2, 0.4, 1.0, 1.0)
_STEEPEST = 1.2
_MOST_KEYS, _LEAST_MATCHES = 1500, 10


def untilted(horizon: Floats, size: tuple[int, int]) -> Floats:
    """(3, 3) from the flat design to the picture. The two share their centre, and their scale there."""
    focal = _FOCAL * np.hypot(*size)
    normal = np.append(_FOCAL * horizon, 1)
    turn = Rotation.align_vectors(normal / np.linalg.norm(normal), (0, 0, 1))[0].as_matrix()
    plane = np.column_stack([turn[:, :2] / np.sqrt(turn[2, 2]), (0, 0, 1)])
    camera = affine(focal * np.eye(2), np.divide(size, 2))
    return camera @ plane @ np.linalg.inv(camera)


def horizons(detail: Detail) -> list[Floats]:
    """The likeliest vanishing lines: 1 + line @ (place from the centre, in diagonals) is 0 along each."""
    if min(detail.size) < 16:
        return []
    grown = [each for each in parallel_map(lambda seed: _grown(detail, *seed), _seeds(detail)) if each is not None]
    lines: list[Floats] = []
    for _, line in sorted(grown, key=lambda each: -each[0]):
        if all(np.linalg.norm(line - other) > 0.02 for other in [np.zeros(2), *lines]):
            lines.append(line)
    return lines[:3]


def far_horizon(detail: Detail) -> list[Floats]:
    """From keypoints, which still match across one long shift, though a copy is much smaller there. One or none."""
    grey = (128 + 50 * detail.values[..., 0]).clip(0, 255).astype(np.uint8)
    keys, looks = cv2.SIFT.create(_MOST_KEYS).detectAndCompute(grey, None)
    if len(keys) < _LEAST_MATCHES:
        return []
    places, angles = np.array([key.pt for key in keys]), np.radians([key.angle for key in keys])
    likeness = looks @ looks.T - 1e9 * (cdist(places, places) < 0.2 * min(detail.size))
    others = (likeness - 1e9 * (np.cos(angles[:, None] - angles) < 0.9)).argmax(1)
    pairs = (np.stack([places, places[others]], 1) - np.divide(detail.size, 2)) / np.hypot(*detail.size)
    pixel = 1 / np.hypot(*detail.size)
    pairs = pairs[np.argsort(-likeness[np.arange(len(keys)), others])[: len(keys) // 4 + 4]]
    fits = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 3 * pixel)[1]
    if fits is None or fits.sum() < _LEAST_MATCHES:
        return []
    points, goals = pairs[fits.ravel() > 0].swapaxes(0, 1)
    values = np.append((goals - points).mean(0), (0, 0))
    for spread in (20, 3, 1):
        values = _fitted(values, points, goals, np.ones(len(points)), spread * pixel)
    return [values[2:]] if np.linalg.norm(values[2:]) < _STEEPEST else []


def _seeds(detail: Detail) -> list[tuple[Floats, Floats]]:
    """Places, each with a shift to a patch that is like its own. Nearby ones differ least in perspective."""
    half, seeds = max(2, int(min(0.07 * np.sqrt(detail.seen.size), min(detail.size) / 4))), []
    for place in (np.array(_PATCHES) * detail.size).astype(int):
        patch = detail.values[place[1] - half : place[1] + half, place[0] - half : place[0] + half]
        like = cv2.matchTemplate(detail.values, patch, cv2.TM_CCORR) / np.sqrt(
            (power := cv2.blur(detail.energy, patch.shape[:2])[half:, half:] + 0.05)[: 1 - half, : 1 - half]
            * power[place[1] - half, place[0] - half]
        )
        rows, columns = np.nonzero(like == cv2.dilate(like, np.ones((7, 7), np.uint8)))
        shifts, scores = np.stack([columns, rows], 1) + half - place, like[rows, columns] / patch[..., 0].size
        scores[np.linalg.norm(shifts, axis=1) < half] = 0
        seeds += [(scores[n], place, shifts[n]) for n in np.argsort(-scores)[:2] if scores[n] > _LEAST_LIKE]
    return [seed[1:] for seed in sorted(seeds, key=lambda seed: -seed[0])[:_MOST_SEEDS]]


def _grown(detail: Detail, place: Floats, shift: Floats) -> tuple[float, Floats] | None:
    """How much of the picture the shift comes to explain, as it is followed outwards from its place."""
    to_picture = affine(np.hypot(*detail.size) * np.eye(2), np.divide(detail.size, 2))
    to_unit, grid = np.linalg.inv(to_picture), centres(*detail.size)[2::5, 2::5]
    points, values = mapped(to_unit, grid).reshape(-1, 2), np.append(shift / np.hypot(*detail.size), (0, 0))
    gaps = np.linalg.norm(points - mapped(to_unit, place), axis=1)
    for reach in _REACHES:
        matrix = to_picture @ _shift_in_perspective(values) @ to_unit
        compared = Comparison.of(detail, detail.moved(matrix))
        weights = compared.trust[2::5, 2::5].ravel() * (gaps < reach)
        if weights.sum() < 0.25 * (compared.weight[2::5, 2::5].ravel() * (gaps < reach)).sum() + 5:
            return None
        goals = mapped(to_unit @ matrix, grid + compared.flow[2::5, 2::5]).reshape(-1, 2)
        values = _fitted(values, points, goals, weights, to_unit[0, 0])
        if np.linalg.norm(values[2:]) > _STEEPEST:
            return None
    return compared.share() * float(np.linalg.norm(values[:2])) ** 0.1, values[2:]


def _shift_in_perspective(values: Floats) -> Floats:
    flatten = np.vstack([np.eye(2, 3), (*values[2:], 1)])
    return np.linalg.inv(flatten) @ affine(np.eye(2), values[:2]) @ flatten


def _fitted(values: Floats, points: Floats, goals: Floats, weights: Floats, pixel: float) -> Floats:
    """Gauss-Newton on a Cauchy loss, with a slight pull to no tilt for what stripes cannot tell."""
    pull = np.diag([0, 0, 1, 1]) * 3e-6 * weights.sum() / 100
    for spread in (4, 2, 1):
        now = mapped(_shift_in_perspective(values), points)
        slopes = (
            np.stack([mapped(_shift_in_perspective(values + h), points) - now for h in 1e-5 * np.eye(4)], -1) / 1e-5
        )
        trust = weights / (1 + np.square((goals - now) / (spread * pixel)).sum(1))
        terms = (slopes * trust[:, None, None]).reshape(-1, 4).T
        system, wanted = terms @ slopes.reshape(-1, 4) + pull, terms @ (goals - now).ravel() - pull @ values
        values = (values + np.linalg.lstsq(system, wanted)[0]).clip(-2 * _STEEPEST, 2 * _STEEPEST)
    return values

"""Registers all copies to each other at once: the smoothest stretch, and light, under which they are the same."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import scipy.linalg
from scipy import sparse

from core.pattern.motif import affine
from core.pattern.repeat.compare import Comparison, blurred, centres, mapped, sampled, squared
from core.pattern.repeat.group import Group
from core.pattern.repeat.sheet import Mesh, Sheet, Window
from core.system.arrays import Floats
from core.system.threads import parallel_map

_STRETCH_NODES, _LIGHT_NODES = 520, 200
_STIFFNESS, _LIGHT_STIFFNESS = 0.03, 0.1
_SAMPLES = 2500
_MOST_MOVES = 6

Link = tuple[Floats, Floats, Floats, Floats, Floats]
"""Places, their copies' places, the linear map between their values, the differences measured, and their weights."""


def registered(sheet: Sheet, group: Group, window: Window, far: bool) -> Sheet:
    """After one more round. With `far`, copies that lie far apart are compared too, so that errors do not add up."""
    detail, moves = sheet.detail(window), _moves(group, window, far)
    stride = max(1, round(np.sqrt(detail.seen.size / _SAMPLES)))
    points = centres(*window.size)[::stride, ::stride].reshape(-1, 2)

    def link(move: Floats) -> Link:
        compared = Comparison.of(detail, detail.moved(move))
        flow = compared.flow[::stride, ::stride].reshape(-1, 2) @ move[:2, :2].T
        return (
            points,
            mapped(move, points),
            move[:2, :2],
            flow * window.step,
            compared.trust[::stride, ::stride].ravel(),
        )

    change = _solved(window, parallel_map(link, moves), _STRETCH_NODES, _STIFFNESS, window.step)
    if sheet.stretch is not None:
        cell = np.divide(window.size, np.array(change.shape[1::-1]) - 1)
        change += sheet.stretch.over(window.matrix @ affine(np.diag(cell), -cell / 2), change.shape[1::-1])
    return replace(sheet, stretch=Mesh(window, change))


def evenly_lit(sheet: Sheet, group: Group, window: Window) -> Sheet:
    """With shadows and fading evened out, from the mean and the contrast around places that match."""
    pixels, depth = sheet.read(window.matrix, window.size)
    detail, radius = sheet.detail(window), 0.012 * np.sqrt(depth.size)
    means = blurred(colours := np.ascontiguousarray(pixels[..., :3]), radius)
    contrast = np.sqrt(blurred(squared(cv2.GaussianBlur(colours, (0, 0), 1.5) - means), radius) + 1e-4)
    stride = max(1, round(np.sqrt(depth.size / _SAMPLES)))
    points, pairs = centres(*window.size)[::stride, ::stride], []
    for move in _moves(group, window, far=True):
        compared = Comparison.of(detail, detail.moved(move), rigid=True)
        pairs.append((mapped(move, points), blurred(compared.trust, radius)[::stride, ::stride].ravel() ** 2))

    def field(values: Floats, spread: float) -> Floats:
        links = [
            (
                points.reshape(-1, 2),
                copies.reshape(-1, 2),
                np.eye(1),
                (sampled(values, copies) - sampled(values, points)).reshape(len(trust), -1),
                trust,
            )
            for copies, trust in pairs
        ]
        nodes = _solved(window, links, _LIGHT_NODES, _LIGHT_STIFFNESS, spread)
        return nodes - np.median(nodes, (0, 1))

    gain = np.exp(-field(np.log(contrast), 0.08)).clip(0.5, 2)
    offset = -field(means * Mesh(window, gain).over(window.matrix, window.size)[..., None], 0.02)
    return replace(sheet, light=Mesh(window, np.dstack([gain, offset])))


def _moves(group: Group, window: Window, far: bool) -> list[Floats]:
    """In the window's pixels."""
    shifts, centre = list(group.shifts.T), window.origin + window.step * np.divide(window.size, 2)
    times = [int(0.45 / np.abs(shift / window.step / window.size).sum()) for shift in shifts]
    shifts += [shift * n for shift, n in zip(shifts, times, strict=True) if far and n > 1]
    moves = [*(affine(np.eye(2), shift) for shift in shifts), *group.facings(centre)]
    return [window.local(move) for move in moves[:_MOST_MOVES]]


def _solved(window: Window, links: Sequence[Link], count: int, stiffness: float, spread: float) -> Floats:
    """The nodes of a thin plate whose value at each copy, less its mapped value at each place, is what was measured."""
    shape = np.maximum(3, np.rint(np.array(window.size[::-1]) * np.sqrt(count / np.prod(window.size)))).astype(int)
    coupled = len(links[0][2])
    terms = sparse.vstack(
        [
            sparse.kron(_bilinear(copies / window.size, shape), np.eye(coupled))
            - sparse.kron(_bilinear(points / window.size, shape), linear)
            for points, copies, linear, _, _ in links
        ]
    ).tocsr()
    wanted = np.concatenate([link[3] for link in links]).reshape(terms.shape[0], -1)
    weights = np.concatenate([link[4] for link in links]).repeat(coupled) * shape.prod() / _SAMPLES
    steps = [[np.diff(np.eye(side), order, axis=0) for order in range(3)] for side in shape]
    bends = sparse.vstack([sparse.kron(steps[0][n], steps[1][2 - n]) * (1, 1.41, 1)[n] for n in range(3)])
    plate = sparse.kron(stiffness * bends.T @ bends + 1e-6 * sparse.eye(shape.prod()), np.eye(coupled))
    trust = weights
    for _ in range(3):
        weighted = terms.T.multiply(trust).tocsr()
        factor = scipy.linalg.cho_factor((weighted @ terms + plate).toarray(), overwrite_a=True, check_finite=False)
        nodes = scipy.linalg.cho_solve(factor, weighted @ wanted, check_finite=False)
        trust = weights / (1 + np.square((terms @ nodes - wanted) / spread).sum(1))
    return nodes.reshape(*shape, -1).astype(np.float32)


def _bilinear(points: Floats, shape: Floats) -> sparse.csr_array:
    """From the nodes to their values at points, given as shares of the window."""
    place = (points * (shape[::-1] - 1)).clip(0, shape[::-1] - 1.001)
    (column, row), (right, down) = place.astype(int).T, (place % 1).T
    first = row * shape[1] + column
    nodes = np.stack([first, first + 1, first + shape[1], first + shape[1] + 1], 1)
    shares = np.stack([(1 - right) * (1 - down), right * (1 - down), (1 - right) * down, right * down], 1)
    return sparse.csr_array(
        (shares.ravel(), nodes.ravel(), 4 * np.arange(len(points) + 1)), (len(points), shape.prod())
    )

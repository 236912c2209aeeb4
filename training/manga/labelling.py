"""Gives every pixel of the colour art its part, from some hundreds of model-labelled points in `points.csv`.

In colour the parts are easy to tell, so a linear classifier on DINOv2's tokens is teacher enough for the grey pages.
"""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from core.manga.parts import Part
from core.media.pixels import paper_rgb, resized, with_area
from core.models import dino
from core.system.arrays import Floats, Pixels
from training.data import Arrays
from training.manga.artwork import Artwork
from training.manga.inking import without_lines

_POINTS = Path(__file__).with_name("points.csv")
_TOKENS = {"figures": 1500, "avatars": 320}
_COLOURS = 28
_OF_A_FIGURE = [Part.SKIN, Part.HAIR, Part.CLOTHES]
Reader = Callable[[Tensor], Tensor]


def label_parts(pictures: Sequence[Artwork], read: Reader) -> Arrays:
    """By each picture's name."""
    features = {art.name: tokens_of(art, read) for art in pictures}
    odds = classifier(features)
    return {art.name: sharpened(art, odds(features[art.name])) for art in pictures}


def tokens_of(art: Artwork, read: Reader) -> Floats:
    """Of the last two layers that are read."""
    columns, rows = with_area(art.pixels.shape[1], art.pixels.shape[0], _TOKENS.get(art.source, 640))
    rgb = resized(paper_rgb(art.pixels), (dino.PATCH * columns, dino.PATCH * rows))
    return read(torch.tensor(rgb).permute(2, 0, 1)[None] / 255)[0, ..., dino.WIDTH :].half().cpu().numpy()


def classifier(features: dict[str, Floats]) -> Callable[[Floats], Floats]:
    """From tokens to the logits of the parts."""
    samples, labels = [], []
    for name, x, y, part in csv.reader(_POINTS.read_text().splitlines()):
        if (tokens := features.get(name)) is not None:
            samples.append(tokens[int(float(y) * tokens.shape[0]), int(float(x) * tokens.shape[1])])
            labels.append(Part[part.upper()])
    known = torch.tensor(np.array(samples)).float()
    mean, scale = known.mean(0), known.std(0)
    weights, bias = torch.zeros(len(mean), len(Part), requires_grad=True), torch.zeros(len(Part), requires_grad=True)
    optimiser = torch.optim.Adam([weights, bias], 0.003)
    for _ in range(400):
        optimiser.zero_grad()
        loss = functional.cross_entropy((known - mean) / scale @ weights + bias, torch.tensor(labels))
        (loss + 0.04 * weights.square().sum()).backward()
        optimiser.step()
    return lambda tokens: ((torch.tensor(tokens).float() - mean) / scale @ weights + bias).detach().numpy()


def sharpened(art: Artwork, logits: Floats) -> Pixels:
    """Tokens are coarse, so each pixel asks the pixels of its own colour around it."""
    rows, columns = logits.shape[:2]
    if cut_out := art.source in ("figures", "avatars"):
        logits = logits + 30 * np.isin(np.arange(len(Part)), _OF_A_FIGURE)
    odds = torch.tensor(logits, dtype=torch.float32).mul(1.5).softmax(-1).numpy()
    colour = without_lines(paper_rgb(art.pixels))
    points = torch.tensor(colour.reshape(-1, 3) * np.array([0.6, 1.3, 1.3], np.float32))
    solid = points[torch.tensor(art.pixels[..., 3].ravel() > 127)]
    sample = solid[:: 1 + len(solid) // 3000].contiguous().numpy()
    cv2.setRNGSeed(0)
    centres = torch.tensor(
        cv2.kmeans(sample, _COLOURS, None, (cv2.TERM_CRITERIA_MAX_ITER, 8, 0), 1, cv2.KMEANS_PP_CENTERS)[2]
    )
    shades = (centres.square().sum(1) - 2 * points @ centres.T).argmin(1).view(colour.shape[:2]).numpy()
    height, width = shades.shape
    cells = (np.arange(height)[:, None] * rows // height) * columns + np.arange(width) * columns // width
    held = np.bincount((cells * _COLOURS + shades).ravel(), art.pixels[..., 3].ravel(), rows * columns * _COLOURS)
    held = (held / held.reshape(-1, _COLOURS).sum(1).max()).reshape(rows, columns, _COLOURS).astype(np.float32)
    # A token speaks for the colours that fill it, and like colours speak for each other.
    kin = (-torch.cdist(centres, centres).square() / 30).exp().numpy()
    voices = (held @ kin) * held @ kin
    votes = np.stack([voices * odds[..., part, None] for part in Part], -1)
    votes = np.stack(
        [cv2.GaussianBlur(v, (0, 0), 0.8) + 0.6 * cv2.GaussianBlur(v, (0, 0), 2.5) for v in np.moveaxis(votes, -1, 0)],
        -1,
    )
    parts = cv2.medianBlur(votes.argmax(-1).reshape(-1, _COLOURS)[cells, shades].astype(np.uint8), 3)
    if cut_out:
        parts[art.pixels[..., 3] < 128] = Part.BACKDROP
    return _with_eyes(parts, colour)


def _with_eyes(parts: Pixels, colour: Floats) -> Pixels:
    """What is pale and grey amid skin is the white of an eye, or teeth."""
    if (skin := parts == Part.SKIN).any():
        chroma = np.hypot(colour[..., 1], colour[..., 2])
        white = (chroma < 0.4 * np.median(chroma[skin])) & (colour[..., 0] > 70)
        count, pieces = cv2.connectedComponents(white.view(np.uint8))
        areas, amid = (
            np.bincount(pieces.ravel(), each.ravel(), count) for each in (white, cv2.blur(skin * 1.0, (25, 25)) * white)
        )
        parts[((amid > 0.4 * areas) & (areas < 0.06 * skin.sum()))[pieces] & white] = Part.EYES
    return parts

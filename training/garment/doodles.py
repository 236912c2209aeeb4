"""Outlines as people doodle them: boxier, and further out of proportion, than any flat."""

import numpy as np

from core.garment.frame import FILL, SIDE
from core.system.arrays import Floats
from training.garment.sketches import evenly, simplified, wobbled


def doodle(rng: np.random.Generator, drafted: Floats) -> Floats:
    """An outline in the network's square: a flat's, made crude, or one made up."""
    choice = rng.random()
    if choice < 0.45:
        outline: Floats = drafted * rng.lognormal(0, 0.2, 2)
    else:
        half = (_top if choice < 0.74 else _trousers if choice < 0.95 else _skirt)(rng)
        whole = np.vstack([half, (half * [-1, 1])[::-1]]) * 100
        outline = whole + rng.normal(0, rng.uniform(0, 6), whole.shape)
    outline = simplified(evenly(_framed(rng, outline)), rng.uniform(0.5, 7), rng.choice([0.3, 0.3, 2, 5]))
    return _framed(rng, wobbled(rng, [outline], rng.uniform(0, 11), 330)[0])


def _framed(rng: np.random.Generator, outline: Floats) -> Floats:
    turn = rng.normal(0, 0.06)
    outline = outline @ np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    low, high = outline.min(0), outline.max(0)
    scale = FILL * SIDE / (high - low).max() * rng.uniform(0.92, 1.04)
    return (outline - (low + high) / 2) * scale + SIDE / 2 + rng.normal(0, 2.5, 2)


def _top(rng: np.random.Generator) -> Floats:
    """The right half, clockwise from the neck."""
    body, length, thickness = rng.uniform(0.3, 0.7), rng.uniform(1.1, 2.3), rng.uniform(0.22, 0.6)
    neck = [(0, rng.uniform(-0.03, 0.3)), (body * rng.uniform(0.3, 0.6), 0)]
    droop, reach = rng.uniform(0, 1.5), rng.choice([rng.uniform(0.3, 0.8), rng.uniform(0.8, 1.6)])
    along, across = np.array([np.cos(droop), np.sin(droop)]), np.array([np.sin(droop), -np.cos(droop)])
    armpit = np.array([body, thickness + rng.uniform(0, 0.15)])
    under = armpit + np.array([rng.uniform(0, 0.2) * (droop > 1.1), 0])
    cuff = under + reach * along
    sleeve = [under + thickness * across * [1, 0] - [0, thickness], cuff + thickness * across * rng.uniform(0.6, 1.1)]
    return np.vstack([neck, sleeve, cuff, under, armpit, (body * rng.uniform(0.9, 1.35), length)])


def _trousers(rng: np.random.Generator) -> Floats:
    waist, length = rng.uniform(0.35, 1), rng.uniform(0.7, 2.2)
    outer, crotch = waist * rng.uniform(0.9, 1.7), length * rng.uniform(0.2, 0.7)
    inner = outer * rng.uniform(0.08, 0.65)
    hem = [(outer, length - rng.uniform(0, 0.15)), (inner, length)]
    return np.array([(waist, 0), *hem, (inner * rng.choice([0, 0, rng.uniform(0.5, 1)]), crotch)])


def _skirt(rng: np.random.Generator) -> Floats:
    waist, length = rng.uniform(0.25, 0.5), rng.uniform(0.8, 1.8)
    bodice = [(0, -0.55), (0.5 * waist, -0.8), (waist, -0.8), (1.2 * waist, -0.4)] if rng.random() < 0.5 else []
    return np.array([*bodice, (waist, 0), (waist * rng.uniform(1, 3), length), (0, length + rng.uniform(0, 0.15))])

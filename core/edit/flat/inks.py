"""Flat art's colours in families: an ink with its tints and shades. A colourway gives each family a swatch."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from core.edit.flat.lettering import Word
from core.edit.flat.palette import SWATCHES
from core.media.pixels import from_lab, lab
from core.system.arrays import Floats, Ints

KEEP = len(SWATCHES)
"""In place of a swatch: the family stays as it is."""
_MOST_FAMILIES, _APART, _SOFTNESS = 8, 20, 6
_GREYISH = 22
_SKIN = 3
"""The merit of keeping it: more than that of a prompt's best swatch."""
_LEGIBLE = 50
"""The difference in lightness of a contrast ratio near 4.5."""


class Families:
    """`colours` (N, 3) are the stops that may change, `areas` how much of each shows, and `paths` whose they are."""

    def __init__(self, colours: Floats, areas: Floats, paths: Ints, strength: float) -> None:
        self._colours, self._strength = _lab(colours), strength
        # A gradient's stops change as one, so it stays shading.
        shares = (areas + 1e-6) / np.bincount(paths, areas + 1e-6)[paths]
        self._inks = np.array([np.bincount(paths, shares * each)[paths] for each in self._colours.T], np.float32).T
        left, index = np.unique(self._inks.round(2), axis=0, return_inverse=True)
        weights, centres = np.bincount(index.ravel(), areas) + 1e-6, list[Floats]()
        while len(left) and len(centres) < _MOST_FAMILIES:
            centres.append(left[weights.argmax()])
            others = np.linalg.norm(_kinship(left) - _kinship(centres[-1]), axis=1) > _APART
            left, weights = left[others], weights[others]
        self._centres = np.array(centres)
        shown = areas @ self._membership(self._inks) + 1e-6
        self.weights: Floats = np.sqrt(shown) / np.sqrt(shown).sum()
        """How much each family matters. A small one counts for more than its area."""
        swatches = np.broadcast_to(_lab(SWATCHES), (len(centres), KEEP, 3))
        self._shifts = min(1, strength) * (np.hstack([swatches, self._centres[:, None]]) - self._centres[:, None])

    def merits(self, affinities: Floats) -> Floats:
        """(families, swatches + 1): the prompt's colours, at about the lightness that the artist chose."""
        lightness, chroma = self._centres[:, 0], np.linalg.norm(self._centres[:, 1:], axis=1)
        nearest = np.linalg.norm(self._centres[:, None] - _lab(SWATCHES), axis=-1).argmin(1)
        merits = np.column_stack([np.tile(affinities, (len(nearest), 1)), affinities[nearest].clip(-0.5)])
        # Black and white are mostly outlines and highlights, which belong in any colourway.
        is_neutral = (chroma < 12) & ((lightness < 15) | (lightness > 92))
        merits[is_neutral, KEEP] = merits[is_neutral, KEEP].clip(2.2 - 2 * self.weights[is_neutral])
        # An outline that turns lighter than its fill makes a negative.
        merits[:, :KEEP] -= (
            np.outer((chroma < 12) & (lightness < 15) & (self.weights < 0.6), _lab(SWATCHES)[:, 0] > 35) * 3
        )
        # Skin in any other colour reads as a mask.
        hue = np.degrees(np.arctan2(self._centres[:, 2], self._centres[:, 1]))
        is_skin = (np.abs(hue - 47) < 32) & (np.abs(chroma - 27) < 18) & (np.abs(lightness - 76) < 18)
        merits[is_skin, KEEP] = merits[is_skin, KEEP].clip(_SKIN)
        return np.asarray(merits - (self._shifts[..., 0] / (38 * self._strength)) ** 2)

    def faults(self, choices: Ints, grounds: Floats, words: Sequence[Word]) -> Floats:
        """For each row of choices, the contrast that it loses: among families, on fixed `grounds`, and in words."""
        before = np.vstack([self._centres, grounds])
        after = np.hstack([self.chosen(choices), np.broadcast_to(grounds, (len(choices), *grounds.shape))])
        old, new = (np.linalg.norm(each[..., None, :] - each[..., None, :, :], axis=-1) for each in (before, after))
        faults = (0.55 * old.clip(max=50) - new).clip(0).sum((1, 2)) / 20
        for word in words:
            changes = np.linalg.norm(word.colours[:, None] - self._colours, axis=-1).min(1) < 10
            changes &= np.linalg.norm(word.colours[:, None] - grounds, axis=-1).min(1, initial=9) > 4
            lightness = word.colours[:, 0] + changes * (self._moves(choices)[..., 0] @ self._membership(word.colours).T)
            needed = min(_LEGIBLE, 0.9 * np.ptp(word.colours[:, 0]))
            faults += (needed - np.ptp(lightness.clip(0, 100), axis=1)).clip(0) / 2
        return np.asarray(faults)

    def chosen(self, choices: Ints) -> Floats:
        """(..., families, 3) in CIELAB."""
        return np.asarray(self._centres + self._moves(choices))

    def change(self, choice: Ints) -> Floats:
        """Of each stop, in RGB."""
        membership, moves = self._membership(self._inks), self._moves(choice)
        old, shift, own = (each[:, 1] + 1j * each[:, 2] for each in (self._centres, moves, self._colours))
        # Shades turn with their ink about grey, or a dark red would go olive on the way to orange.
        turn = shift * old.conj() / (np.abs(old) ** 2 + _GREYISH**2)
        own = own + (membership * (shift + turn * (own[:, None] - old))).sum(1)
        moved = np.column_stack([self._colours[:, 0] + membership @ moves[:, 0], own.real, own.imag])
        return np.asarray(from_lab(moved[None])[0] - from_lab(self._colours[None])[0])

    def _moves(self, choices: Ints) -> Floats:
        return np.asarray(self._shifts[np.arange(len(self._centres)), choices])

    def _membership(self, colours: Floats) -> Floats:
        distances = ((_kinship(colours)[:, None] - _kinship(self._centres)) ** 2).sum(-1)
        return np.asarray(softmax(-distances / (2 * _SOFTNESS**2), axis=1))


def _kinship(colours: Floats) -> Floats:
    """From CIELAB to where shades of one ink lie close: they differ in lightness and chroma, and not in hue."""
    chroma = np.linalg.norm(colours[..., 1:], axis=-1, keepdims=True) + 1e-6
    return np.concatenate([0.5 * colours[..., :1], colours[..., 1:] * 48 * np.tanh(chroma / 36) / chroma], -1)


def _lab(colours: Floats) -> Floats:
    return np.asarray(lab(colours[None])[0])

"""The map's kinds of tone, settled into a few screens."""

import cv2
import numpy as np

from core.manga import screens
from core.manga.halftone import Screen
from core.manga.page import Page
from core.manga.screens import WEAVES
from core.system.arrays import Floats, Pixels

_OCTAVES = np.linspace(-2, 2, 81)
# Pitches nearer than this, in octaves, are one screen.
_APART = 0.45
_PATCH = 64
_FINEST_WHEN_SHRUNK = 4.2


def screens_of(page: Page, scale: float, fineness: int) -> tuple[Pixels, list[Screen]]:
    """Each map pixel's screen, and the screens for a page at `scale`, drawn `fineness` times as large."""
    legible = page.legible() + np.float32(1e-4)
    # Near and far neighbours both vote, so that slivers between lines follow the tone around them.
    support = [_pooled(page.votes[..., number] * legible) for number in range(len(WEAVES))]
    # Plain dots are far commoner on real pages than in training, and under hatching they look like sand.
    support[0] *= 2.5
    # An artist uses few screens on a page, so a weave that is rare on it needs firmer votes.
    shares = np.array([plane.sum() for plane in support])
    support = [plane * (0.01 + share) ** 0.5 for plane, share in zip(support, shares / shares.sum(), strict=True)]
    weaves, octave = np.argmax(support, axis=0), _pooled(page.octave * legible) / _pooled(legible)
    choice, used = np.zeros(weaves.shape, np.uint8), list[Screen]()
    for number in np.flatnonzero(np.bincount(weaves.ravel())):
        weave, own = WEAVES[number], weaves == number
        peaks = _peak_octaves(octave[own], legible[own])
        choice[own] = len(used) + np.abs(octave[own, None] - peaks).argmin(1)
        for peak in peaks:
            pitch = _measured(page, legible * (own & (choice == len(used))), screens.PITCH * 2**peak)
            pitch = max(scale * pitch, min(pitch, _FINEST_WHEN_SHRUNK)) * fineness
            used.append(Screen(weave.kind, weave.angle, screens.snapped(weave, pitch)))
    return choice, used


def _measured(page: Page, weight: Floats, guess: float) -> float:
    """The map tells pitches apart but roughly. The spectrum of a few clear patches tells one exactly."""
    cells = _PATCH // (8 if len(page.grey) > 6 * len(weight) else 4)
    clear = cv2.blur(weight, (cells, cells), borderType=cv2.BORDER_CONSTANT)[:: cells // 2, :: cells // 2]
    window, power = np.outer(*[np.hanning(_PATCH)] * 2), np.zeros((4 * _PATCH, 2 * _PATCH + 1))
    for place in np.argsort(-clear, axis=None)[:12]:
        top, left = (np.array(np.unravel_index(place, clear.shape)) - 1).clip(0) * _PATCH // 2
        patch = page.grey[top : top + _PATCH, left : left + _PATCH]
        if clear.flat[place] > 0.5 and patch.shape == window.shape:
            power += np.abs(np.fft.rfft2((patch - patch.mean()) * window, (4 * _PATCH,) * 2)) ** 2
    pitches = 1 / np.hypot(np.fft.fftfreq(4 * _PATCH)[:, None], np.fft.rfftfreq(4 * _PATCH)).clip(1e-6)
    power *= np.abs(np.log2(pitches / guess)) < 0.9
    return float(np.median(pitches[power > 0.7 * power.max()])) if power.any() else guess


def _pooled(plane: Floats) -> Floats:
    near = cv2.GaussianBlur(plane, (0, 0), 2)
    return near + 0.6 * cv2.blur(cv2.blur(near, (15, 15)), (15, 15))


def _peak_octaves(octaves: Floats, weight: Floats) -> Floats:
    counts = np.convolve(
        np.histogram(octaves, len(_OCTAVES), (-2.025, 2.025), weights=weight)[0], np.hanning(7), "same"
    )
    least, found = 0.12 * counts.max(), [_OCTAVES[counts.argmax()]]
    peaks = np.flatnonzero((counts > least) & (counts >= np.roll(counts, 1)) & (counts >= np.roll(counts, -1)))
    for peak in _OCTAVES[peaks[np.argsort(-counts[peaks])]]:
        if np.abs(peak - np.array(found)).min() > _APART:
            found.append(peak)
    return np.array(found, np.float32)

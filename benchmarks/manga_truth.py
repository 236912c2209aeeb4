"""Where a real page has tone and where it has lines, by plain rules that owe nothing to our networks."""

from dataclasses import dataclass

import cv2
import numpy as np

from core.system.arrays import Bools, Floats, Pixels

_PATCH = 32


@dataclass(frozen=True)
class Truth:
    """Only what is beyond doubt is labelled, so most of a busy page has no label."""

    tone: Bools
    patches: list[tuple[slice, slice]]
    """Squares of even tone with no line in them."""
    lines: Bools

    @staticmethod
    def of(grey: Pixels) -> "Truth":
        """Tone is busy up close and even from afar. A line is a long dark run, or anything dark on clean paper."""
        far, busy = cv2.GaussianBlur(grey / np.float32(255), (0, 0), 2), cv2.blur(fine_energy(grey), (9, 9))
        tone, patches = np.zeros(grey.shape, bool), []
        for top in range(0, grey.shape[0] - _PATCH, _PATCH):
            for left in range(0, grey.shape[1] - _PATCH, _PATCH):
                box = slice(top, top + _PATCH), slice(left, left + _PATCH)
                if np.ptp(far[box]) < 0.16 and busy[box].min() > 0.004 and 0.1 < far[box].mean() < 0.93:
                    tone[box] = True
                    patches.append(box)
        dark = (grey < 80).view(np.uint8)
        _, labels, boxes, _ = cv2.connectedComponentsWithStats(dark, connectivity=4)
        long = (boxes[:, 2:4].max(1) >= 12)[labels] & (cv2.medianBlur(grey, 3) < 80) & (cv2.blur(grey, (25, 25)) > 110)
        on_paper = cv2.blur((cv2.erode(grey, np.ones((5, 5))) > 235).astype(np.float32), (25, 25)) > 0.25
        return Truth(tone, patches, (dark > 0) & (long | on_paper) & ~tone)


def fine_energy(grey: Pixels) -> Floats:
    """The square of what a blur of 2 px removes."""
    plane = grey / np.float32(255)
    return np.square(plane - cv2.GaussianBlur(plane, (0, 0), 2))


def rhythm(patch: Pixels) -> str:
    """A tone's kind by its spectrum: no peak, one direction, or two at right angles; and the angle, to 45 degrees."""
    window = np.outer(*[np.hanning(_PATCH)] * 2)
    power = np.abs(np.fft.fft2((patch - patch.mean()) * window, (64, 64))) ** 2
    v, u = np.meshgrid(*[np.fft.fftfreq(64)] * 2, indexing="ij")
    power[np.hypot(u, v) < 0.06] = 0
    peak = np.unravel_index(power.argmax(), power.shape)
    along, across = (
        2 * power[np.hypot(u - a, v - b) < 0.05].sum() / power.sum()
        for a, b in ((u[peak], v[peak]), (-v[peak], u[peak]))
    )
    turn = round(np.degrees(np.arctan2(v[peak], u[peak])) / 45)
    return "sand" if along < 0.2 else f"grid {turn % 2}" if across > 0.3 * along else f"lines {turn % 4}"

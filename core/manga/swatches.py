"""The colours among which the colouriser chooses. A choice stays vivid, where an average would turn sepia."""

import numpy as np

_RINGS = ((0, 1), (12, 8), (27, 12), (47, 12), (72, 10))

SWATCHES = np.array(
    [
        (chroma * np.cos(hue), chroma * np.sin(hue))
        for chroma, hues in _RINGS
        for hue in 1.0 + np.linspace(0, 2 * np.pi, hues, endpoint=False)
    ],
    np.float32,
)
"""CIELAB a and b. The first is grey."""

LAB_SCALE = np.array([100, 50, 50], np.float32)
"""The translators take CIELAB divided by this."""

"""The scan's correlation in torch's own operations, for a GPU. Its sums are whole numbers, so they equal the CPU's."""

import numpy as np
import torch

from core.system.arrays import Ints

HAS_GPU = torch.cuda.is_available()
"""False even beside a GPU, where torch was built without CUDA."""
_DEVICE = "cuda" if HAS_GPU else "cpu"
_PLACES = 32_768
"""At a time. Each holds a byte for every point of every pose, which makes about 100 MB."""


def correlate(maps: Ints, offsets: Ints, first: int, last: int) -> tuple[Ints, Ints]:
    """The `Correlator` for a GPU."""
    planes, shifts = torch.from_numpy(maps).to(_DEVICE), torch.from_numpy(offsets).to(_DEVICE)
    found = torch.zeros((2, 2, last + first), dtype=torch.uint8, device=_DEVICE)
    for start in range(first, last, _PLACES):
        end = min(start + _PLACES, last)
        # Row i of this view is the maps from byte i on, so picking rows shifts them.
        sums = planes.unfold(0, end - start, 1)[shifts + start].sum(2, dtype=torch.uint8)
        found[0, :, start:end], found[1, :, start:end] = sums.max(1)
    best, angles = np.asarray(found.cpu())
    return best, angles

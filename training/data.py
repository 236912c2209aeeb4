"""Reading training pictures, and keeping what is slow to make."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.media.picture import read_picture
from core.system.arrays import Pixels
from core.system.files import write_atomically

Arrays = dict[str, NDArray[Any]]


def split(folder: Path) -> tuple[list[Path], list[Path]]:
    """A data set's training files, and the last twentieth of them, which is kept for validation."""
    files = sorted((folder / "train").iterdir())
    cut = len(files) - max(1, len(files) // 20)
    return files[:cut], files[cut:]


def remembered(file: Path, make: Callable[[], Arrays]) -> Arrays:
    """The arrays in `file`, made first if it is not there."""
    if not file.exists():
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **make())
        write_atomically(file, buffer.getvalue())
    with np.load(file) as arrays:
        return dict(arrays)


def on_paper(file: Path) -> Pixels:
    """A picture file as RGB."""
    return read_picture(file).on_paper()

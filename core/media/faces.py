"""Finds faces, where a viewer looks first and forgives least."""

from functools import cache

import cv2
from skimage import data, feature

from core.media.pixels import fitted, on_white
from core.system.arrays import Floats

_SIDE, _SMALLEST = 256, 32


@cache
def _detector() -> feature.Cascade:
    return feature.Cascade(data.lbp_frontal_face_cascade_filename())


def find_faces(image: Floats) -> list[tuple[float, float, float, float]]:
    """Left, top, width and height of up to four frontal faces in premultiplied RGBA, largest first."""
    size = fitted(image.shape[1], image.shape[0], _SIDE)
    if min(size) <= _SMALLEST:
        return []
    grey = cv2.resize(on_white(image), size, interpolation=cv2.INTER_AREA).mean(-1)
    found = _detector().detect_multi_scale(
        grey, 1.15, 1, (_SMALLEST, _SMALLEST), (min(size), min(size)), min_neighbor_number=5
    )
    scale = image.shape[1] / size[0]
    boxes = [(face["c"] * scale, face["r"] * scale, face["width"] * scale, face["height"] * scale) for face in found]
    faces: list[tuple[float, float, float, float]] = []
    for x, y, width, height in sorted(boxes, key=lambda box: -box[2]):
        # The detector can report one face at two sizes.
        if not any(0 < x + width / 2 - a < c and 0 < y + height / 2 - b < d for a, b, c, d in faces):
            faces.append((x, y, width, height))
    return faces[:4]

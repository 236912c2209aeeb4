"""Finds faces, which get a round of tracing to themselves."""

from functools import cache

import cv2
from skimage import data, feature

from core.arrays import Floats
from core.media.pixels import fitted, on_white
from core.vector.trace.regions import Box

_SIDE = 256


@cache
def _detector() -> feature.Cascade:
    return feature.Cascade(data.lbp_frontal_face_cascade_filename())


def find_faces(image: Floats) -> list[Box]:
    """The boxes of up to four frontal faces in premultiplied RGBA, largest first."""
    size = fitted(image.shape[1], image.shape[0], _SIDE)
    if min(size) < 32:
        return []
    grey = cv2.resize(on_white(image), size, interpolation=cv2.INTER_AREA).mean(-1)
    found = _detector().detect_multi_scale(grey, 1.15, 1, (26, 26), (min(size), min(size)), min_neighbor_number=8)
    scale = image.shape[1] / size[0]
    boxes = [(face["c"] * scale, face["r"] * scale, face["width"] * scale, face["height"] * scale) for face in found]
    return sorted(boxes, key=lambda box: -box[2])[:4]

"""A designer's SVG `<pattern>`, as a tile that an edit can change."""

import copy
from dataclasses import replace

import numpy as np
from lxml import etree

from core.media.file import File
from core.media.picture import Picture, read_picture
from core.media.pixels import fitted, psnr, resized
from core.media.svg.document import SvgDocument
from core.media.svg.values import SVG, numbers, referred_id, tag
from core.system.arrays import Floats
from core.tool import finish
from core.vector.svg.copies import matrix_of, size_of
from core.vector.svg.outline import UnsupportedError, transform_of
from core.vector.svg.write import SvgWriter, use_of
from core.vector.vectorize import vectorize

_TILE_SIDE, _FAITHFUL, _MOST_CELLS = 1000, 26, 10_000


def with_own_tile(picture: Picture) -> Picture:
    """If the SVG ends with a pattern over the whole canvas, the same picture as Limner would write it."""
    if not isinstance(document := picture.source, SvgDocument) or document.own or not len(document.root):
        return picture
    root = copy.deepcopy(document.root)
    name = referred_id(root[-1].get("fill", ""))
    pattern = next((each for each in root.iter(f"{{{SVG}}}pattern") if each.get("id") == name), None)
    if tag(root[-1]) != "rect" or pattern is None or min(cell := size_of(pattern)) <= 0:
        return picture
    try:
        transform = matrix_of(transform_of(pattern, "patternTransform"))
    except UnsupportedError:
        return picture
    zoom = picture.canvas.view_box[0] / numbers(root.get("viewBox", ""))[2]
    transform = np.diag([zoom, zoom, 1]) @ transform
    if _MOST_CELLS * abs(np.linalg.det(transform)) * cell[0] * cell[1] < np.prod(picture.canvas.view_box):
        return picture
    root.remove(root[-1])
    width, height = fitted(*cell, _TILE_SIDE)
    box = {"viewBox": pattern.get("viewBox") or "0 0 {} {}".format(*cell), "preserveAspectRatio": "none"}
    tile = etree.Element(f"{{{SVG}}}svg", box, width=str(width), height=str(height))
    tile.extend(copy.deepcopy(child) for child in (*root.iterfind(f"{{{SVG}}}defs"), *pattern))
    art = finish(vectorize(read_picture(File.holding(picture.name, etree.tostring(tile)))))
    writer = SvgWriter(picture.canvas)
    ground = writer.layers(finish(vectorize(replace(picture, source=replace(document, root=root)))))
    writer.define_symbol(motif := writer.unique(name or "motif"), "Tile", art)
    filled = writer.tiled(writer.unique("tile"), [use_of(motif, (0, 0, *cell))], cell, transform)
    markup = writer.document([*ground, *writer.layer("pattern", [filled])])
    own = read_picture(File.holding(picture.name, markup.encode()))
    return own if len(art.scene) and psnr(_thumbnail(own), _thumbnail(picture)) > _FAITHFUL else picture


def _thumbnail(picture: Picture) -> Floats:
    return resized(picture.floats(fitted(*picture.size, 512)), fitted(*picture.size, 128))

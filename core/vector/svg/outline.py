"""SVG's shapes, strokes and transforms as Skia paths, and those as contours."""

import contextlib
import math
from functools import partial

import numpy as np
import pathops
from fontTools.svgLib.path import parse_path
from picosvg.svg_transform import Affine2D

from core.media.svg.values import Element, length, numbers, tag
from core.system.arrays import Floats
from core.vector.scene import Fill, Shape
from core.vector.svg.style import Style

SHAPES = {"path", "rect", "circle", "ellipse", "line", "polyline", "polygon"}
Viewport = tuple[float, float]

_CAPS = {"round": pathops.LineCap.ROUND_CAP, "square": pathops.LineCap.SQUARE_CAP}
_JOINS = {"round": pathops.LineJoin.ROUND_JOIN, "bevel": pathops.LineJoin.BEVEL_JOIN}
_MOST_DASHES = 5000
_MOST_POINTS_TO_TIDY = 5000
"""Tidying takes time with the square of the points."""
_FARTHEST = 1e7
_HANDLE = 4 / 3 * math.tan(math.pi / 8)
_QUARTER_CIRCLE = 1 + _HANDLE * 1j, _HANDLE + 1j, 1j


class UnsupportedError(Exception):
    """The element needs something that a scene cannot hold."""


def transform_of(element: Element, attribute: str = "transform") -> Affine2D:
    """The element's own transform."""
    try:
        transform = Affine2D.fromstring(element.get(attribute, ""))
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise UnsupportedError from error
    if not math.isfinite(sum(transform)):
        raise UnsupportedError
    return transform


def diagonal(viewport: Viewport) -> float:
    """What a percentage that is neither horizontal nor vertical is measured against."""
    return math.hypot(*viewport) / math.sqrt(2)


def outline_of(element: Element, viewport: Viewport, rule: str = "nonzero") -> pathops.Path:
    """The geometry of a basic shape or path, in its own coordinates."""
    path = pathops.Path(fillType=pathops.FillType.EVEN_ODD if rule == "evenodd" else pathops.FillType.WINDING)
    # SVG draws a path up to its first error.
    with contextlib.suppress(ValueError, ArithmeticError):
        if tag(element) in ("circle", "ellipse"):
            _add_ellipse(path, element, viewport)
        else:
            parse_path(_path_data(element, viewport), path.getPen())
    return bounded(path)


def rectangle(x: float, y: float, width: float, height: float) -> pathops.Path:
    """An upright rectangle."""
    path = pathops.Path()
    path.moveTo(x, y)
    for corner in ((x + width, y), (x + width, y + height), (x, y + height)):
        path.lineTo(*corner)
    path.close()
    return path


def bounded(path: pathops.Path) -> pathops.Path:
    """The path itself, unless it lies beyond what single precision can draw."""
    if not (np.abs(np.array(path.points)) < _FARTHEST).all():
        raise UnsupportedError
    return path


def _pair(element: Element, viewport: Viewport, x: str, y: str) -> tuple[float, float]:
    return length(element.get(x), viewport[0]), length(element.get(y), viewport[1])


def _radii(element: Element, viewport: Viewport) -> tuple[float, float]:
    if tag(element) == "circle":
        return (length(element.get("r"), diagonal(viewport)),) * 2
    rx, ry = _pair(element, viewport, "rx", "ry")
    return (rx if "rx" in element.attrib else ry), (ry if "ry" in element.attrib else rx)


def _add_ellipse(path: pathops.Path, element: Element, viewport: Viewport) -> None:
    """A chart may hold many thousands, and parsing them as arcs would double the time that it takes to read."""
    (x, y), (rx, ry) = _pair(element, viewport, "cx", "cy"), _radii(element, viewport)
    if min(rx, ry) > 0:
        path.moveTo(x + rx, y)
        for turn in (1, 1j, -1, -1j):
            points = [point * turn for point in _QUARTER_CIRCLE]
            path.cubicTo(*(value for point in points for value in (x + rx * point.real, y + ry * point.imag)))
        path.close()


def _path_data(element: Element, viewport: Viewport) -> str:
    pair = partial(_pair, element, viewport)
    match tag(element):
        case "line":
            return "M{} {}L{} {}".format(*pair("x1", "y1"), *pair("x2", "y2"))
        case "polyline" | "polygon" as kind:
            return "M" + " ".join(map(str, numbers(element.get("points", "")))) + "z" * (kind == "polygon")
        case "rect":
            (x, y), (width, height), (rx, ry) = pair("x", "y"), pair("width", "height"), _radii(element, viewport)
            rx, ry = min(rx, width / 2), min(ry, height / 2)
            if min(rx, ry) <= 0:
                return f"M{x} {y}h{width}v{height}h{-width}z" if min(width, height) > 0 else ""
            arc, across, down = f"a{rx} {ry} 0 0 1", width - 2 * rx, height - 2 * ry
            top = f"M{x + rx} {y}h{across}{arc} {rx} {ry}v{down}{arc} {-rx} {ry}"
            return f"{top}h{-across}{arc} {-rx} {-ry}v{-down}{arc} {rx} {-ry}z"
        case _:
            return element.get("d", "")


def stroked(path: pathops.Path, style: Style, viewport: Viewport, to_picture: Affine2D) -> pathops.Path:
    """The area that the stroke covers, in the picture's coordinates."""
    width = length(style["stroke-width"], diagonal(viewport), default=1)
    if width <= 0 or not len(path):
        return pathops.Path()
    # Skia's tolerances are absolute, so the stroke is made at a few times the picture's scale.
    zoom = 4 * math.sqrt(abs(to_picture.determinant()))
    dashes = [zoom * length(dash, diagonal(viewport)) for dash in style["stroke-dasharray"].replace(",", " ").split()]
    dashes = dashes * 2 if sum(dashes) > 0 and min(dashes) >= 0 else []
    outline = bounded(path.transform(zoom, 0, 0, zoom, 0, 0))
    reach = np.linalg.norm(np.diff(outline.points, axis=0), axis=1).sum()
    if not zoom * width < _FARTHEST or (dashes and reach * len(dashes) / sum(dashes) > _MOST_DASHES):
        raise UnsupportedError
    cap = _CAPS.get(style["stroke-linecap"], pathops.LineCap.BUTT_CAP)
    join = _JOINS.get(style["stroke-linejoin"], pathops.LineJoin.MITER_JOIN)
    miter, offset = length(style["stroke-miterlimit"], default=4), length(style["stroke-dashoffset"])
    outline.stroke(zoom * width, cap, join, miter, dashes, zoom * offset)
    outline.convertConicsToQuads(0.1)
    outline.fillType = pathops.FillType.WINDING
    # A stroke that overlaps itself draws right as it is; it is only tidier to edit without.
    if len(outline.points) <= _MOST_POINTS_TO_TIDY:
        with contextlib.suppress(pathops.PathOpsError):
            outline = pathops.simplify(outline, fix_winding=True, keep_starting_points=False)
    return bounded(outline.transform(*to_picture.scale(1 / zoom)))


def combined(first: pathops.Path, second: pathops.Path, operation: pathops.PathOp) -> pathops.Path:
    """A boolean operation on two filled paths."""
    try:
        return pathops.op(first, second, operation, fix_winding=True, keep_starting_points=False)
    except pathops.PathOpsError as error:
        raise UnsupportedError from error


def clipped(path: pathops.Path, window: pathops.Path) -> pathops.Path:
    """The part inside the window. A shape that lies inside keeps the very curves that its author drew."""
    left, top, right, bottom = path.controlPointBounds
    if window.isConvex and all(window.contains((x, y)) for x in (left, right) for y in (top, bottom)):
        return path
    return combined(path, window, pathops.PathOp.INTERSECTION)


def shape_of(path: pathops.Path, fill: Fill, layer: str) -> Shape:
    """The path as part of a scene."""
    return Shape(contours_of(path), fill, layer, path.fillType == pathops.FillType.EVEN_ODD)


def path_of(shape: Shape) -> pathops.Path:
    """The inverse of `shape_of`."""
    path = pathops.Path(fillType=pathops.FillType.EVEN_ODD if shape.even_odd else pathops.FillType.WINDING)
    for contour in shape.contours:
        path.moveTo(*contour[0, 0])
        for curve, end in zip(contour.tolist(), np.roll(contour[:, 0], -1, 0).tolist(), strict=True):
            path.cubicTo(*curve[1], *curve[2], *end)
        path.close()
    return path


def contours_of(path: pathops.Path) -> list[Floats]:
    """The path as closed loops of cubics."""
    contours = []
    for contour in path.contours:
        curves: list[tuple[complex, complex, complex]] = []
        start = here = 0j
        for verb, pairs in [*contour, (pathops.PathVerb.CLOSE, ())]:
            points = [complex(*pair) for pair in pairs] or [start]
            if verb == pathops.PathVerb.MOVE:
                start = points[0]
            elif len(points) == 3:
                curves.append((here, points[0], points[1]))
            elif len(points) == 2:
                curves.append((here, (here + 2 * points[0]) / 3, (points[1] + 2 * points[0]) / 3))
            elif abs(points[0] - here) > 1e-3:
                curves.append((here, (2 * here + points[0]) / 3, (here + 2 * points[0]) / 3))
            here = points[-1]
        if curves:
            contours.append(np.array(curves).view(float).reshape(-1, 3, 2))
    return contours

"""Walks an SVG into filled shapes, setting aside the elements that a scene cannot hold."""

import copy
import itertools
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pathops
from lxml import etree
from picosvg.geometric_types import Rect
from picosvg.svg_transform import Affine2D

from core.media.svg.css import INHERITED
from core.media.svg.document import SvgDocument
from core.media.svg.values import SVG, Element, href, length, numbers, referred_id, tag
from core.vector.scene import Fill, Name, Scene, Shape
from core.vector.svg import outline
from core.vector.svg.copies import CopyReader
from core.vector.svg.outline import SHAPES, UnsupportedError, Viewport, combined, transform_of
from core.vector.svg.paint import box_frame, fill_of, fraction
from core.vector.svg.style import Style, inherit

_GROUPS = {"svg", "g", "a", "switch"}
_DRAWN = SHAPES | _GROUPS | {"use", "text", "image"}
_EFFECTS = ("mask", "filter", "transform-origin", "mix-blend-mode")
_MOST_TO_SEPARATE = 48


@dataclass(frozen=True)
class _Area:
    path: pathops.Path
    fill: Fill
    layer: str
    names: tuple[Name, ...] = ()


_Part = _Area | Shape | Element
"""A `Shape` here stands in for a copy."""


@dataclass(frozen=True)
class _Place:
    """What an element takes from those around it."""

    style: Style
    to_picture: Affine2D
    viewport: Viewport
    layer: str


class Drawing:
    """`parts` is the SVG in paint order on a canvas of `size`: shapes, and elements that only resvg can draw."""

    def __init__(self, document: SvgDocument, size: tuple[int, int]) -> None:
        self._document = replace(document, root=copy.deepcopy(document.root))
        root = self._document.root
        self._named = {element.get("id", ""): element for element in reversed(list(root.iter())) if element.get("id")}
        self._copies = CopyReader(self._document, self._named, self._read_symbol_path)
        self._size, self._groups = size, itertools.count()
        self._expand_uses()
        self._clip_union = cache(self._join_clip)
        canvas = document.canvas
        scale = Affine2D.identity().scale(size[0] / canvas.width, size[1] / canvas.height)
        self.parts: list[Shape | Element] = [
            replace(outline.shape_of(part.path, part.fill, part.layer), names=part.names)
            if isinstance(part, _Area)
            else part
            for part in self._read(root, _Place(INHERITED, scale, (canvas.width, canvas.height), "drawing"))
        ]

    def alone(self, elements: list[Element]) -> SvgDocument:
        """The document with nothing drawn but `elements`."""
        around = {ancestor for element in elements for ancestor in element.iterancestors()}
        shown = around | set(elements)
        others = [child for parent in around for child in parent if tag(child) in _DRAWN and child not in shown]
        before = [other.get("display", "inline") for other in others]
        for other in others:
            other.set("display", "none")
        isolated = replace(self._document, root=copy.deepcopy(self._document.root))
        for other, display in zip(others, before, strict=True):
            other.set("display", display)
        return isolated

    def _expand_uses(self) -> None:
        """Make each `<use>` a group around its own copy, so that whatever is drawn is one element."""
        pending = [use for use in self._document.root.iter(f"{{{SVG}}}use") if use not in self._copies.elements]
        while pending:
            use = pending.pop()
            if (used := self._named.get(href(use))) is None or any(tag(a) == "clipPath" for a in use.iterancestors()):
                continue
            clone = copy.deepcopy(used)
            etree.strip_attributes(clone, "id")
            if tag(clone) in ("symbol", "svg"):
                clone.tag = f"{{{SVG}}}svg"
                clone.attrib.update({side: use.get(side, "") for side in ("width", "height") if side in use.attrib})
            x, y = (length(use.get(axis), side) for axis, side in zip("xy", self._document.size, strict=True))
            use.tag = f"{{{SVG}}}g"
            use.set("transform", f"{use.get('transform', '')} translate({x} {y})")
            use[:] = [clone]
            pending += clone.iter(f"{{{SVG}}}use")

    def _read(self, element: Element, place: _Place) -> list[_Part]:
        is_copy = element in self._copies.elements
        if tag(element) not in _DRAWN or (tag(element) == "use" and not is_copy) or element.get("display") == "none":
            return []
        try:
            if any(element.get(effect, "none") not in ("none", "normal") for effect in _EFFECTS):
                raise UnsupportedError
            to_picture = place.to_picture @ transform_of(element)
            if to_picture.is_degenerate():
                return []
            if is_copy:
                return [*self._copies.shapes(element, to_picture, place.layer)]
            place = replace(place, style=inherit(place.style, element), to_picture=to_picture)
            parts = self._read_group(element, place) if tag(element) in _GROUPS else self._read_shape(element, place)
            if (clip := self._named.get(referred_id(element.get("clip-path", "")) or "")) is not None:
                parts = _clipped(parts, self._clip_outline(clip, place, parts), self._size)
            return self._named_after(element, _faded(parts, fraction(element.get("opacity"))))
        except UnsupportedError:
            return [element]

    def _named_after(self, element: Element, parts: list[_Part]) -> list[_Part]:
        name = Name(element.get("id", ""), _label(element), next(self._groups) if tag(element) == "g" else None)
        if tag(element) != "g" and (tag(element) in _GROUPS or not name.id + name.label):
            return parts
        return [replace(part, names=(name, *part.names)) if isinstance(part, _Area | Shape) else part for part in parts]

    def _read_group(self, element: Element, place: _Place) -> list[_Part]:
        children, window, root = list(element), None, self._document.root
        if tag(element) == "svg":
            place, window = _enter_viewport(element, place)
        elif tag(element) == "switch":
            children = [child for child in children if tag(child) in _DRAWN and _applies(child)][:1]
        elif element.getparent() is root:
            place = replace(place, layer=_label(element) or element.get("id") or place.layer)
        parts = [part for child in children for part in self._read(child, place)]
        overflows = element is root or element.get("overflow") in ("visible", "auto")
        return parts if window is None or overflows else _clipped(parts, window, self._size)

    def _read_shape(self, element: Element, place: _Place) -> list[_Part]:
        style = place.style
        marked = any(referred_id(style[f"marker-{where}"]) in self._named for where in ("start", "mid", "end"))
        if tag(element) not in SHAPES or marked:
            raise UnsupportedError
        path = outline.outline_of(element, place.viewport, style["fill-rule"])
        if style["visibility"] != "visible" or not len(path):
            return []
        areas: list[_Part] = []
        for role in ("stroke", "fill") if style["paint-order"].startswith("stroke") else ("fill", "stroke"):
            fill = fill_of(role, style, path, place.to_picture, place.viewport, self._named)
            if fill is None or not fill.colours[:, 3].any():
                continue
            if role == "stroke":
                areas.append(_Area(outline.stroked(path, style, place.viewport, place.to_picture), fill, place.layer))
            elif len(path.points) > 2:
                areas.append(_Area(outline.bounded(path.transform(*place.to_picture)), fill, place.layer))
        return areas

    def _read_symbol_path(self, element: Element) -> list[tuple[pathops.Path, Fill]]:
        parent = element.getparent()
        assert parent is not None
        parts = self._read(element, _Place(inherit(INHERITED, parent), Affine2D.identity(), (1, 1), ""))
        if len(areas := _areas(parts)) < len(parts):
            raise UnsupportedError
        return [(area.path, area.fill) for area in areas]

    def _clip_outline(self, clip: Element, place: _Place, parts: list[_Part]) -> pathops.Path:
        to_picture = place.to_picture @ transform_of(clip)
        if clip.get("clipPathUnits") == "objectBoundingBox":
            whole = pathops.Path()
            for area in _areas(parts):
                whole.addPath(area.path)
            to_picture @= box_frame(whole.transform(*place.to_picture.inverse()))
        return self._clip_union(clip, to_picture, place.viewport)

    def _join_clip(self, clip: Element, to_picture: Affine2D, viewport: Viewport) -> pathops.Path:
        union = pathops.Path()
        for child in clip:
            shape, placed = child, to_picture @ transform_of(child)
            if tag(child) == "use" and (used := self._named.get(href(child))) is not None:
                shape, placed = (
                    used,
                    placed.translate(length(child.get("x")), length(child.get("y"))) @ transform_of(used),
                )
            if tag(shape) == "text" or any(e.get("clip-path", "none") != "none" for e in (clip, child, shape)):
                raise UnsupportedError
            if tag(shape) in SHAPES and shape.get("display") != "none":
                rule = inherit(inherit(inherit(INHERITED, clip), child), shape)["clip-rule"]
                path = outline.bounded(outline.outline_of(shape, viewport, rule).transform(*placed))
                union = combined(union, path, pathops.PathOp.UNION)
        return union


def _label(element: Element) -> str:
    """Inkscape's, or Illustrator's."""
    return element.get("{http://www.inkscape.org/namespaces/inkscape}label") or element.get("data-name", "")


def _applies(element: Element) -> bool:
    return "requiredExtensions" not in element.attrib and "en" in element.get("systemLanguage", "en")


def _enter_viewport(element: Element, place: _Place) -> tuple[_Place, pathops.Path]:
    (across, down), get = place.viewport, element.get
    size = length(get("width"), across, across), length(get("height"), down, down)
    window = Rect(length(get("x"), across), length(get("y"), down), *size)
    box = Rect(*values) if len(values := numbers(get("viewBox", ""))) == 4 else Rect(0, 0, *size)
    try:
        fit = Affine2D.rect_to_rect(box, window, get("preserveAspectRatio") or "xMidYMid")
    except ValueError as error:
        raise UnsupportedError from error
    inside = replace(place, to_picture=place.to_picture @ fit, viewport=(box.w, box.h))
    return inside, outline.bounded(outline.rectangle(*window).transform(*place.to_picture))


def _areas(parts: list[_Part]) -> list[_Area]:
    return [part for part in parts if isinstance(part, _Area)]


def _clipped(parts: list[_Part], window: pathops.Path, size: tuple[int, int]) -> list[_Part]:
    """A copy cannot be cut, so it takes the window with it."""
    unit = Scene.pack(*size, [outline.shape_of(window, Fill(np.ones((1, 4))), "clip")]).resized(1, 1)
    within = cache(lambda copy: replace(copy, clip=copy.clip or unit))

    def clip(part: _Part) -> _Part:
        if isinstance(part, Shape):
            return replace(part, copy=within(part.copy))
        return replace(part, path=outline.clipped(part.path, window)) if isinstance(part, _Area) else part

    return list(map(clip, parts))


def _faded(parts: list[_Part], opacity: float) -> list[_Part]:
    """A group fades as a whole, so what its opaque members hide must be cut away before each fades alone."""
    if opacity == 1:
        return parts
    if any(isinstance(part, Shape) for part in parts):
        raise UnsupportedError
    faded: list[_Part] = []
    hidden = pathops.Path()
    for part in reversed(parts if opacity else []):
        if isinstance(part, _Area):
            path = combined(part.path, hidden, pathops.PathOp.DIFFERENCE) if len(hidden) else part.path
            if 1 < len(parts) <= _MOST_TO_SEPARATE and part.fill.colours[:, 3].min() == 1:
                hidden = combined(hidden, part.path, pathops.PathOp.UNION)
            part = replace(part, path=path, fill=replace(part.fill, colours=part.fill.colours * [1, 1, 1, opacity]))
        faded.append(part)
    return faded[::-1]

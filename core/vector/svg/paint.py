"""SVG's colours and gradients as fills."""

import math
from collections.abc import Mapping

import numpy as np
import pathops
from picosvg.svg_transform import Affine2D

from core.errors import LimnerError
from core.media.pixels import css_colour
from core.media.svg.values import Element, href, length, referred_id, tag
from core.system.arrays import Floats
from core.vector.scene import LINEAR, PAD, RADIAL, REFLECT, REPEAT, Fill
from core.vector.svg.outline import UnsupportedError, Viewport, diagonal, transform_of
from core.vector.svg.style import Style

SPREADS = {"pad": PAD, "reflect": REFLECT, "repeat": REPEAT}
_GRADIENTS = ("linearGradient", "radialGradient")


def fraction(text: str | None, default: float = 1.0) -> float:
    """An opacity or offset, clamped to 0..1."""
    return min(max(length(text, default=default), 0.0), 1.0)


def box_frame(path: pathops.Path) -> Affine2D:
    """From the unit square to the path's bounding box."""
    left, top, right, bottom = path.bounds
    return Affine2D(right - left, 0, 0, bottom - top, left, top)


def fill_of(
    role: str, style: Style, path: pathops.Path, to_picture: Affine2D, viewport: Viewport, named: Mapping[str, Element]
) -> Fill | None:
    """What the `fill` or `stroke` property paints with, or None if it paints nothing."""
    paint, opacity = style[role], fraction(style[f"{role}-opacity"])
    if (name := referred_id(paint)) is not None:
        if name in named:
            return _gradient(_templates(named[name], named), opacity, box_frame(path), to_picture, viewport)
        paint = paint.partition(")")[2].strip() or "none"
    return None if paint == "none" else Fill(_colour(paint, style["color"], opacity)[None])


def _colour(text: str, current: str, opacity: float) -> Floats:
    text = current if text == "currentColor" else text
    try:
        return css_colour(text) * [1, 1, 1, opacity]
    except LimnerError as error:
        raise UnsupportedError from error


def _templates(gradient: Element, named: Mapping[str, Element]) -> list[Element]:
    """The gradient, then each that it takes its missing attributes from."""
    if tag(gradient) not in _GRADIENTS:
        raise UnsupportedError
    chain = [gradient]
    while (template := named.get(href(chain[-1]))) is not None and template not in chain[:32] and len(chain) < 32:
        chain.append(template)
    return chain


def _gradient(
    chain: list[Element], opacity: float, box: Affine2D, to_picture: Affine2D, viewport: Viewport
) -> Fill | None:
    attributes = {name: value for element in reversed(chain) for name, value in element.items()}
    stops = next((found for element in chain if (found := [s for s in element if tag(s) == "stop"])), [])
    if not stops:
        return None
    colours = np.array([_stop_colour(stop, opacity) for stop in stops])
    offsets = np.maximum.accumulate([fraction(stop.get("offset"), 0) for stop in stops])
    if attributes.get("gradientUnits") != "userSpaceOnUse":
        if box.is_degenerate():
            return None
        to_picture, viewport = to_picture @ box, (1, 1)
    to_picture @= transform_of(
        next((e for e in chain if "gradientTransform" in e.attrib), chain[0]), "gradientTransform"
    )

    def point(x: str, y: str, default_x: str, default_y: str) -> complex:
        across, down = attributes.get(x, default_x), attributes.get(y, default_y)
        return complex(length(across, viewport[0]), length(down, viewport[1]))

    focus = 0j
    if linear := tag(chain[0]) == "linearGradient":
        origin = point("x1", "y1", "0", "0")
        axis = point("x2", "y2", "100%", "0") - origin
    else:
        origin = point("cx", "cy", "50%", "50%")
        axis = complex(max(0, length(attributes.get("r", "50%"), diagonal(viewport))))
        focus = (point("fx", "fy", attributes.get("cx", "50%"), attributes.get("cy", "50%")) - origin) / (axis or 1)
        focus *= min(1, 0.999 / (abs(focus) or 1))
        if length(attributes.get("fr")):
            raise UnsupportedError
    to_picture @= Affine2D(axis.real, axis.imag, -axis.imag, axis.real, origin.real, origin.imag)
    if len(stops) == 1 or not 1e-9 < abs(to_picture.determinant()) < math.inf:
        return Fill(colours[-1:])
    frame = np.reshape(to_picture.inverse(), (3, 2)).T
    spread = SPREADS.get(attributes.get("spreadMethod", ""), PAD)
    return Fill(colours, offsets, LINEAR if linear else RADIAL, spread, frame, (focus.real, focus.imag))


def _stop_colour(stop: Element, opacity: float) -> Floats:
    current = next((element.get("color", "") for element in (stop, *stop.iterancestors()) if element.get("color")), "")
    return _colour(stop.get("stop-color", "black"), current or "black", opacity * fraction(stop.get("stop-opacity")))

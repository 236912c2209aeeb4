"""Inheritance of the properties that a scene reads."""

from core.media.svg.css import INHERITED
from core.media.svg.values import Element

Style = dict[str, str]


def inherit(parent: Style, element: Element) -> Style:
    """The inherited properties as they stand on `element`."""
    own = {name: value.strip() for name, value in element.items() if name in INHERITED and value != "inherit"}
    return parent | own

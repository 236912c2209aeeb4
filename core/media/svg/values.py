"""The small grammars inside SVG attributes."""

import math
import re
from typing import TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element

SVG = "http://www.w3.org/2000/svg"
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PIXELS_PER = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 96 / 72, "pc": 16, "em": 16, "ex": 8}


def tag(element: Element) -> str:
    """The element's name, or '' if it is not SVG's."""
    namespace, _, name = str(element.tag).rpartition("}")
    return name if namespace == "{" + SVG else ""


def href(element: Element) -> str:
    """The id that the element links to, or ''."""
    link = (element.get("href") or element.get("{http://www.w3.org/1999/xlink}href") or "").strip()
    return link[1:] if link.startswith("#") else ""


def numbers(text: str) -> list[float]:
    """Every finite number in a list."""
    return [value for found in re.findall(_NUMBER, text) if math.isfinite(value := float(found))]


def length(text: str | None, reference: float = 1.0, default: float = 0.0) -> float:
    """A length in pixels, where 100% is `reference`."""
    found = re.fullmatch(rf"\s*({_NUMBER})\s*([a-z%]*)\s*", (text or "")[:100].lower())
    if found is None or (found[2] != "%" and found[2] not in _PIXELS_PER):
        return default
    value = float(found[1]) * (reference / 100 if found[2] == "%" else _PIXELS_PER[found[2]])
    return value if math.isfinite(value) else default


def referred_id(text: str) -> str | None:
    """The id in `url(#id)`."""
    found = re.match(r"""\s*url\(\s*['"]?#([^'")\s]+)""", text)
    return found[1] if found else None

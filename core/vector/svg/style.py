"""The CSS cascade, resolved into plain attributes."""

import contextlib
from collections.abc import Iterable
from typing import Any

import cssselect2
import tinycss2

from core.media.picture import printable
from core.media.svg_values import Element, tag

INHERITED = {
    "fill": "black",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "clip-rule": "nonzero",
    "stroke": "none",
    "stroke-width": "1",
    "stroke-opacity": "1",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "stroke-miterlimit": "4",
    "stroke-dasharray": "none",
    "stroke-dashoffset": "0",
    "paint-order": "normal",
    "marker-start": "none",
    "marker-mid": "none",
    "marker-end": "none",
    "visibility": "visible",
    "color": "black",
}
_OWN = {"display", "opacity", "clip-path", "mask", "filter", "stop-color", "stop-opacity", "overflow", "transform"}
_OWN |= {"transform-origin", "mix-blend-mode"}

Style = dict[str, str]


def inherit(parent: Style, element: Element) -> Style:
    """The inherited properties as they stand on `element`."""
    own = {name: value.strip() for name, value in element.items() if name in INHERITED and value != "inherit"}
    return parent | own


def resolve_css(root: Element) -> None:
    """Move what style sheets and `style` attributes say of the properties that we read into attributes."""
    matcher = cssselect2.Matcher()
    sheets = [element for element in root.iter() if tag(element) == "style"]
    for sheet in sheets:
        for rule in tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True, skip_whitespace=True):
            if rule.type == "qualified-rule":
                # As in a browser, a rule with a broken selector is ignored.
                with contextlib.suppress(cssselect2.SelectorError):
                    for selector in cssselect2.compile_selector_list(rule.prelude):
                        matcher.add_selector(selector, _declarations(rule.content))

    resolved = []
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        matched = [declaration for *_, declarations in matcher.match(wrapper) for declaration in declarations]
        ranked = sorted([*matched, *_declarations(element.get("style", ""))], key=lambda declared: declared[2])
        resolved.append((element, {name: value for name, value, _ in ranked}))
    for element, properties in resolved:
        if marker := properties.pop("marker", None):
            properties = {f"marker-{place}": marker for place in ("start", "mid", "end")} | properties
        element.attrib.update({name: value for name, value in properties.items() if name in INHERITED or name in _OWN})
        # The rest, fonts mostly, is for resvg when it draws what a scene cannot hold.
        element.set("style", ";".join(f"{name}:{value}" for name, value in properties.items() if name != "display"))
    for sheet in sheets:
        sheet.text = None


def _declarations(content: str | Iterable[Any]) -> list[tuple[str, str, bool]]:
    parsed = tinycss2.parse_blocks_contents(content, skip_comments=True, skip_whitespace=True)
    declared = [item for item in parsed if item.type == "declaration"]
    values = (printable(" ".join(tinycss2.serialize(item.value).split())) for item in declared)
    return [(item.lower_name, value, item.important) for item, value in zip(declared, values, strict=True)]

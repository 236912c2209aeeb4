"""Resolves the cascade, variables and colours once, so that resvg and our own reader see the same plain values."""

import contextlib
import copy
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2
from lxml import etree

from core.media.file import printable
from core.media.svg.colours import srgb_hex
from core.media.svg.values import SVG, Element, href, tag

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
_COLOURS = {"fill", "stroke", "color", "stop-color", "flood-color", "lighting-color"}
_ATTRIBUTES = {*INHERITED, *_COLOURS, "display", "opacity", "clip-path", "mask", "filter", "stop-opacity", "overflow"}
_ATTRIBUTES |= {"transform", "transform-origin", "mix-blend-mode"}
_KEYWORDS = {word.lower(): word for word in ("none", "inherit", "currentColor", "context-fill", "context-stroke")}
_MEDIA = {"all", "screen", "only screen", "(prefers-color-scheme:light)"}
_DEEPEST_VARIABLE, _LONGEST_VALUE = 8, 2000

Declaration = tuple[str, str, bool]
"""A property, its value, and whether it is important."""
Variables = Mapping[str, str]


def resolve_css(root: Element) -> None:
    """Afterwards there is no style sheet and no `var()`, and what we read is in attributes."""
    declared = _cascade(root)
    named = {element.get("id"): element for element in reversed(list(root.iter()))}
    # A copy takes its variables from its <use>, so each different set needs the content resolved anew.
    varying = {
        ancestor
        for element, own in declared.items()
        if any("var(" in value for _, value, _ in own)
        for ancestor in (element, *element.iterancestors())
    }
    copies: dict[tuple[Element, frozenset[tuple[str, str]]], Element] = {}

    def resolve(element: Element, source: Element, variables: Variables) -> None:
        variables = _apply(element, declared[source], variables)
        if tag(source) == "use" and (used := named.get(href(element))) is not None and used in varying:
            if (key := (used, frozenset(variables.items()))) not in copies:
                copies[key] = copy.deepcopy(used)
                etree.strip_attributes(copies[key], "id")
                copies[key].set("id", f"limner-copy-{len(copies)}")
                resolve(copies[key], used, variables)
            element.attrib.pop("{http://www.w3.org/1999/xlink}href", None)
            element.set("href", f"#{copies[key].get('id')}")
        for child, own_source in zip(element, source, strict=True):
            resolve(child, own_source, variables)

    resolve(root, root, {})
    if copies:
        etree.SubElement(root, f"{{{SVG}}}defs").extend(copies.values())


def _cascade(root: Element) -> dict[Element, list[Declaration]]:
    """Each element's declarations, weakest first."""
    matcher, style_sheets = cssselect2.Matcher(), list(root.iter(f"{{{SVG}}}style"))
    for style_sheet in style_sheets:
        for rule in _rules(style_sheet.text or ""):
            # As in a browser, a rule with a broken selector is ignored.
            with contextlib.suppress(cssselect2.SelectorError):
                for selector in cssselect2.compile_selector_list(rule.prelude):
                    matcher.add_selector(selector, _declarations(tinycss2.serialize(rule.content)))
        style_sheet.text = None
    matched = {
        wrapper.etree_element: [declaration for *_, block in matcher.match(wrapper) for declaration in block]
        for wrapper in (cssselect2.ElementWrapper.from_xml_root(root).iter_subtree() if style_sheets else ())
    }
    declared = {}
    for element in root.iter():
        attributes = [(name, value, False) for name, value in element.items() if name in _COLOURS or "var(" in value]
        inline = _declarations(element.attrib.pop("style", ""))
        declared[element] = sorted([*attributes, *matched.get(element, ()), *inline], key=lambda each: each[2])
    return declared


def _rules(content: str | Iterable[Any]) -> Iterator[Any]:
    """Those that hold on a light screen."""
    for rule in tinycss2.parse_rule_list(content, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule":
            yield rule
        elif rule.type == "at-rule" and rule.content is not None:
            condition = tinycss2.serialize(rule.prelude).strip().lower().replace(": ", ":")
            supported = rule.lower_at_keyword == "supports" and not condition.startswith("not")
            if (
                supported
                or rule.lower_at_keyword == "layer"
                or (rule.lower_at_keyword == "media" and condition in _MEDIA)
            ):
                yield from _rules(rule.content)


@lru_cache(1024)
def _declarations(block: str) -> list[Declaration]:
    found: list[Declaration] = []
    for item in tinycss2.parse_blocks_contents(block, skip_comments=True, skip_whitespace=True):
        if item.type == "declaration":
            name = item.name if item.name.startswith("--") else item.lower_name
            value = printable(" ".join(tinycss2.serialize(item.value).split()))
            # Results are sRGB, so the author's own sRGB fallback for a wide-gamut colour beats any conversion.
            if not (value.startswith("color(") and any(own == name and srgb_hex(v) for own, v, _ in found)):
                found.append((name, value, item.important))
    return found


def _apply(element: Element, declarations: list[Declaration], variables: Variables) -> Variables:
    """Write the winning values on the element. Returns the variables that its children inherit."""
    if own := {name: value for name, value, _ in declarations if name.startswith("--")}:
        scope = {**variables, **own}
        variables = {**variables, **{name: _substituted(value, scope) for name, value in own.items()}}
    properties = {}
    for name, written, _ in declarations:
        value: str | None = _substituted(written, variables)
        value = _paint(value) if value and name in _COLOURS else value
        # An invalid value gives way to the one before it, unless it came from a variable: then it is inherited.
        if not name.startswith("--") and (value or "var(" in written):
            properties[name] = value or "inherit"
    if marker := properties.pop("marker", None):
        properties = {f"marker-{place}": marker for place in ("start", "mid", "end")} | properties
    for name in _COLOURS.intersection(element.keys()) - properties.keys():
        del element.attrib[name]
    element.attrib.update({n: value for n, value in properties.items() if n in _ATTRIBUTES or n in element.attrib})
    # The rest, fonts mostly, is for resvg alone. It takes a blend mode from a style only.
    if rest := [f"{n}:{value}" for n, value in properties.items() if n not in _ATTRIBUTES or n == "mix-blend-mode"]:
        element.set("style", ";".join(rest))
    return variables


def _substituted(value: str, variables: Variables, depth: int = 0) -> str:
    """With each `var()` replaced, or empty if one has no value."""
    if "var(" not in value:
        return value
    if depth > _DEEPEST_VARIABLE or len(value) > _LONGEST_VALUE:
        return ""
    text = ""
    for token in tinycss2.parse_component_value_list(value):
        if token.type != "function":
            text += token.serialize()
            continue
        inside = tinycss2.serialize(token.arguments)
        if token.lower_name == "var":
            name, _, fallback = inside.partition(",")
            inside = variables.get(name.strip()) or fallback.strip()
        if not (inside := _substituted(inside, variables, depth + 1)) or len(text) > _LONGEST_VALUE:
            return ""
        text += inside if token.lower_name == "var" else f"{token.name}({inside})"
    return text


def _paint(value: str) -> str | None:
    """A colour as hex, a keyword, or a link with its fallback. None if it is not valid."""
    # Inkscape follows a colour with `icc-color(...)`.
    value = value.partition("icc-color")[0].strip()
    if value.startswith("url("):
        link, _, fallback = value.partition(")")
        return f"{link}) {_paint(fallback) or ''}".strip()
    return (_KEYWORDS.get(value.lower()) or srgb_hex(value)) if value else None

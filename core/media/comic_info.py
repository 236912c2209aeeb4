"""Keeps a book's ComicInfo.xml true of the pages that are written."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

from lxml import etree

from core.media.svg.values import Element

NAME = "ComicInfo.xml"


@dataclass(frozen=True)
class WrittenPage:
    """A page of the new book."""

    source: tuple[int, int]
    """The number of the book that it came from, and its own number there."""
    file_bytes: int
    size: tuple[int, int] | None
    """None if it went in as it was."""


def rewritten(originals: Sequence[bytes | None], pages: Sequence[WrittenPage], in_colour: bool) -> bytes | None:
    """From each source's ComicInfo. Of several books, only what they agree on is kept."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True, remove_comments=True)
    roots = [etree.fromstring(content, parser) if content else None for content in originals]
    if not (known := [root for root in roots if root is not None]):
        return None
    merged = copy.deepcopy(known[0])
    for element in list(merged):
        is_ours = element.tag in ("Pages", "PageCount", "BlackAndWhite")
        if not is_ours and any(other.findtext(element.tag) != (element.text or "") for other in known):
            merged.remove(element)
    if (colour := merged.find("BlackAndWhite")) is not None:
        colour.text = "No" if in_colour else "Yes"
    if (count := merged.find("PageCount")) is not None:
        count.text = str(len(pages))
    if any(root.find("Pages") is not None for root in known):
        listed = merged.find("Pages")
        listed = etree.SubElement(merged, "Pages") if listed is None else listed
        listed[:] = [_entry(number, page, roots[page.source[0]]) for number, page in enumerate(pages)]
    return etree.tostring(merged, encoding="utf-8", xml_declaration=True)


def _entry(number: int, page: WrittenPage, root: Element | None) -> Element:
    old = None if root is None else root.find(f"Pages/Page[@Image='{page.source[1]}']")
    entry = etree.Element("Page", {} if old is None else dict(old.items()))
    entry.attrib.update({"Image": str(number), "ImageSize": str(page.file_bytes)})
    if page.size is not None:
        entry.attrib.update({"ImageWidth": str(page.size[0]), "ImageHeight": str(page.size[1])})
    return entry

"""A tool's way through a book, with what it carries from page to page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from core.errors import OptionError
from core.media.file import File
from core.tool import Memory, Tool, counted

Make = Callable[[File, Mapping[str, Any], Memory], bytes]
"""From a page, its values and the memory so far, to PNG."""


class Reading:
    """The page that hints lie on is made first, so that its colours reach all the others."""

    def __init__(self, tool: Tool[Any], values: Mapping[str, Any], pages: Sequence[File], make: Make) -> None:
        self._make, self._memory, self._made = make, Memory(), dict[int, bytes]()
        self._values, shown = values, values.get("page") or 1
        first = page_among(pages, shown)
        if tool.remembers and (shown > 1 or values.get("hints") is not None):
            self._made[shown] = make(first, values, self._memory)
            self._values = {**values, "hints": None}

    def page(self, number: int, file: File) -> bytes:
        """As PNG. Numbers start at 1."""
        return self._made.pop(number, None) or self._make(file, self._values, self._memory)


def page_among(pages: Sequence[File], number: int) -> File:
    """Numbers start at 1."""
    if not 0 < number <= len(pages):
        raise OptionError("page", f"the book has {counted(len(pages), 'page')}")
    return pages[number - 1]

"""Binds the pages that a tool makes into one CBZ. No page is lost."""

import io
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

from PIL import Image

from core.errors import LimnerError, about
from core.media import comic_info
from core.media.book import Book
from core.media.comic_info import WrittenPage
from core.media.file import File
from core.tool import counted


def bind(
    output: Path | IO[bytes], books: Sequence[tuple[str, Book]], make: Callable[[int, File], bytes], problems: list[str]
) -> str:
    """Returns a summary. `make` takes a page's number from 1, and gives PNG. A book's title begins its problems."""
    pages = [(n, title, *page) for n, (title, book) in enumerate(books) for page in enumerate(book.pages)]
    with zipfile.ZipFile(output, "w") as archive:
        written, in_colour = list[WrittenPage](), False
        for count, (book_number, title, number, (place, file)) in enumerate(pages, 1):
            content, size = b"", None
            try:
                with about(file.name):
                    content = file.read()
                content = make(count, File.holding(file.name, content))
                with Image.open(io.BytesIO(content)) as image:
                    size, in_colour = image.size, in_colour or image.mode == "RGB"
            except LimnerError as error:
                folder = "".join(f"{part}/" for part in place.parent.parts)
                problems.append(f"{title}{folder}{error}; {'it goes in as it was' if content else 'it is left out'}")
            if content:
                name = f"{len(written) + 1:04}-{place.stem[-80:]}{'.png' if size else place.suffix}"
                archive.writestr(str(place.with_name(name)), content)
                written.append(WrittenPage((book_number, number), len(content), size))
        if not (made := sum(page.size is not None for page in written)):
            raise LimnerError(problems.pop().rpartition("; ")[0])
        for name, content in _extras(problems, books, written, in_colour).items():
            archive.writestr(name, content)
    return f"{made} of {counted(len(pages), 'page')}"


def _extras(
    problems: list[str], books: Sequence[tuple[str, Book]], pages: Sequence[WrittenPage], in_colour: bool
) -> dict[str, bytes]:
    extras, infos = dict[str, bytes](), list[bytes | None]([None] * len(books))
    for number, (title, book) in enumerate(books):
        for place, file in book.extras:
            try:
                if place.name.lower() == comic_info.NAME.lower() and infos[number] is None:
                    infos[number] = file.read()
                else:
                    extras[str(place)] = file.read()
            except LimnerError as error:
                problems.append(f"{title}{place}: {error}; it is left out")
    info = comic_info.rewritten(infos, pages, in_colour)
    return extras if info is None else extras | {comic_info.NAME: info}

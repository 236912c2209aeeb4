"""Binds the pages that a tool makes into one CBZ. No page is lost."""

import contextlib
import io
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import IO

from PIL import Image

from core.errors import LimnerError, about
from core.media import comic_info
from core.media.book import Book
from core.media.comic_info import WrittenPage
from core.media.file import File
from core.system.threads import side_by_side
from core.tool import counted


def bind(
    output: Path | IO[bytes],
    books: Sequence[tuple[str, Book]],
    make: Callable[[int, File], bytes],
    problems: list[str],
    lanes: int = 1,
) -> str:
    """Returns a summary. `make` takes a page's number from 1, and gives PNG. A book's title begins its problems."""
    pages = [(n, title, *page) for n, (title, book) in enumerate(books) for page in enumerate(book.pages)]

    def page_of(count: int) -> tuple[bytes, LimnerError | None]:
        """What was made, or else what could be read and why nothing was."""
        content, file = b"", pages[count - 1][3][1]
        try:
            with about(file.name), reading:
                content = file.read()
            return make(count, File.holding(file.name, content)), None
        except LimnerError as error:
            return content, error

    reading, jobs = Lock(), side_by_side(page_of, range(1, len(pages) + 1), lanes)
    with zipfile.ZipFile(output, "w") as archive, contextlib.closing(jobs):
        written, in_colour = list[WrittenPage](), False
        for (book_number, title, number, (place, _)), job in zip(pages, jobs, strict=True):
            (content, error), size = job(), None
            if error is None:
                with Image.open(io.BytesIO(content)) as image:
                    size, in_colour = image.size, in_colour or image.mode == "RGB"
            else:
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

"""Pictures and books to one CBZ. No page is lost, and an interrupted book goes on from where it stopped."""

import contextlib
import hashlib
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from apps.commands.journal import fingerprint
from apps.commands.sources import Source
from apps.commands.work import Worker
from core.errors import LimnerError
from core.media import comic_info
from core.media.binding import bind
from core.media.book import Book, is_book, open_book
from core.media.file import File, printable
from core.reading import Reading
from core.system.files import write_atomically, writing
from core.tool import Memory


def finished_pages(output: Path) -> Path:
    """The hidden folder in which pages wait until their book is whole."""
    return output.with_name(f".{output.name[:100]}.pages")


def write_book(worker: Worker, sources: Sequence[Source], others: Sequence[Path], draft: Path, kept: Path) -> str:
    """Writes `draft`, and returns its summary. Whoever puts it in its place then removes `kept`."""
    with contextlib.ExitStack() as stack:
        books = _books(worker, sources, others, stack)
        pages = [file for _, book in books for _, file in book.pages]
        stack.enter_context(writing(draft.parent))
        task = worker.bar.add_task("Pages", total=len(pages))
        stack.callback(worker.bar.remove_task, task)
        reading = Reading(worker.tool, worker.values, pages, partial(_made, worker, kept))

        def make(number: int, page: File) -> bytes:
            try:
                return reading.page(number, page)
            finally:
                worker.bar.advance(task)

        return bind(draft, books, make, worker.problems, worker.lanes)


def forget(kept: Path) -> None:
    """Remove the waiting pages."""
    shutil.rmtree(kept, ignore_errors=True)


def _books(
    worker: Worker, sources: Sequence[Source], others: Sequence[Path], stack: contextlib.ExitStack
) -> list[tuple[str, Book]]:
    """Each with what its messages begin with. Loose pictures that follow one another make one book."""
    books, stems = list[tuple[str, Book]](), Counter((source.folder, source.path.stem) for source in sources)
    for path, folder in sources:
        folder = PurePosixPath(*map(printable, folder.parts))
        if not is_book(path):
            if not books or books[-1][0]:
                books.append(("", Book([])))
            books[-1][1].pages.append((folder / printable(path.name), File.at(path)))
            continue
        try:
            book = open_book(path, stack)
        except LimnerError as error:
            if len(sources) == 1:
                raise
            worker.problems.append(f"{error}; it is left out")
            continue
        # Among other sources, a book is a chapter.
        chapter = folder / printable(path.name if stems[folder, path.stem] > 1 else path.stem)
        prefix = chapter if len(sources) > 1 else PurePosixPath()
        pages, extras = ([(prefix / place, file) for place, file in members] for members in (book.pages, book.extras))
        books.append((f"{printable(path.name)}: ", replace(book, pages=pages, extras=extras)))
    info = next((file for file in others if file.name.lower() == comic_info.NAME.lower()), None)
    if loose := info and next((book for title, book in books if not title), None):
        loose.extras.append((PurePosixPath(comic_info.NAME), File.at(info)))
    worker.pass_over(file for file in others if not (loose and file is info))
    return books


def _made(worker: Worker, kept: Path, page: File, values: Mapping[str, Any], memory: Memory) -> bytes:
    key = hashlib.sha256(page.read() + memory + f"{worker.tool.name} {fingerprint(None, worker)}".encode()).hexdigest()
    file, carried = (kept / f"{key[:32]}.{kind}" for kind in ("png", "memory"))
    if not file.exists():
        content = worker.run(page, values, memory).encode("png")
        kept.mkdir(exist_ok=True)
        if memory:
            write_atomically(carried, bytes(memory))
        write_atomically(file, content)
    memory[:] = carried.read_bytes() if carried.exists() else b""
    return file.read_bytes()

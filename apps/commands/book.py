"""Pictures and books to one CBZ. No page is lost, and an interrupted book goes on from where it stopped."""

import contextlib
import hashlib
import io
import shutil
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from PIL import Image

from apps.commands.journal import fingerprint
from apps.commands.sources import Source
from apps.commands.work import Worker
from core.errors import LimnerError, about
from core.media import comic_info
from core.media.book import Book, is_book, open_book
from core.media.comic_info import WrittenPage
from core.media.file import File, printable
from core.system.files import write_atomically, writing
from core.tool import counted


def finished_pages(output: Path) -> Path:
    """The hidden folder in which pages wait until their book is whole."""
    return output.with_name(f".{output.name[:100]}.pages")


def write_book(worker: Worker, sources: Sequence[Source], others: Sequence[Path], draft: Path, kept: Path) -> str:
    """Writes `draft`, and returns its summary. Whoever puts it in its place then removes `kept`."""
    with contextlib.ExitStack() as stack:
        books = _books(worker, sources, others, stack)
        pages = [(n, title, *page) for n, (title, book) in enumerate(books) for page in enumerate(book.pages)]
        stack.enter_context(writing(draft.parent))
        archive = stack.enter_context(zipfile.ZipFile(draft, "w"))
        task = worker.bar.add_task("Pages", total=len(pages))
        stack.callback(worker.bar.remove_task, task)
        written, in_colour = list[WrittenPage](), False
        for book_number, title, number, (place, file) in pages:
            content, size = b"", None
            try:
                with about(file.name):
                    content = file.read()
                content = _made(worker, File.holding(file.name, content), kept)
                with Image.open(io.BytesIO(content)) as image:
                    size, in_colour = image.size, in_colour or image.mode == "RGB"
            except LimnerError as error:
                folder = "".join(f"{part}/" for part in place.parent.parts)
                worker.problems.append(
                    f"{title}{folder}{error}; {'it goes in as it was' if content else 'it is left out'}"
                )
            if content:
                name = f"{len(written) + 1:04}-{place.stem[-80:]}{'.png' if size else place.suffix}"
                archive.writestr(str(place.with_name(name)), content)
                written.append(WrittenPage((book_number, number), len(content), size))
            worker.bar.advance(task)
        if not (made := sum(page.size is not None for page in written)):
            raise LimnerError(worker.problems.pop().rpartition("; ")[0])
        for name, content in _extras(worker, books, written, in_colour).items():
            archive.writestr(name, content)
    return f"{made} of {counted(len(pages), 'page')}"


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


def _made(worker: Worker, page: File, kept: Path) -> bytes:
    key = hashlib.sha256(page.read() + f"{worker.tool.name} {fingerprint(None, worker)}".encode()).hexdigest()
    if not (file := kept / f"{key[:32]}.png").exists():
        content = worker.run(page).encode("png")
        kept.mkdir(exist_ok=True)
        write_atomically(file, content)
    return file.read_bytes()


def _extras(
    worker: Worker, books: Sequence[tuple[str, Book]], pages: Sequence[WrittenPage], in_colour: bool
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
                worker.problems.append(f"{title}{place}: {error}; it is left out")
    info = comic_info.rewritten(infos, pages, in_colour)
    return extras if info is None else extras | {comic_info.NAME: info}

"""Books: a CBZ, a PDF, a TIFF of several pages, or a folder of any of these and of pictures."""

import contextlib
import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from core.errors import LimnerError, about
from core.media import encode, limits
from core.media.archive import members_of, open_archive
from core.media.canvas import Canvas
from core.media.file import File, printable
from core.media.folders import head_of, is_hidden, looks_like_picture, page_order
from core.media.formats import bitmap, pdf

Member = tuple[PurePosixPath, File]
"""A file, and where it lies in its book."""


@dataclass(frozen=True)
class Book:
    """Pages in reading order, and the other files, such as ComicInfo.xml."""

    pages: list[Member]
    extras: list[Member] = field(default_factory=list)


def is_cbz(path: Path) -> bool:
    """By its extension."""
    return path.suffix.lower() == ".cbz" and not path.is_dir()


def is_book(path: Path) -> bool:
    """Whether it is a file of pages."""
    head = head_of(path)
    if not head.startswith(bitmap.TIFF_SIGNATURES):
        return is_cbz(path) or head.startswith(pdf.SIGNATURE)
    try:
        return _tiff_count(path) > 1
    except LimnerError:
        return False  # Read as a picture, it will be reported.


def open_book(path: Path, stack: contextlib.ExitStack) -> Book:
    """Its pages can be read until `stack` closes."""
    with about(printable(path.name)):
        if is_cbz(path):
            return _from_archive(stack.enter_context(open_archive(path)))
        is_pdf = head_of(path).startswith(pdf.SIGNATURE)
        count = pdf.page_count(path.resolve()) if is_pdf else _tiff_count(path)
        if count > limits.BOOK_FILES:
            raise LimnerError(f"it is over the limit of {limits.BOOK_FILES:,} pages; split it")
    decode = partial(pdf.decode, path.resolve()) if is_pdf else partial(_tiff_page, path)
    files = [File(f"page-{number + 1}.png", partial(_as_png, decode, number)) for number in range(count)]
    return Book([(PurePosixPath(file.name), file) for file in files])


def book_in(file: File) -> Book | None:
    """A CBZ, by its name. It is read into memory."""
    if not file.name.lower().endswith(".cbz"):
        return None
    with about(file.name):
        return _from_archive(open_archive(io.BytesIO(file.read())))


def _from_archive(archive: zipfile.ZipFile) -> Book:
    book = Book([])
    for place, file in sorted(members_of(archive), key=lambda m: page_order(m[0])):
        if not is_hidden(place):
            is_page = looks_like_picture(place, b"") or looks_like_picture(place, file.head())
            (book.pages if is_page else book.extras).append((place, file))
    if not book.pages:
        raise LimnerError("the book holds no pictures")
    return book


def _tiff_count(path: Path) -> int:
    from core.media.formats import tiff

    with bitmap.decoding(), path.open("rb") as file:
        return tiff.page_count(file)


def _tiff_page(path: Path, number: int) -> Image.Image:
    from core.media.formats import tiff

    with bitmap.decoding(), path.open("rb") as file:
        return tiff.decode(file, number)


def _as_png(decode: Callable[[int], Image.Image], number: int) -> bytes:
    image = decode(number)
    return encode.png(np.asarray(image), Canvas.of_bitmap(image.size, image.info.get("dpi")).dpi)

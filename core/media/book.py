"""Comic books as CBZ. Members are read into memory within the limits, and never unpacked by their own names."""

import contextlib
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath

from core.errors import LimnerError
from core.media import limits
from core.media.picture import is_picture_name, page_order, printable


@dataclass(frozen=True)
class Member:
    """A page, or another file that a book holds."""

    name: str
    read: Callable[[], bytes]


def is_book(path: Path) -> bool:
    """By its extension."""
    return path.suffix.lower() == ".cbz" and not path.is_dir()


@contextlib.contextmanager
def open_book(path: Path) -> Iterator[tuple[list[Member], list[Member]]]:
    """The pages in reading order, and the other files, such as ComicInfo.xml."""
    title = printable(path.name)
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise LimnerError(f"{title}: cannot be read ({error.strerror}); check the path") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise LimnerError(f"{title}: this is not a CBZ, or it is cut short; pack it again as a zip") from None
    with archive:
        entries = sorted(
            (e for e in archive.infolist() if not e.filename.endswith("/")), key=lambda e: page_order(e.filename)
        )
        if problem := _problem(entries):
            raise LimnerError(f"{title}: {problem}")
        members = [
            Member(e.filename, partial(_read, archive, e, title)) for e in entries if "__MACOSX" not in e.filename
        ]
        pages = [member for member in members if is_picture_name(PureWindowsPath(member.name).name)]
        if not pages:
            raise LimnerError(f"{title}: the book holds no pictures")
        yield pages, [member for member in members if member not in pages]


def _problem(entries: list[zipfile.ZipInfo]) -> str | None:
    if len(entries) > limits.BOOK_FILES or sum(entry.file_size for entry in entries) > limits.BOOK_BYTES:
        return (
            f"it is over the limit of {limits.BOOK_FILES:,} files or {limits.BOOK_BYTES // 10**9} GB unpacked; split it"
        )
    for entry in entries:
        # Read as Windows would, a name shows both kinds of slash, and drives.
        name, path = printable(entry.filename)[:80], PureWindowsPath(entry.filename)
        if path.anchor or ".." in path.parts:
            return f"{name} has a path that leaves the book; pack it again"
        if entry.file_size > limits.FILE_BYTES:
            return f"{name} is over the limit of {limits.FILE_BYTES // 10**6} MB unpacked; save it smaller"
        # Python unpacks the other methods without a bound.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return f"{name} is encrypted or packed in an unusual way; pack it again as a plain zip"
    return None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, title: str) -> bytes:
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError):
        raise LimnerError(f"{title}: {printable(entry.filename)} is damaged; pack the book again") from None

"""Zip files, as CBZ, ORA and projects are. Members are read into memory within the limits, and never unpacked."""

import zipfile
import zlib
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from core.errors import LimnerError
from core.media import limits
from core.media.file import File, printable

SIGNATURE = b"PK\x03\x04"


def open_archive(source: Path | IO[bytes]) -> zipfile.ZipFile:
    """Opened, and checked against the limits."""
    try:
        archive = zipfile.ZipFile(source)
    except OSError as error:
        raise LimnerError(f"cannot be read ({error.strerror}); check the path") from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise LimnerError("this is not a zip file, or it is cut short; pack or save it again") from None
    if problem := _problem(archive.infolist()):
        archive.close()
        raise LimnerError(problem)
    return archive


def members_of(archive: zipfile.ZipFile) -> list[tuple[PurePosixPath, File]]:
    """Each file, and its path with forward slashes."""
    entries = [(_path_of(entry), entry) for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    return [(path, File(path.name, partial(_read, archive, entry))) for path, entry in entries]


def _path_of(entry: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(*map(printable, PureWindowsPath(entry.filename).parts))


def _problem(entries: list[zipfile.ZipInfo]) -> str | None:
    if len(entries) > limits.BOOK_FILES or sum(entry.file_size for entry in entries) > limits.BOOK_BYTES:
        return (
            f"it is over the limit of {limits.BOOK_FILES:,} files or {limits.BOOK_BYTES // 10**9} GB unpacked; split it"
        )
    for entry in entries:
        # Read as Windows would, a name shows both kinds of slash, and drives.
        name, path = printable(entry.filename)[:80], PureWindowsPath(printable(entry.filename))
        if path.anchor or ".." in path.parts:
            return f"{name} has a path that leaves the book; pack it again"
        if entry.file_size > limits.FILE_BYTES:
            return f"{name} is over the limit of {limits.FILE_BYTES // 10**6} MB unpacked; save it smaller"
        # Python unpacks the other methods without a bound.
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            return f"{name} is encrypted or packed in an unusual way; pack it again as a plain zip"
    return None


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError):
        raise LimnerError("it is damaged inside its zip file; pack or save that again") from None

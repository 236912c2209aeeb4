"""The files that a command's arguments stand for."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from core.errors import LimnerError
from core.media.book import is_book, is_cbz
from core.media.file import File
from core.media.folders import files_in, is_picture
from core.project import is_project


class Source(NamedTuple):
    """A file, and the folders between it and the folder that was named."""

    path: Path
    folder: PurePosixPath = PurePosixPath()


def expand(
    given: Sequence[Path], books: bool, skip: Callable[[Path], bool] = lambda _: False
) -> tuple[list[Source], list[Path]]:
    """The inputs in page order, and the other files that lie among them."""
    sources, others = dict[Path, Source](), list[Path]()
    for path in given:
        if not path.is_dir():
            sources[path] = Source(path)
            continue
        files = [file for file in files_in(path) if not skip(file)]
        taken = {
            file: Source(file, PurePosixPath(*file.relative_to(path).parent.parts))
            for file in files
            if _is_input(file, books)
        }
        if not taken:
            raise LimnerError(f"{path}: the folder holds no pictures")
        sources |= taken
        others += [file for file in files if file not in taken]
    return list(sources.values()), others


def _is_input(file: Path, books: bool) -> bool:
    if not file.is_file():
        return False
    return books if is_cbz(file) else is_picture(file) or is_book(file) or is_project(File.at(file))

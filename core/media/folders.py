"""Which files in a folder or an archive are pictures, and the order in which people read them."""

import os
from pathlib import Path, PurePath
from typing import Any

from natsort import natsort_keygen, ns

from core.media.formats import bitmap

HEAD_BYTES = 64
_natural = natsort_keygen(alg=ns.IGNORECASE)


def page_order(path: PurePath) -> list[Any]:
    """A sort key: folder by folder, a folder's own files first, and by stem, so that p2 < p2.5 < p10."""
    return [*((1, _natural(folder), folder) for folder in path.parts[:-1]), (0, _natural(path.stem), path.name)]


def is_hidden(path: PurePath) -> bool:
    """Whether the system made it, and not the artist."""
    return any(part.startswith(".") or part in ("__MACOSX", "Thumbs.db", "desktop.ini") for part in path.parts)


def files_in(folder: Path) -> list[Path]:
    """Every file in or below the folder that is not hidden, in page order."""
    found, seen = list[Path](), set[str]()
    for parent, folders, names in os.walk(folder, followlinks=True):
        # A link may lead back to a folder above it.
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_hidden(PurePath(name)))
        found += [Path(parent, name) for name in names if not is_hidden(PurePath(name))]
    return sorted(found, key=page_order)


def looks_like_picture(path: PurePath, head: bytes) -> bool:
    """By its first bytes, or by its name: a damaged picture should be reported, and not passed over."""
    return (
        path.suffix.lower() in {*bitmap.suffixes(), ".svg", ".svgz", ".ora"}
        or bitmap.is_bitmap(head)
        or b"<svg" in head
    )


def head_of(path: Path) -> bytes:
    """A regular file's first bytes, if it has any that can be read."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(HEAD_BYTES)


def is_picture(path: Path) -> bool:
    """`looks_like_picture` for a file on disk."""
    return looks_like_picture(path, head_of(path))

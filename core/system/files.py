"""Writing files so that a reader never sees half of one, and no input is lost."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from core.errors import LimnerError


def format_of(output: Path) -> str:
    """Its extension, without the dot."""
    name = output.suffix.lower().removeprefix(".")
    return "tiff" if name == "tif" else name


def identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """Of those that exist. They are the same for every name and link by which a file can be reached."""
    found = set()
    for path in paths:
        with contextlib.suppress(OSError):
            facts = path.stat()
            found.add((facts.st_dev, facts.st_ino))
    return found


def check_output(output: Path, formats: Sequence[str], inputs: Iterable[Path]) -> None:
    """Refuse an output before any work is done for it."""
    if format_of(output) not in formats:
        raise LimnerError(f"{output}: the extension must be one of {', '.join(f'.{name}' for name in formats)}")
    with writing(output):
        if identities([output]) & identities(inputs):
            raise LimnerError(f"{output}: this would overwrite an input; choose another name")
        if output.is_dir() or not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
            raise LimnerError(f"{output}: cannot be written; name a file in a folder that exists and is writable")


@contextlib.contextmanager
def writing(output: Path) -> Iterator[None]:
    """Says which file could not be written."""
    try:
        yield
    except OSError as error:
        raise LimnerError(f"{output}: cannot be written ({error.strerror}); choose another path") from None


@contextlib.contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """A file to write and then rename. If it is not renamed, it is removed."""
    draft = folder / f".limner-{os.urandom(8).hex()}.part"
    try:
        yield draft
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    with writing(path), draft_in(path.parent) as draft:
        draft.write_bytes(content)
        draft.replace(path)

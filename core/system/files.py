"""Writing files so that a reader never sees half of one."""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if all goes well."""
    partial = path.with_name(f".limner-{secrets.token_hex(8)}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` with `content`, or leave it as it was."""
    with replacing(path) as partial:
        partial.write_bytes(content)

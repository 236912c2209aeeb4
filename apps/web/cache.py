"""This server's own folder of uploads and results, kept within a size and an age."""

import atexit
import contextlib
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from core.errors import LimnerError
from core.media import encode
from core.system.arrays import Pixels

_AGE_SECONDS, _PREVIEW_SECONDS = 3 * 3600, 120
# What is this young may be on its way to or from a visitor.
_SPARED_SECONDS = 60
_PREFIX, _LOCK, _PREVIEW = "limner-cache-", ".in-use", "limner-preview"
_OPAQUE = 250


class MissingUploadError(LimnerError):
    """The file has been swept, or was sent to an earlier server. The page sends it again."""


class Cache:
    """A new folder in GRADIO_TEMP_DIR, which other apps may share, or else among the system's temporary files."""

    def __init__(self) -> None:
        parent = Path(os.environ.get("GRADIO_TEMP_DIR") or tempfile.gettempdir())
        parent.mkdir(parents=True, exist_ok=True)
        for lock in parent.glob(f"{_PREFIX}*/{_LOCK}"):
            # Its server was killed.
            with contextlib.suppress(Timeout, OSError), FileLock(lock, blocking=False):
                shutil.rmtree(lock.parent)
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).resolve()
        self._lock = FileLock(self.folder / _LOCK)
        self._lock.acquire()
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        os.environ["GRADIO_TEMP_DIR"] = str(self.folder)

    def put(self, name: str, content: bytes) -> Path:
        """Under an address that cannot be guessed."""
        file = self.folder / secrets.token_hex(20) / name.replace("/", "-").replace("\\", "-")
        file.parent.mkdir()
        file.write_bytes(content)
        return file

    def preview(self, pixels: Pixels) -> Path:
        """A JPEG, which is a tenth of the size, unless the picture has transparency."""
        if pixels.shape[2] == 4 and pixels[..., 3].min() < _OPAQUE:
            return self.put(f"{_PREVIEW}.png", encode.png(pixels))
        return self.put(f"{_PREVIEW}.jpg", encode.jpeg(pixels))

    def uploaded(self, path: Any) -> Path:
        """A path that a client names, once it is known to be an upload and not one of the server's own files."""
        file = Path(str(path).replace("\0", "")).resolve()
        if not (file.is_relative_to(self.folder) and file.is_file()):
            raise MissingUploadError("that file was not uploaded; send pictures with handle_file(...)")
        os.utime(file)
        return file

    def sweep(self, in_use: Collection[Path]) -> None:
        """Delete stale files, and then the oldest until the rest fit in LIMNER_CACHE_MB."""
        files, kept, most_bytes = [], 0, int(os.environ.get("LIMNER_CACHE_MB") or 2000) * 10**6
        for file in self.folder.glob("*/*"):
            with contextlib.suppress(OSError):
                facts = file.stat()
                files.append((0 if file in in_use else time.time() - facts.st_ctime, facts.st_size, file))
        for age, size, file in sorted(files):
            stale = age > (_PREVIEW_SECONDS if file.stem == _PREVIEW else _AGE_SECONDS)
            if stale or (kept + size > most_bytes and age > _SPARED_SECONDS):
                with contextlib.suppress(OSError):
                    file.unlink()
                    file.parent.rmdir()
            else:
                kept += size

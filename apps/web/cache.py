"""Keeps Gradio's folder of uploads and results within a size, which Gradio itself does only by age."""

import contextlib
import os
import time
from pathlib import Path
from threading import Thread

AGE_SECONDS = 3 * 3600
_SWEEP_SECONDS, _PREVIEW_SECONDS = 20, 120
# What is this young may be a running job's input, or on its way to a visitor.
_SPARED_SECONDS = 60


def keep_bounded(folder: Path) -> None:
    """Sweep the folder for as long as the process lives."""

    def watch() -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            sweep(folder, int(os.environ.get("LIMNER_CACHE_MB") or 2000) * 10**6)

    Thread(target=watch, daemon=True, name="limner-cache").start()


def sweep(folder: Path, most_bytes: int) -> None:
    """Delete stale previews, and then the oldest files until the rest fit."""
    files, kept = [], 0
    for file in folder.glob("*/*"):
        with contextlib.suppress(OSError):
            facts = file.stat()
            files.append((time.time() - facts.st_ctime, facts.st_size, file))
    for age, size, file in sorted(files):
        stale = file.stem == "limner-preview" and age > _PREVIEW_SECONDS
        if stale or (kept + size > most_bytes and age > _SPARED_SECONDS):
            with contextlib.suppress(OSError):
                file.unlink()
                file.parent.rmdir()
        else:
            kept += size

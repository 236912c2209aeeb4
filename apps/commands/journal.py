"""Which files in an output folder are Limner's own, what made them, and whether anyone has changed them since."""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from filelock import FileLock

from apps.commands.work import Worker
from core.system.files import writing

_UNSET = {"region": [], "refine": False, "flat": False, "transparent": False}


class _Entry(NamedTuple):
    """One line of the journal. The last line for a name wins."""

    name: str
    tool: str
    source: str
    fingerprint: str | None
    """Of the input and the options, once the result is in its place."""
    stamp: str | None
    """Of the result as it was written. A file that has another is never replaced."""


def stamp(path: Path) -> str:
    """Changes when a file does, or any file in a folder."""
    try:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return " ".join(f"{facts.st_size}@{facts.st_mtime_ns}" for facts in map(os.stat, files))
    except OSError:
        return "missing"


def fingerprint(source: Path | None, worker: Worker) -> str:
    """Changes with the options, and with any file that the tool reads."""
    # Version 1's options count even when they are not given. Later ones must not make its results look stale.
    values = {name: _UNSET.get(name) for name in worker.tool.positional}
    values |= {name: value for name, value in worker.values.items() if value is not None and value != ()}
    return hashlib.sha256(json.dumps([source, values], default=stamp, sort_keys=True).encode()).hexdigest()[:16]


class Journal:
    """One tool's view of the folder's journal, which other commands may be writing too."""

    def __init__(self, folder: Path, tool: str) -> None:
        self.folder, self._tool, self._file = folder, tool, folder / ".limner-journal"
        self._lock, self._read_to = FileLock(folder / ".limner-journal.lock"), 0
        self._entries: dict[str, _Entry] = {}
        self._stems: dict[str, str] = {}
        with self.locked():
            pass

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Up to date, with no other command writing."""
        with writing(self._file), self._lock:
            with self._file.open("a+b") as file:
                file.seek(self._read_to)
                lines, self._read_to = file.read().splitlines(), file.tell()
            for line in lines:
                # A killed run may leave half a line.
                with contextlib.suppress(ValueError, TypeError):
                    entry = _Entry(*json.loads(line))
                    self._entries[entry.name] = entry
                    if entry.tool == self._tool:
                        self._stems[entry.source] = str(PurePosixPath(entry.name).with_suffix(""))
            yield

    def results(self) -> set[Path]:
        """The files that this tool wrote."""
        return {self.folder.resolve() / entry.name for entry in self._entries.values() if entry.tool == self._tool}

    def earlier_stem(self, source: Path) -> str | None:
        """What an earlier run called this source's results."""
        stem = self._stems.get(self._key(source))
        return stem if stem and not os.path.isabs(stem) and ".." not in Path(stem).parts else None

    def is_done(self, output: Path, source: Path, made_from: str) -> bool:
        """Whether the file was made from this very input with these very options."""
        entry = self._own(output, source)
        return entry is not None and entry.fingerprint == made_from and output.exists()

    def may_write(self, output: Path, source: Path) -> bool:
        """Whether nothing would be lost: there is no such file, or it is this source's result, untouched."""
        entry = self._own(output, source)
        return not os.path.lexists(output) or (entry is not None and entry.stamp == stamp(output))

    def commit(self, drafts: Mapping[Path, Path], source: Path, made_from: str) -> None:
        """Rename each draft to its output. A rename keeps the stamp, so that is noted first, in case of a kill."""
        entries = [_Entry(self._name(out), self._tool, self._key(source), None, stamp(d)) for out, d in drafts.items()]
        self._add(entries)
        for output, draft in drafts.items():
            output.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(output)
        self._add(entry._replace(fingerprint=made_from) for entry in entries)

    def _name(self, output: Path) -> str:
        return output.relative_to(self.folder).as_posix()

    def _own(self, output: Path, source: Path) -> _Entry | None:
        entry = self._entries.get(self._name(output))
        return entry if entry is not None and (entry.tool, entry.source) == (self._tool, self._key(source)) else None

    def _key(self, source: Path) -> str:
        """Relative, so that the two folders can be moved together."""
        return os.path.relpath(source.resolve(), self.folder.resolve())

    def _add(self, entries: Iterable[_Entry]) -> None:
        with self._file.open("a") as file:
            file.writelines(f"\n{json.dumps(entry)}" for entry in entries)

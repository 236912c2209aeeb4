"""Which files in an output folder are Limner's own, what made them, and whether anyone has changed them since."""

import contextlib
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from apps.commands.work import writing


class _Entry(NamedTuple):
    """One line of the journal. The last line for a name wins."""

    name: str
    tool: str
    source: str
    fingerprint: str | None
    """Of the input and the options, once the result is whole."""
    stamp: str | None
    """Of the result as it was left. None while it is being written."""


def stamp(path: Path) -> str:
    """Changes when a file does, or any file in a folder."""
    try:
        files = sorted(path.iterdir()) if path.is_dir() else [path]
        return " ".join(f"{facts.st_size}@{facts.st_mtime_ns}" for facts in map(os.stat, files))
    except OSError:
        return "missing"


class Journal:
    """One tool's view of the folder's journal."""

    def __init__(self, folder: Path, tool: str) -> None:
        self._folder, self._tool, self._file = folder.resolve(), tool, folder / ".limner-journal"
        self._entries: dict[str, _Entry] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            # A killed run may leave half a line.
            with contextlib.suppress(ValueError, TypeError):
                entry = _Entry(*json.loads(line))
                self._entries[entry.name] = entry
        self._stems = {e.source: Path(e.name).stem for e in self._entries.values() if e.tool == tool}

    def results(self) -> set[Path]:
        """The files that this tool wrote."""
        return {self._folder / entry.name for entry in self._entries.values() if entry.tool == self._tool}

    def earlier_stem(self, source: Path) -> str | None:
        """What an earlier run called this source's results."""
        return self._stems.get(self._key(source))

    def is_done(self, output: Path, source: Path, fingerprint: str) -> bool:
        """Whether the file was made from this very input with these very options."""
        entry = self._own(output, source)
        return entry is not None and entry.fingerprint == fingerprint and output.exists()

    def may_write(self, output: Path, source: Path) -> bool:
        """Whether nothing would be lost: there is no such file, or it is this source's result, untouched."""
        entry = self._own(output, source)
        return not os.path.lexists(output) or (entry is not None and entry.stamp in (None, stamp(output)))

    def claim(self, outputs: Sequence[Path], source: Path) -> None:
        """Before writing, so that a run that is killed meanwhile still knows the files for its own."""
        self._add([_Entry(output.name, self._tool, self._key(source), None, None) for output in outputs])

    def settle(self, outputs: Sequence[Path], source: Path, fingerprint: str | None) -> None:
        """After writing, or failing to."""
        self._add([_Entry(out.name, self._tool, self._key(source), fingerprint, stamp(out)) for out in outputs])

    def _own(self, output: Path, source: Path) -> _Entry | None:
        entry = self._entries.get(output.name)
        return entry if entry is not None and (entry.tool, entry.source) == (self._tool, self._key(source)) else None

    def _key(self, source: Path) -> str:
        """Relative, so that the two folders can be moved together."""
        return os.path.relpath(source.resolve(), self._folder)

    def _add(self, entries: Sequence[_Entry]) -> None:
        self._entries |= {entry.name: entry for entry in entries}
        with writing(self._file), self._file.open("a") as file:
            file.writelines(f"\n{json.dumps(entry)}" for entry in entries)

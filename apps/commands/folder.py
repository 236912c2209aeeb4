"""`--out-dir`: many inputs, each to a name of its own, resumed where an earlier run stopped."""

import contextlib
import hashlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from apps.commands.work import Worker, writing
from core.errors import LimnerError
from core.media.book import is_book
from core.media.picture import is_picture_name, page_order

JOURNAL = ".limner-journal"


class Journal:
    """Which files in the folder are ours: a line of JSON for each, `[name, source, fingerprint]`, the last one winning.

    A name is claimed before it is written, and given its fingerprint afterwards.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._file = folder, folder / JOURNAL
        self.entries: dict[str, tuple[str, str | None]] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else ():
            # A killed run may leave half a line.
            with contextlib.suppress(ValueError):
                name, source, fingerprint = json.loads(line)
                self.entries[name] = source, fingerprint

    def key(self, source: Path) -> str:
        """Relative, so that the two folders can be moved together."""
        return os.path.relpath(source.resolve(), self._folder.resolve())

    def note(self, outputs: Sequence[Path], source: Path, fingerprint: str | None) -> None:
        """Record that these come from `source`."""
        with writing(self._file), self._file.open("a") as file:
            for output in outputs:
                self.entries[output.name] = self.key(source), fingerprint
                file.write("\n" + json.dumps([output.name, *self.entries[output.name]]))


def expand(given: Sequence[Path], books: bool) -> list[Path]:
    """The files, with each folder's pictures in page order."""
    files = []
    for path in given:
        if not path.is_dir():
            files.append(path)
            continue
        found = [
            file
            for file in path.iterdir()
            if file.is_file() and (is_picture_name(file.name) or (books and is_book(file)))
        ]
        if not found:
            raise LimnerError(f"{path}: the folder holds no pictures")
        files += sorted(found, key=lambda file: page_order(file.name))
    return list(dict.fromkeys(files))


def into_folder(worker: Worker, given: Sequence[Path], folder: Path, formats: Sequence[str]) -> None:
    """Work through the inputs, carrying on past bad ones."""
    sources = expand(given, worker.tool.books)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        journal = Journal(folder)
    # Results that lie among the inputs are not inputs, unless they are named.
    ours = {(folder / name).resolve() for name in journal.entries}
    sources = [source for source in sources if source in given or source.resolve() not in ours]
    task = worker.bar.add_task("All files", total=len(sources))
    for source, outputs in _named(sources, folder, formats, journal, worker):
        known = len(worker.problems)
        try:
            fingerprint = _fingerprint(source, worker)
            if all(journal.entries.get(o.name) == (journal.key(source), fingerprint) and o.exists() for o in outputs):
                summary = "already done"
            else:
                journal.note(outputs, source, None)
                as_book = worker.tool.books and is_book(source)
                summary = worker.book([source], outputs[0]) if as_book else worker.picture(source, outputs)
                if len(worker.problems) == known:
                    journal.note(outputs, source, fingerprint)
            click.echo(f"{', '.join(map(str, outputs))}: {summary}")
        except LimnerError as error:
            worker.problems.append(str(error) if source.name in str(error) else f"{source.name}: {error}")
        worker.bar.advance(task)


def _named(
    sources: Sequence[Path], folder: Path, formats: Sequence[str], journal: Journal, worker: Worker
) -> Iterator[tuple[Path, list[Path]]]:
    """Each source keeps its stem if it can. No name is an input's, another result's or a stranger's."""
    stems = Counter(source.stem.casefold() for source in sources)
    inputs = [*sources, *(value for value in worker.values.values() if isinstance(value, Path))]
    protected = {file.resolve() for file in inputs}
    earlier = {source: Path(name).stem for name, (source, _) in journal.entries.items()}
    owners: dict[str, str | None] = dict.fromkeys(file.name.casefold() for file in folder.iterdir())
    owners |= {name.casefold(): source for name, (source, _) in journal.entries.items()}
    for source in sources:
        key, kinds = journal.key(source), ["cbz"] if worker.tool.books and is_book(source) else formats
        stem = source.stem if stems[source.stem.casefold()] == 1 else f"{source.stem}-{source.suffix[1:].lower()}"
        numbered = (f"{stem}-{worker.tool.name}-{number}" for number in itertools.count(2))
        for name in itertools.chain([earlier.get(key, stem), stem, f"{stem}-{worker.tool.name}"], numbered):
            outputs = [folder / f"{name}.{kind}" for kind in kinds]
            if all(owners.get(o.name.casefold(), key) == key and o.resolve() not in protected for o in outputs):
                break
        owners |= {output.name.casefold(): key for output in outputs}
        yield source, outputs


def _fingerprint(source: Path, worker: Worker) -> str:
    """Changes with the tool, its options, and any file that it reads."""

    def stamp(path: Path) -> object:
        return (
            [stamp(file) for file in sorted(path.iterdir())]
            if path.is_dir()
            else (path.stat().st_size, path.stat().st_mtime_ns)
        )

    try:
        return hashlib.sha256(
            json.dumps([worker.tool.name, source, worker.values], default=stamp, sort_keys=True).encode()
        ).hexdigest()[:16]
    except OSError as error:
        raise LimnerError(f"{error.filename}: cannot be read ({error.strerror}); check the path") from None

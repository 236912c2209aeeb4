"""`--out-dir`: many inputs, each to a name of its own, resumed where an earlier run stopped."""

import hashlib
import itertools
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from apps.commands.journal import Journal, stamp
from apps.commands.work import Worker, writing
from core.errors import LimnerError
from core.media.book import is_book
from core.media.picture import is_picture_name, page_order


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
    sources, tool = expand(given, worker.tool.books), worker.tool
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        journal = Journal(folder, tool.name)
    # This tool's own results that lie among the inputs are not inputs, unless they are named.
    results = journal.results()
    sources = [source for source in sources if source in given or source.resolve() not in results]
    stems = Counter(source.stem.casefold() for source in sources)
    inputs = {file.resolve() for file in (*sources, *(v for v in worker.values.values() if isinstance(v, Path)))}
    for source in worker.bar.track(sources, description="All files"):
        as_book, fingerprint = tool.books and is_book(source), _fingerprint(source, worker)
        stem = source.stem if stems[source.stem.casefold()] == 1 else f"{source.stem}-{source.suffix[1:].lower()}"
        numbered = (f"{stem}-{tool.name}-{number}" for number in itertools.count(2))
        for name in itertools.chain([journal.earlier_stem(source) or stem, stem, f"{stem}-{tool.name}"], numbered):
            outputs = [folder / f"{name}.{kind}" for kind in (["cbz"] if as_book else formats)]
            done = all(journal.is_done(output, source, fingerprint) for output in outputs)
            if done or all(journal.may_write(output, source) and output.resolve() not in inputs for output in outputs):
                break
        summary, known = "already done", len(worker.problems)
        if not done:
            journal.claim(outputs, source)
            try:
                summary = worker.book([source], outputs[0]) if as_book else worker.picture(source, outputs)
            except LimnerError as error:
                summary = ""
                worker.problems.append(str(error) if source.name in str(error) else f"{source.name}: {error}")
            journal.settle(outputs, source, fingerprint if len(worker.problems) == known else None)
        if summary:
            click.echo(f"{', '.join(map(str, outputs))}: {summary}")


def _fingerprint(source: Path, worker: Worker) -> str:
    """Changes with the options, and with any file that the tool reads."""
    return hashlib.sha256(json.dumps([source, worker.values], default=stamp, sort_keys=True).encode()).hexdigest()[:16]

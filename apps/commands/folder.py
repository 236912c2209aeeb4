"""`--out-dir`: many inputs, each to a name of its own, resumed where an earlier run stopped."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from apps.commands.book import finished_pages, forget, write_book
from apps.commands.journal import Journal, fingerprint
from apps.commands.sources import Source, expand
from apps.commands.work import Worker
from core.errors import LimnerError
from core.media.book import is_book
from core.system.files import draft_in, identities, writing


def into_folder(worker: Worker, given: Sequence[Path], folder: Path, formats: Sequence[str]) -> None:
    """Work through the inputs, carrying on past bad ones. Folders inside a folder are made again."""
    tool = worker.tool
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        journal = Journal(folder, tool.name)
    # Results that lie among the inputs are not inputs, unless they are named.
    results, inner = journal.results(), not any(path.resolve().is_relative_to(folder.resolve()) for path in given)
    sources, others = expand(
        given, tool.books, lambda f: f.resolve() in results or (inner and f.resolve().is_relative_to(folder.resolve()))
    )
    worker.pass_over(others)
    counts = Counter((source.folder, source.path.stem.casefold()) for source in sources)
    inputs = identities([*(source.path for source in sources), *worker.further_inputs])
    for source in worker.bar.track(sources, description="All files"):
        path, as_book = source.path, tool.books and is_book(source.path)
        stem = (
            path.stem
            if counts[source.folder, path.stem.casefold()] == 1
            else path.stem + path.suffix.lower().replace(".", "-")
        )
        try:
            outputs, summary = _one(
                worker, journal, source, str(source.folder / stem), ["cbz"] if as_book else formats, inputs
            )
            click.echo(f"{', '.join(map(str, outputs))}: {summary}")
        except LimnerError as error:
            inside = "".join(f"{part}/" for part in source.folder.parts)
            worker.problems.append(inside + (str(error) if path.name in str(error) else f"{path.name}: {error}"))


def _one(
    worker: Worker, journal: Journal, source: Source, stem: str, formats: Sequence[str], inputs: set[tuple[int, int]]
) -> tuple[list[Path], str]:
    path, made_from = source.path, fingerprint(source.path, worker)

    def choose() -> tuple[list[Path], bool]:
        """The first names that are this source's finished results, or else free; and whether they are finished."""
        numbered = (f"{stem}-{worker.tool.name}-{number}" for number in itertools.count(2))
        for name in itertools.chain([journal.earlier_stem(path) or stem, stem, f"{stem}-{worker.tool.name}"], numbered):
            outputs = [journal.folder / f"{name}.{kind}" for kind in formats]
            if all(journal.is_done(output, path, made_from) for output in outputs):
                return outputs, True
            if all(journal.may_write(output, path) for output in outputs) and not identities(outputs) & inputs:
                return outputs, False
        raise AssertionError

    with journal.locked():
        outputs, done = choose()
    if done:
        return outputs, "already done"
    kept = finished_pages(journal.folder / f"{Path(stem).name}-{made_from}")
    with contextlib.ExitStack() as stack, writing(outputs[0]):
        drafts = [stack.enter_context(draft_in(journal.folder)) for _ in formats]
        if formats == ["cbz"]:
            summary = write_book(worker, [Source(path)], [], drafts[0], kept)
        else:
            summary = (result := worker.run(path)).summary
            for draft, kind in zip(drafts, formats, strict=True):
                draft.write_bytes(result.encode(kind))
        # Meanwhile another command may have taken the name, or the user may have edited the old result.
        with journal.locked():
            outputs, done = choose()
            if not done:
                journal.commit(dict(zip(outputs, drafts, strict=True)), path, made_from)
    forget(kept)
    return outputs, summary

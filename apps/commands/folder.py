"""`--out-dir`: many inputs, each to a name of its own, resumed where an earlier run stopped."""

import contextlib
import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from apps.commands.book import finished_pages, forget, write_book
from apps.commands.journal import Journal, fingerprint
from apps.commands.sources import Source, expand
from apps.commands.work import Worker
from core.errors import LimnerError
from core.media.book import is_book
from core.system.files import draft_in, identities, writing
from core.system.threads import side_by_side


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

    def prepared(source: Source) -> Callable[[], tuple[list[Path], str]]:
        path, as_book = source.path, tool.books and is_book(source.path)
        is_alone = counts[source.folder, path.stem.casefold()] == 1
        stem = path.stem if is_alone else path.stem + path.suffix.lower().replace(".", "-")
        return _one(worker, journal, source, str(source.folder / stem), ["cbz"] if as_book else formats, inputs)

    with contextlib.closing(side_by_side(prepared, sources, worker.lanes)) as jobs:
        for source, job in zip(worker.bar.track(sources, description="All files"), jobs, strict=True):
            try:
                outputs, summary = job()()
                click.echo(f"{', '.join(map(str, outputs))}: {summary}")
            except LimnerError as error:
                inside, name = "".join(f"{part}/" for part in source.folder.parts), source.path.name
                worker.problems.append(inside + (str(error) if name in str(error) else f"{name}: {error}"))


def _one(
    worker: Worker, journal: Journal, source: Source, stem: str, formats: Sequence[str], inputs: set[tuple[int, int]]
) -> Callable[[], tuple[list[Path], str]]:
    """Makes a picture's results, and returns what writes them. Names are so given in order, whichever ends first."""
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
        return lambda: (outputs, "already done")
    kept, summary, contents = finished_pages(journal.folder / f"{Path(stem).name}-{made_from}"), "", list[bytes]()
    if formats != ["cbz"]:
        summary = (result := worker.run(path)).summary
        contents = [result.encode(kind) for kind in formats]

    def write() -> tuple[list[Path], str]:
        with contextlib.ExitStack() as stack, writing(outputs[0]):
            drafts = [stack.enter_context(draft_in(journal.folder)) for _ in formats]
            said = summary if contents else write_book(worker, [Source(path)], [], drafts[0], kept)
            for draft, content in zip(drafts, contents, strict=False):
                draft.write_bytes(content)
            # Meanwhile another command may have taken the name, or the user may have edited the old result.
            with journal.locked():
                names, done = choose()
                if not done:
                    journal.commit(dict(zip(names, drafts, strict=True)), path, made_from)
        forget(kept)
        return names, said

    return write

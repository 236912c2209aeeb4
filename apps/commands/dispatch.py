"""Checks a command's inputs and outputs before any work, and sends it the right way."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from apps.commands.book import finished_pages, forget, write_book
from apps.commands.folder import into_folder
from apps.commands.sources import expand
from apps.commands.work import Worker
from core.errors import LimnerError
from core.media.book import is_cbz
from core.media.file import File
from core.project import is_project
from core.request import split
from core.system.files import check_output, draft_in, writing
from core.tool import PROJECT, Tool


def dispatch(
    tool: Tool[Any], given: Sequence[Path], outputs: Sequence[Path], folder: Path | None, formats: Sequence[str],
    values: Mapping[str, Any],
) -> list[str]:  # fmt: skip
    """Returns the problems that the work carried on past."""
    if bool(outputs) == (folder is not None):
        raise LimnerError("say where the result goes: -o FILE, or --out-dir FOLDER")
    if formats and folder is None:
        raise LimnerError("--format goes with --out-dir; with -o, the extension picks the format")
    # A project brings options of its own, so these alone need not be whole.
    if not any(is_project(File.at(source.path)) for source in expand(given, tool.books)[0] if source.path.is_file()):
        tool.validate(split(tool, values)[0])
    worker = Worker(tool, values)
    with worker.bar:
        if folder is not None:
            into_folder(worker, given, folder, list(dict.fromkeys(formats)) or tool.formats[:1])
        else:
            click.echo(f"{', '.join(map(str, outputs))}: {_into_files(worker, given, outputs)}")
    return worker.problems


def _into_files(worker: Worker, given: Sequence[Path], outputs: Sequence[Path]) -> str:
    tool = worker.tool
    sources, others = expand(given, tool.books)
    for output in outputs:
        inputs = [*(source.path for source in sources), *others, *worker.further_inputs]
        check_output(output, (*tool.formats, PROJECT, *["cbz"] * tool.books), inputs)
    if any(map(is_cbz, outputs)):
        if len(outputs) > 1:
            raise LimnerError(f"{outputs[-1]}: a CBZ is written alone; give one -o")
        with writing(outputs[0]), draft_in(outputs[0].parent) as draft:
            summary = write_book(worker, sources, others, draft, finished_pages(outputs[0]))
            draft.replace(outputs[0])
        forget(finished_pages(outputs[0]))
        return summary
    if len(given) > 1 or given[0].is_dir() or (tool.books and is_cbz(given[0])):
        cure = "--out-dir FOLDER, or -o BOOK.cbz" if tool.books else "--out-dir FOLDER"
        raise LimnerError(f"{given[-1]}: several pictures cannot go to one file; use {cure}")
    result = worker.run(given[0])
    result.save(*outputs)
    return result.summary

"""Checks a command's inputs and outputs before any work, and sends it the right way."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from apps.commands.folder import expand, into_folder
from apps.commands.work import Worker, format_of, writing
from core.errors import LimnerError
from core.media.book import is_book
from core.tool import Tool


def dispatch(
    tool: Tool, given: Sequence[Path], outputs: Sequence[Path], folder: Path | None, formats: Sequence[str],
    values: Mapping[str, Any],
) -> list[str]:  # fmt: skip
    """Returns the problems that the work carried on past."""
    if bool(outputs) == (folder is not None):
        raise LimnerError("say where the result goes: -o FILE, or --out-dir FOLDER")
    if formats and folder is None:
        raise LimnerError("--format goes with --out-dir; with -o, the extension picks the format")
    tool.validate(values)
    worker = Worker(tool, values)
    with worker.bar:
        if folder is not None:
            into_folder(worker, given, folder, list(dict.fromkeys(formats)) or tool.formats[:1])
        else:
            click.echo(f"{', '.join(map(str, outputs))}: {_into_files(worker, given, outputs)}")
    return worker.problems


def _into_files(worker: Worker, given: Sequence[Path], outputs: Sequence[Path]) -> str:
    tool = worker.tool
    as_book = tool.books and any(map(is_book, outputs))
    sources = expand(given, books=False) if as_book else list(given)
    inputs = [*sources, *(value for value in worker.values.values() if isinstance(value, Path))]
    for output in outputs:
        _check(output, (*tool.formats, *["cbz"] * tool.books), tool, inputs)
    if as_book:
        if len(outputs) > 1:
            raise LimnerError(f"{outputs[-1]}: a CBZ is written alone; give one -o")
        return worker.book(sources, outputs[0])
    if len(given) > 1 or given[0].is_dir() or (tool.books and is_book(given[0])):
        cure = "--out-dir FOLDER, or -o BOOK.cbz" if tool.books else "--out-dir FOLDER"
        raise LimnerError(f"{given[-1]}: several pictures cannot go to one file; use {cure}")
    return worker.picture(given[0], outputs)


def _check(output: Path, formats: Sequence[str], tool: Tool, inputs: Sequence[Path]) -> None:
    if format_of(output) not in formats:
        raise LimnerError(f"{output}: {tool.name} writes {', '.join(f'.{name}' for name in formats)}")
    with writing(output):
        if output.exists() and any(given.exists() and output.samefile(given) for given in inputs):
            raise LimnerError(f"{output}: this would overwrite an input; choose another name")
        if output.is_dir() or not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
            raise LimnerError(f"{output}: cannot be written; name a file in a folder that exists and is writable")

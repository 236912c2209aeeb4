"""All that a job is given, from any interface or from a project, and how it is run."""

import difflib
import io
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from core import project
from core.catalog import TOOLS
from core.errors import OptionError, about
from core.media.binding import bind
from core.media.book import Book, book_in
from core.media.file import File, file_of
from core.media.picture import Picture, Reader, pictures_in, read_picture
from core.project import Change, Given, Project
from core.reading import Reading, page_among
from core.tool import PROJECT, Frames, Input, Memory, Preview, Result, Tool, result_of


@dataclass(frozen=True)
class Request:
    """`work` holds only what was given. Defaults are the tool's own."""

    tool: Tool[Any]
    work: Project
    pending: tuple[Change, ...] = ()
    """Changes that `work` does not hold yet."""
    sources: tuple[Path, ...] = ()
    """Every file on disk that the job reads."""
    memory: Memory | None = None
    """From the earlier pages of its book."""

    @classmethod
    def of(cls, tool: Tool[Any], image: Any, values: Mapping[str, Any]) -> "Request":
        """`image` and the inputs among `values` are what `file_of` takes. None means that a value is not given.

        If `image` is a project of this tool, the values change only themselves.
        """
        options, inputs, changes = split(tool, values)
        file = file_of(image)
        files = [file, *(each for given in inputs.values() if not isinstance(given, str) for each in _listed(given))]
        work = Project(tool.name, file)
        if project.is_project(file):
            saved = project.read(file)
            work = saved if saved.tool == tool.name else replace(work, image=saved.picture(file.stem))
        wanted = tool.validate({**work.options, **options})
        if work.result is not None and (inputs or wanted != tool.validate(work.options)):
            work = replace(work, result=None)
        # The page would draw its strokes again over a new mask or new hints.
        drawing = None if inputs.keys() & {"mask", "hints"} else work.drawing
        work = replace(work, options={**work.options, **options}, inputs={**work.inputs, **inputs}, drawing=drawing)
        return cls(tool, work, changes, tuple(each.path for each in files if each.path))

    def followed_by(self, values: Mapping[str, Any]) -> "Request":
        """The request for the actions among `values`, on this one's result. They may bring further inputs."""
        _, inputs, changes = split(self.tool, values)
        work = replace(self.work, inputs={**self.work.inputs, **inputs}, changes=(*self.work.changes, *self.pending))
        return replace(self, work=replace(work, result=None), pending=changes)

    @property
    def output_stem(self) -> str:
        """What a result is called, before its extension."""
        return f"{self.work.image.stem[:50]}-{self.tool.name}"

    def run(self) -> Frames:
        """Previews, and then the result with its changes made. Each result can also be written as a project."""
        if (stored := self.work.result) is not None:
            again = cache(lambda: result_of(replace(self, work=replace(self.work, result=None), pending=()).run()))
            yield self.finished(stored.as_result(self.tool, again), self.pending)
            return
        changes, (frames, notes) = (*self.work.changes, *self.pending), self._start()
        try:
            for frame in frames:
                if isinstance(frame, Result):
                    yield self.finished(replace(frame, summary=frame.summary + notes), changes)
                else:
                    yield self._keeping(frame)
        finally:
            frames.close()

    def finished(self, result: Result[Any], changes: tuple[Change, ...]) -> Result[Any]:
        """The result after those changes, with the project among its formats."""
        if changes:
            reader = Reader()
            picture, inputs = cache(lambda: self._picture(reader)), self._inputs(reader)
            actions = {action.name: pkgutil.resolve_name(action.entry) for action in self.tool.actions}
            for change in changes:
                result = actions[change.action](result, change.old, change.new, picture, **inputs)
        work = replace(self.work, changes=(*self.work.changes, *self.pending))
        save = partial(project.write, work, result, self.tool)
        whole = {} if self.book is None else {"cbz": partial(self._bound, self.book)}
        return replace(result, encoders={**result.encoders, **whole, PROJECT: save}, sources=self.sources)

    @cached_property
    def book(self) -> Book | None:
        """If its picture is one. The result is then of one page, and can be written as the whole book."""
        return book_in(self.work.image) if self.tool.books else None

    def _bound(self, book: Book) -> bytes:
        def make(page: File, values: Mapping[str, Any], memory: Memory) -> bytes:
            return result_of(replace(Request.of(self.tool, page, values), memory=memory).run()).encode("png")

        reading = Reading(self.tool, {**self.work.options, **self.work.inputs}, [file for _, file in book.pages], make)
        bind(file := io.BytesIO(), [("", book)], reading.page, [])
        return file.getvalue()

    def _keeping(self, preview: Preview) -> Preview:
        unchanged = replace(self, work=replace(self.work, changes=()), pending=())
        so_far = preview.so_far
        return replace(preview, so_far=so_far and (lambda: unchanged.finished(so_far(), ())))

    def _start(self) -> tuple[Frames, str]:
        tool, reader, image = self.tool, Reader(), self.work.image
        options = tool.validate(self.work.options)
        if tool.reopener is not None and _owner(image) is tool:
            return pkgutil.resolve_name(tool.reopener.entry)(image, options, **self._inputs(reader)), ""
        picture, inputs = self._picture(reader), self._inputs(reader)
        further = [each for given in inputs.values() if not isinstance(given, str) for each in _listed(given)]
        notes = [
            f" · only the first of {p.frames} pages or frames of {p.name}" for p in (picture, *further) if p.frames > 1
        ]
        if self.book is not None:
            notes.append(f" · page {self.work.options.get('page') or 1} of {len(self.book.pages)}")
        carried = {"memory": self.memory} if tool.remembers else {}
        return pkgutil.resolve_name(tool.entry)(picture, options, **inputs, **carried), "".join(notes)

    def _picture(self, reader: Reader) -> Picture:
        return reader.read(as_picture(page_of(self.work.image, self.book, self.work.options.get("page"))))

    def _inputs(self, reader: Reader) -> dict[str, Any]:
        def read(given: Given) -> Any:
            if isinstance(given, tuple):
                return reader.read_many(given)
            return given if isinstance(given, str) else reader.read(as_picture(given))

        return {name: read(given) for name, given in self.work.inputs.items()}


def split(tool: Tool[Any], values: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Given], tuple[Change, ...]]:
    """The options, inputs and changes that are given. An unknown name is an error."""
    for name in values.keys() - tool.parameters:
        near = difflib.get_close_matches(name, tool.parameters, 1)
        cure = f"did you mean {near[0]}?" if near else f"it has {', '.join(tool.parameters) or 'none'}"
        raise OptionError(name, f"{tool.name} has no such option; {cure}")
    given = {name: value for name, value in values.items() if not (value is None or _is_empty(value))}
    options = {name: given[name] for name in tool.options.model_fields if name in given}
    inputs = {wanted.name: _input(wanted, given[wanted.name]) for wanted in tool.inputs if wanted.name in given}
    changes = (c for action in tool.actions if action.name in given for c in _changes(action.name, given[action.name]))
    return options, inputs, tuple(changes)


def as_picture(file: File) -> File:
    """A project, or a tool's own data such as a painting's strokes, as the picture that it stands for."""
    if project.is_project(file):
        return project.read(file).picture(file.stem)
    if (owner := _owner(file)) is None:
        return file
    return File(file.name, cache(lambda: result_of(owner.run(file, {})).encode("png")))


def page_of(file: File, book: Book | None, number: int | None) -> File:
    """That page of the file's `book`, or the first. Without one, the file itself."""
    return file if book is None else page_among([page for _, page in book.pages], int(number or 1))


def picture_of(file: File) -> Picture:
    """Any file that a tool would take, decoded."""
    return read_picture(as_picture(file))


def _owner(file: File) -> Tool[Any] | None:
    if not file.head().lstrip().startswith(b"{"):
        return None
    with about(file.name):
        content = file.read()
    return next((tool for tool in TOOLS if tool.reopener and tool.reopener.recognises(content)), None)


def _is_empty(value: Any) -> bool:
    return isinstance(value, list | tuple | dict) and not value


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given]


def _input(wanted: Input, given: Any) -> Given:
    if isinstance(given, str) and wanted.presets:
        if given in wanted.presets:
            return given
        if not Path(given).exists():
            raise OptionError(
                wanted.name, f"{given[:80]!r} is not one of {', '.join(wanted.presets)}, or a picture file"
            )
    if wanted.kind == "picture":
        return file_of(given, wanted.name)
    folders = ((each, isinstance(each, str | Path) and not Path(each).is_file()) for each in _listed(given))
    files = [file for each, is_folder in folders for file in (pictures_in(Path(each)) if is_folder else [each])]
    return tuple(file_of(each, f"{wanted.name}-{number}") for number, each in enumerate(files, 1))


def _changes(action: str, given: Any) -> list[Change]:
    texts = [f"{old}={new}" for old, new in given.items()] if isinstance(given, Mapping) else _listed(given)
    changes = []
    for text in texts:
        old, _, new = (part.strip() for part in str(text).rpartition("="))
        if not (old and new):
            raise OptionError(action, f"{str(text)[:80]!r} is not OLD=NEW")
        changes.append(Change(action, old, new))
    return changes

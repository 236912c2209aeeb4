"""The `.limner` file: a job's inputs, options, changes and result, in a zip. docs/projects.md gives the format."""

import hashlib
import io
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, JsonValue, ValidationError

from core.catalog import BY_NAME
from core.errors import LimnerError, about
from core.media import archive, encode, limits
from core.media.file import File
from core.media.marks import Stroke
from core.media.picture import read_picture
from core.system.arrays import Pixels
from core.tool import Result, Tool

VERSION = 2
"""Of all stored formats. Version 1 had no projects."""
_MEDIA_TYPE, _MANIFEST = b"application/x-limner", "project.json"
_NAME_OFFSET, _STATE = 30, "state"

Given = File | tuple[File, ...] | str
"""A further input: a file, several, or a preset's name."""


class Change(NamedTuple):
    """One use of an action."""

    action: str
    old: str
    new: str


@dataclass(frozen=True)
class Drawing:
    """The page's strokes, so that they can be edited again. What they drew is in the image, mask and hints."""

    strokes: list[Stroke]
    unmarked: Mapping[str, File]
    """Those three as they were before any stroke, where there was one."""


@dataclass(frozen=True)
class StoredResult:
    """A result as files, by format."""

    summary: str
    facts: Mapping[str, Any]
    files: Mapping[str, File]
    pictures: Mapping[str, File]

    def as_result(self, tool: Tool[Any], again: Callable[[], Result[Any]]) -> Result[Any]:
        """A format that was not stored is taken from `again`, which runs the job."""

        def encoder(name: str) -> Callable[[], bytes]:
            return self.files[name].read if name in self.files else lambda: again().encode(name)

        def view() -> Pixels:
            picture = read_picture(File("result", encoder("png" if "png" in self.files else tool.formats[0])))
            return picture.pixels(encode.screen_size(picture.size))

        try:
            facts = tool.facts.model_validate(self.facts)
        except ValidationError:
            raise LimnerError("the project's result is damaged; save it again") from None
        pictures = {name: partial(_pixels, file) for name, file in self.pictures.items()}
        state = self.files[_STATE].read if _STATE in self.files else lambda: (again().state or bytes)()
        return Result({name: encoder(name) for name in tool.formats}, self.summary, view, facts, pictures, state=state)


@dataclass(frozen=True)
class Project:
    """`options` and `inputs` hold what was given, by name."""

    tool: str
    image: File
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Mapping[str, Given] = field(default_factory=dict)
    changes: tuple[Change, ...] = ()
    drawing: Drawing | None = None
    result: StoredResult | None = None

    def picture(self, stem: str) -> File:
        """Its result as another tool's input, in the format that loses least."""
        files = self.result.files if self.result else {}
        if (kind := next((kind for kind in ("svg", "png") if kind in files), None)) is None:
            raise LimnerError(f"{stem}: this {self.tool} project holds no picture; open it with {self.tool}")
        return replace(files[kind], name=f"{stem}.{kind}")


class _StoredFile(BaseModel):
    name: str
    member: str


class _StoredResult(BaseModel):
    summary: str
    facts: dict[str, JsonValue]
    files: dict[str, _StoredFile]
    pictures: dict[str, _StoredFile]


class _StoredDrawing(BaseModel):
    strokes: list[Stroke]
    unmarked: dict[str, _StoredFile]


class _Versioned(BaseModel):
    version: int


class _Manifest(_Versioned):
    tool: str
    image: _StoredFile
    options: dict[str, JsonValue]
    inputs: dict[str, _StoredFile | list[_StoredFile] | str]
    changes: list[Change]
    drawing: _StoredDrawing | None = None
    result: _StoredResult | None = None


def is_project(file: File) -> bool:
    """By its first member, or by its name if it has been packed again."""
    head = file.head()
    named = head[_NAME_OFFSET:].startswith(b"mimetype" + _MEDIA_TYPE) or file.name.lower().endswith(".limner")
    return head.startswith(archive.SIGNATURE) and named


def write(work: Project, result: Result[Any] | None, tool: Tool[Any]) -> bytes:
    """With every format of the result, so that it opens the same under any later release."""
    members: dict[str, bytes] = {"mimetype": _MEDIA_TYPE}

    def put(folder: str, file: File) -> _StoredFile:
        with about(file.name):
            content = file.read()
        suffix = "".join(filter(str.isalnum, Path(file.name).suffix[:8]))
        member = f"{folder}/{hashlib.sha256(content).hexdigest()[:16]}.{suffix or 'bin'}"
        members[member] = content
        return _StoredFile(name=file.name, member=member)

    def put_input(given: Given) -> _StoredFile | list[_StoredFile] | str:
        if isinstance(given, tuple):
            return [put("inputs", each) for each in given]
        return given if isinstance(given, str) else put("inputs", given)

    manifest = _Manifest(
        version=VERSION,
        tool=work.tool,
        image=put("inputs", work.image),
        options=tool.validate(work.options).model_dump(mode="json"),
        inputs={name: put_input(given) for name, given in work.inputs.items()},
        changes=list(work.changes),
    )
    if work.drawing is not None:
        unmarked = {name: put("inputs", file) for name, file in work.drawing.unmarked.items()}
        manifest.drawing = _StoredDrawing(strokes=work.drawing.strokes, unmarked=unmarked)
    if result is not None:
        encoded = [(name, result.encode(name)) for name in filter(encode.writable, tool.formats)]
        encoded += [(_STATE, result.state())] if result.state else []
        # One that is over the limit for a member is made again when it is asked for.
        files = {n: put("result", File.holding(f"result.{n}", c)) for n, c in encoded if len(c) <= limits.FILE_BYTES}
        pictures = {
            n: put("result", File.holding("picture.png", encode.png(draw()))) for n, draw in result.pictures.items()
        }
        facts = result.facts.model_dump(mode="json")
        manifest.result = _StoredResult(summary=result.summary, facts=facts, files=files, pictures=pictures)
    members[_MANIFEST] = manifest.model_dump_json(indent=1).encode()
    if sum(map(len, members.values())) > limits.BOOK_BYTES:
        raise LimnerError(f"the project would be over the limit of {limits.BOOK_BYTES // 10**9} GB; give smaller files")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as packed:
        for name, content in members.items():
            method = zipfile.ZIP_DEFLATED if name.endswith((".svg", ".json")) else zipfile.ZIP_STORED
            packed.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


def read(file: File) -> Project:
    """Under the limits of a CBZ. Its members are read when they are needed."""
    with about(file.name):
        packed = archive.open_archive(io.BytesIO(file.read()) if file.path is None else file.path)
        members = {str(path): member for path, member in archive.members_of(packed)}
        try:
            content = members[_MANIFEST].read()
            if (version := _Versioned.model_validate_json(content).version) > VERSION:
                raise LimnerError(f"a later release saved it, as version {version}; update Limner")
            return _project(_Manifest.model_validate_json(content), members)
        except (KeyError, ValidationError):
            raise LimnerError("the project is damaged or incomplete; save it again") from None


def _pixels(file: File) -> Pixels:
    return read_picture(file).pixels()


def _project(manifest: _Manifest, members: Mapping[str, File]) -> Project:
    def get(stored: _StoredFile) -> File:
        return replace(File.holding(Path(stored.name).name, b""), read=members[stored.member].read)

    def get_all(stored: Mapping[str, _StoredFile]) -> dict[str, File]:
        return {name: get(file) for name, file in stored.items()}

    def get_input(name: str, stored: _StoredFile | list[_StoredFile] | str) -> Given:
        wanted = {each.name: each for each in tool.inputs}[name]
        if isinstance(stored, str):
            return {preset: preset for preset in wanted.presets}[stored]
        files = tuple(map(get, stored if isinstance(stored, list) else [stored]))
        return files if wanted.kind == "pictures" else dict(enumerate(files))[0]

    tool, kept = BY_NAME[manifest.tool], manifest.result
    actions = {action.name: action.name for action in tool.actions}
    changes = tuple(change._replace(action=actions[change.action]) for change in manifest.changes)
    result = (
        None if kept is None else StoredResult(kept.summary, kept.facts, get_all(kept.files), get_all(kept.pictures))
    )
    drawing = (
        None if manifest.drawing is None else Drawing(manifest.drawing.strokes, get_all(manifest.drawing.unmarked))
    )
    inputs = {name: get_input(name, stored) for name, stored in manifest.inputs.items()}
    return Project(tool.name, get(manifest.image), manifest.options, inputs, changes, drawing, result)

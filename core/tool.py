"""The one contract between the tools and their interfaces.

A tool is a generator: decoded inputs and one frozen options object go in; previews come out, then a result.
This module and the tools' declarations import nothing heavy, so that `limner --help` is instant.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.errors import LimnerError

if TYPE_CHECKING:
    from core.system.arrays import Pixels

T = TypeVar("T")

Seed = Annotated[int, Field(ge=0, lt=2**32, description="The same seed gives the same result on the same machine.")]


class Options(BaseModel):
    """A tool's options. Each field's name, default, range and help are declared here and nowhere else."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


@dataclass(frozen=True)
class Result:
    """A finished picture, or the picture so far. Nothing is encoded until a format is asked for."""

    encoders: Mapping[str, Callable[[], bytes]]
    """By file extension, without the dot."""
    summary: str
    view: Callable[[], Pixels]
    """The picture at the size of a screen."""
    details: Any = None
    """What the tool's own tab may show or change."""


@dataclass(frozen=True)
class Preview:
    """Work in progress."""

    progress: float
    """From 0 to 1."""
    stage: str
    view: Callable[[], Pixels] | None = None
    so_far: Callable[[], Result] | None = None
    """What the user keeps if the job is stopped here."""
    milestone: bool = False
    """An interface shows this one however soon it follows the last."""


Frames: TypeAlias = Generator[Preview | Result, None, None]
Stage: TypeAlias = Generator[Preview, None, T]
"""A part of a tool: it yields previews and returns its product."""


def within(start: float, end: float, stage: Stage[T]) -> Stage[T]:
    """Run a stage as the part of a job from `start` to `end` of its progress."""
    try:
        while True:
            preview = next(stage)
            yield replace(preview, progress=start + (end - start) * preview.progress)
    except StopIteration as finished:
        product: T = finished.value
        return product
    finally:
        stage.close()


def finish(stage: Stage[T]) -> T:
    """Run a stage without showing its previews."""
    try:
        while True:
            next(stage)
    except StopIteration as finished:
        product: T = finished.value
        return product


@dataclass(frozen=True)
class Input:
    """An optional file that a tool takes besides its picture."""

    name: str
    help: str
    kind: Literal["picture", "pictures"] = "picture"
    """`pictures` is a folder on the command line, and a list of files elsewhere."""
    presets: tuple[str, ...] = ()
    """Names that may stand in place of a file. The first is the default."""


@dataclass(frozen=True)
class Tool:
    """All that an interface knows of a tool."""

    name: str
    summary: str
    options: type[Options]
    formats: tuple[str, ...]
    entry: str
    """`module:function`, imported on first use. It takes the picture, the options, and the inputs by name."""
    inputs: tuple[Input, ...] = ()
    pace: Literal["instant", "quick", "slow"] = "quick"
    """Each pace has its own queue, so that a job never waits for a much longer kind."""
    books: bool = False
    """Whether the command also takes and writes CBZ."""

    def output_stem(self, image: Path) -> str:
        """What a result is called, before its extension."""
        from core.media.picture import printable

        return f"{printable(image.stem)[:50]}-{self.name}"

    def validate(self, values: Mapping[str, Any]) -> Options:
        """The options among `values`. None means the default."""
        given = {name: values[name] for name in self.options.model_fields if values.get(name) is not None}
        try:
            return self.options.model_validate(given)
        except ValidationError as error:
            problem = error.errors()[0]
            place = f"{problem['loc'][0]}: " if problem["loc"] else ""
            raise LimnerError(place + problem["msg"].removeprefix("Value error, ")) from None

    def run(self, image: Path, values: Mapping[str, Any]) -> Frames:
        """Check the options, read the files and run. `values` holds options, and each input's path or preset."""
        from core.media.picture import read_picture, read_pictures

        options = self.validate(values)
        picture = read_picture(image)
        inputs: dict[str, Any] = {}
        for wanted in self.inputs:
            given = values.get(wanted.name)
            if isinstance(given, str) and given not in wanted.presets:
                choices = f"one of {', '.join(wanted.presets)}, or " if wanted.presets else ""
                raise LimnerError(f"{wanted.name}: {given[:80]!r} is not {choices}a picture file")
            if given is None or isinstance(given, str):
                inputs[wanted.name] = given or next(iter(wanted.presets), None)
            else:
                inputs[wanted.name] = read_pictures(given) if wanted.kind == "pictures" else read_picture(given)
        yield from pkgutil.resolve_name(self.entry)(picture, options, **inputs)

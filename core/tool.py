"""The one contract between the tools and their interfaces.

A tool is a generator: decoded inputs and one frozen options object go in; previews come out, then a result.
This module and the tools' declarations import nothing heavy, so that `limner --help` and `import limner` are instant.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, Literal, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from core.errors import LimnerError, OptionError
from core.system.files import check_output, format_of, write_atomically

if TYPE_CHECKING:
    from core.system.arrays import Pixels

EXAMPLES = Path(__file__).parent / "examples"
PROJECT = "limner"
"""The format that every tool writes, and opens again."""

Seed = Annotated[int, Field(ge=0, lt=2**32, description="The same seed gives the same result on the same machine.")]
ONE_OR_MANY = BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
Repeated = Annotated[tuple[str, ...], ONE_OR_MANY]


class Options(BaseModel):
    """A tool's options. Each field's name, default, range and help are declared here and nowhere else."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, defer_build=True
    )


class Facts(BaseModel):
    """What a result is, as data. Each tool adds its own."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    size: tuple[int, int]
    """Width and height in pixels."""


T = TypeVar("T")
F = TypeVar("F", bound=Facts, covariant=True)


@dataclass(frozen=True)
class Result(Generic[F]):
    """A finished picture, or the picture so far. Nothing is encoded until a format is asked for."""

    encoders: Mapping[str, Callable[[], bytes]] = field(repr=False)
    """By file extension, without the dot."""
    summary: str
    view: Callable[[], Pixels] = field(repr=False)
    """The picture at the size of a screen."""
    facts: F
    pictures: Mapping[str, Callable[[], Pixels]] = field(default_factory=dict, repr=False)
    """Further pictures by name, such as an error map."""
    sources: tuple[Path, ...] = field(default=(), repr=False)
    """The files that it was made from, which `save` never replaces."""
    state: Callable[[], bytes] | None = field(default=None, repr=False)
    """What its tool's actions need besides its formats. A project keeps it."""

    def encode(self, kind: str) -> bytes:
        """The content of a file with that extension."""
        if (name := format_of(Path(f"result.{kind.lstrip('.')}"))) not in self.encoders:
            raise LimnerError(f"{kind}: this result is written as {', '.join(self.encoders)}")
        return self.encoders[name]()

    def save(self, *paths: str | os.PathLike[str]) -> None:
        """Write it, atomically, in the format of each path's extension."""
        outputs = list(map(Path, paths))
        for output in outputs:
            check_output(output, list(self.encoders), self.sources)
        # All are encoded before any is written, so a failure leaves no output at all.
        for output, content in [(output, self.encode(output.suffix)) for output in outputs]:
            write_atomically(output, content)

    def _repr_png_(self) -> bytes:
        from core.media.encode import png

        return png(self.view())


@dataclass(frozen=True)
class Preview:
    """Work in progress."""

    progress: float
    """From 0 to 1."""
    stage: str
    view: Callable[[], Pixels] | None = field(default=None, repr=False)
    so_far: Callable[[], Result[Any]] | None = field(default=None, repr=False)
    """What the user keeps if the job is stopped here."""
    milestone: bool = False
    """An interface shows this one however soon it follows the last."""


Memory: TypeAlias = bytearray
"""What a tool carries from each page of a book to the next. It starts empty."""
Frames: TypeAlias = Generator[Preview | Result[Any], None, None]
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


def result_of(frames: Frames) -> Result[Any]:
    """Run a tool to its end."""
    return next(frame for frame in frames if isinstance(frame, Result))


def counted(count: int, noun: str, plural: str = "") -> str:
    """Such as "1 path" and "2,000 paths"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


@dataclass(frozen=True)
class Input:
    """An optional file that a tool takes besides its picture."""

    name: str
    help: str
    kind: Literal["picture", "pictures"] = "picture"
    """`pictures` is a folder, or a list of files."""
    presets: tuple[str, ...] = ()
    """Names that may stand in place of a file."""


@dataclass(frozen=True)
class Action:
    """A change to a finished result, given as `OLD=NEW`. It may be repeated."""

    name: str
    help: str
    entry: str
    """`module:function`. It takes the result, OLD, NEW, a function that reads the picture, and the inputs by name."""


@dataclass(frozen=True)
class Reopener:
    """How a tool takes its own JSON up again, in place of a picture."""

    recognises: Callable[[bytes], bool]
    entry: str
    """As the tool's own, but it takes the `File`."""


@dataclass(frozen=True)
class Sample:
    """An input that shows the tool at work, for the warm-up, the benchmarks and the tests."""

    image: Path
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Tool(Generic[F]):
    """All that an interface knows of a tool. Any in a `core/*/spec.py` is found by itself."""

    name: str
    summary: str
    options: type[Options]
    facts: type[F]
    formats: tuple[str, ...]
    entry: str
    """`module:function`, imported on first use. It takes the picture, the options, and the given inputs by name."""
    sample: Sample
    inputs: tuple[Input, ...] = ()
    actions: tuple[Action, ...] = ()
    reopener: Reopener | None = None
    queue: Literal["instant", "quick", "slow"] = "quick"
    """A job never waits for a much longer kind."""
    gpu: bool = False
    """Whether it leases a GPU, where they are lent by the second."""
    books: bool = False
    """Whether it also takes books, and writes CBZ."""
    remembers: bool = False
    """Whether it makes a book as one. Its entry then takes a `memory`, and its hints lie on one page."""
    warm_ups: tuple[Sample, ...] = ()
    """Further inputs, which need kernels that the sample does not."""
    positional: tuple[str, ...] = ()
    """Its first release's parameters, in the endpoint's order. Later ones follow `formats`."""

    @property
    def parameters(self) -> list[str]:
        """The names of its options, inputs and actions."""
        return [*self.options.model_fields, *(each.name for each in self.inputs), *(each.name for each in self.actions)]

    def validate(self, options: Mapping[str, Any]) -> Options:
        """None means the default."""
        try:
            return self.options.model_validate({name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            problem = error.errors()[0]
            if isinstance(cause := problem.get("ctx", {}).get("error"), OptionError):
                raise cause from None
            message = problem["msg"].removeprefix("Value error, ").replace("Input should", "should")
            raise OptionError(str(problem["loc"][0]), message) if problem["loc"] else LimnerError(message) from None

    def run(self, image: Any, values: Mapping[str, Any]) -> Frames:
        """Check the values, read the files and run. `core.request` says what `image` and `values` may be."""
        from core.request import Request

        return Request.of(self, image, values).run()

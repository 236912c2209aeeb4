"""Runs a tool on a picture or a book, under a progress bar, and writes what it makes."""

import contextlib
import sys
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from rich.console import Console
from rich.progress import Progress

from core.errors import LimnerError
from core.media.book import Member, is_book, open_book
from core.media.picture import printable
from core.system.files import replacing, write_atomically
from core.tool import Result, Tool


@contextlib.contextmanager
def writing(output: Path) -> Iterator[None]:
    """Says which file could not be written."""
    try:
        yield
    except OSError as error:
        raise LimnerError(f"{output}: cannot be written ({error.strerror}); choose another path") from None


def format_of(output: Path) -> str:
    """Its extension, without the dot."""
    return output.suffix.lower().removeprefix(".")


class Worker:
    """One tool with one set of options. `problems` collects what it carried on past."""

    def __init__(self, tool: Tool, values: Mapping[str, Any]) -> None:
        self.tool, self.values = tool, values
        self.problems: list[str] = []
        self.bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())

    def picture(self, image: Path, outputs: Sequence[Path]) -> str:
        """Returns the result's summary."""
        result = self._run(image)
        # All are encoded before any is written, so a failure leaves no output at all.
        for output, content in [(output, result.encoders[format_of(output)]()) for output in outputs]:
            with writing(output):
                write_atomically(output, content)
        return result.summary

    def book(self, sources: Sequence[Path], output: Path) -> str:
        """Pictures and books, in that order, as one CBZ. A page that fails goes in as it was, so that none is lost."""
        with contextlib.ExitStack() as stack:
            pages, extras = list[tuple[str, Member]](), dict[str, Member]()
            for source in sources:
                if is_book(source):
                    own, others = stack.enter_context(open_book(source))
                    pages += [(f"{source.name}: ", page) for page in own]
                    extras |= {other.name: other for other in others}
                else:
                    pages.append(("", Member(source.name, partial(_read, source))))
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="limner-")))
            stack.enter_context(writing(output))
            archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(replacing(output)), "w"))
            task, known = self.bar.add_task(output.name, total=len(pages)), len(self.problems)
            stack.callback(self.bar.remove_task, task)
            for number, (book, page) in enumerate(pages, 1):
                file = scratch / printable(PureWindowsPath(page.name).name)[-80:]
                file.write_bytes(content := page.read())
                try:
                    content, suffix = self._run(file).encoders["png"](), ".png"
                except LimnerError as error:
                    self.problems.append(f"{book}{error}")
                    suffix = file.suffix
                archive.writestr(f"{number:04}-{file.stem}{suffix}", content)
                file.unlink()
                self.bar.advance(task)
            if (failed := len(self.problems) - known) == len(pages):
                raise LimnerError(self.problems.pop())
            for name, extra in extras.items():
                archive.writestr(name, extra.read())
        return f"{len(pages) - failed} of {len(pages)} pages"

    def _run(self, image: Path) -> Result:
        task, frames = self.bar.add_task("Starting", total=1), self.tool.run(image, self.values)
        try:
            while not isinstance(frame := next(frames), Result):
                self.bar.update(task, completed=frame.progress, description=frame.stage)
        finally:
            self.bar.remove_task(task)
        return frame


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise LimnerError(f"{file}: cannot be read ({error.strerror}); check the path") from None

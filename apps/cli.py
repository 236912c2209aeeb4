"""The `limner` command. Each tool's options come from its declaration."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from apps.options import Declared, declared_options
from core.catalog import TOOLS
from core.errors import LimnerError
from core.files import write_atomically
from core.tool import Frames, Result, Tool

_TYPES = {"integer": int, "number": float}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
def limner() -> None:
    """Drawing tools whose results you can keep editing."""


@limner.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", type=click.IntRange(1, 65535), help="Without it, the first free port from 7860.")
@click.option("--share", is_flag=True, help="Also make a public link, through Gradio.")
@click.option("--auth", metavar="USER:PASSWORD", help="Ask for this login, on the page and the API.")
@click.option("--open", "open_browser", is_flag=True, help="Open the studio in a browser.")
def serve(host: str, port: int | None, share: bool, auth: str | None, open_browser: bool) -> None:
    """Run the studio and its API."""
    user, _, password = (auth or "").partition(":")
    if auth is not None and not (user and password):
        raise LimnerError("--auth needs USER:PASSWORD, with neither empty")
    from apps.web.studio import launch

    launch(host, port, share, (user, password) if auth else None, open_browser)


def _command(tool: Tool) -> click.Command:
    def run(image: Path, outputs: tuple[Path, ...], **values: Any) -> None:
        for wanted in tool.inputs:
            given = values[wanted.name]
            # A word that is neither a preset nor a file stays a word, so that the error lists the presets.
            if given is not None and given not in wanted.presets and (not wanted.presets or os.path.exists(given)):
                values[wanted.name] = Path(given)
        _check_outputs(tool, outputs, [image, *(value for value in values.values() if isinstance(value, Path))])
        result = _run_with_progress(tool.run(image, values))
        # All are encoded before any is written, so a failure leaves no output at all.
        for output, content in [(output, result.encoders[_format(output)]()) for output in outputs]:
            with _writing(output):
                write_atomically(output, content)
        click.echo(f"{', '.join(map(str, outputs))}: {result.summary}")

    formats = " ".join(f".{name}" for name in tool.formats)
    parameters: list[click.Parameter] = [
        click.Argument(["image"], type=Path, metavar="IN"),
        click.Option(["-o", "outputs"], type=Path, multiple=True, required=True, help=f"{formats}. May be repeated."),
        *map(_option, declared_options(tool).values()),
    ]
    for wanted in tool.inputs:
        kind = "FOLDER" if wanted.kind == "pictures" else "NAME|PIC" if wanted.presets else "PIC"
        parameters.append(click.Option([f"--{wanted.name}"], metavar=kind, help=wanted.help))
    return click.Command(tool.name, callback=run, params=parameters, help=tool.summary)


def _option(declared: Declared) -> click.Option:
    settings: dict[str, Any] = {"type": _TYPES.get(declared.kind, str), "multiple": declared.kind == "array"}
    if declared.kind == "boolean":
        settings = {"is_flag": True}
    elif declared.choices:
        settings["metavar"] = "|".join(declared.choices)
    return click.Option([f"--{declared.name}"], help=declared.full_help, **settings)


def _format(output: Path) -> str:
    return output.suffix.lower().removeprefix(".")


@contextlib.contextmanager
def _writing(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LimnerError(f"{output}: cannot be written ({error.strerror}); choose another path") from None


def _check_outputs(tool: Tool, outputs: tuple[Path, ...], inputs: list[Path]) -> None:
    """Refuse before the work, not after it."""
    for output in outputs:
        if _format(output) not in tool.formats:
            raise LimnerError(f"{output}: {tool.name} writes {', '.join(f'.{name}' for name in tool.formats)}")
        with _writing(output):
            if output.exists() and any(given.exists() and output.samefile(given) for given in inputs):
                raise LimnerError(f"{output}: this would overwrite an input; choose another name")
            if output.is_dir() or not output.parent.is_dir() or not os.access(output.parent, os.W_OK):
                raise LimnerError(f"{output}: cannot be written; name a file in a folder that exists and is writable")


def _run_with_progress(frames: Frames) -> Result:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting", total=1)
        while not isinstance(frame := next(frames), Result):
            bar.update(task, completed=frame.progress, description=frame.stage)
    return frame


for _tool in TOOLS:
    limner.add_command(_command(_tool))


def main() -> None:
    """Run the command. What the user can mend is one line on standard error, and exit status 2."""
    # Unwinding, unlike the default death, removes a half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        limner(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (LimnerError, click.ClickException) as error:
        message = error.format_message() if isinstance(error, click.ClickException) else str(error)
        click.echo(f"limner: {' '.join(message.splitlines())}", err=True)
        sys.exit(2)
    except click.Abort:
        sys.exit(130)

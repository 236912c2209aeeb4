"""The `limner` command. Each tool's options come from its declaration."""

import gc
import os
import sys
from pathlib import Path
from typing import Any

import click

from apps.signals import unwind_on_termination
from core.catalog import TOOLS
from core.declared import Declared, declared_options
from core.errors import LimnerError
from core.tool import PROJECT, Tool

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
@click.option("--mcp", is_flag=True, help="Also serve the endpoints as MCP tools, at /gradio_api/mcp/.")
def serve(host: str, port: int | None, share: bool, auth: str | None, open_browser: bool, mcp: bool) -> None:
    """Run the studio and its API."""
    user, _, password = (auth or "").partition(":")
    if auth is not None and not (user and password):
        raise LimnerError("--auth needs USER:PASSWORD, with neither empty")
    from apps.web.studio import launch

    launch(host, port, share, (user, password) if auth else None, open_browser, mcp)


@limner.command()
@click.argument("repository", metavar="ORG/REPO")
@click.option("--weights", type=Path, help="The folder to publish. Without it, the weights that ship.")
@click.option("--private", is_flag=True, help="Make a new repository private.")
@click.option("--space", is_flag=True, help="Make a Space that runs the studio, and not a model repository.")
def publish(repository: str, weights: Path | None, private: bool, space: bool) -> None:
    """Upload the models and their card, or the whole studio, to the Hugging Face Hub."""
    from core.models.publish import publish_space, publish_weights

    if space:
        publish_space(repository, weights, private)
        click.echo(f"Published. It is building at https://huggingface.co/spaces/{repository}")
    else:
        click.echo(
            f"Published. Use them with LIMNER_WEIGHTS={repository}@{publish_weights(repository, weights, private)}"
        )


def _command(tool: Tool[Any]) -> click.Command:
    def run(given: list[Path], outputs: list[Path], out_dir: Path | None, formats: list[str], **values: Any) -> None:
        from apps.commands.dispatch import dispatch

        for wanted in tool.inputs:
            text = values[wanted.name]
            # A word that is neither a preset nor a file stays a word, so that the error lists the presets.
            if isinstance(text, str) and text not in wanted.presets and (not wanted.presets or os.path.exists(text)):
                values[wanted.name] = Path(text)
        if problems := dispatch(tool, given, outputs, out_dir, formats, values):
            for problem in problems:
                _complain(problem)
            sys.exit(2)

    kinds = " ".join(f".{name}" for name in (*tool.formats, PROJECT, *["cbz"] * tool.books))
    parameters: list[click.Parameter] = [
        click.Argument(["given"], type=Path, metavar="IN...", nargs=-1, required=True),
        click.Option(["-o", "outputs"], type=Path, multiple=True, help=f"{kinds}. May be repeated."),
        click.Option(["--out-dir"], type=Path, help="A folder for the results of several files, or of a folder."),
        click.Option(
            ["--format", "formats"],
            type=click.Choice([*tool.formats, *["tif"] * ("tiff" in tool.formats), PROJECT]),
            multiple=True,
            help=f"What --out-dir receives. May be repeated. [default: {tool.formats[0]}]",
        ),
        *map(_option, declared_options(tool).values()),
    ]
    for wanted in tool.inputs:
        many = wanted.kind == "pictures"
        kind = "PIC|FOLDER" if many else "NAME|PIC" if wanted.presets else "PIC"
        parameters.append(click.Option([f"--{wanted.name}"], metavar=kind, multiple=many, help=wanted.help))
    for action in tool.actions:
        parameters.append(click.Option([f"--{action.name}"], metavar="OLD=NEW", multiple=True, help=action.help))
    return click.Command(tool.name, callback=run, params=parameters, help=tool.summary)


def _option(declared: Declared) -> click.Option:
    settings: dict[str, Any] = {"type": _TYPES.get(declared.kind, str), "multiple": declared.kind == "array"}
    flag = declared.name.replace("_", "-")
    if declared.kind == "boolean":
        # Unset is not off: a project's own choice then stands.
        return click.Option([f"--{flag}/--no-{flag}"], default=None, help=declared.full_help)
    if declared.choices:
        settings["metavar"] = "|".join(declared.choices)
    return click.Option([f"--{flag}"], help=declared.full_help, **settings)


def _complain(message: str) -> None:
    click.echo(f"limner: {' '.join(message.splitlines())}", err=True)


for _tool in TOOLS:
    limner.add_command(_command(_tool))


def main() -> None:
    """Run the command. What the user can mend is one line on standard error, and exit status 2."""
    unwind_on_termination()
    try:
        limner(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except (LimnerError, click.ClickException) as error:
        _complain(error.format_message() if isinstance(error, click.ClickException) else str(error))
        sys.exit(2)
    except click.Abort:
        sys.exit(130)
    finally:
        # Searching the libraries' objects for garbage would put off the exit by half a second.
        gc.freeze()

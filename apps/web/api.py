"""One endpoint for each tool, built from its declaration."""

import contextlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from gradio import FileData

from apps.options import Declared, declared_options
from apps.web.jobs import outbox, queue_of, uploaded
from apps.web.zero_gpu import frames_of
from core.errors import LimnerError
from core.media.encode import writable
from core.tool import Input, Result, Tool

Reply = tuple[FileData | None, list[FileData], dict[str, Any]]
"""A preview, the result's files, and `{"progress", "stage"}`."""

_TYPES: dict[str, Any] = {"integer": int, "number": float, "boolean": bool, "string": str, "array": list[str]}


def add_endpoint(tool: Tool) -> None:
    """Register `/<tool name>` on the Blocks being built."""
    options = declared_options(tool)
    parameters = {
        "image": (FileData, inspect.Parameter.empty, "A picture or an SVG."),
        **{name: (_option_type(option), option.default, option.full_help) for name, option in options.items()},
        **{wanted.name: (_input_type(wanted), next(iter(wanted.presets), None), wanted.help) for wanted in tool.inputs},
        "formats": (list[str] | None, None, f"Which of {', '.join(tool.formats)} to return. Without it, all."),
    }

    def endpoint(*arguments: Any) -> Iterator[tuple[Any, list[Any], dict[str, Any]]]:
        try:
            yield from _reply(tool, dict(zip(parameters, arguments, strict=True)))
        except LimnerError as error:
            raise gr.Error(str(error), print_exception=False) from None

    endpoint.__name__ = tool.name
    endpoint.__annotations__ = {name: kind for name, (kind, _, _) in parameters.items()} | {"return": Reply}
    endpoint.__doc__ = "\n".join([tool.summary, "Args:", *(f"    {name}: {p[2]}" for name, p in parameters.items())])
    named = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = [inspect.Parameter(name, named, default=p[1], annotation=p[0]) for name, p in parameters.items()]
    endpoint.__signature__ = inspect.Signature(signature, return_annotation=Reply)  # type: ignore[attr-defined]
    gr.api(endpoint, api_name=tool.name, api_description=tool.summary, **queue_of(tool))


def _option_type(option: Declared) -> Any:
    kind = Literal[option.choices] if option.choices else _TYPES[option.kind]
    return kind | None if option.default is None else kind


def _input_type(wanted: Input) -> Any:
    return str | FileData if wanted.presets else list[FileData] | None if wanted.kind == "pictures" else FileData | None


def _reply(tool: Tool, values: dict[str, Any]) -> Iterator[tuple[Any, list[Any], dict[str, Any]]]:
    formats = values["formats"] or list(filter(writable, tool.formats))
    if not isinstance(formats, list) or not all(name in tool.formats for name in formats):
        raise LimnerError(f"formats: give a list of some of {', '.join(tool.formats)}")
    image = _upload(values["image"])
    for wanted in tool.inputs:
        given = values[wanted.name]
        if wanted.kind == "pictures" and given is not None:
            values[wanted.name] = [_upload(file) for file in (given if isinstance(given, list) else [given])] or None
        elif given is not None and not isinstance(given, str):
            values[wanted.name] = _upload(given)
    preview = None
    with outbox(tool.output_stem(image)) as box, contextlib.closing(frames_of(tool, image, values)) as frames:
        for frame in frames:
            if isinstance(frame, Result):
                files = [_file(path) for _, path in box.files(frame, list(dict.fromkeys(formats)))]
                yield None, files, {"progress": 1.0, "stage": frame.summary}
            else:
                preview = preview if frame.view is None else _file(box.preview(frame.view()))
                yield preview, [], {"progress": round(frame.progress, 3), "stage": frame.stage}


def _upload(file: Any) -> Path:
    return uploaded(file.get("path") if isinstance(file, dict) else None)


def _file(path: str) -> dict[str, Any]:
    return FileData(path=path, orig_name=Path(path).name).model_dump()

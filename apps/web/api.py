"""One endpoint for each tool, built from its declaration."""

import inspect
from collections.abc import AsyncIterator, Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

import gradio as gr
from gradio import FileData

from apps.web.cache import Cache
from apps.web.jobs import Job, Queues, paced
from core.declared import Declared, declared_options
from core.errors import LimnerError, OptionError
from core.media.book import is_cbz
from core.media.encode import writable
from core.request import Request
from core.tool import PROJECT, Input, Result, Tool

Reply = tuple[FileData | None, list[FileData], dict[str, Any]]
"""A preview, the result's files, and `{"progress", "stage"}`, with the `"facts"` at the end."""

_TYPES: dict[str, Any] = {"integer": int, "number": float, "boolean": bool, "string": str, "array": list[str]}
_HEARTBEAT_SECONDS = 1
"""Gradio notices that a client has gone only when there is a reply to send."""
_SNIPPET_FILE = {"path": "picture.png", "url": "picture.png", "meta": {"_type": "gradio.FileData"}}


def add_endpoint(studio: gr.Blocks, tool: Tool[Any], cache: Cache, queues: Queues) -> None:
    """Register `/<tool name>`. Every default is None, so that a project's own options are changed only when asked."""
    declared = {
        **{name: (_option_type(option), option.full_help) for name, option in declared_options(tool).items()},
        **{wanted.name: (_input_type(wanted), wanted.help) for wanted in tool.inputs},
        **{action.name: (list[str], action.help) for action in tool.actions},
    }
    declared["formats"] = (
        list[str],
        f"Which of {', '.join((*tool.formats, PROJECT))} to return. Without it, all but the last."
        + " A book gives cbz." * tool.books,
    )
    order = [*tool.positional, "formats"] if tool.positional else []
    parameters = {name: declared[name] for name in (*order, *declared)}

    async def endpoint(image: Any, *arguments: Any) -> AsyncIterator[Any]:
        try:
            values = dict(zip(parameters, arguments, strict=True))
            file = cache.uploaded(_path_of(image))
            formats = _formats(tool, values.pop("formats"), tool.books and is_cbz(file))
            uploads = [file, *with_uploads(tool, values, cache)]
            job = queues.submit(tool.queue, partial(_replies, tool, file, values, formats, cache), uploads)
        except LimnerError as error:
            raise gr.Error(str(error), print_exception=False) from None
        try:
            sent, reply = 0, (None, list[Any](), {"progress": 0.0, "stage": "Waiting"})
            while sent < len(job.updates) or not job.finished:
                await job.changed([job.place, sent, 0], _HEARTBEAT_SECONDS)
                if sent < len(job.updates):
                    reply, sent = job.updates[sent], sent + 1
                elif job.finished or reply[1]:
                    continue
                yield reply
        finally:
            job.cancel()
        if job.error is not None or not reply[1]:
            raise gr.Error(str(job.error or "the job was cancelled"), print_exception=False)

    helps = {"image": "A picture, an SVG or a project.", **{name: text for name, (_, text) in parameters.items()}}
    named = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = [inspect.Parameter("image", named, annotation=FileData)]
    signature += [
        inspect.Parameter(name, named, default=None, annotation=kind | None) for name, (kind, _) in parameters.items()
    ]
    endpoint.__name__ = tool.name
    endpoint.__annotations__ = {each.name: each.annotation for each in signature} | {"return": Reply}
    endpoint.__doc__ = "\n".join([tool.summary, "Args:", *(f"    {name}: {text}" for name, text in helps.items())])
    endpoint.__signature__ = inspect.Signature(signature, return_annotation=Reply)  # type: ignore[attr-defined]
    event = gr.api(endpoint, api_name=tool.name, api_description=tool.summary, concurrency_limit=None)
    # "Use via API" writes `handle_file` only for a parameter whose example is a file.
    studio.blocks[event["inputs"][0]].example_payload = _SNIPPET_FILE.copy


def with_uploads(tool: Tool[Any], values: dict[str, Any], cache: Cache) -> list[Path]:
    """Replace each input among a client's `values` with its upload, and list those. No other path gets through."""
    uploads = []
    for wanted in tool.inputs:
        given = values.get(wanted.name)
        if given is None or given == [] or (isinstance(given, str) and given in wanted.presets):
            continue
        if isinstance(given, str):
            choices = f"one of {', '.join(wanted.presets)}, or " if wanted.presets else ""
            raise OptionError(wanted.name, f"{given[:80]!r} is not {choices}a picture file")
        files = [cache.uploaded(_path_of(file)) for file in (given if isinstance(given, list) else [given])]
        values[wanted.name] = files if wanted.kind == "pictures" else files[0]
        uploads += files
    return uploads


def _option_type(option: Declared) -> Any:
    return Literal[option.choices] if option.choices else _TYPES[option.kind]


def _input_type(wanted: Input) -> Any:
    return str | FileData if wanted.presets else list[FileData] | FileData if wanted.kind == "pictures" else FileData


def _formats(tool: Tool[Any], asked: Any, is_book: bool) -> list[str]:
    formats = asked or (["cbz"] if is_book else list(filter(writable, tool.formats)))
    known = (*tool.formats, *["cbz"] * is_book, PROJECT)
    if not isinstance(formats, list) or not all(name in (*known, *["tif"] * ("tiff" in known)) for name in formats):
        raise OptionError("formats", f"give a list of some of {', '.join(known)}")
    return list(dict.fromkeys(formats))


def _replies(
    tool: Tool[Any], image: Path, values: dict[str, Any], formats: list[str], cache: Cache, job: Job
) -> Iterator[Any]:
    request, preview = Request.of(tool, image, values), None
    for frame in paced(request.run(), job.token):
        if isinstance(frame, Result):
            files = [_file(cache.put(f"{request.output_stem}.{name}", frame.encode(name))) for name in formats]
            yield None, files, {"progress": 1.0, "stage": frame.summary, "facts": frame.facts.model_dump(mode="json")}
        else:
            preview = preview if frame.view is None else _file(cache.preview(frame.view()))
            yield preview, [], {"progress": round(frame.progress, 3), "stage": frame.stage}


def _path_of(file: Any) -> Any:
    return file.get("path") if isinstance(file, dict) else None


def _file(path: Path) -> dict[str, Any]:
    return FileData(path=str(path), orig_name=path.name).model_dump()

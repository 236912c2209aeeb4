"""A tool's declaration as a Python function."""

import inspect
from typing import Any

from core.tool import Frames, Result, Tool, result_of


def function_of(tool: Tool[Any]) -> Any:
    """It returns the result. Its `stream` yields the previews first."""

    def stream(image: Any, **values: Any) -> Frames:
        return tool.run(image, values)

    def function(image: Any, **values: Any) -> Result[Any]:
        return result_of(tool.run(image, values))

    for each, name in ((function, tool.name), (stream, f"{tool.name}.stream")):
        each.__name__, each.__qualname__, each.__module__, each.__doc__ = name, name, "limner", docstring_of(tool)
        each.__dict__["__signature__"] = _signature(tool)
    function.__dict__["stream"] = stream
    return function


def docstring_of(tool: Tool[Any]) -> str:
    """The summary, and each parameter's help."""
    helps = {name: field.description for name, field in tool.options.model_fields.items()}
    helps |= {each.name: each.help for each in tool.inputs} | {each.name: each.help for each in tool.actions}
    lines = [
        "image: A path, bytes, a PIL picture, an array, a result or a project.",
        *(f"{n}: {h}" for n, h in helps.items()),
    ]
    return "\n".join([tool.summary, "", "Args:", *(f"    {line}" for line in lines)])


def _signature(tool: Tool[Any]) -> inspect.Signature:
    fields, named = tool.options.model_fields, inspect.Parameter.KEYWORD_ONLY
    others = [
        inspect.Parameter(name, named, default=fields[name].default if name in fields else None)
        for name in tool.parameters
    ]
    return inspect.Signature([inspect.Parameter("image", inspect.Parameter.POSITIONAL_OR_KEYWORD), *others])

"""Writes `__init__.pyi` from the tools' declarations: `python -m limner._stub`."""

import textwrap
from pathlib import Path
from typing import Any

from core.catalog import TOOLS
from core.declared import Declared, declared_options
from core.tool import Tool
from limner._functions import docstring_of

STUB = Path(__file__).with_name("__init__.pyi")
_TYPES = {"integer": "int", "number": "float", "boolean": "bool", "string": "str", "array": "str | Sequence[str]"}
_HEAD = """# Written by `python -m limner._stub` from the tools' declarations.
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray
from PIL.Image import Image

from core.errors import LimnerError as LimnerError
from core.errors import OptionError as OptionError
from core.tool import Preview as Preview
from core.tool import Result as Result
{imports}

_Source: TypeAlias = str | os.PathLike[str] | bytes | Image | NDArray[Any] | Result[Any]
"""


def stub() -> str:
    """The file's text."""
    imports = sorted({f"from {t.facts.__module__} import {t.facts.__name__} as {t.facts.__name__}" for t in TOOLS})
    return "\n".join([_HEAD.format(imports="\n".join(imports)), *map(_declaration, TOOLS)])


def _declaration(tool: Tool[Any]) -> str:
    fields = tool.options.model_fields
    parameters = [
        f"{name}: {_type(option)} = {fields[name].default!r}" for name, option in declared_options(tool).items()
    ]
    parameters += [
        f"{i.name}: _Source | {'Sequence[_Source] | ' * (i.kind == 'pictures')}None = None" for i in tool.inputs
    ]
    parameters += [f"{action.name}: str | Sequence[str] | Mapping[str, str] | None = None" for action in tool.actions]
    listed = "".join(
        f"        {each},\n" for each in ("self", "image: _Source", *["*"] * bool(parameters), *parameters)
    )
    kind, result = f"_{tool.name.capitalize()}", f"Result[{tool.facts.__name__}]"
    return (
        f"class {kind}:\n"
        f"    def __call__(\n{listed}    ) -> {result}:\n"
        f'        """{textwrap.indent(docstring_of(tool), " " * 8).lstrip()}\n        """\n'
        f"    def stream(\n{listed}    ) -> Iterator[Preview | {result}]:\n"
        f'        """Previews of the work so far, and last the result."""\n\n'
        f"{tool.name}: {kind}\n"
    )


def _type(option: Declared) -> str:
    kind = (
        f"Literal[{', '.join(map(repr, option.choices))}]"
        if option.choices
        else " | ".join(_TYPES[each] for each in option.kinds)
    )
    return f"{kind} | None" if option.default is None else kind


if __name__ == "__main__":
    STUB.write_text(stub())

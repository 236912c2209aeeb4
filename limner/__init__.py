"""Limner as a library: each tool is a function with its command's option names.

    import limner
    limner.paint("dog.jpg", strokes=500).save("dog.svg")

The functions are made from the tools' declarations. `__init__.pyi` holds the same signatures for editors.
"""

from collections.abc import Callable as _Callable
from typing import Any as _Any

from core.catalog import TOOLS as _TOOLS
from core.errors import LimnerError, OptionError
from core.tool import Preview, Result
from limner._functions import function_of as _function_of

_EXPORTS: dict[str, _Callable[..., _Any]] = {tool.name: _function_of(tool) for tool in _TOOLS}
_EXPORTS |= {tool.facts.__name__: tool.facts for tool in _TOOLS}
globals().update(_EXPORTS)

__all__ = ["LimnerError", "OptionError", "Preview", "Result", *_EXPORTS]

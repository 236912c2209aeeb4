"""Every tool that a `core/*/spec.py` declares. Every interface is built from this list."""

import importlib
from pathlib import Path
from typing import Any

import core
from core.tool import Tool


def _declared() -> tuple[Tool[Any], ...]:
    packages = sorted(spec.parent.name for folder in core.__path__ for spec in Path(folder).glob("*/spec.py"))
    values = (value for package in packages for value in vars(importlib.import_module(f"core.{package}.spec")).values())
    return tuple(value for value in values if isinstance(value, Tool))


TOOLS = _declared()
BY_NAME = {tool.name: tool for tool in TOOLS}

import ast

import pytest
from helpers import ROOT

TOOLS = {"edit", "pattern", "paint", "manga", "garment"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", sorted(path.name for path in (ROOT / "core").iterdir() if path.name[0] != "_"))
def test_core_keeps_to_itself_and_no_tool_imports_another(part):
    path = ROOT / "core" / part
    names = [name.split(".") for file in (path.rglob("*.py") if path.is_dir() else [path]) for name in imports(file)]
    assert not {name[0] for name in names} & {"gradio", "apps", "training"}
    if part != "catalog.py":
        assert {name[1] for name in names if name[0] == "core"} & TOOLS <= {part}

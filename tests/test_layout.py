import ast

import pytest
from helpers import ROOT

TOOLS = {spec.parent.name for spec in ROOT.glob("core/*/spec.py")}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    "part", sorted(path.name for path in (ROOT / "core").iterdir() if path.name[0] != "_" and path.name != "py.typed")
)
def test_core_keeps_to_itself_and_no_tool_imports_another(part):
    path = ROOT / "core" / part
    names = [name.split(".") for file in (path.rglob("*.py") if path.is_dir() else [path]) for name in imports(file)]
    assert not {name[0] for name in names} & {"gradio", "apps", "limner", "training"}
    assert {name[1] for name in names if name[0] == "core" and name[1:]} & TOOLS <= {part}

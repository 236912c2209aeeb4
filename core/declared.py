"""A tool's declared options, in the terms that every interface needs."""

from dataclasses import dataclass
from typing import Any

from core.tool import Tool


@dataclass(frozen=True)
class Declared:
    """One option. `kind` is its JSON type."""

    name: str
    kind: str
    default: Any
    help: str
    choices: tuple[str, ...]
    minimum: float | None
    maximum: float | None
    kinds: tuple[str, ...]
    """All that it takes, where a number may stand for its text."""

    @property
    def full_help(self) -> str:
        """The help, with the range and the default."""
        ranged = self.minimum is not None and self.maximum is not None and self.name != "seed"
        notes = [f"{self.minimum:g} to {self.maximum:g}"] if ranged else []
        if self.default is not None and self.default != "" and self.kind not in ("boolean", "array"):
            notes.append(f"default: {self.default}")
        return f"{self.help} [{'; '.join(notes)}]" if notes else self.help


def declared_options(tool: Tool[Any]) -> dict[str, Declared]:
    """The tool's options by name, in their declared order."""
    options = {}
    for name, schema in tool.options.model_json_schema().get("properties", {}).items():
        own = schema | schema.get("anyOf", [{}])[0]
        facts = own["type"], own["default"], own["description"], tuple(own.get("enum", ()))
        kinds = tuple(each["type"] for each in schema.get("anyOf", [own]) if each["type"] != "null")
        options[name] = Declared(name, *facts, own.get("minimum"), own.get("maximum"), kinds)
    return options

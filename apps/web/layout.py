"""How a tab is laid out, as data for the page. Each option's default, range and help come from its declaration."""

import importlib
import pkgutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from core.catalog import TOOLS
from core.declared import declared_options
from core.media.encode import writable
from core.media.marks import BLANK_SIZE
from core.pattern.spec import LIBRARY
from core.tool import EXAMPLES, Tool

STATIC = Path(__file__).parent / "static"
PUBLIC_FOLDERS = [STATIC, EXAMPLES, LIBRARY]
"""Our own files, which are served as they are."""


@dataclass(frozen=True)
class Off:
    """Turns a control off, and says why, while another has one of `values`; or, without them, has any value."""

    why: str
    name: str
    values: Sequence[Any] | None = None


@dataclass(frozen=True)
class Control:
    """An option or an input. `choices` offers a few values under an artist's words, and a `step` makes a slider."""

    name: str
    label: str
    choices: Mapping[str, Any] | None = None
    step: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Over the declared ones: `default`, `help`, `minimum`, `maximum`, `kind`, `unset`, `samples` and `spare`."""
    off: Sequence[Off] = ()


@dataclass(frozen=True)
class Example:
    """A file in the examples folder, and the values that go with it."""

    file: str
    caption: str
    values: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Mode:
    """One tool in a tab. `brushes` are drawn on the canvas: `region`, `select`, `mask`, `hints`, or `pen`."""

    tool: Tool[Any]
    button: str
    controls: Sequence[Control] = ()
    more: Sequence[Control] = ()
    brushes: Sequence[Control] = ()
    examples: Sequence[Example] = ()
    label: str = ""
    live: bool = False
    """It runs again after every change."""
    sends: str | None = None
    """The one format that goes on to other tabs, if its SVG is not the picture that is shown."""


@dataclass(frozen=True)
class Tab:
    """Any `TAB` in `apps/web/tabs` is found by itself."""

    title: str
    place: int
    intro: str
    modes: Sequence[Mode]
    picture: str = "Picture or SVG"
    receives: tuple[str, str] | None = None
    """The control that a result sent here goes to, and its name on the button. Without it, the picture."""


def description() -> dict[str, Any]:
    """All that the page needs to draw itself. A tool that has no tab gets a plain one."""
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("tabs"))])
    tabs: list[Tab] = sorted(
        (importlib.import_module(f"apps.web.tabs.{m.name}").TAB for m in modules), key=lambda t: t.place
    )
    placed = {mode.tool.name for tab in tabs for mode in tab.modes}
    tabs += [_plain_tab(tool) for tool in TOOLS if tool.name not in placed]
    library = {file.stem: file.as_posix() for file in sorted(LIBRARY.glob("*.svg"))}
    return {
        "tabs": list(map(_tab, tabs)),
        "script": (STATIC / "main.js").as_posix(),
        "blank": BLANK_SIZE,
        "library": library,
    }


def _plain_tab(tool: Tool[Any]) -> Tab:
    names = [*tool.options.model_fields, *(wanted.name for wanted in tool.inputs)]
    return Tab(
        tool.name.capitalize(), 0, tool.summary, [Mode(tool, "Run", [Control(n, n.capitalize()) for n in names])]
    )


def _tab(tab: Tab) -> dict[str, Any]:
    name = tab.modes[0].tool.name
    poster = STATIC / "posters" / f"{name}.jpg"
    words = {"id": name, "title": tab.title, "intro": tab.intro, "picture": tab.picture, "receives": tab.receives}
    return words | {"poster": poster.as_posix() if poster.exists() else None, "modes": list(map(_mode, tab.modes))}


def _mode(mode: Mode) -> dict[str, Any]:
    tool = mode.tool

    def served(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(served, value))
        return {"example": value.as_posix()} if isinstance(value, Path) else value

    examples = [
        {
            "file": (EXAMPLES / e.file).as_posix(),
            "caption": e.caption,
            "values": {n: served(v) for n, v in e.values.items()},
        }
        for e in mode.examples
    ]
    groups = {
        name: [_control(tool, control) for control in getattr(mode, name)] for name in ("controls", "more", "brushes")
    }
    declared = {
        "tool": tool.name,
        "formats": list(filter(writable, tool.formats)),
        "gpu": tool.gpu,
        "slow": tool.queue == "slow",
    }
    words = {"label": mode.label, "button": mode.button, "live": mode.live, "actions": [a.name for a in tool.actions]}
    return declared | words | groups | {"examples": examples, "sends": mode.sends}


def _control(tool: Tool[Any], control: Control) -> dict[str, Any]:
    described: dict[str, Any] = {"name": control.name, "default": None}
    if option := declared_options(tool).get(control.name):
        described = asdict(option) | {"choices": [(choice.capitalize(), choice) for choice in option.choices]}
    elif wanted := next((each for each in tool.inputs if each.name == control.name), None):
        presets = [(name.capitalize(), name) for name in wanted.presets]
        described |= {"kind": wanted.kind, "help": "", "choices": presets, "default": next(iter(wanted.presets), None)}
    described |= {"choices": list(control.choices.items())} if control.choices else {}
    return described | {
        "label": control.label,
        "step": control.step,
        "off": list(map(asdict, control.off)),
        **control.settings,
    }

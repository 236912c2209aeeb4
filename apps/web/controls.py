"""Gradio controls for a tool's declared options. A tab chooses the label and the place."""

from typing import Any

import gradio as gr
from gradio.components import Component

from apps.options import declared_options
from apps.web.workbench import Form
from core.tool import Tool


class Controls:
    """Makes controls, and reads them back by option name."""

    def __init__(self, tool: Tool) -> None:
        self._declared = declared_options(tool)
        self.by_name: dict[str, Component] = {}

    def add(self, name: str, label: str, labels: dict[str, Any] | None = None, **settings: Any) -> Any:
        """`labels` offers a few values under an artist's words. A `step` makes a number a slider."""
        option = self._declared[name]
        settings = {"label": label, "value": option.default, "info": option.help} | settings
        control: Component
        if labels or option.choices:
            choices = labels or {choice.capitalize(): choice for choice in option.choices}
            # Gradio shows no choice as selected for None, so "" stands for the default.
            control = gr.Radio(list(choices.items()), **settings | {"value": settings["value"] or ""})
        elif option.kind == "boolean":
            control = gr.Checkbox(**settings)
        elif option.kind == "string":
            control = gr.Textbox(max_lines=1, **settings)
        elif "step" in settings:
            control = gr.Slider(**{"minimum": option.minimum, "maximum": option.maximum} | settings)
        else:
            control = gr.Number(precision=0 if option.kind == "integer" else None, **settings)
        self.by_name[name] = control
        return control

    def read(self, form: Form) -> dict[str, Any]:
        """The values, with None for what was left empty."""
        return {name: None if form[control] == "" else form[control] for name, control in self.by_name.items()}

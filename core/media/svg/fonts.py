"""Fonts for the text in users' SVG. resvg leaves text out when it finds neither the font nor a generic family."""

import atexit
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from PIL import ImageFont

_GENERIC = {"font": "serif", "serif": "serif", "sans_serif": "sans-serif", "monospace": "monospace"}
_GENERIC |= {"cursive": "cursive", "fantasy": "fantasy"}


@cache
def font_options() -> dict[str, Any]:
    """resvg's font arguments: the system's generic families, and Pillow's built-in font where it has none."""
    built_in: Any = ImageFont.load_default(12)
    folder = tempfile.mkdtemp(prefix="limner-font-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    (file := Path(folder, "built-in.ttf")).write_bytes(built_in.font_bytes)
    families = {f"{option}_family": _installed(name) or built_in.getname()[0] for option, name in _GENERIC.items()}
    return {"font_files": [str(file)], **families}


def _installed(generic: str) -> str:
    if shutil.which("fc-match") is None:
        return ""
    return subprocess.run(["fc-match", "-f", "%{family[0]}", generic], capture_output=True, text=True).stdout

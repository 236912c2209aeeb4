import io
import os
import subprocess
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from PIL import Image

from apps import cli
from benchmarks.studio import LIMNER
from core.media.picture import Picture, read_picture
from core.media.pixels import premultiplied
from core.media.svg.document import SvgDocument
from core.tool import result_of

__all__ = ["result_of"]

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "core/examples"


def limner(folder, *arguments, **environment):
    command = [LIMNER, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | environment)


def run(line):
    return CliRunner().invoke(cli.limner, line.split(), catch_exceptions=False)


def example(name, size=None):
    picture = read_picture(EXAMPLES / name)
    return Picture(name, Image.fromarray(picture.pixels(size)))


def picture_of(pixels):
    return Picture("test.png", Image.fromarray(np.asarray(pixels, np.uint8)).convert("RGBA"))


def svg_markup(body, size='width="100" height="100"'):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {namespaces} {size}>{body}</svg>".encode()


def svg_picture(body, size='width="100" height="100"'):
    return Picture("test.svg", SvgDocument.parse(svg_markup(body, size)))


def drawn(svg, size=None):
    """An SVG's bytes as resvg draws them, premultiplied."""
    document = SvgDocument.parse(svg)
    return premultiplied(document.render(size or document.size))


def decoded(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGBA"))

"""Compact SVG from scenes, in the subset that every editor opens."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from xml.sax.saxutils import escape

import numpy as np

from core.media.picture import printable
from core.media.pixels import to_bytes
from core.system.arrays import Floats
from core.vector.scene import FLAT, LINEAR, REFLECT, REPEAT, Scene

_SPREADS = {REFLECT: ' spreadMethod="reflect"', REPEAT: ' spreadMethod="repeat"'}


@dataclass(frozen=True)
class SvgPart:
    """A scene as part of a document."""

    scene: Scene
    resolution: int = 4000
    """Coordinates keep at least this many steps across the picture."""
    clip: Scene | None = None
    """One path, outside which the part does not show."""
    name: str = "part"
    """The group around a clipped part."""

    @property
    def decimals(self) -> int:
        """The digits after the point that give that resolution."""
        return max(0, math.ceil(math.log10(self.resolution / max(self.scene.width, self.scene.height))))


class SvgWriter:
    """Collects a document's definitions, and keeps its ids apart."""

    def __init__(self) -> None:
        self.definitions: list[str] = []
        self._taken: Counter[str] = Counter()

    def unique(self, name: str) -> str:
        """An unused id that is as like `name` as XML allows."""
        name = re.sub(r"[^\w-]+", "-", name)[:60].strip("-")
        name = name if name[:1].isalpha() else f"id-{name}"
        self._taken[name] += 1
        return name if self._taken[name] == 1 else self.unique(f"{name[:50]}-{self._taken[name]}")

    def paths(self, part: SvgPart) -> list[str]:
        """One element for each of the part's paths."""
        scene, decimals = part.scene, part.decimals
        colours, elements = to_bytes(scene.colours[:, :3]).tobytes().hex(), []
        for path, outline in enumerate(path_data(scene, decimals)):
            if scene.kinds[path] == FLAT:
                paint = _colour(scene, colours, scene.stop_starts[path], "fill", "fill-opacity")
            else:
                name = self.unique(f"g{len(self.definitions)}")
                self.definitions.append(_gradient(scene, colours, path, name, decimals))
                paint = f'fill="url(#{name})"'
            rule = ' fill-rule="evenodd"' if scene.even_odd[path] else ""
            elements.append(f'<path d="{outline}" {paint}{rule}/>')
        return elements

    def layers(self, part: SvgPart) -> list[str]:
        """The part's paths, in one named group for each run of them in the same layer."""
        lines = []
        for layer, run in itertools.groupby(zip(part.scene.layers, self.paths(part), strict=True), itemgetter(0)):
            lines += [f'<g id="{self.unique(layer)}">', *(element for _, element in run), "</g>"]
        if part.clip is None:
            return lines
        name, data = self.unique(f"{part.name}-clip"), "".join(path_data(part.clip, part.decimals))
        self.definitions.append(f'<clipPath id="{name}"><path d="{data}" clip-rule="evenodd"/></clipPath>')
        return [f'<g id="{self.unique(part.name)}" clip-path="url(#{name})">', *lines, "</g>"]

    def document(self, width: int, height: int, body: Sequence[str], title: str = "") -> str:
        """The whole file."""
        linked = any("xlink:" in line for line in (*self.definitions, *body))
        namespaces = 'xmlns="http://www.w3.org/2000/svg"' + ' xmlns:xlink="http://www.w3.org/1999/xlink"' * linked
        head = [f'<svg {namespaces} width="{width}" height="{height}" viewBox="0 0 {width} {height}">']
        head += [title_of(title)] if title else []
        head += ["<defs>", *self.definitions, "</defs>"] if self.definitions else []
        return "\n".join([*head, *body, "</svg>\n"])


def title_of(text: str) -> str:
    """A user's text as a `<title>`."""
    return f"<title>{escape(printable(text))}</title>"


def write_svg(parts: Sequence[SvgPart], title: str = "") -> str:
    """A document of layered parts, bottom first."""
    writer = SvgWriter()
    body = [line for part in parts for line in writer.layers(part)]
    return writer.document(parts[0].scene.width, parts[0].scene.height, body, title)


def path_data(scene: Scene, decimals: int) -> list[str]:
    """Each path's `d`. Points are rounded before they are made relative, so errors do not add up along a path."""
    unit = 10**decimals
    grid = np.rint(scene.points.astype(np.float64) * unit)
    offsets = (np.concatenate([grid[:, 1:], grid[scene.following, :1]], 1) - grid[:, :1]).reshape(-1, 6) / unit + 0.0
    straight = scene.straight(0.3 / unit)
    steps = [
        ("l{4:.9g} {5:.9g}" if line else "c{:.9g} {:.9g} {:.9g} {:.9g} {:.9g} {:.9g}").format(*row)
        for row, line in zip(offsets.tolist(), straight.tolist(), strict=True)
    ]
    contours = [
        "M{:.9g} {:.9g}".format(*grid[start, 0] / unit + 0.0) + "".join(steps[start : end - straight[end - 1]]) + "z"
        for start, end in itertools.pairwise(scene.contour_starts.tolist())
    ]
    paths = "\n".join("".join(contours[start:end]) for start, end in itertools.pairwise(scene.path_starts.tolist()))
    return re.sub(r"(?<!\d)0\.", ".", paths).replace(" -", "-").splitlines()


def _colour(scene: Scene, colours: str, stop: int, attribute: str, opacity_attribute: str) -> str:
    opacity = round(float(scene.colours[stop, 3]), 3)
    return f'{attribute}="#{colours[6 * stop : 6 * stop + 6]}"' + f' {opacity_attribute}="{opacity:g}"' * (opacity < 1)


def _gradient(scene: Scene, colours: str, path: int, name: str, decimals: int) -> str:
    frame: Floats = scene.frames[path].astype(np.float64)
    if scene.kinds[path] == LINEAR:
        # Any affine map of a linear gradient is a linear gradient, so two points are enough.
        kind, axis = "linearGradient", frame[0, :2] / (frame[0, :2] @ frame[0, :2])
        near = scene.points[scene.contour_starts[scene.path_starts[path]], 0]
        start = near - axis * (frame[0, :2] @ near + frame[0, 2])
        geometry = 'x1="{:.9g}" y1="{:.9g}" x2="{:.9g}" y2="{:.9g}"'.format(
            *np.round([*start, *start + axis], decimals)
        )
    else:
        matrix = " ".join(f"{value:.6g}" for value in np.linalg.inv([*frame, (0, 0, 1)])[:2].T.flat)
        focus = 'fx="{:.4f}" fy="{:.4f}"'.format(*scene.foci[path])
        kind, geometry = "radialGradient", f'cx="0" cy="0" r="1" {focus} gradientTransform="matrix({matrix})"'
    stops = "".join(
        f'<stop offset="{scene.offsets[stop]:.4g}" {_colour(scene, colours, stop, "stop-color", "stop-opacity")}/>'
        for stop in range(*scene.stop_starts[path : path + 2])
    )
    spread = _SPREADS.get(int(scene.spreads[path]), "")
    return f'<{kind} id="{name}" gradientUnits="userSpaceOnUse" {geometry}{spread}>{stops}</{kind}>'

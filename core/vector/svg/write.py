"""Compact SVG from scenes, in the subset that every editor opens."""

import base64
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from core.media import encode
from core.media.canvas import Canvas
from core.media.file import printable
from core.media.pixels import hex_colour, to_bytes
from core.media.strips import page_side
from core.system.arrays import Bools, Floats, Pixels
from core.vector.flatten import flatten
from core.vector.scene import FLAT, LINEAR, REFLECT, REPEAT, Name, Scene
from core.vector.symbols import Copy, Symbol, Tiling, placements

FINE = 40_000
"""The resolution for paths that were read from an SVG, and so are exact."""
_PRINT_RESOLUTION = 10
_INKSCAPE = "http://www.inkscape.org/namespaces/inkscape"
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
        return max(0, math.ceil(math.log10(self.resolution / page_side((self.scene.width, self.scene.height)))))


class _Row(NamedTuple):
    """A path of a scene, and its element."""

    layer: str
    names: tuple[Name, ...]
    copy: Copy | None
    element: str

    def name(self, depth: int) -> Name | None:
        return self.names[depth] if depth < len(self.names) else None

    def clip(self, depth: int) -> Scene | None:
        return self.copy.clip if self.copy and depth >= len(self.names) else None

    def top(self) -> Name | str:
        """Its outermost group if that has a name, and else its layer."""
        name = self.name(0)
        return name if name and name.group is not None and name.id + name.label else self.layer


class SvgWriter:
    """Collects a document's definitions, and keeps its ids apart."""

    def __init__(self, canvas: Canvas) -> None:
        self.canvas, self.extent = canvas, 'width="{:.9g}" height="{:.9g}"'.format(*canvas.view_box)
        self.definitions: list[str] = []
        self._symbols: dict[tuple[Symbol, bytes], str] = {}
        self._taken: Counter[str] = Counter()

    def unique(self, name: str) -> str:
        """An unused id that is as like `name` as XML allows."""
        name = re.sub(r"[^\w-]+", "-", name)[:60].strip("-")
        name = name if name[:1].isalpha() or name[:1] == "_" else f"id-{name}"
        self._taken[name] += 1
        return name if self._taken[name] == 1 else self.unique(f"{name[:50]}-{self._taken[name]}")

    def paths(self, part: SvgPart, tinted: Bools | None = None) -> list[str]:
        """One element for each of the part's paths. Those that are `tinted` have no fill of their own."""
        scene, decimals = part.scene, part.decimals
        colours, elements = to_bytes(scene.colours[:, :3]).tobytes().hex(), []
        for path, outline in enumerate(path_data(scene, decimals)):
            if scene.kinds[path] == FLAT:
                paint = _colour(scene, colours, scene.stop_starts[path], "fill", "fill-opacity")
                paint = paint.partition(" ")[2] if tinted is not None and tinted[path] else paint
            else:
                name = self.unique(f"g{len(self.definitions)}")
                self.definitions.append(_gradient(scene, colours, path, name, decimals))
                paint = f'fill="url(#{name})"'
            rule = ' fill-rule="evenodd"' if scene.even_odd[path] else ""
            elements.append(f'<path d="{outline}" {paint}{rule}/>')
        return elements

    def define_symbol(self, name: str, title: str, art: SvgPart | Pixels) -> None:
        """A `<symbol>` under an id from `unique`. A copy stretches it over its own width and height."""
        if isinstance(art, SvgPart):
            content, (width, height) = self.paths(art), (art.scene.width, art.scene.height)
        else:
            data, (height, width) = base64.b64encode(encode.png(art)).decode(), art.shape[:2]
            content = [f'<image width="{width}" height="{height}" xlink:href="data:image/png;base64,{data}"/>']
        # Clipping each copy doubles the time that a renderer takes.
        clip = ' overflow="visible"' if isinstance(art, SvgPart) and _keeps_to_canvas(art.scene) else ""
        opening = f'<symbol id="{name}" viewBox="0 0 {width} {height}" preserveAspectRatio="none"{clip}>'
        self.definitions += [opening + title_of(title), *content, "</symbol>"]

    def tiled(self, name: str, uses: Sequence[str], cell: Sequence[float], transform: Floats) -> str:
        """Defines a `<pattern>` of those `<use>`s, and returns the rectangle that it fills."""
        place = f'patternUnits="userSpaceOnUse" patternTransform="{matrix_text(transform)}"'
        self.definitions.append(
            f'<pattern id="{name}" width="{cell[0]:.9g}" height="{cell[1]:.9g}" {place}>{"".join(uses)}</pattern>'
        )
        return f'<rect {self.extent} fill="url(#{name})"/>'

    def layers(self, part: SvgPart) -> list[str]:
        """The part's paths and copies, in one named group for each run of them in the same layer."""
        scene, lines = part.scene.scaled(*self.canvas.stretch), list[str]()
        # An artist's ids are taken first, so that no definition of ours takes one.
        every = dict.fromkeys(name for names in scene.names for name in names if name.id)
        reserved = {name: self.unique(name.id) for name in every}

        def attributes(name: Name) -> str:
            own = f' id="{reserved.pop(name, "") or self.unique(name.id)}"' if name.id else ""
            return own + f" inkscape:label={quoteattr(printable(name.label))}" * bool(name.label)

        def nested(rows: Iterable[_Row], depth: int) -> Iterator[str]:
            for (name, _), run in itertools.groupby(rows, lambda row: (row.name(depth), id(row.clip(depth)))):
                members = list(run)
                if name is None:
                    elements = [row.element for row in members if row.element]
                    yield from self._clipped(elements, members[0].clip(depth), "copies", part.decimals)
                elif name.group is None:
                    yield from (f"<path{attributes(name)}{row.element.removeprefix('<path')}" for row in members)
                else:
                    yield from (f"<g{attributes(name)}>", *nested(members, depth + 1), "</g>")

        rows = map(_Row, scene.layers, scene.names, scene.copies, self._elements(replace(part, scene=scene)))
        for layer, run in itertools.groupby(rows, _Row.top):
            if isinstance(layer, str):
                lines += self.layer(layer, list(nested(run, 0)))
            else:
                named = attributes(layer) + f" inkscape:label={quoteattr(printable(layer.id))}" * (not layer.label)
                lines += [f'<g{named} inkscape:groupmode="layer">', *nested(run, 1), "</g>"]
        return self._clipped(lines, part.clip, part.name, part.decimals)

    def layer(self, name: str, elements: Sequence[str], attributes: str = "") -> list[str]:
        """A named group, which Inkscape takes for a layer."""
        name = self.unique(name)
        return [f'<g id="{name}" inkscape:groupmode="layer" inkscape:label="{name}"{attributes}>', *elements, "</g>"]

    def document(self, body: Sequence[str], title: str = "") -> str:
        """The whole file."""
        linked = any("xlink:" in line for line in (*self.definitions, *body))
        namespaces = 'xmlns="http://www.w3.org/2000/svg"' + ' xmlns:xlink="http://www.w3.org/1999/xlink"' * linked
        namespaces += f' xmlns:inkscape="{_INKSCAPE}"' * any("inkscape:" in line for line in body)
        size = 'width="{}" height="{}" viewBox="0 0 {:.9g} {:.9g}"'.format(*self.canvas.lengths, *self.canvas.view_box)
        head = [f"<svg {namespaces} {size}>"]
        head += [title_of(title)] if title else []
        head += ["<defs>", *self.definitions, "</defs>"] if self.definitions else []
        return "\n".join([*head, *body, "</svg>\n"])

    def _clipped(self, lines: list[str], clip: Scene | None, name: str, decimals: int) -> list[str]:
        if clip is None:
            return lines
        outline = clip.scaled(*np.divide(self.canvas.view_box, (clip.width, clip.height)))
        link, data = self.unique(f"{name}-clip"), "".join(path_data(outline, decimals))
        self.definitions.append(f'<clipPath id="{link}"><path d="{data}" clip-rule="evenodd"/></clipPath>')
        return [f'<g id="{self.unique(name)}" clip-path="url(#{link})">', *lines, "</g>"]

    def _elements(self, part: SvgPart) -> list[str]:
        """For each path. A copy is written in the place of its first stand-in, and a tiling in its first copy's."""
        scene = part.scene
        if not any(scene.copies):
            return self.paths(part)
        plain = Scene.pack(scene.width, scene.height, [shape for shape in scene.shapes() if shape.copy is None])
        paths, tilings = iter(self.paths(replace(part, scene=plain))), set[Tiling]()
        elements = ["" if copy else next(paths) for copy in scene.copies]
        everything = list(placements(scene))
        colours = {each.copy.symbol: each.colours for each in everything if each.copy.tiling}
        for placed in everything:
            copy, transform = placed.copy, transform_text(placed.transform)
            if copy.tiling in tilings:
                continue
            name = self._symbol_id(copy.symbol, placed.colours)
            if copy.symbol.tinted is not None:
                element = f'<use xlink:href="#{name}" fill="{hex_colour(placed.colours[0])}"{transform}/>'
            elif copy.tiling is None:
                element = use_of(name, copy.viewport, transform)
            else:
                tilings.add(copy.tiling)
                uses = [
                    use_of(self._symbol_id(use.symbol, colours[use.symbol]), use.viewport, transform_text(use.placing))
                    for use in copy.tiling.uses
                    if use.symbol in colours
                ]
                element = self.tiled(self.unique("tile"), uses, copy.tiling.cell, placed.transform)
            elements[placed.paths.start] = element
        return elements

    def _symbol_id(self, symbol: Symbol, colours: Floats) -> str:
        key = symbol, b"" if symbol.tinted is not None else to_bytes(colours).tobytes()
        if key not in self._symbols:
            self._symbols[key] = name = self.unique(symbol.name)
            art = symbol.art if symbol.tinted is not None else symbol.recoloured(colours)
            part = (
                SvgPart(art, _PRINT_RESOLUTION if symbol.tinted is not None else FINE)
                if isinstance(art, Scene)
                else art
            )
            if symbol.tinted is not None and isinstance(part, SvgPart):
                self.definitions.append(f'<g id="{name}">{"".join(self.paths(part, symbol.tinted))}</g>')
            else:
                self.define_symbol(name, symbol.title, part)
        return self._symbols[key]


def _keeps_to_canvas(scene: Scene) -> bool:
    edges, _ = flatten(np.ascontiguousarray(scene.points, np.float32), scene.following)
    return bool((np.abs(edges / (scene.width, scene.height) - 0.5) < 0.503).all())


def use_of(name: str, viewport: Sequence[float], attributes: str = "") -> str:
    """A copy of a symbol."""
    x, y, width, height = viewport
    corner = f' x="{x:g}" y="{y:g}"' if x or y else ""
    return f'<use xlink:href="#{name}"{corner} width="{width:g}" height="{height:g}"{attributes}/>'


def matrix_values(matrix: Floats) -> list[float]:
    """SVG's six numbers, from a (3, 3) matrix."""
    return [float(f"{value:.6g}") + 0.0 for value in matrix[:2].T.round(6).flat]


def matrix_text(matrix: Floats) -> str:
    """A transform attribute's value."""
    return f"matrix({' '.join(f'{value:g}' for value in matrix_values(matrix))})"


def transform_text(matrix: Floats) -> str:
    """The whole attribute, unless it would change nothing."""
    return "" if (text := matrix_text(matrix)) == "matrix(1 0 0 1 0 0)" else f' transform="{text}"'


def title_of(text: str) -> str:
    """A user's text as a `<title>`."""
    return f"<title>{escape(printable(text))}</title>"


def write_svg(parts: Sequence[SvgPart], canvas: Canvas, title: str = "") -> str:
    """A document of layered parts, bottom first."""
    writer = SvgWriter(canvas)
    body = [line for part in parts for line in writer.layers(part)]
    return writer.document(body, title)


def path_data(scene: Scene, decimals: int) -> list[str]:
    """Each path's `d`. Points are rounded before they are made relative, so errors do not add up along a path."""
    unit = 10**decimals
    grid = np.rint(scene.points.astype(np.float64) * unit)
    offsets = (np.concatenate([grid[:, 1:], grid[scene.following, :1]], 1) - grid[:, :1]).reshape(-1, 6) / unit + 0.0
    straight = scene.straight(0.3 / unit)
    # Few numbers differ, so each is spelled once.
    values, index = np.unique(np.hstack([grid[:, 0] / unit + 0.0, offsets]), return_inverse=True)
    spelled = re.sub(r"(?<!\d)0\.", ".", " ".join(f"{value:.9g}" for value in values.tolist())).split()
    rows, lines = np.array(spelled, object)[index].reshape(-1, 8).tolist(), straight.tolist()
    steps = [
        "l" + " ".join(row[6:]) if line else "c" + " ".join(row[2:]) for row, line in zip(rows, lines, strict=True)
    ]
    contours = [
        "M" + " ".join(rows[start][:2]) + "".join(steps[start : end - lines[end - 1]]) + "z"
        for start, end in itertools.pairwise(scene.contour_starts.tolist())
    ]
    paths = "\n".join("".join(contours[start:end]) for start, end in itertools.pairwise(scene.path_starts.tolist()))
    return paths.replace(" -", "-").splitlines()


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

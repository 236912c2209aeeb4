"""Art as SVG with a layer for each ink, as DXF, and as a PDF with a page for each."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from core.media import encode
from core.media.canvas import PER_INCH, Canvas
from core.media.pixels import hex_colour, to_bytes
from core.system import cancellation
from core.vector.inks.art import Art, Layer
from core.vector.scene import Scene
from core.vector.svg.write import SvgWriter
from core.vector.trace.fit import Points

_PIXELS_PER_INCH = 96
_STRAIGHT = 1e-3


def art_svg(art: Art, canvas: Canvas) -> str:
    """Strokes stay strokes."""
    writer, body = SvgWriter(canvas), list[str]()
    across, down = np.divide(canvas.view_box, art.size)
    for layer in art.layers:
        part = art.part(Scene.pack(*art.size, layer.shapes).scaled(across, down))
        elements = writer.paths(part) if layer.shapes else []
        for stroke in layer.strokes if layer.colour is not None else ():
            data = open_path(stroke.curves.real * across + 1j * stroke.curves.imag * down, part.decimals)
            elements.append(f'<path d="{data}" stroke-width="{stroke.width * across:.3g}" {_pen(layer)}/>')
        body += writer.layer(layer.name, elements, ' shape-rendering="crispEdges"' * art.squares)
    return writer.document(body)


def art_dxf(art: Art, canvas: Canvas) -> bytes:
    """In millimetres. Each outline or stroke is one polyline, or one spline that is exactly its curves."""
    import ezdxf.filemanagement

    drawing = ezdxf.filemanagement.new("R2004", units=4)
    space, (across, down) = drawing.modelspace(), _inches_a_pixel(art, canvas) * PER_INCH["mm"]
    for layer in art.layers:
        if layer.name not in drawing.layers:
            colour = None if layer.colour is None else int.from_bytes(to_bytes(layer.colour[:3]).tobytes())
            drawing.layers.add(layer.name, true_color=colour)
        for curves, closed in _outlines(layer):
            cancellation.current().check()
            points = np.append(curves[:, :3].ravel(), curves[-1, 3])
            places = np.column_stack([points.real * across, (art.size[1] - points.imag) * down]).round(4)
            if _are_straight(curves).all():
                corners = places[: -1 if closed else None : 3].tolist()
                space.add_lwpolyline(corners, format="xy", close=closed, dxfattribs={"layer": layer.name})
            else:
                knots = [0, *np.repeat(np.arange(len(curves) + 1), 3).tolist(), len(curves)]
                space.add_open_spline(places.tolist(), 3, knots, dxfattribs={"layer": layer.name})
    drawing.write(text := io.StringIO())
    return drawing.encode(text.getvalue())


def separations(art: Art, canvas: Canvas, stacked: bool = False) -> bytes:
    """Each page is labelled with its ink, and all are in register. `stacked` inks knock out those beneath them."""
    cairo, scale = encode.cairo_svg().surface.cairo, _inches_a_pixel(art, canvas) * PER_INCH["pt"]
    surface = cairo.PDFSurface(file := io.BytesIO(), *(scale * art.size))
    pen = cairo.Context(surface)
    pen.scale(*scale)
    pen.set_line_cap(cairo.LINE_CAP_ROUND)
    pen.set_line_join(cairo.LINE_JOIN_ROUND)

    def follow(curves: Points) -> None:
        pen.move_to(curves[0, 0].real, curves[0, 0].imag)
        for row in np.ascontiguousarray(curves[:, 1:]).view(float).tolist():
            pen.curve_to(*row)

    for label in art.inks():
        for layer in itertools.dropwhile(lambda layer: layer.label != label, art.layers):  # noqa: B023
            if layer.colour is None or not (stacked or layer.label == label):
                continue
            pen.set_source_rgba(*layer.colour if layer.label == label else (1, 1, 1, layer.colour[3]))
            for shapes in [[shape] for shape in layer.shapes] if stacked else [layer.shapes]:
                for curves, _ in _outlines(replace(layer, shapes=shapes), strokes=False):
                    follow(curves)
                pen.set_fill_rule(
                    cairo.FILL_RULE_EVEN_ODD if any(s.even_odd for s in shapes) else cairo.FILL_RULE_WINDING
                )
                pen.fill()
            for stroke in layer.strokes:
                follow(stroke.curves)
                pen.set_line_width(stroke.width)
                pen.stroke()
        surface.set_page_label(label)
        surface.show_page()
    surface.finish()
    return file.getvalue()


def outline_svg(art: Art, size: tuple[int, int]) -> str:
    """Every outline as a hairline, with its nodes, for the eye."""
    scale = size[0] / art.size[0]
    runs = [curves * scale for layer in art.layers for curves, _ in _outlines(layer)]
    lines = "".join(open_path(curves, 1) for curves in runs)
    nodes = "".join(f"M{p.real:.1f} {p.imag:.1f}h.1" for curves in runs for p in (*curves[:, 0], curves[-1, 3]))
    return SvgWriter(Canvas(*size)).document(
        [
            '<rect id="background" width="100%" height="100%" fill="#fff"/>',
            f'<path d="{lines}" fill="none" stroke="#1c1917"/>',
            f'<path d="{nodes}" stroke="#e2553d" stroke-width="4" stroke-linecap="square"/>',
        ]
    )


def _inches_a_pixel(art: Art, canvas: Canvas) -> Points:
    return np.divide(canvas.inches or np.divide(canvas.view_box, _PIXELS_PER_INCH), art.size)


def _outlines(layer: Layer, strokes: bool = True) -> Iterator[tuple[Points, bool]]:
    """Each as curves (N, 4), and whether it is closed."""
    for contour in (contour for shape in layer.shapes for contour in shape.contours):
        points = contour.astype(float) @ (1, 1j)
        yield np.column_stack([points, np.roll(points[:, 0], -1)]), True
    for stroke in layer.strokes if strokes else ():
        yield stroke.curves, _is_closed(stroke.curves)


def _is_closed(curves: Points) -> bool:
    return bool(abs(curves[0, 0] - curves[-1, 3]) < _STRAIGHT)


def _are_straight(curves: Points) -> Points:
    chords = curves[:, 3:] - curves[:, :1]
    return np.abs(((curves[:, 1:3] - curves[:, :1]) * chords.conj()).imag).max(1) <= _STRAIGHT * np.abs(chords[:, 0])


def open_path(curves: Points, decimals: int) -> str:
    """Path data for curves (N, 4)."""
    rows = np.ascontiguousarray(curves).view(float).round(decimals).tolist()
    steps = (
        ("L{6:.9g} {7:.9g}" if is_line else "C{2:.9g} {3:.9g} {4:.9g} {5:.9g} {6:.9g} {7:.9g}").format(*row)
        for row, is_line in zip(rows, _are_straight(curves).tolist(), strict=True)
    )
    return "M{:.9g} {:.9g}".format(*rows[0]) + "".join(steps) + "z" * _is_closed(curves)


def _pen(layer: Layer) -> str:
    colour = np.ones(4) if layer.colour is None else layer.colour
    opacity = f' stroke-opacity="{colour[3]:.3g}"' * bool(colour[3] < 1)
    return f'fill="none" stroke="{hex_colour(colour)}"{opacity} stroke-linecap="round" stroke-linejoin="round"'

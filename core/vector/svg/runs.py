"""An SVG in paint order, as runs of shapes with what only resvg can draw between them."""

import itertools

from core.media.svg.document import SvgDocument
from core.vector.scene import Shape
from core.vector.svg.read import Drawing

_MOST_FOREIGN_RUNS = 12


def runs_of(document: SvgDocument, size: tuple[int, int]) -> list[Shape | SvgDocument]:
    """Shapes on a canvas of `size`, and for each run of other elements a document that draws that run alone."""
    drawing = Drawing(document, size)
    runs = [list(run) for _, run in itertools.groupby(drawing.parts, lambda part: isinstance(part, Shape))]
    foreign = [index for index, run in enumerate(runs) if not isinstance(run[0], Shape)]
    # Each run costs a drawing and a trace. The excess is traced in one, at the depth of its last element.
    for index in foreign[_MOST_FOREIGN_RUNS - 1 : -1]:
        runs[foreign[-1]] += runs[index]
        runs[index] = []
    parts: list[Shape | SvgDocument] = []
    for run in runs:
        parts += [part for part in run if isinstance(part, Shape)]
        if elements := [part for part in run if not isinstance(part, Shape)]:
            parts.append(drawing.alone(elements))
    return parts

"""The `trace` tool: the edit's starting point, as a result of its own."""

from collections.abc import Callable, Sequence

from core.edit.spec import TraceOptions, VectorFacts
from core.media.canvas import Canvas
from core.media.picture import Picture
from core.tool import Frames, Result, counted
from core.vector.output import VectorFiles
from core.vector.svg.write import SvgPart, write_svg
from core.vector.vectorize import vectorize


def trace(picture: Picture, options: TraceOptions) -> Frames:
    """Vectorize the picture."""
    part = yield from vectorize(picture, options.paths)
    yield result_of([part], picture.canvas)


def result_of(
    parts: Sequence[SvgPart], canvas: Canvas, title: str = "", **more: Callable[[], bytes]
) -> Result[VectorFacts]:
    """The parts as SVG, PNG, PDF and `more` formats."""
    owners = [copy for part in parts for copy in part.scene.copies]
    facts = VectorFacts(size=canvas.size, paths=owners.count(None), copies=len(set(owners) - {None}))
    summary = counted(facts.paths, "path") + f" and {counted(facts.copies, 'copy', 'copies')} of symbols" * bool(
        facts.copies
    )
    files = VectorFiles(lambda canvas: write_svg(parts, canvas, title), canvas)
    return Result(files.encoders | more, summary, files.view, facts)

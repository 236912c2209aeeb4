"""The `trace` tool: the edit's starting point, as a result of its own."""

from core.edit.spec import TraceOptions
from core.media.picture import Picture
from core.tool import Frames
from core.vector.output import vector_result
from core.vector.svg.write import write_svg
from core.vector.vectorize import vectorize


def trace(picture: Picture, options: TraceOptions) -> Frames:
    """Vectorize the picture."""
    part = yield from vectorize(picture, options.paths)
    yield vector_result(lambda: write_svg([part]), picture.size, f"{len(part.scene):,} paths")

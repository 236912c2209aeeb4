"""An edit is a change to its start's points and colours, so any share of either can be shown without a new run."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np
import safetensors.numpy

from core.edit.spec import EDIT, EditFacts, EditOptions
from core.edit.start import Start, start_of
from core.edit.trace import result_of
from core.errors import LimnerError, OptionError
from core.media import encode, limits
from core.media.picture import Picture
from core.media.pixels import fitted, straight
from core.media.strips import with_page_side
from core.media.svg.resvg import svg_pixels
from core.system.arrays import Floats, Pixels
from core.tool import Result, finish
from core.vector.raster import render
from core.vector.scene import Scene
from core.vector.svg.write import SvgPart, write_svg
from core.vector.symbols import redrawn

_MOST, _THUMBNAIL_SIDE, _SHOWN_SIDE, _TIME_LAPSE_FRAMES = 1.5, 240, 720, 30


@dataclass(frozen=True)
class Edit:
    """Of `start.editable`."""

    start: Start
    moves: Floats
    """Of each point, in the picture's pixels."""
    colourways: Floats
    """(colourways, stops, 4), the best first."""

    def scene(self, shape: float = 1, color: float = 1, colorway: int = 1) -> Scene:
        """With so much of each change."""
        before = self.start.editable
        colours = (before.colours + np.float32(color) * (self.colourways[colorway - 1] - before.colours)).clip(0, 1)
        after = replace(before, points=before.points + np.float32(shape) * self.moves, colours=colours)
        return redrawn(before, after) if self.start.is_flat and any(before.copies) else after

    def parts(self, shape: float = 1, color: float = 1, colorway: int = 1) -> Sequence[SvgPart]:
        """The whole document."""
        original, zone = self.start.original, self.start.zone
        part = replace(original, scene=self.scene(shape, color, colorway))
        return [part] if zone is None else zone.parts(original, part, self.start.image[..., 3].min() > 0.99)

    def pixels(self, side: int = _SHOWN_SIDE, shape: float = 1, color: float = 1, colorway: int = 1) -> Pixels:
        """A preview."""
        canvas = self.start.canvas
        size = min(with_page_side(canvas.size, side), encode.screen_size(fitted(*canvas.size, max(side, *canvas.size))))
        if self.start.zone is None and not any(self.start.editable.copies):
            return straight(render(self.scene(shape, color, colorway).resized(*size)))
        return svg_pixels(write_svg(self.parts(shape, color, colorway), replace(canvas, paper=None)), size)

    def stored(self) -> bytes:
        """All but the start, which is made again from the picture."""
        options = np.frombuffer(self.start.options.model_dump_json().encode(), np.uint8)
        arrays = {"moves": self.moves, "colourways": self.colourways, "colours": self.start.editable.colours}
        return safetensors.numpy.save({"options": options} | {k: np.ascontiguousarray(v) for k, v in arrays.items()})

    @classmethod
    def restored(cls, content: bytes, picture: Picture, mask: Picture | None) -> "Edit":
        """The inverse of `stored`."""
        try:
            arrays = safetensors.numpy.load(content)
            options = EDIT.validate(json.loads(arrays["options"].tobytes()))
            moves, colourways, colours = (arrays[name] for name in ("moves", "colourways", "colours"))
        except (safetensors.SafetensorError, KeyError, ValueError):
            raise LimnerError("the project's result is damaged; save it again") from None
        assert isinstance(options, EditOptions)
        start = finish(start_of(picture, options, mask))
        if (
            moves.shape != start.editable.points.shape
            or not colours.shape == start.editable.colours.shape == colourways.shape[1:]
        ):
            raise OptionError("steer", "this result was traced otherwise than it would be here; run the edit again")
        return cls(start, moves, colourways)


@dataclass(frozen=True)
class EditResult(Result[EditFacts]):
    """It keeps its edit at hand, so that steering need not trace again."""

    edit: Edit | None = None


def result_of_edit(
    edit: Edit, frames: Sequence[Pixels] = (), shape: float = 1, color: float = 1, colorway: int = 1
) -> EditResult:
    """The time-lapse shows `frames`, or else goes evenly from the original to the result."""
    start, count = edit.start, len(edit.colourways)
    size = start.canvas.size if start.options.size is None else fitted(*start.canvas.size, start.options.size)
    limits.check_pixels(*size)

    def time_lapse() -> bytes:
        shares, shown = np.linspace(0, 1, _TIME_LAPSE_FRAMES), min(size, encode.screen_size(size))
        drawn = frames or [edit.pixels(_SHOWN_SIDE, share * shape, share * color, colorway) for share in shares]
        return encode.time_lapse([cv2.resize(frame, shown, interpolation=cv2.INTER_AREA) for frame in drawn])

    plain = result_of(edit.parts(shape, color, colorway), start.canvas, start.options.prompt, size, webp=time_lapse)
    numbers = range(1, count + 1) if count > 1 else ()
    return EditResult(
        plain.encoders,
        plain.summary + f" · colourway {colorway} of {count}" * (count > 1),
        plain.view,
        EditFacts(**dict(plain.facts), shape=shape, color=color, colorway=colorway, colorways=count),
        {f"colorway/{number}": partial(edit.pixels, _THUMBNAIL_SIDE, shape, 1, number) for number in numbers},
        state=edit.stored,
        edit=edit,
    )


def steer(
    result: Result[EditFacts], name: str, value: str, picture: Callable[[], Picture], mask: Picture | None = None
) -> EditResult:
    """The action `steer`."""
    edit = result.edit if isinstance(result, EditResult) else None
    edit = edit or Edit.restored((result.state or bytes)(), picture(), mask)
    ranges = {"shape": (0, _MOST), "color": (0, _MOST), "colorway": (1, len(edit.colourways))}
    if name not in ranges:
        raise OptionError("steer", f"{name[:40]!r} is not shape, color or colorway")
    try:
        number = int(value) if name == "colorway" else float(value)
    except ValueError:
        number = -1
    if not ranges[name][0] <= number <= ranges[name][1]:
        raise OptionError("steer", "{} goes from {} to {} in this result".format(name, *ranges[name]))
    facts = result.facts.model_copy(update={name: number})
    return result_of_edit(edit, (), facts.shape, facts.color, facts.colorway)

"""What the page asks for, and how that becomes a request."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from PIL import Image
from pydantic import BaseModel, Field, JsonValue

from apps.web.api import with_uploads
from apps.web.cache import Cache
from core.catalog import BY_NAME
from core.errors import LimnerError
from core.media import encode, marks
from core.media.book import book_in
from core.media.file import File
from core.media.picture import Picture
from core.project import Drawing
from core.request import Request, page_of, picture_of
from core.tool import Tool

Id = Annotated[str, Field(min_length=16, max_length=64)]


class Order(BaseModel):
    """All that makes one result, so that a server that has forgotten it can make it again."""

    id: Id
    tool: str
    image: dict[str, str] | None = None
    """An upload, as `{"path": ...}`. So are the files among `values`."""
    values: dict[str, JsonValue] = {}
    strokes: list[marks.Stroke] = Field([], max_length=5000)
    base: "Order | None" = None
    """The result that `values` changes, if they are an action's."""

    @property
    def declaration(self) -> Tool[Any]:
        """Its tool."""
        if self.tool not in BY_NAME:
            raise LimnerError("this server has no such tool; reload the page")
        return BY_NAME[self.tool]

    def checked_values(self, cache: Cache) -> dict[str, Any]:
        """With paths in the place of uploads."""
        with_uploads(self.declaration, values := dict[str, Any](self.values), cache)
        return values

    def uploads(self, cache: Cache) -> list[Path]:
        """Every file that it needs."""
        image = [cache.uploaded(self.image.get("path"))] if self.image else []
        further = with_uploads(self.declaration, dict(self.values), cache)
        return [*image, *further, *(self.base.uploads(cache) if self.base else ())]

    def request(self, cache: Cache) -> Request:
        """With the strokes drawn, at the picture's full size."""
        tool, values = self.declaration, self.checked_values(cache)
        image = File.at(cache.uploaded(self.image.get("path"))) if self.image else None
        if not self.strokes and image is not None:
            return Request.of(tool, image, values)
        unmarked = {name: File.at(values[name]) for name in ("mask", "hints") if values.get(name)}
        picture = (
            picture_of(page_of(image, book_in(image), values.get("page")))
            if image
            else Picture("sketch", Image.new("RGBA", marks.BLANK_SIZE, "white"))
        )
        size = marks.drawing_size(picture)
        zoom, dpi = size[0] / picture.size[0], picture.canvas.at(size).dpi
        for name in ("mask", "hints"):
            if name in tool.parameters:
                under = picture_of(unmarked[name]) if name in unmarked else None
                layer = marks.layer_of(self.strokes, name, size, zoom, under)
                values[name] = None if layer is None else File.holding(f"{name}.png", encode.png(layer))
        unmarked |= {"image": image} if image else {}
        pen = marks.layer_of(self.strokes, "pen", size, zoom)
        if pen is not None or image is None:
            sketch = picture.on_paper(size) if pen is None else marks.over_paper(pen, picture)
            image = File.holding(f"{Path(picture.name).stem}.png", encode.png(sketch, dpi))
        request = Request.of(tool, image, values)
        drawing = Drawing(self.strokes, unmarked)
        return replace(request, work=replace(request.work, drawing=drawing))

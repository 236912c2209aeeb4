# Written by `python -m limner._stub` from the tools' declarations.
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray
from PIL.Image import Image

from core.errors import LimnerError as LimnerError
from core.errors import OptionError as OptionError
from core.tool import Preview as Preview
from core.tool import Result as Result
from core.edit.spec import EditFacts as EditFacts
from core.edit.spec import TraceFacts as TraceFacts
from core.garment.spec import GarmentFacts as GarmentFacts
from core.manga.spec import ColorizeFacts as ColorizeFacts
from core.manga.spec import ScreenFacts as ScreenFacts
from core.paint.spec import PaintFacts as PaintFacts
from core.pattern.spec import PatternFacts as PatternFacts
from core.tool import Facts as Facts

_Source: TypeAlias = str | os.PathLike[str] | bytes | Image | NDArray[Any] | Result[Any]

class _Trace:
    def __call__(
        self,
        image: _Source,
        *,
        colors: str | int | None = None,
        width: str | None = None,
        separations: bool = False,
        paths: int | None = None,
        layout: Literal['stacked', 'cut'] = 'stacked',
        drop_background: bool = False,
        centerline: bool = False,
        recolor: str | Sequence[str] = (),
    ) -> Result[TraceFacts]:
        """Turn a logo, a drawing or a photo into shapes to edit, cut or print, or tidy an SVG.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            colors: How many inks, up to 64, or which: '#112233,white'. By default, the art's own.
            width: The width on paper, such as 80mm, 12cm or 3.5in.
            separations: The PDF has one page for each ink.
            paths: The most paths. Without it, flat art and SVG keep all theirs, and a photo has 2,000 a page.
            layout: Stacked shapes run on under one another. Cut ones neither overlap nor leave gaps.
            drop_background: Leave out the ink that surrounds the art.
            centerline: Draw lines as open strokes, for plotters and engravers.
            recolor: OLD=NEW: change an ink, merge it into another, or drop it with NEW as none. May be repeated.
        """
    def stream(
        self,
        image: _Source,
        *,
        colors: str | int | None = None,
        width: str | None = None,
        separations: bool = False,
        paths: int | None = None,
        layout: Literal['stacked', 'cut'] = 'stacked',
        drop_background: bool = False,
        centerline: bool = False,
        recolor: str | Sequence[str] = (),
    ) -> Iterator[Preview | Result[TraceFacts]]:
        """Previews of the work so far, and last the result."""

trace: _Trace

class _Edit:
    def __call__(
        self,
        image: _Source,
        *,
        prompt: str = '',
        region: str | Sequence[str] = (),
        only: Literal['shape', 'color'] | None = None,
        quality: Literal['draft', 'standard', 'paper'] = 'standard',
        strength: float = 1.0,
        source: str = '',
        paths: int | None = None,
        seed: int = 0,
        size: int | None = None,
        mask: _Source | None = None,
        steer: str | Sequence[str] | Mapping[str, str] | None = None,
    ) -> Result[EditFacts]:
        """Change a picture or an SVG by describing it, and get a layered SVG.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            prompt: What the picture should become.
            region: X,Y,W,H=TEXT: a box with a prompt of its own. May be repeated.
            only: Change only the shapes, or only the colours.
            quality: Draft is three times quicker. Paper is CLIPVG's own recipe, and takes minutes.
            strength: How far the picture may change.
            source: What the picture is now. The edit moves away from it.
            paths: The most paths. Without it, flat art and SVG keep all theirs, and a photo has 2,000 a page.
            seed: The same seed gives the same result on the same machine.
            size: The longer side of the PNG, in pixels. Without it, the input's.
            mask: A picture that is white where the edit may happen.
            steer: shape=0..1.5 or color=0..1.5: how much of the edit shows. colorway=1..4: another for flat art.
        """
    def stream(
        self,
        image: _Source,
        *,
        prompt: str = '',
        region: str | Sequence[str] = (),
        only: Literal['shape', 'color'] | None = None,
        quality: Literal['draft', 'standard', 'paper'] = 'standard',
        strength: float = 1.0,
        source: str = '',
        paths: int | None = None,
        seed: int = 0,
        size: int | None = None,
        mask: _Source | None = None,
        steer: str | Sequence[str] | Mapping[str, str] | None = None,
    ) -> Iterator[Preview | Result[EditFacts]]:
        """Previews of the work so far, and last the result."""

edit: _Edit

class _Garment:
    def __call__(
        self,
        image: _Source,
        *,
        color: str | Sequence[str] = (),
        style: Literal['photo', 'flat'] = 'photo',
        material: Literal['poplin', 'jersey', 'denim', 'knit', 'satin', 'leather'] = 'poplin',
        folds: float = 0.4,
        scale: float = 1.0,
        size: int | None = None,
        transparent: bool = False,
        seed: int = 0,
        fabric: _Source | None = None,
        hints: _Source | None = None,
        contrast: _Source | None = None,
    ) -> Result[GarmentFacts]:
        """Turn a sketch of a top, dress, skirt or trousers into a product photo.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            color: The cloth's CSS colour. Repeat it for a sheet of colourways. By default the seed picks.
            style: A flat keeps the drawing's own lines.
            material: It sets the texture, the shine and the folds.
            folds: From pressed, 0, to worn, 1.
            scale: The size of the fabric's print. At 1, it spans half the garment.
            size: The longer side in pixels.
            transparent: Leave the background clear, not white.
            seed: The same seed gives the same result on the same machine.
            fabric: A swatch or a print. Where it is transparent, the colour shows.
            hints: A transparent picture of the sketch's size. Each mark colours its panel.
            contrast: A second swatch or print, for the panels that are marked.
        """
    def stream(
        self,
        image: _Source,
        *,
        color: str | Sequence[str] = (),
        style: Literal['photo', 'flat'] = 'photo',
        material: Literal['poplin', 'jersey', 'denim', 'knit', 'satin', 'leather'] = 'poplin',
        folds: float = 0.4,
        scale: float = 1.0,
        size: int | None = None,
        transparent: bool = False,
        seed: int = 0,
        fabric: _Source | None = None,
        hints: _Source | None = None,
        contrast: _Source | None = None,
    ) -> Iterator[Preview | Result[GarmentFacts]]:
        """Previews of the work so far, and last the result."""

garment: _Garment

class _Screen:
    def __call__(
        self,
        image: _Source,
        *,
        page: int = 1,
        tones: Literal['mixed', 'dots', 'lines', 'cross', 'sand', 'waves', 'stars'] = 'mixed',
        angle: float | None = None,
        dpi: int | None = None,
        lpi: float | None = None,
        levels: int | None = None,
        skin: Literal['white', 'toned'] = 'white',
    ) -> Result[ScreenFacts]:
        """Turn colour art into a black-and-white screentoned page.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            page: Of a book: the page that is shown, and that any hints lie on.
            tones: With mixed, each colour gets its own tone.
            angle: Of the chosen kind, in degrees anticlockwise. Dots take 45.
            dpi: Make the page for print at this resolution.
            lpi: Rows of tone to the printed inch.
            levels: Use only so many densities of tone.
            skin: Light skin is left white, so faces stay clear.
        """
    def stream(
        self,
        image: _Source,
        *,
        page: int = 1,
        tones: Literal['mixed', 'dots', 'lines', 'cross', 'sand', 'waves', 'stars'] = 'mixed',
        angle: float | None = None,
        dpi: int | None = None,
        lpi: float | None = None,
        levels: int | None = None,
        skin: Literal['white', 'toned'] = 'white',
    ) -> Iterator[Preview | Result[ScreenFacts]]:
        """Previews of the work so far, and last the result."""

screen: _Screen

class _Colorize:
    def __call__(
        self,
        image: _Source,
        *,
        page: int = 1,
        seed: int = 0,
        reference: _Source | Sequence[_Source] | None = None,
        hints: _Source | None = None,
    ) -> Result[ColorizeFacts]:
        """Colour a toned, grey or bare manga page.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            page: Of a book: the page that is shown, and that any hints lie on.
            seed: The same seed gives the same result on the same machine.
            reference: A colour picture whose characters lend their colours. May be repeated.
            hints: A transparent picture of the page's size, with marks in the colours you want.
        """
    def stream(
        self,
        image: _Source,
        *,
        page: int = 1,
        seed: int = 0,
        reference: _Source | Sequence[_Source] | None = None,
        hints: _Source | None = None,
    ) -> Iterator[Preview | Result[ColorizeFacts]]:
        """Previews of the work so far, and last the result."""

colorize: _Colorize

class _Retone:
    def __call__(
        self,
        image: _Source,
        *,
        page: int = 1,
        flat: bool = False,
        scale: float = 1.0,
        tones: Literal['dots', 'lines', 'cross', 'sand', 'waves', 'stars', 'fill'] | None = None,
        angle: float | None = None,
        density: float | None = None,
        mask: _Source | None = None,
    ) -> Result[Facts]:
        """Flatten, resize, swap or repair a page's screentone.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            page: Of a book: the page that is shown, and that any hints lie on.
            flat: Turn tone into even grey.
            scale: Resize the page and lay its tone again, with no moire.
            tones: The kind of tone to lay under the mask. fill erases it into the tone around it.
            angle: Of the chosen kind, in degrees anticlockwise. Dots take 45.
            density: The new tone's share of ink, in percent. Without it, as it was.
            mask: A picture that is white where the tone should change.
        """
    def stream(
        self,
        image: _Source,
        *,
        page: int = 1,
        flat: bool = False,
        scale: float = 1.0,
        tones: Literal['dots', 'lines', 'cross', 'sand', 'waves', 'stars', 'fill'] | None = None,
        angle: float | None = None,
        density: float | None = None,
        mask: _Source | None = None,
    ) -> Iterator[Preview | Result[Facts]]:
        """Previews of the work so far, and last the result."""

retone: _Retone

class _Paint:
    def __call__(
        self,
        image: _Source,
        *,
        strokes: int | None = None,
        fidelity: float = 0.5,
        size: int | None = None,
        refine: bool = False,
        seed: int = 0,
        brush: _Source | None = None,
        mask: _Source | None = None,
    ) -> Result[PaintFacts]:
        """Turn a photo into a painting of brush strokes.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            strokes: The most strokes. Without it, as many as the fidelity calls for.
            fidelity: From 0, loose, with a broad brush and broken colour, to 1, as faithful to the photo as can be.
            size: The longer side in pixels. The same strokes are drawn again, crisp.
            refine: Polish the strokes by gradient descent: closer, and a few seconds slower.
            seed: The same seed gives the same result on the same machine.
            brush: One of oil, watercolour, pastel, flat, or a picture of one stroke. Without it, oil.
            mask: A picture that is white where the painting should be most detailed.
        """
    def stream(
        self,
        image: _Source,
        *,
        strokes: int | None = None,
        fidelity: float = 0.5,
        size: int | None = None,
        refine: bool = False,
        seed: int = 0,
        brush: _Source | None = None,
        mask: _Source | None = None,
    ) -> Iterator[Preview | Result[PaintFacts]]:
        """Previews of the work so far, and last the result."""

paint: _Paint

class _Pattern:
    def __call__(
        self,
        image: _Source,
        *,
        colors: str | int | None = None,
        width: str | None = None,
        separations: bool = False,
        tile: str | None = None,
        area: str = 'picture',
        dpi: int | None = None,
        motifs: _Source | Sequence[_Source] | None = None,
        recolor: str | Sequence[str] | Mapping[str, str] | None = None,
        swap: str | Sequence[str] | Mapping[str, str] | None = None,
    ) -> Result[PatternFacts]:
        """Turn a scan or a photo of an ornament into a seamless repeat, with each motif drawn once and reused.

        Args:
            image: A path, bytes, a PIL picture, an array, a result or a project.
            colors: How many inks, up to 64, or which: '#112233,white'. By default, the art's own.
            width: The tile's width on paper, such as 64cm or 21in; without a tile, the picture's.
            separations: The PDF has one page for each ink.
            tile: X,Y,W,H of one repeat, or X,Y of its four corners, clockwise. By default it is searched for.
            area: What is drawn: picture, tile, or an area to fill, such as 2000x1500 or 140x100cm.
            dpi: The PNG's pixels an inch. With a width, 300.
            motifs: Your own motifs: SVG, or pictures with transparency. Without it they are found.
            recolor: OLD=NEW: change an ink, such as #203040=teal; a motif's main colour, MOTIF=teal; or MOTIF:#203040=teal.
            swap: MOTIF=MOTIF: put another motif in the place of every copy.
        """
    def stream(
        self,
        image: _Source,
        *,
        colors: str | int | None = None,
        width: str | None = None,
        separations: bool = False,
        tile: str | None = None,
        area: str = 'picture',
        dpi: int | None = None,
        motifs: _Source | Sequence[_Source] | None = None,
        recolor: str | Sequence[str] | Mapping[str, str] | None = None,
        swap: str | Sequence[str] | Mapping[str, str] | None = None,
    ) -> Iterator[Preview | Result[PatternFacts]]:
        """Previews of the work so far, and last the result."""

pattern: _Pattern

"""One view at any size: cloth times light, with its trims."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from core.garment import dye, trims
from core.garment.cut import Cut
from core.garment.frame import FILL, FINE, Piece
from core.garment.materials import RIB, Material, threads
from core.media.picture import Picture
from core.media.pixels import resized
from core.system.arrays import Floats, Pixels

# No real cloth is pure black or white, and on either, folds would not show.
_BLACKEST, _WHITEST = 0.062, 0.95
_LUMA = np.array([[0.3, 0.55, 0.15]], np.float32)
_METAL = np.array([0.66, 0.65, 0.62], np.float32)


@dataclass(frozen=True)
class Cloth:
    """What a view is made in, but for its colour."""

    material: Material
    fabric: Picture | None
    contrast: Picture | None
    scale: float
    marked: dict[int, Floats]
    """The panels that have a colour of their own, and the contrast fabric."""


@dataclass(frozen=True)
class Square:
    """A view in a square of `side`. Without `folds`, it lies flat. All that no colour changes is worked out once."""

    cut: Cut
    cloth: Cloth
    side: int
    folds: Floats | None = None
    form: Floats | None = None

    @cached_property
    def coverage(self) -> Floats:
        """Of the cloth, from 0 to 1."""
        zoom = self.side / len(self.cut.mask)
        soft = cv2.GaussianBlur(self.cut.cloth.astype(np.float32), (0, 0), 1.8)
        return ((self._enlarged(soft) - 0.5) * max(1, 3.6 * zoom) + 0.5).clip(0, 1)

    @cached_property
    def hardware(self) -> Floats:
        """As `trims.hardware`."""
        return trims.hardware(self.cut, self.side)

    def dyed(self, colour: Floats) -> Floats:
        """RGB, before light."""
        cloth, count = self.cloth, len(self.cut.panels)
        colours = np.array([cloth.marked.get(panel, colour[:3]) for panel in range(count)])
        uses = (cloth.fabric, [n for n in range(count) if n not in cloth.marked]), (cloth.contrast, list(cloth.marked))
        prints = [
            (dye.swatch_of(fabric, FILL * self.side / 2 * cloth.scale), panels)
            for fabric, panels in uses
            if fabric and panels
        ]
        return dye.dyed(self.cut, self._labels, self._places, colours, prints)

    def lit(self, dyed: Floats) -> Floats:
        """The cloth in its light, without hardware."""
        material, (light, wear, thread) = self.cloth.material, self._light
        red, green, blue = cv2.split(dyed)
        lift = (_BLACKEST - cv2.max(cv2.max(red, green), blue)).clip(0) - (
            cv2.min(cv2.min(red, green), blue) - _WHITEST
        ).clip(0)
        luma = cv2.transform(dyed, _LUMA) + lift
        # Dark cloth shows its folds by sheen, and pale cloth fills its own shadows.
        pale, dark = np.square(luma), np.square(np.square(1 - luma))
        gain, sheen = cv2.exp(light * (1.1 - 0.55 * pale) - light.clip(0) * 0.3 * pale * pale), 0.06 + 0.28 * dark
        offset = (lift + sheen) * gain - sheen + wear * (1 - luma)
        picture = cv2.merge([plane * gain + offset for plane in (red, green, blue)])
        if material.thread is not None:
            picture += thread[..., None] * (np.array(material.thread, np.float32) * gain[..., None] - picture)
        return picture

    def trimmings(self, dyed: Floats) -> Floats:
        """Premultiplied RGBA. Buttons and cords take the cloth's usual colour."""
        layer, where = np.zeros((self.side, self.side, 4), np.float32), np.nonzero(self.hardware[..., 0])
        cover, light, metal, _ = np.moveaxis(self.hardware[where][..., None], 1, 0)
        usual = (
            np.median(dyed[::8, ::8][self.coverage[::8, ::8] > 0.5], axis=0)
            if self.coverage[::8, ::8].max() > 0.5
            else _METAL
        )
        colour = (usual + metal / cover * (_METAL - usual)).clip(0.12, 0.85)
        layer[where] = np.hstack([(colour * np.exp(light / cover)).clip(0, 1) * cover, cover])
        return layer

    @cached_property
    def _labels(self) -> Pixels:
        return cv2.resize(self.cut.labels, (self.side,) * 2, interpolation=cv2.INTER_NEAREST_EXACT)

    @cached_property
    def _places(self) -> Floats:
        return dye.places_on_cloth(self.cut, self._labels, self.folds)

    @cached_property
    def _light(self) -> tuple[Floats, Floats | float, Floats]:
        """Log brightness, whose median is 0, so the cloth keeps its colour; the white that is added; and stitching."""
        assert self.folds is not None and self.form is not None
        material, inside = self.cloth.material, resized(self.cut.mask.view(np.uint8), (FINE, FINE)) > 0
        soft = cv2.resize(self.folds, (FINE, FINE), interpolation=cv2.INTER_CUBIC) * material.contrast + self.form
        soft -= np.median(soft[inside]) if inside.any() else 0
        shine = (
            material.gloss * np.square((soft / (np.quantile(soft[inside], 0.985) + 0.03)).clip(0, 1.15)) ** 1.5
            if material.gloss
            else 0 * soft
        )
        weave = dye.laid(threads(material, self.side), self._places)
        if (
            material.ribbed
            and (bands := np.array([p.piece == Piece.BAND for p in self.cut.panels]).take(self._labels)).any()
        ):
            weave = np.where(bands, dye.laid(threads(RIB, self.side), self._places), weave)
        relief, thread = trims.seam_relief(self.cut, self.side)
        white = self._enlarged(shine) * (1 + 5 * (weave + relief)).clip(0) if material.gloss else 0
        white = white + (material.wear * (weave + 0.6 * relief.clip(0)) if material.wear else 0)
        return self._enlarged(soft) + relief + weave - self.hardware[..., 3], white, thread

    def _enlarged(self, plane: Floats) -> Floats:
        return cv2.resize(
            plane, (self.side,) * 2, interpolation=cv2.INTER_CUBIC if self.side > len(plane) else cv2.INTER_AREA
        )

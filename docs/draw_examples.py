"""Draws the studio's own examples: `python -m docs.draw_examples CLIPART_FOLDER`."""

import base64
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from core.manga.spec import SCREEN
from core.media import encode
from core.media.picture import Picture, read_picture
from core.media.pixels import fitted
from core.media.svg.document import SvgDocument
from core.tool import EXAMPLES, Result

_BUTTONS = "".join(f'<circle cx="0" cy="{y}" r="5.5"/>' for y in range(-170, 230, 68))
# Each is a right half, which is mirrored, and then what has no twin.
_FLATS = {
    "shirt": (
        "M0-272Q30-272 52-278L68-246Q130-226 166-206Q204-150 226-20Q240 80 254 168L258 214L204 224L194 178"
        "Q170 60 146-66Q138 80 150 232Q100 274 0 276M52-278Q44-236 0-208L44-168Q66-204 68-246M0-252Q26-252 46-258"
        "M166-206Q142-150 146-66M194 178L254 168M13-196V276",
        f'{_BUTTONS}<path d="M48-124H116V-56L82-44L48-56Z"/>',
    ),
    "dress": (
        "M0-226Q40-230 54-296L92-288Q92-222 116-196Q100-130 84-84L84-58Q160 70 232 264Q180 290 124 284Q60 304 0 296"
        "M0-84H84M0-58H84M52-84Q56-130 68-170M50-40Q90 110 122 262M14-30Q26 100 36 230",
        "",
    ),
    "trousers": (
        "M0-292Q60-292 104-298L108-268Q134-190 134-80Q136 100 140 296L44 300Q30 80 0-112M0-262Q60-262 108-268"
        "M66-264Q72-214 121-206M43 272L139 268",
        '<path d="M0-262V-112M24-262V-176Q22-156 0-150"/><circle cx="2" cy="-277" r="6"/>',
    ),
    "hoodie": (
        "M0-300Q64-300 84-250Q94-216 86-196Q140-180 176-156Q226-80 248 40Q262 120 262 190L256 234L206 236L196 194"
        "Q176 90 154-10Q152 100 156 206L148 252Q70 260 0 260M86-196Q50-150 0-140Q52-190 50-236Q36-264 0-264"
        "M176-156Q150-90 154-10M196 194L262 190M156 206Q70 216 0 216M0 70H70Q80 124 112 140V186H0M26-146Q32-100 28-50",
        "",
    ),
}


def _drawn(body: str, width: int, height: int) -> Picture:
    markup = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">{body}</svg>'
    return Picture("example", SvgDocument.parse(markup.encode()))


def _comic(clipart: Path, colour: bool) -> Picture:
    def fill(paint: str) -> str:
        return f'fill="{paint if colour else "white"}" stroke="black" stroke-width="3"'

    def actor(name: str, x: int, y: int, side: int) -> str:
        picture = read_picture(next(clipart.glob(f"{name}*.svg")))
        width, height = fitted(*picture.size, side)
        pixels = picture.pixels((width, height)).copy()
        if not colour:
            pixels[..., :3] = np.minimum(pixels[..., :3].max(-1, keepdims=True) * 2.2, 255)
        data = base64.b64encode(encode.png(pixels)).decode()
        return f'<image x="{x}" y="{y}" width="{width}" height="{height}" href="data:image/png;base64,{data}"/>'

    def balloon(x: int, y: int, lines: tuple[str, str]) -> str:
        font = 'font-family="sans-serif" font-weight="bold" font-size="22" text-anchor="middle"'
        words = "".join(f'<text x="{x}" y="{y - 6 + 28 * row}" {font}>{line}</text>' for row, line in enumerate(lines))
        return f'<path d="M{x + 10} {y + 57}a112 58 0 1 0-36-1l34 40z" {fill("white")}/>{words}'

    return _drawn(
        f'<rect width="960" height="960" fill="white"/><rect x="24" y="24" width="912" height="500" {fill("#a9d6f5")}/>'
        f'<circle cx="836" cy="116" r="56" {fill("#ffe27a")}/>'
        f'<path d="M24 360L150 210L270 320L420 170L640 380L780 270L936 370V524H24Z" {fill("#b3a5d6")}/>'
        f'<path d="M24 400Q240 320 480 390T936 380V524H24Z" {fill("#9fd07f")}/>'
        f'<path d="M24 470Q480 420 936 460V524H24Z" {fill("#ead3a2")}/>'
        + actor("beach_trip", 330, 90, 500)
        + balloon(190, 110, ("TO THE SEA,", "EVERYONE!"))
        + f'<rect x="24" y="544" width="400" height="392" {fill("#f9d9a6")}/>'
        + f'<rect x="444" y="544" width="492" height="392" {fill("#bfe6dd")}/>'
        + f'<path d="M444 850Q690 810 936 850V936H444Z" {fill("#9fd07f")}/>'
        + actor("backpacker", 70, 560, 360)
        + actor("lumaca", 470, 690, 440)
        + balloon(790, 622, ("WAIT", "FOR ME!")),
        960,
        960,
    )


def _logo() -> Picture:
    lettering = 'text-anchor="middle" font-family="DejaVu Sans" fill="#1d3557"'
    return _drawn(
        '<circle cx="240" cy="180" r="128" fill="none" stroke="#1d3557" stroke-width="14"/>'
        '<path d="M170 190a70 70 0 0 1 140 0z" fill="#f4b942"/>'
        '<path d="M246 82L318 204H246zM234 112V204H176z" fill="#e2553d"/>'
        '<path d="M156 216H324Q312 258 280 258H200Q168 258 156 216z" fill="#1d3557"/>'
        f'<text x="240" y="388" font-size="64" font-weight="bold" {lettering}>REGATTA</text>'
        f'<text x="240" y="430" font-size="25" letter-spacing="3" {lettering}>Sailing Club 1924</text>',
        480,
        480,
    )


def main(clipart: Path) -> None:
    """`clipart` holds Debian's openclipart-svg."""
    Image.fromarray(_logo().on_paper()).save(EXAMPLES / "logo.jpg", quality=80)
    for name, (half, rest) in _FLATS.items():
        pen = 'fill="none" stroke="#1c1917" stroke-width="3" stroke-linejoin="round" transform="translate(360 360)"'
        flat = _drawn(f'<g {pen}><path d="{half}"/><path d="{half}" transform="scale(-1 1)"/>{rest}</g>', 720, 720)
        Image.fromarray(flat.on_paper()).convert("L").save(EXAMPLES / f"{name}.png", optimize=True)
    Image.fromarray(_comic(clipart, colour=True).on_paper()).save(EXAMPLES / "comic.png", optimize=True)
    lines = cv2.cvtColor(_comic(clipart, colour=False).on_paper(), cv2.COLOR_RGB2GRAY)
    Image.fromarray(lines).save(EXAMPLES / "comic-lines.png", optimize=True)
    *_, toned = SCREEN.run(EXAMPLES / "comic.png", {})
    assert isinstance(toned, Result)
    (EXAMPLES / "comic-toned.png").write_bytes(toned.encoders["png"]())


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Files as professionals' programs write them."""

import io
import struct

import numpy as np
import pillow_heif
import pytest
import tifffile
from helpers import decoded, drawn, svg_markup
from PIL import Image

import limner
from core.media import limits
from core.media.file import File
from core.media.picture import Reader, read_picture

RUST = (200, 100, 50)


def read(content):
    return read_picture(File.holding("input", content))


def psd(mode, depth, channels, resources=b"", layers=b""):
    header = b"8BPS" + struct.pack(">H6xHIIHH", 1, len(channels), 2, 8, depth, mode)
    sections = b"".join(struct.pack(">I", len(section)) + section for section in (b"", resources, layers))
    kind = {1: "u1", 8: "u1", 16: ">u2", 32: ">f4"}[depth]
    return header + sections + b"\0\0" + b"".join(np.full(2 if depth == 1 else 16, c, kind).tobytes() for c in channels)


def resource(number, content):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(content)) + content


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (psd(0, 1, [0]), (255, 255, 255, 255)),
        (psd(3, 8, [*RUST, 0]), (*RUST, 255)),
        (psd(3, 8, [227, 177, 152, 128], resource(1053, bytes(4))), (*RUST, 128)),
        (psd(3, 16, np.multiply(RUST, 257)), (*RUST, 255)),
        (psd(3, 32, [0.578, 0.127, 0.032]), (*RUST, 255)),
        (psd(9, 8, [128, 128, 128]), (119, 119, 119, 255)),
        (psd(9, 8, [138, 166, 175]), (*RUST, 255)),
        (psd(4, 8, [255, 0, 0, 255]), (255, 0, 0, 255)),
        (psd(1, 16, [30 * 257]), (30, 30, 30, 255)),
    ],
    ids=["bitmap", "selection", "alpha", "16", "32", "lab-grey", "lab-red", "cmyk", "grey"],
)
def test_psd(content, expected):
    assert read(content).pixels()[1, 1] == pytest.approx(expected, abs=4)


def test_a_psd_states_its_resolution():
    assert read(psd(3, 8, RUST, resource(1005, struct.pack(">IHH", 600 << 16, 1, 1) * 2))).canvas.dpi == pytest.approx(
        (600, 600)
    )


@pytest.mark.parametrize(
    ("samples", "settings", "expected"),
    [
        (np.uint16([60000]), {"photometric": "miniswhite"}, (22, 22, 22, 255)),
        (np.uint16([60000, 30000]), {"photometric": "minisblack", "extrasamples": [2]}, (233, 233, 233, 117)),
        (np.uint8([0, 255, 255, 0, 90]), {"photometric": "separated", "extrasamples": [2]}, (255, 0, 0, 90)),
        (np.uint8([100, 50, 25, 128]), {"photometric": "rgb", "extrasamples": [1]}, (*RUST, 128)),
        (np.uint8([*RUST, 0]), {"photometric": "rgb", "extrasamples": [0]}, (*RUST, 255)),
        (np.float32([0.5]), {}, (128, 128, 128, 255)),
    ],
    ids=["white-is-zero", "grey-alpha", "cmyk-alpha", "premultiplied", "selection", "float"],
)
def test_tiff(samples, settings, expected):
    turned = [(274, "H", 1, 6)]
    pixels = np.tile(samples, (6, 9, 1)).squeeze()
    tifffile.imwrite(
        buffer := io.BytesIO(), pixels, compression="lzw", resolution=(200, 100), extratags=turned, **settings
    )
    picture = read(buffer.getvalue())
    assert picture.pixels()[1, 1] == pytest.approx(expected, abs=1)
    assert (picture.size, picture.canvas.dpi) == ((6, 9), pytest.approx((100, 200)))


def test_display_p3_is_converted():
    heif = pillow_heif.from_pillow(Image.new("RGB", (64, 64), RUST))
    colour = {"color_primaries": 12, "transfer_characteristics": 13, "matrix_coefficients": 0, "chroma": 444}
    heif.save(buffer := io.BytesIO(), quality=-1, **colour)
    assert read(buffer.getvalue()).pixels()[9, 9] == pytest.approx((215, 93, 31, 255), abs=2)


def test_one_frame_of_many_is_named():
    first, *others = (Image.new("L", (40, 30), level) for level in (0, 80, 160))
    for kind in ("TIFF", "GIF", "PDF"):
        first.save(buffer := io.BytesIO(), kind, save_all=True, append_images=others)
        assert limner.screen(File.holding("scan", buffer.getvalue())).summary.endswith(
            "first of 3 pages or frames of scan"
        )


@pytest.mark.parametrize("ink", [(20, 40, 200), (90, 170, 235), (200, 30, 30)])
def test_a_page_in_one_coloured_ink_is_not_colour(ink):
    y, x = np.indices((300, 300))
    inked = (x % 30 < 3) | ((y > 150) & (x % 6 < 3) & (y % 6 < 3)) | (y < 40)
    flat = decoded(
        limner.retone(np.where(inked[..., None], ink, (250, 246, 235)).astype(np.uint8), flat=True).encode("png")
    )
    assert (flat[10:30, :, 0].max() < 20, flat[100, 15, 0] > 245) == (True, True)


COLOURS = [
    "rebeccapurple", "rgb(0 128 128 / 80%)", "hsl(120deg 60% 40%)", "hwb(200 10% 20%)", "oklch(60% 0.15 250)",
    "oklab(0.7 0.1 -0.1)", "lab(50 40 -30)", "lch(70% 50 0.3turn)", "color(display-p3 0.9 0.22 0.27)", "#1a5c",
    "color(a98-rgb 0.2 0.6 0.4 / .5)", "light-dark(#dae8fc, #000)", "color-mix(in oklab, red 30%, teal)", "var(--ink)",
    "var(--none, var(--gone, orange))", "rgb(var(--parts) / 50%)", "CurrentColor", "var(--none)", "nonsense(1)",
]  # fmt: skip


def test_css_colours_agree_with_chromium(browser):
    style = "<style>:root{--ink:#e63946;--parts:10 20 200} @media print{rect{fill:red!important}}"
    style += "stop{stop-color:var(--ink)}</style>"
    squares = [
        f'<rect x="{10 * n}" width="10" height="10" fill="gold" style="fill:{c}"/>' for n, c in enumerate(COLOURS)
    ]
    others = (
        '<symbol id="s"><rect width="10" height="10" fill="var(--own, gray)"/></symbol>'
        '<use href="#s" y="10" style="--own:oklch(70% .1 150)"/><use href="#s" x="10" y="10"/>'
        '<linearGradient id="g"><stop/></linearGradient><rect x="20" y="10" width="10" height="10" fill="url(#g)"/>'
    )
    body = f'{style}<g fill="navy" color="hsl(20deg 90% 50%)">{"".join(squares)}</g>{others}'
    markup = svg_markup(body, f'width="{10 * len(COLOURS)}" height="20"')
    page = browser.new_page(viewport={"width": 10 * len(COLOURS), "height": 20})
    page.set_content(f'<body style="margin:0;overflow:hidden">{markup.decode()}')
    theirs = decoded(page.screenshot())[5::10, 5::10, :3] / 255
    page.close()
    for ours in (drawn(markup), drawn(limner.trace(markup).encode("svg"))):
        differences = np.abs((ours[..., :3] + 1 - ours[..., 3:])[5::10, 5::10] - theirs).max((0, 2))
        assert [colour for colour, gap in zip(COLOURS, differences, strict=True) if gap > 2.5 / 255] == []


def test_the_authors_srgb_fallback_beats_a_converted_wide_gamut_colour():
    markup = svg_markup('<rect width="99" height="99" style="fill:#E63946;fill:color(display-p3 .9 .22 .27)"/>')
    assert b'fill="#e63946"' in limner.trace(markup).encode("svg")


def test_many_large_motifs_are_kept_small_and_all_inputs_share_one_bound(monkeypatch):
    Image.new("RGB", (1500, 1500), RUST).save(buffer := io.BytesIO(), "PNG")
    large = File.holding("large.png", buffer.getvalue())
    monkeypatch.setattr(limits, "JOB_BYTES", 15_000_000)
    motifs = (reader := Reader()).read_many([large] * 8)
    assert motifs[0].pixels().shape == (1500, 1500, 4)
    with pytest.raises(limner.LimnerError, match="the inputs pass the limit"):
        reader.read(large)

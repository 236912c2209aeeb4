import base64
import gzip
import io
import struct
import zlib

import numpy as np
import pytest
from helpers import example, svg_markup
from PIL import Image, ImageCms

from core.errors import LimnerError
from core.media.picture import read_picture
from core.media.pixels import on_white, psnr

CAT = example("cat.jpg", (120, 80))
RGB = CAT.source.convert("RGB")


def read(tmp_path, content, name="input.png"):
    (tmp_path / name).write_bytes(content)
    return read_picture(tmp_path / name)


def saved(image, kind, **options):
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def claiming(width, height):
    """A PNG whose header claims a size."""
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0)
    tail = saved(Image.new("1", (1, 1)), "PNG")[33:]
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header)) + tail


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF"])
def test_every_format_is_read_whatever_its_extension(tmp_path, kind):
    assert psnr(read(tmp_path, saved(RGB, kind), "café 猫 (1).JPG").floats(), CAT.floats()) > 30


def test_cmyk_and_camera_rotation_are_undone(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(RGB.convert("CMYK").rotate(90, expand=True), "JPEG", exif=exif, quality=95)
    assert psnr(read(tmp_path, content).floats(), CAT.floats()) > 35


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path, kind):
    grey = np.asarray(RGB.convert("L"))
    picture = read(tmp_path, saved(Image.fromarray(grey.astype(np.uint16) * 257), kind))
    assert np.array_equal(picture.pixels()[..., 1], grey)


def test_an_embedded_profile_is_converted_to_srgb(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"TEMP").replace(b"bXYZ", b"rXYZ").replace(b"TEMP", b"bXYZ")
    content = saved(Image.new("RGBA", (4, 4), (255, 0, 0, 90)), "PNG", icc_profile=swapped)
    assert read(tmp_path, content).pixels()[0, 0] == pytest.approx((0, 0, 255, 90), abs=2)


def test_what_lies_under_transparency_never_shows(tmp_path):
    pixels = np.zeros((40, 40, 4), np.uint8)
    pixels[:, 20:] = 255
    assert on_white(read(tmp_path, saved(Image.fromarray(pixels), "PNG")).floats((13, 13))).min() > 0.98


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ('width="25.4mm" height="72pt"', (96, 96)),
        ('viewBox="5 5 300 200"', (300, 200)),
        ('width="100%" height="100%" viewBox="0,0,30,20"', (30, 20)),
        ('width="90" viewBox="0 0 30 20"', (90, 60)),
        ("", (120, 80)),
    ],
)
def test_an_svg_has_the_size_that_it_states_or_else_that_of_its_drawing(tmp_path, size, expected):
    assert read(tmp_path, svg_markup('<rect width="120" height="80"/>', size)).size == expected


SQUARE = '<rect width="9" height="9" fill="red"/>'


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(svg_markup(SQUARE)),
        b"\xef\xbb\xbf" + svg_markup(SQUARE),
        b'\r\n<?xml version="1.0"?>\r\n' + svg_markup(SQUARE),
        svg_markup(SQUARE).decode().encode("utf-16"),
        b'<?xml version="1.0" encoding="windows-1252"?>' + svg_markup(SQUARE).replace(b"<rect", b"<!-- \xe9 --><rect"),
        f'<svg width="100" height="100">{SQUARE}</svg>'.encode(),
        f'<!DOCTYPE svg [<!ENTITY ns "http://www.w3.org/2000/svg">]><svg xmlns="&ns;">{SQUARE}</svg>'.encode(),
    ],
    ids=["gzip", "bom", "blank-line", "utf-16", "windows", "no-namespace", "illustrator"],
)
def test_svg_is_read_as_editors_save_it(tmp_path, content):
    assert tuple(read(tmp_path, content).pixels()[4, 4]) == (255, 0, 0, 255)


def doubling(levels):
    groups = (f'<g id="a{n + 1}"><use href="#a{n}"/><use href="#a{n}"/></g>' for n in range(levels))
    return svg_markup('<rect id="a0" width="1" height="1"/>' + "".join(groups))


LAUGHS = "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(10))
REFUSED = {
    "empty": b"",
    "not a picture": b"hello",
    "cut short": saved(RGB, "PNG")[:3000],
    "100 megapixels": claiming(30_000, 30_000),
    "12000 x 9000": claiming(12_000, 9_000),
    "20000 x 20000": svg_markup("", 'width="20000" height="20000"'),
    "well-formed": b'<svg xmlns="http://www.w3.org/2000/svg"><path d="M0',
    "not an SVG": b"<html/>",
    "10 MB": gzip.compress(svg_markup(" " * 30_000_000)),
    "100,000 elements": doubling(30),
    "refers to itself": svg_markup('<g id="a"><use href="#a"/></g>'),
    "amplification": f'<!DOCTYPE svg [<!ENTITY a0 "ha">{LAUGHS}]>'.encode() + svg_markup("<text>&a10;</text>"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, cause):
    with pytest.raises(LimnerError, match=f"^input.png: .*{cause}"):
        read(tmp_path, REFUSED[cause])


def test_an_svg_cannot_reach_other_files(tmp_path):
    RGB.save(secret := tmp_path / "secret.png")
    linked = svg_markup(f'<image xlink:href="{secret}" width="100" height="100"/>')
    nested = f'<image href="data:image/svg+xml;base64,{base64.b64encode(linked).decode()}" width="9" height="9"/>'
    filtered = f'<filter id="f"><feImage href="{secret}"/></filter><rect width="9" height="9" filter="url(#f)"/>'
    for content in (linked, svg_markup(nested), svg_markup(filtered)):
        with pytest.raises(LimnerError, match="outside itself"):
            read(tmp_path, content)
    (tmp_path / "words").write_text("classified")
    entity = f'<!DOCTYPE svg [<!ENTITY x SYSTEM "{tmp_path}/words">]>'.encode() + svg_markup("<text>&x;</text>")
    with pytest.raises(LimnerError, match="well-formed"):
        read(tmp_path, entity)

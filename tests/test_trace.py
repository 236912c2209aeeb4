import io

import numpy as np
import pytest
import vtracer
from helpers import decoded, drawn, example, picture_of, result_of, svg_picture
from lxml import etree

from core.edit.spec import TraceOptions
from core.edit.trace import trace
from core.media.picture import Picture
from core.media.pixels import psnr

LOGO = (
    '<circle cx="60" cy="60" r="45" fill="#d33"/><rect x="80" y="70" width="90" height="60" fill="#fc3"/>'
    '<circle cx="150" cy="35" r="22" fill="#06c" fill-opacity=".5"/>'
)


def traced(picture, **options):
    return result_of(trace(picture, TraceOptions(**options)))


def test_it_beats_vtracer_by_4_db_with_no_more_paths_or_bytes():
    picture = example("coffee.jpg", (300, 200))
    picture.source.save(png := io.BytesIO(), "PNG")
    theirs = vtracer.convert_raw_image_to_svg(png.getvalue(), "png").encode()
    ours = traced(picture, paths=theirs.count(b"<path")).encoders["svg"]()
    assert ours.count(b"<path") <= theirs.count(b"<path")
    assert len(ours) < len(theirs) / 3
    assert psnr(drawn(ours), picture.floats()) > psnr(drawn(theirs), picture.floats()) + 4


def test_a_portrait_has_one_named_group_a_round_and_no_gaps():
    svg = traced(example("astronaut.jpg")).encoders["svg"]()
    assert [group.get("id") for group in etree.fromstring(svg).iter("{*}g")] == ["coarse", "fine", "face-1"]
    assert drawn(svg)[..., 3].min() == 1


@pytest.mark.parametrize("paths", [1, 2, 7, 150])
@pytest.mark.parametrize("name", ["photo", "logo", "svg"])
def test_paths_is_a_cap(name, paths):
    logo = svg_picture(LOGO, 'width="200" height="150"')
    picture = {"photo": example("astronaut.jpg", (200, 200)), "logo": picture_of(logo.pixels()), "svg": logo}[name]
    assert traced(picture, paths=paths).encoders["svg"]().count(b"<path") <= paths


def test_flat_art_gets_few_paths_and_keeps_its_transparency():
    picture = picture_of(svg_picture(LOGO, 'width="200" height="150"').pixels())
    result = traced(picture)
    pixels = decoded(result.encoders["png"]())
    assert result.encoders["svg"]().count(b"<path") <= 8
    assert [pixels[y, x, 3] for x, y in ((5, 140), (150, 35), (60, 60))] == pytest.approx([0, 128, 255], abs=3)
    assert psnr(drawn(result.encoders["svg"]()), picture.floats()) > 38


def test_jpeg_ringing_is_not_traced():
    paper = svg_picture(f'<rect width="200" height="150" fill="#fff"/>{LOGO}', 'width="200" height="150"')
    picture_of(paper.pixels()).source.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    assert traced(picture_of(decoded(jpeg.getvalue()))).encoders["svg"]().count(b"<path") < 20


def test_faint_lines_in_a_busy_picture_are_not_taken_for_ringing():
    panes = "".join(
        f'<rect x="{x}" y="{y}" width="14" height="14" fill="#ffc"/>'
        f'<path d="M{x + 7} {y}v14" stroke="#eea" stroke-width="2"/>'
        for x in range(3, 190, 18)
        for y in range(3, 140, 18)
    )
    house = svg_picture(f'<rect width="200" height="150" fill="#324"/>{panes}', 'width="200" height="150"')
    picture_of(house.pixels()).source.convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    drawing = decoded(traced(picture_of(decoded(jpeg.getvalue()))).encoders["png"]()).astype(int)
    bars, glass = drawing[10::18, 10::18, 2], drawing[10::18, 6::18, 2]
    assert (glass[:8, :11] - bars[:8, :11] > 8).mean() > 0.9


@pytest.mark.parametrize("size", [(1, 1), (2, 300), (3000, 1), (1500, 1100)])
@pytest.mark.parametrize("colour", [(30, 90, 200, 255), (0, 0, 0, 0)])
def test_plain_pictures_of_any_size_come_back_as_they_are(size, colour):
    pixels = np.full((size[1], size[0], 4), colour)
    assert np.abs(decoded(traced(picture_of(pixels)).encoders["png"]()) - pixels).max() <= 1


def test_the_pdf_is_made_of_vectors():
    pdf = traced(Picture("logo.svg", svg_picture(LOGO).source)).encoders["pdf"]()
    assert pdf.startswith(b"%PDF")
    assert b"/Image" not in pdf

import json
import re

import numpy as np
import pytest
from helpers import EXAMPLES, decoded, drawn
from playwright.sync_api import expect

from benchmarks.studio import browsing

expect.set_options(timeout=120_000)


@pytest.fixture
def page(server):
    with browsing(server) as page:
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith((server, "data:", "blob:")) or problems.append(sent.url))
        page.reload()
        expect(button(page, "Edit")).to_be_visible()
        yield page
    assert not problems


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def upload(page, file):
    page.locator(".limner-file:visible input[type=file]").set_input_files(file)


def drag(page, *points):
    expect(page.locator(".limner-stage:visible img")).to_be_visible()
    frame = page.locator(".limner-stage:visible").bounding_box()
    for index, (x, y) in enumerate(points):
        page.mouse.move(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"], steps=3)
        if index == 0:
            page.mouse.down()
    page.mouse.up()


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def test_an_edit_with_a_drawn_region_and_mask_is_stopped_and_downloaded(page):
    upload(page, EXAMPLES / "astronaut.jpg")
    expect(page.locator(".limner-stage:visible img")).to_be_visible()
    button(page, "Just trace").click()
    plain = drawn(download(page, "SVG")[1])
    button(page, "Add region").click()
    drag(page, (0.25, 0.02), (0.65, 0.45))
    page.get_by_label("Prompt of region 1").fill("zombie")
    button(page, "Paint a mask").click()
    drag(page, (0.4, 0.18), (0.48, 0.18), (0.48, 0.28), (0.4, 0.28))
    button(page, "Edit").click()
    expect(page.get_by_text("s left")).to_be_visible()
    live = page.locator(".limner-live:visible img")
    expect(live).not_to_have_attribute("src", live.get_attribute("src"))
    button(page, "Stop and keep").click()
    expect(page.get_by_text("Stopped early")).to_be_visible()
    name, svg = download(page, "SVG")
    change = np.abs(drawn(svg) - plain).max(-1)
    assert name == "astronaut-edit.svg"
    assert change[90:145, 205:245].mean() > 0.01
    assert not change[220:].any()
    assert download(page, "PDF")[1].startswith(b"%PDF")
    assert download(page, "Time-lapse")[1][8:12] == b"WEBP"
    expect(page.locator(".limner-compare:visible img")).to_have_count(2)


def test_a_paint_example_runs_in_one_click(page):
    page.get_by_role("tab", name="Paint").click()
    page.locator(".limner-examples:visible").get_by_text("Watercolour").click()
    name, content = download(page, "JSON")
    painting = json.loads(content)
    assert (name, painting["brush"], len(painting["strokes"])) == ("coffee-paint.json", "watercolour", 1500)


def test_a_pattern_is_solved_and_one_motif_is_swapped_everywhere(page):
    page.get_by_role("tab", name="Pattern").click()
    page.locator(".limner-examples:visible").get_by_text("Medallion").click()
    expect(page.get_by_text("37 copies of 5 motifs")).to_be_visible()
    page.locator(".limner-motifs").get_by_text("lotus-petal-rose").click()
    expect(page.get_by_label("Motif to change")).to_have_value("lotus-petal-rose")
    page.get_by_label("New motif").click()
    page.get_by_role("option", name="jewel-azurite", exact=True).click()
    button(page, "Swap").click()
    expect(page.locator(".limner-motifs").get_by_text("jewel-azurite")).to_be_visible()
    svg = download(page, "SVG")[1]
    assert (svg.count(b'href="#jewel-azurite"'), svg.count(b"lotus-petal")) == (8, 0)


def test_errors_show_as_text_and_keep_what_was_entered(page, tmp_path):
    page.get_by_label("Turn it into").fill("an owl")
    button(page, "Edit").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose a picture")
    (tmp_path / "notes.png").write_text("hello")
    upload(page, tmp_path / "notes.png")
    expect(page.get_by_role("alert")).to_contain_text("notes.png: this is not a picture")
    expect(page.get_by_label("Turn it into")).to_have_value("an owl")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    expect(page.locator(".limner-file:visible")).to_have_count(1)


def finished(page, summary):
    expect(page.locator(".limner-done:visible")).to_contain_text(summary)
    expect(button(page, "→ Manga")).to_be_visible()


def test_an_uploaded_page_is_toned_then_coloured_from_a_scribble(page):
    open_tab(page, "Manga")
    upload(page, EXAMPLES / "comic.png")
    expect(page.locator(".limner-stage:visible img")).to_be_visible()
    button(page, "Make the page").click()
    name, toned = download(page, "PNG")
    assert (name, set(np.unique(decoded(toned)))) == ("comic-screen.png", {0, 255})
    button(page, "→ Manga").click()
    expect(page.locator(".limner-file:visible")).to_contain_text("comic-screen")
    page.get_by_text("Add colour", exact=True).click()
    button(page, "Scribble a colour").click()
    drag(page, (0.4, 0.06), (0.45, 0.07))
    button(page, "Make the page").click()
    finished(page, "areas coloured")
    assert download(page, "Layers (ORA)")[1][30:54] == b"mimetypeimage/openraster"
    assert np.median(decoded(download(page, "PNG")[1])[60:80, 700:740, :3], (0, 1)) == pytest.approx(
        (226, 85, 61), abs=25
    )
    expect(page.get_by_text("Tone map")).to_be_visible()


def test_a_garment_is_sewn_after_each_stroke_and_takes_a_pattern_as_its_fabric(page):
    open_tab(page, "Garment")
    drag(page, (0.35, 0.2), (0.65, 0.2), (0.8, 0.85), (0.2, 0.85), (0.35, 0.2))
    finished(page, "seed 0")
    page.locator(".limner-examples:visible").get_by_text("Seed 3").click()
    finished(page, "seed 3")
    name, plain = download(page, "PNG")
    assert name == "sketch-garment.png"
    assert decoded(plain)[400, 360, :3].min() < 200 < decoded(plain)[100, 100].min()
    open_tab(page, "Pattern")
    upload(page, EXAMPLES / "tiles.png")
    expect(page.locator(".limner-stage:visible img")).to_be_visible()
    button(page, "Find the motifs").click()
    finished(page, "lattice")
    assert b"<pattern" in download(page, "SVG")[1]
    button(page, "→ Fabric").click()
    expect(page.locator(".limner-fabric")).to_contain_text(re.compile(r"tiles-pattern\s*\.svg"))
    expect(page.locator(".limner-done:visible")).to_contain_text("seed 3")
    finished(page, "seed 3")
    assert decoded(download(page, "PNG")[1])[300:500, 300:420, 0].std() > 2 * decoded(plain)[300:500, 300:420, 0].std()


def test_a_painting_goes_on_to_the_vector_edit_as_its_strokes(page):
    open_tab(page, "Paint")
    upload(page, EXAMPLES / "rocket.jpg")
    expect(page.locator(".limner-stage:visible img")).to_be_visible()
    page.get_by_role("radio", name="Flat").check()
    button(page, "Paint").click()
    finished(page, "3,000 strokes")
    painting = drawn(download(page, "SVG")[1])
    button(page, "→ Vector edit").click()
    expect(page.locator(".limner-file:visible")).to_contain_text("rocket-paint")
    button(page, "Just trace").click()
    finished(page, "3,001 paths")
    assert np.abs(drawn(download(page, "SVG")[1]) - painting).mean() < 0.004


def test_no_tab_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    for name in ("Pattern", "Paint", "Manga", "Garment", "Vector edit"):
        open_tab(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

import contextlib
import json
import os
import re
import time

import numpy as np
import pytest
from gradio_client import Client, handle_file
from helpers import EXAMPLES, decoded, drawn, example, svg_markup
from PIL import Image
from playwright.sync_api import expect

import limner
from benchmarks.studio import serving, studio_in

expect.set_options(timeout=40_000)
chromium_only = pytest.mark.skipif(os.environ.get("LIMNER_BROWSER") == "firefox", reason="needs Chromium's protocol")
TEE = (0.35, 0.2), (0.65, 0.2), (0.8, 0.85), (0.2, 0.85), (0.35, 0.2)


@contextlib.contextmanager
def visiting(browser, url, **settings):
    page, problems = studio_in(browser, url, **settings), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or problems.append(sent.url))
    try:
        yield page
    finally:
        page.context.close()
    assert not problems


@pytest.fixture
def page(browser, server):
    with visiting(browser, server) as page:
        yield page


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Of the sizes that artists have."""
    folder = tmp_path_factory.mktemp("files")
    example("comic.png", (1414, 2000)).source.save(folder / "art.png")
    limner.screen(folder / "art.png", tones="dots").save(folder / "page.png")
    example("shirt.png", (2400, 3200)).source.save(folder / "sketch.png")
    example("cat.jpg", (160, 120)).source.save(folder / "small.png")
    return folder


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def open_tab(page, name, file=None):
    page.get_by_role("tab", name=name).click()
    if file:
        upload(page, file)


def upload(page, file):
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.locator(".form .file").first).to_contain_text(file.name)


def place(page, x, y):
    frame = page.locator(".picture").bounding_box()
    return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]


def drag(page, *points, **how):
    page.mouse.move(*place(page, *points[0]))
    page.mouse.down(**how)
    for point in [place(page, *point) for point in points[1:]]:
        page.mouse.move(*point, steps=3)
    page.mouse.up(**how)


def finished(page, summary=""):
    expect(page.locator(".status[data-status=done]")).to_contain_text(summary)


def press_and_wait(page, summary=""):
    page.locator(".status .primary").click()
    finished(page, summary)


def download(page, name):
    with page.expect_download() as started:
        button(page, name).click()
    return started.value.suggested_filename, started.value.path().read_bytes()


def saved_work(page, tab):
    """As the browser's storage holds it."""
    script = """async () => {
      const request = indexedDB.open("keyval-store");
      const opened = await new Promise((done) => (request.onsuccess = () => done(request.result)));
      const asked = opened.transaction("keyval").objectStore("keyval").get(`visit:${sessionStorage.limnerVisit}`);
      return new Promise((done) => (asked.onsuccess = () => done(asked.result)));
    }"""
    return page.evaluate(script)["tabs"][tab]["work"]


def test_a_traces_inks_are_changed_merged_and_dropped(page):
    open_tab(page, "Trace")
    button(page, "Logo").click()
    finished(page, "4 inks")
    button(page, "Ink #1d3557").click()
    page.get_by_label("The ink's colour").fill("#008080")
    page.get_by_label("The ink's colour").press("Enter")
    button(page, "Ink #008080").wait_for()
    button(page, "Merge into #f4b942").click()
    finished(page, "3 inks")
    button(page, "Ink #ffffff").click()
    button(page, "Drop").click()
    finished(page, "2 inks")
    button(page, "Outlines").click()
    expect(page.get_by_alt_text("Outlines")).to_be_visible()
    assert download(page, "SVG")[1].count(b"<g id=") == 2
    assert b"ink-f4b942" in download(page, "DXF")[1]
    button(page, "Restore").click()
    finished(page, "4 inks")


def test_an_edit_is_drawn_stopped_kept_and_started_again(page):
    open_tab(page, "Vector edit", EXAMPLES / "astronaut.jpg")
    button(page, "Add region").click()
    drag(page, (0.25, 0.02), (0.65, 0.45))
    page.get_by_label("Prompt of region 1").fill("zombie")
    button(page, "Paint a mask").click()
    drag(page, (0.8, 0.9), (0.9, 0.9))
    button(page, "Edit").click()
    expect(page.get_by_role("alert")).to_contain_text("Add region: number 1 lies outside the mask")
    button(page, "Undo").click()
    drag(page, (0.4, 0.18), (0.48, 0.18), (0.48, 0.28), (0.4, 0.28))
    # Enter and a click are one run.
    page.get_by_label("Prompt of region 1").press("Enter")
    button(page, "Edit").click()
    page.wait_for_function("document.querySelector('.limner progress')?.value > 0.12", timeout=200_000)
    expect(page.get_by_text("s left")).to_be_visible()
    button(page, "Stop and keep").click()
    finished(page, "Stopped early")
    name, svg = download(page, "SVG")
    change = np.abs(drawn(svg) - drawn(limner.trace(EXAMPLES / "astronaut.jpg").encode("svg"))).max(-1)
    assert (name, change[90:145, 205:245].mean() > 0.01, change[220:].any()) == ("astronaut-edit.svg", True, False)
    assert download(page, "PDF")[1].startswith(b"%PDF")
    assert download(page, "Time-lapse")[1][8:12] == b"WEBP"
    # A stop before there is anything to keep leaves the earlier result.
    button(page, "Edit").click()
    button(page, "Stop").click()
    finished(page, "Stopped.")
    assert download(page, "SVG")[1] == svg


def test_colourways_are_chosen_steered_and_taken_further_and_a_click_selects(page):
    open_tab(page, "Vector edit")
    button(page, "Colourways").click()
    finished(page, "colourway 1 of 4")
    first = drawn(download(page, "SVG")[1])
    button(page, "Colourway 3").click()
    finished(page, "colourway 3 of 4")
    assert np.abs(drawn(download(page, "SVG")[1]) - first).max() > 0.1
    page.get_by_label("Amount of change in colours").fill("0")
    expect(page.get_by_role("group", name="Steer the result")).to_contain_text(re.compile(r"\D0%"))
    plain = drawn(limner.trace(EXAMPLES / "logo.jpg").encode("svg"))
    assert np.abs(drawn(download(page, "SVG")[1]) - plain).mean() < 1e-3
    button(page, "Select").click()
    page.mouse.click(*place(page, 0.5, 0.5))
    expect(page.get_by_text("Selecting")).to_have_count(0)
    button(page, "Go further").click()
    expect(page.locator(".form .file").first).to_contain_text("logo-edit.svg")
    finished(page, "colourway 1 of 4")
    change = np.abs(drawn(download(page, "SVG")[1]) - plain).max(-1)
    assert (change[len(change) // 2, len(change) // 2] > 0.05, change[2 * len(change) // 3 :].max() < 0.1) == (
        True,
        True,
    )


def test_thirty_quick_runs_each_offer_their_own_result(page, files):
    open_tab(page, "Paint", files / "small.png")
    page.get_by_text("More options").click()
    for strokes in range(1, 31):
        page.get_by_label("Strokes", exact=True).fill(str(strokes))
        button(page, "Paint").click()
        if strokes % 3 == 1:
            finished(page, f"{strokes} stroke{'s' * (strokes > 1)} ·")
            assert len(json.loads(download(page, "JSON")[1])["strokes"]) == strokes
    finished(page, "30 strokes")
    page.get_by_role("button", name=re.compile(r"^Result \d+: 25 strokes")).click()
    expect(page.get_by_label("Strokes", exact=True)).to_have_value("25")
    assert len(json.loads(download(page, "JSON")[1])["strokes"]) == 25
    button(page, "With previous").click()
    expect(page.get_by_alt_text("Previous result")).to_be_visible()


def test_every_onward_button_sends_the_result_on_screen(page):
    open_tab(page, "Paint", EXAMPLES / "cat.jpg")
    page.get_by_text("More options").click()
    page.get_by_label("Strokes", exact=True).fill("60")
    press_and_wait(page, "60 strokes")
    for target, kind in (
        ("Vector edit", "svg"),
        ("Pattern", "svg"),
        ("Manga", "png"),
        ("Fabric", "png"),
        ("Trace", "svg"),
    ):
        open_tab(page, "Paint")
        button(page, f"→ {target}").click()
        expect(page.locator(".form")).to_contain_text(f"cat-paint.{kind}")
        expect(page.get_by_role("alert")).to_have_count(0)
    press_and_wait(page, "1 path and 60 copies")
    button(page, "→ Paint").click()
    expect(page.locator(".form")).to_contain_text("cat-paint-trace.svg")
    expect(button(page, "PNG")).to_have_count(0)


def test_a_patterns_changes_follow_the_chosen_motif_and_can_be_undone(page, tmp_path):
    open_tab(page, "Pattern")
    button(page, "Medallion").click()
    finished(page, "37 copies of 5 motifs")
    (own := tmp_path / "dot.svg").write_bytes(svg_markup('<circle cx="50" cy="50" r="40" fill="#0000ff"/>'))
    page.get_by_label("Your own motifs").set_input_files(own)
    page.get_by_title("lotus-petal-rose").first.click()
    page.get_by_text("Swap it for").click()
    page.get_by_role("group", name="New motif").get_by_title("dot", exact=True).click()
    expect(page.get_by_title("× dot")).to_have_attribute("aria-pressed", "true")  # noqa: RUF001
    swapped = download(page, "SVG")[1]
    assert (swapped.count(b'href="#dot"'), swapped.count(b"lotus-petal"), swapped.count(b"#0000ff")) == (8, 0, 1)
    button(page, "Recolour").click()
    expect(page.get_by_role("button", name=re.compile("^Result 3"))).to_be_visible()
    assert b"#0000ff" not in download(page, "SVG")[1]
    page.keyboard.press("Control+z")
    assert download(page, "SVG")[1] == swapped
    upload(page, EXAMPLES / "tiles.png")
    expect(page.get_by_text("Motif to change")).to_have_count(0)
    expect(page.get_by_alt_text("Result", exact=True)).to_have_count(0)


def test_a_tiles_corners_are_dragged_its_inks_changed_and_it_becomes_a_fabric(page):
    open_tab(page, "Pattern", EXAMPLES / "tiles.png")
    press_and_wait(page, "A repeat of")
    button(page, "Set the tile").click()
    expect(page.locator(".corners circle")).to_have_count(4)
    drag(page, (0.02, 0.02), (0.3, 0.3))
    drag(page, (0.3, 0.3), (0.31, 0.32))
    corners = np.reshape(
        [float(n) for n in saved_work(page, "pattern")["values"]["pattern"]["tile"].split(",")], (4, 2)
    )
    assert corners[2] / example("tiles.png").size == pytest.approx((0.31, 0.32), abs=0.01)
    button(page, "Clear").click()
    press_and_wait(page, "A repeat of")
    page.get_by_role("button", name=re.compile("^Ink #")).first.click()
    page.get_by_label("The ink's colour").fill("#123456")
    page.keyboard.press("Tab")
    expect(button(page, "Ink #123456")).to_be_visible()
    assert b"#123456" in download(page, "SVG")[1]
    button(page, "→ Fabric").click()
    expect(page.locator(".form")).to_contain_text("tile.png")


def test_a_page_is_toned_then_coloured_from_a_scribble_made_while_zoomed_in(page, files):
    open_tab(page, "Manga", files / "art.png")
    page.get_by_text("More options").click()
    expect(page.get_by_label("Angle of the tone")).to_be_disabled()
    press_and_wait(page, "1,414 x 2,000 px")
    name, toned = download(page, "PNG")
    assert (name, set(np.unique(decoded(toned)))) == ("art-screen.png", {0, 255})
    button(page, "→ Manga").click()
    expect(page.locator(".form")).to_contain_text("art-screen.png")
    page.get_by_label("Add colour").check()
    finished(page, "areas coloured")
    page.mouse.move(*place(page, 0.42, 0.065))
    page.mouse.wheel(0, -900)
    expect(page.get_by_label("Fit")).to_have_text(re.compile(r"\d{3}%"))
    page.wait_for_function("document.querySelector('.picture img').naturalWidth === 1414")
    button(page, "Scribble a colour").click()
    drag(page, (0.4, 0.06), (0.45, 0.07))
    (stroke,) = saved_work(page, "screen")["strokes"]
    assert (stroke["points"][0], stroke["width"] < 9) == (pytest.approx((566, 120), abs=2), True)
    expect(page.get_by_role("button", name=re.compile("^Result 3"))).to_be_visible(timeout=60_000)
    finished(page, "areas coloured")
    assert download(page, "Layers (ORA)")[1][30:54] == b"mimetypeimage/openraster"
    assert np.median(decoded(download(page, "PNG")[1])[125:165, 600:640, :3], (0, 1)) == pytest.approx(
        (226, 85, 61), abs=25
    )
    button(page, "Eyedropper").click()
    page.get_by_label("Fit").click()
    page.mouse.click(*place(page, 0.004, 0.5))
    expect(page.get_by_label("Colour of the scribble")).to_have_value("#ffffff")
    expect(page.get_by_label("Recent colour #e2553d")).to_be_visible()
    # Clear leaves another mode's marks.
    page.get_by_label("Change tone").check()
    button(page, "Mark an area").click()
    drag(page, (0.4, 0.06), (0.45, 0.07))
    button(page, "Clear").click()
    assert saved_work(page, "screen")["strokes"] == [stroke]


def test_a_shrunk_page_shows_no_moire_and_errors_use_the_pages_words(page, tmp_path):
    limner.screen(np.full((2000, 1414), 150, np.uint8), tones="dots").save(file := tmp_path / "even.png")
    open_tab(page, "Manga", file)
    for _ in range(4):
        time.sleep(0.6)
        x, y = place(page, 0.5, 0.5)
        shown = decoded(page.screenshot(clip={"x": x - 120, "y": y - 120, "width": 240, "height": 240}))[..., 0]
        # Moire is coarse, and the dots themselves are not.
        assert np.asarray(Image.fromarray(shown).resize((20, 20), Image.Resampling.LANCZOS)).std() < 1.5
        page.get_by_label("Zoom in").click()
    page.get_by_label("Change tone").check()
    button(page, "Mark an area").click()
    drag(page, (0.5, 0.5), (0.52, 0.52))
    button(page, "Make the page").click()
    expect(page.get_by_role("alert")).to_contain_text("New tone: a mask needs a kind of tone")
    page.get_by_label("Even grey").check()
    expect(button(page, "Mark an area")).to_be_disabled()
    (tmp_path / "notes.png").write_text("hello")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "notes.png")
    expect(page.get_by_role("alert")).to_contain_text("notes.png: this is not a picture")
    expect(page.locator(".form")).to_contain_text("even.png")


def test_a_garment_follows_every_change_at_the_sketchs_full_size(page, files):
    open_tab(page, "Garment", files / "sketch.png")
    finished(page, "2,400 x 3,200 px")
    drag(page, (0.45, 0.5), (0.55, 0.5))
    expect(page.get_by_role("button", name=re.compile("^Result 2"))).to_be_visible()
    assert decoded(download(page, "PNG")[1]).shape[:2] == (3200, 2400)
    page.get_by_label("Remove the picture").click()
    drag(page, (0.3, 0.3), (0.4, 0.3))
    expect(page.locator(".status")).to_contain_text("draw")
    expect(page.get_by_role("alert")).to_have_count(0)
    page.keyboard.press("Control+z")
    drag(page, (0.1, 0.1), (0.12, 0.1), button="right")
    page.get_by_label("Fit").click()
    drag(page, *TEE)
    finished(page, "720 x 720 px · 1 panel · seed 0")
    assert len(saved_work(page, "garment")["strokes"]) == 1
    button(page, "Seed 3").click()
    page.get_by_label("Colour", exact=True).fill("#aa2222")
    finished(page, "seed 3")
    page.get_by_label("Colour", exact=True).press("Tab")
    page.get_by_text("More options").click()
    page.get_by_label("2,048").check()
    finished(page, "2,048 x 2,048 px · 1 panel · seed 3")
    name, photo = download(page, "PNG")
    assert (name, decoded(photo).shape[0]) == ("sketch-garment.png", 2048)
    assert np.median(decoded(photo)[900:1500, 800:1200, :3], (0, 1)) == pytest.approx((170, 34, 34), abs=15)
    button(page, "Add a colourway").click()
    finished(page, "4,096 x 2,048 px")


def test_nothing_is_lost_by_a_reload_a_cut_connection_or_a_restart(browser, tmp_path):
    with (
        contextlib.ExitStack() as first_server,
        visiting(browser, url := first_server.enter_context(serving(tmp_path))) as page,
    ):
        open_tab(page, "Garment")
        drag(page, *TEE)
        page.get_by_label("Fabric or print").set_input_files(EXAMPLES / "tiles.png")
        expect(page.locator(".form")).to_contain_text("tiles.png")
        finished(page)
        photo = download(page, "PNG")[1]
        page.reload()
        finished(page, "seed 0")
        first_server.close()
        drag(page, (0.4, 0.5), (0.6, 0.5))
        expect(page.locator(".status")).to_contain_text("No connection")
        with serving(tmp_path, port=int(url.rpartition(":")[2])):
            finished(page)
            assert download(page, "PNG")[1] != photo
            page.keyboard.press("Control+z")
            assert download(page, "PNG")[1] == photo
            (project := tmp_path / "work.limner").write_bytes(download(page, "Save project")[1])
            assert limner.garment(project).encode("png") == photo
            with visiting(browser, url) as other:
                other.get_by_label("Open a project").set_input_files(project)
                finished(other, "seed 0")
                assert saved_work(other, "garment")["strokes"] == saved_work(page, "garment")["strokes"]
                button(other, "Sew it").click()
                expect(other.get_by_role("button", name=re.compile("^Result 2"))).to_be_visible()
                assert download(other, "PNG")[1] == photo


@chromium_only
def test_a_slow_connection_that_loses_answers_still_ends_with_the_result(page):
    session, answers = page.context.new_cdp_session(page), []
    conditions = {"offline": False, "latency": 300, "downloadThroughput": 1e6, "uploadThroughput": 3e5}
    session.send("Network.emulateNetworkConditions", conditions)

    def lose_some(route):
        answer = route.fetch()
        answers.append(answer)
        route.abort() if len(answers) % 3 == 1 else route.fulfill(response=answer)

    page.route("**/component_server*/**", lose_some)
    page.route("**/component_server", lose_some)
    open_tab(page, "Paint")
    button(page, "Flat").last.click()
    finished(page, "800 strokes")
    assert len(json.loads(download(page, "JSON")[1])["strokes"]) == 800
    assert len(answers) > 3


def test_a_waiting_visitor_sees_their_place_and_can_cancel(page, server):
    ahead = Client(server, verbose=False).submit(
        handle_file(EXAMPLES / "horse.png"), "owl", quality="paper", api_name="/edit"
    )
    while not ahead.outputs():
        time.sleep(0.1)
    button(page, "Zombie").click()
    expect(page.locator(".status")).to_contain_text("number 1 in the queue")
    page.reload()
    expect(page.locator(".status")).to_contain_text("number 1 in the queue")
    button(page, "Stop").click()
    ahead.cancel()
    expect(page.locator(".status[data-status=idle]")).to_contain_text("Stopped.")


def test_a_picture_is_pasted_or_dropped_anywhere_and_an_svg_result_stays_sharp(page):
    open_tab(page, "Trace")
    script = """([bytes, name, type]) => {
      const files = [new File([new Uint8Array(bytes)], name)];
      const held = { clipboardData: { files }, dataTransfer: { files } };
      document.body.dispatchEvent(Object.assign(new Event(type, { bubbles: true }), held));
    }"""
    for kind in ("paste", "drop"):
        page.evaluate(script, [list((EXAMPLES / "horse.png").read_bytes()), f"{kind}.png", kind])
        expect(page.locator(".form")).to_contain_text(f"{kind}.png")
    press_and_wait(page, "path")
    page.get_by_role("application").focus()
    for key in "+++":
        page.keyboard.press(key)
    kind = "async () => (await (await fetch(document.querySelector('.picture img').src)).blob()).type"
    deadline = time.monotonic() + 20
    while page.evaluate(kind) != "image/svg+xml":
        assert time.monotonic() < deadline


@chromium_only
def test_on_a_phone_all_that_a_press_causes_is_in_view_and_two_fingers_do_not_draw(browser, server):
    with visiting(browser, server, viewport={"width": 390, "height": 720}, has_touch=True, is_mobile=True) as page:
        for tab in page.get_by_role("tab").all():
            tab.click()
            assert page.evaluate("document.documentElement.scrollWidth") <= 390
            page.locator(".status .primary").click()
            for part in (page.get_by_role("alert"), page.get_by_role("application")):
                expect(part).to_be_in_viewport(ratio=1)
        session, (x, y) = page.context.new_cdp_session(page), place(page, 0.5, 0.5)
        width = page.locator(".picture").bounding_box()["width"]
        for kind, reaches in (("Start", [-20]), ("Start", [-20, 20]), ("Move", [-60, 60]), ("End", [])):
            points = [{"x": x + reach, "y": y, "id": n} for n, reach in enumerate(reaches)]
            session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        expect(page.locator(".picture")).not_to_have_css("width", f"{width}px")
        assert page.locator(".picture").bounding_box()["width"] > 2 * width
        expect(button(page, "Undo")).to_be_disabled()
        page.get_by_label("Fit").click()
        drag(page, *TEE)
        finished(page)
        expect(page.get_by_alt_text("Result", exact=True)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_enough_contrast_and_every_control_a_name(browser, server, scheme):
    script = """() => {
      const light = (colour) => {
        const linear = (v) => (v < 10.3 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
        const [r, g, b] = colour.match(/[\\d.]+/g).map(linear);
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
      };
      const ground = (node) => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour.endsWith(", 0)") ? ground(node.parentElement) : colour;
      };
      const ratio = (node) => light(getComputedStyle(node).color) / light(ground(node));
      const nodes = [...document.querySelectorAll(".limner *")];
      const faint = nodes.filter((node) => [...node.childNodes].some((text) => text.nodeType === 3 && text.data.trim()))
        .filter((node) => Math.max(ratio(node), 1 / ratio(node)) < 4.5);
      const nameless = nodes.filter((node) => node.matches("input, button"))
        .filter((node) => !(node.ariaLabel || node.labels.length || node.textContent));
      return [...faint, ...nameless].map((node) => node.outerHTML);
    }"""
    with visiting(browser, f"{server}", color_scheme=scheme) as page:
        for tab in page.get_by_role("tab").all():
            tab.press("Enter")
            page.locator(".status .primary").press("Enter")
            expect(page.get_by_role("alert")).to_be_visible()
            assert page.evaluate(script) == []

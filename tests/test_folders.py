import io
import os
import signal
import subprocess
import threading
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import decoded, run
from lxml import etree
from PIL import Image

from apps.commands.work import Worker
from benchmarks.studio import LIMNER
from core.errors import LimnerError
from core.media import limits


def picture(width, form="PNG"):
    buffer = io.BytesIO()
    Image.new("RGB", (width, 40), (200, 120, 90)).save(buffer, form)
    return buffer.getvalue()


def book(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def widths(folder):
    return {file.name: Image.open(file).width for file in folder.glob("[!.]*")}


@pytest.fixture
def art(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "art").mkdir()
    for name, content in {"a.png": picture(41), "a.jpg": picture(42, "JPEG"), "b.png": picture(43)}.items():
        (folder / name).write_bytes(content)
    return folder


def test_a_bad_file_is_listed_last_and_the_rest_are_kept_apart(art):
    (art / "aa.png").write_text("hello")
    done = run("screen art --out-dir out")
    assert done.exit_code == 2
    assert done.output.splitlines()[-1].startswith("limner: aa.png: this is not a picture")
    assert widths(art.parent / "out") == {"a-png.png": 41, "a-jpg.png": 42, "b.png": 43}


def test_files_are_made_side_by_side_and_written_in_order(art, monkeypatch):
    together, original = threading.Barrier(2, timeout=20), Worker.run
    monkeypatch.setattr("apps.commands.work.budget", lambda: 2)
    monkeypatch.setattr(Worker, "run", lambda *given: (together.wait(), original(*given))[1])
    Path("pair").mkdir()
    for name, width in (("a", 400), ("b", 30)):
        Path(f"pair/{name}.png").write_bytes(picture(width))
    assert [line[:9] for line in run("screen pair --out-dir out").stdout.splitlines()] == ["out/a.png", "out/b.png"]
    assert "2 of 2 pages" in run("screen pair -o pair.cbz").stdout


def test_a_second_run_does_only_what_changed(art):
    run("screen art --out-dir out --format png --format tiff")
    (art / "b.png").write_bytes(picture(50))
    (art / "b.jpg").write_bytes(picture(51, "JPEG"))
    (art.parent / "out/a-jpg.tiff").unlink()
    assert run("screen art --out-dir out --format png --format tiff").stdout.count("already done") == 1
    assert widths(art.parent / "out").items() >= {"b.png": 50, "b-jpg.tiff": 51, "a-jpg.tiff": 42}.items()
    assert "already done" not in run("screen art --out-dir out --tones sand").stdout


def test_neither_an_input_nor_a_strangers_file_is_overwritten(art):
    (art / "b-screen.png").write_bytes(picture(60))
    before = {file: file.read_bytes() for file in art.iterdir()}
    for _ in range(2):
        assert run("screen art/a.png art/b.png --out-dir art").exit_code == 0
    assert all(file.read_bytes() == content for file, content in before.items())
    assert set(widths(art)) - {file.name for file in before} == {"a-screen.png", "b-screen-2.png"}


def test_neither_another_tools_result_nor_an_edited_one_is_overwritten(art):
    out = art.parent / "out"
    run("screen art/b.png --out-dir out")
    run("paint art/b.png --strokes 5 --out-dir out")
    (out / "b.png").write_bytes(picture(70))
    assert "already done" in run("screen art/b.png --out-dir out").stdout
    run("screen art/b.png --tones sand --out-dir out")
    assert widths(out) == {"b.png": 70, "b-paint.png": 43, "b-screen.png": 43}


def test_a_killed_run_leaves_whole_files_and_is_resumed(art):
    for number in range(8):
        Image.effect_noise((1500, 1500), 60).save(art / f"page-{number}.png")
    out = art.parent / "out"
    with subprocess.Popen([LIMNER, "screen", "art", "--out-dir", "out"], stdout=subprocess.DEVNULL) as process:
        while not (out / "page-1.png").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGKILL)
    assert all(decoded(file.read_bytes()).size for file in out.glob("*.png"))
    assert 4 <= run("screen art --out-dir out").stdout.count("already done") < 11
    assert len(widths(out)) == 11


def test_a_book_keeps_its_order_its_other_files_and_a_page_that_fails(art):
    pages = {"ch1/10.png": picture(60), "ch1/2.jpg": picture(52, "JPEG"), "ch1/3.png": b"torn", "__MACOSX/._2.jpg": b""}
    book("in.cbz", pages | {"ComicInfo.xml": b"<ComicInfo/>"})
    done = run("screen in.cbz -o out.cbz")
    assert (done.exit_code, done.stderr.count("in.cbz: ch1/3.png")) == (2, 1)
    archive = zipfile.ZipFile("out.cbz")
    assert archive.namelist() == ["ch1/0001-2.png", "ch1/0002-3.png", "ch1/0003-10.png", "ComicInfo.xml"]
    assert archive.read("ch1/0002-3.png") == b"torn"
    assert set(np.unique(decoded(archive.read("ch1/0003-10.png")))) == {0, 255}


def test_a_folder_becomes_a_book_and_a_book_goes_to_a_folder(art):
    assert run("screen art -o toned.cbz").exit_code == run("colorize toned.cbz --out-dir out").exit_code == 0
    archive = zipfile.ZipFile("out/toned.cbz")
    assert [Image.open(archive.open(name)).width for name in archive.namelist()] == [42, 41, 43]


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"../up.png": picture(40)}, "leaves the book"),
        ({"/root.png": picture(40)}, "leaves the book"),
        ({"C:\\drive.png": picture(40)}, "leaves the book"),
        ({"huge.png": bytes(limits.FILE_BYTES + 1)}, "over the limit of 100 MB"),
        ({f"{number}.png": b"" for number in range(limits.BOOK_FILES + 1)}, "over the limit of 2,000 files"),
        ({"notes.txt": b"hello"}, "no pictures"),
        ({"torn.png": b"torn"}, "not a picture"),
    ],
    ids=range(7),
)
def test_a_bad_book_is_refused_and_writes_nothing(art, members, cause):
    book("in.cbz", members)
    with pytest.raises(LimnerError, match=cause):
        run("screen in.cbz -o out.cbz")
    assert {file.name for file in art.parent.iterdir()} == {"art", "in.cbz"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("screen art", "where the result goes"),
        ("paint art -o a.png", "--out-dir"),
        ("screen art --out-dir o --dpi 1", "dpi"),
    ],
)
def test_a_command_that_cannot_work_is_refused_at_once(art, line, cause):
    with pytest.raises(LimnerError, match=cause):
        run(line)


def test_no_input_of_any_kind_is_an_output(art):
    book("art/old.cbz", {"1.png": picture(40)})
    os.link("art/b.png", "linked.png")
    before = {file: file.read_bytes() for file in art.iterdir()}
    for line in (
        "screen art -o art/old.cbz",
        "pattern art/a.jpg --motifs art -o art/b.png",
        "paint art/b.png -o linked.png",
    ):
        with pytest.raises(LimnerError, match="overwrite an input"):
            run(line)
    assert {file: file.read_bytes() for file in art.iterdir()} == before


def test_two_commands_never_take_one_name_and_an_edit_made_meanwhile_is_kept(art, monkeypatch):
    (other := art.parent / "other").mkdir()
    (other / "b.png").write_bytes(picture(77))

    def meanwhile(event):
        def interrupted(worker, image):
            monkeypatch.setattr(Worker, "run", plain)
            event()
            return plain(worker, image)

        monkeypatch.setattr(Worker, "run", interrupted)

    plain, out = Worker.run, art.parent / "out"
    meanwhile(lambda: subprocess.run([LIMNER, "screen", "other", "--out-dir", "out"], check=True))
    run("screen art/b.png --out-dir out")
    assert widths(out) == {"b.png": 77, "b-screen.png": 43}
    meanwhile(lambda: (out / "b-screen.png").write_bytes(picture(99)))
    run("screen art/b.png --tones sand --out-dir out")
    assert widths(out) == {"b.png": 77, "b-screen.png": 99, "b-screen-2.png": 43}


def test_a_result_that_a_killed_run_left_unstamped_is_not_replaced(art):
    (out := art.parent / "out").mkdir()
    (out / "b.png").write_bytes(picture(99))
    (out / ".limner-journal").write_text('\n["b.png", "screen", "../art/b.png", null, null]')
    run("screen art/b.png --out-dir out")
    assert widths(out) == {"b.png": 99, "b-screen.png": 43}


def test_chapters_and_every_kind_of_book_are_read_in_order_and_the_rest_is_named(art):
    order = [
        "cover.png",
        "Ch 1/p1.png",
        "Ch 1/p1-2.png",
        "Ch 1/p2.png",
        "Ch 1/p2.5.png",
        "Ch 1/p10",
        "Ch 1.5/a.png",
        "Ch 2/a.png",
    ]
    for number, name in enumerate(order):
        (file := art.parent / "volume" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(picture(50 + number, "JPEG"))
    (last := art.parent / "volume/Ch 2 (2)").mkdir()
    for name, start in (("a.tif", 58), ("b.pdf", 60)):
        first, second = (Image.new("L", (start + number, 40), 128) for number in range(2))
        first.save(last / name, save_all=True, append_images=[second], **{"resolution": 200.0} if "pdf" in name else {})
    book(last / "c.cbz", {"2.png": picture(63), "1": picture(62)})
    (last / "notes.txt").write_text("hello")
    done = run("screen volume -o out.cbz")
    assert (done.exit_code, "14 of 14 pages" in done.stdout, "notes.txt: passed over" in done.stderr) == (0, True, True)
    names = (archive := zipfile.ZipFile("out.cbz")).namelist()
    assert [Image.open(archive.open(name)).width for name in names] == list(range(50, 64))
    assert names[6:9] == ["Ch 1.5/0007-a.png", "Ch 2/0008-a.png", "Ch 2 (2)/a/0009-page-1.png"]
    assert Image.open(archive.open(names[10])).info["dpi"] == pytest.approx((200, 200), abs=0.1)
    assert run("screen volume --out-dir out --format tif").exit_code == 0
    assert {"Ch 1/p10.tif", "Ch 2 (2)/b.cbz"} <= {file.relative_to("out").as_posix() for file in Path("out").rglob("*")}


def test_a_damaged_member_costs_one_page_and_comic_info_stays_true(art):
    listed = '<Page Image="0" Type="FrontCover" ImageWidth="1"/><Page Image="2" Bookmark="End"/>'
    facts = "<Title>T</Title><PageCount>3</PageCount><BlackAndWhite>No</BlackAndWhite>"
    info = f"<ComicInfo>{facts}<Pages>{listed}</Pages></ComicInfo>"
    with zipfile.ZipFile("in.cbz", "w") as archive:
        for name, content in {
            "1.png": picture(41),
            "2.png": b"whole",
            "3.png": picture(43),
            "ComicInfo.xml": info,
        }.items():
            archive.writestr(name, content)
    Path("in.cbz").write_bytes(Path("in.cbz").read_bytes().replace(b"whole", b"torn!"))
    done = run("screen in.cbz -o out.cbz")
    assert (done.exit_code, "2 of 3 pages" in done.stdout, "in.cbz: 2.png: it is damaged" in done.stderr) == (
        2,
        True,
        True,
    )
    root = etree.fromstring(zipfile.ZipFile("out.cbz").read("ComicInfo.xml"))
    assert [root.findtext(name) for name in ("Title", "PageCount", "BlackAndWhite")] == ["T", "2", "Yes"]
    pages = [[page.get(name) for name in ("Image", "ImageWidth", "Type", "Bookmark")] for page in root.find("Pages")]
    assert pages == [["0", "41", "FrontCover", None], ["1", "43", None, "End"]]


def test_a_book_with_a_colour_cover_is_done_once(art):
    Image.new("L", (60, 60), 200).save(grey := io.BytesIO(), "PNG")
    book("in.cbz", {"1.png": picture(41), "2.png": grey.getvalue()})
    assert "1 of 2 pages" in run("colorize in.cbz --out-dir out").stdout
    assert "already done" in run("colorize in.cbz --out-dir out").stdout


def test_a_book_that_is_hung_up_on_leaves_no_part_and_goes_on_from_its_last_page(art, monkeypatch):
    for number in range(8):
        Image.effect_noise((1200, 1200), 60 + number).save(art / f"page-{number}.png")
    with subprocess.Popen([LIMNER, "screen", "art", "-o", "out.cbz"]) as process:
        while len(list(art.parent.glob(".out.cbz.pages/*.png"))) < 5:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
    assert not list(art.parent.rglob("*.part"))
    made, plain = [], Worker.run
    monkeypatch.setattr(Worker, "run", lambda worker, *given: made.append(given) or plain(worker, *given))
    assert "11 of 11 pages" in run("screen art -o out.cbz").stdout
    assert 0 < len(made) <= 6
    assert {file.name for file in art.parent.iterdir()} == {"art", "out.cbz"}

import io
import signal
import subprocess
import time
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from helpers import decoded
from PIL import Image

from apps.cli import limner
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


def run(line):
    return CliRunner().invoke(limner, line.split(), catch_exceptions=False)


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
    assert (done.exit_code, done.stderr.count("in.cbz: 3.png")) == (2, 1)
    archive = zipfile.ZipFile("out.cbz")
    assert archive.namelist() == ["0001-2.png", "0002-3.png", "0003-10.png", "ComicInfo.xml"]
    assert archive.read("0002-3.png") == b"torn"
    assert set(np.unique(decoded(archive.read("0003-10.png")))) == {0, 255}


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

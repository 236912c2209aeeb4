import json
import shutil
import socket
import subprocess
import sys

import pytest
from helpers import EXAMPLES, decoded, drawn, limner


@pytest.fixture
def folder(tmp_path):
    for name in ("horse.png", "shirt.png"):
        shutil.copy(EXAMPLES / name, tmp_path)
    (tmp_path / "notes.png").write_text("hello")
    return tmp_path


def test_trace_writes_each_output_in_the_format_of_its_extension(folder):
    assert (
        limner(folder, "trace", "horse.png", "--paths", 5, "-o", "a.svg", "-o", "a.PNG", "-o", "a.pdf").returncode == 0
    )
    assert (
        drawn((folder / "a.svg").read_bytes()).shape == decoded((folder / "a.PNG").read_bytes()).shape == (328, 400, 4)
    )
    assert (folder / "a.pdf").read_bytes().startswith(b"%PDF")


def test_edit_takes_its_options(folder):
    options = ["--prompt", "zebra", "--region", "250,0,150,150=a lion, roaring", "--only=color", "--steer=colorway=2"]
    assert limner(folder, "edit", "horse.png", *options, "--mask", "horse.png", "-o", "a.svg").returncode == 0
    assert b'<g id="edit" clip-path' in (folder / "a.svg").read_bytes()


def test_paint_takes_a_brush_by_name_or_by_picture(folder):
    for brush in ("pastel", "horse.png"):
        done = limner(folder, "paint", "horse.png", "--strokes", 90, "--brush", brush, "--size", 800, "-o", "a.json")
        painting = json.loads((folder / "a.json").read_text())
        assert (done.returncode, painting["brush"], painting["width"]) == (0, brush, 800)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("trace notes.png -o a.svg", "notes.png: this is not a picture"),
        ("trace gone.png -o a.svg", "gone.png: cannot be read"),
        ("trace horse.png -o a.svg -o a.doc", "a.doc: the extension must be one of .svg"),
        ("trace horse.png -o nowhere/a.svg", "nowhere/a.svg: cannot be written"),
        ("trace horse.png -o horse.png", "overwrite an input"),
        ("trace horse.png --paths many -o a.svg", "--paths"),
        ("edit horse.png -o a.svg", "prompt is empty"),
        ("edit horse.png --prompt owl --mask notes.png -o a.svg", "notes.png"),
        ("paint horse.png --brush crayon -o a.png", "oil, watercolour"),
        ("paint horse.png --strokes 0 -o a.png", "strokes"),
        ("pattern horse.png --motifs . -o a.svg", "notes.png"),
        ("pattern horse.png --motifs nowhere -o a.svg", "nowhere: no such folder"),
        ("serve --auth me", "USER:PASSWORD"),
    ],
)
def test_bad_input_is_one_line_and_exit_2_with_no_output(folder, arguments, cause):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    done = limner(folder, *arguments.split())
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_terminal_is_told_of_compiling_once():
    script = (
        "import sys; from core.system.threads import kernel; sys.stderr.isatty = lambda: True;"
        "kernel(lambda: 1)(); kernel(lambda: 2)()"
    )
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stderr
    assert said.count("Compiling for this machine") == 1


def test_no_network_on_first_use_is_explained(folder):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        hub = {"HF_HOME": str(folder / "hub"), "HF_ENDPOINT": f"http://127.0.0.1:{refusing.getsockname()[1]}"}
        done = limner(folder, "edit", "horse.png", "--prompt", "owl", "-o", "a.svg", **hub)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "network" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "numpy"),
        ("trace horse.png -o a.svg", "torch"),
        ("pattern horse.png -o a.svg", "torch"),
        ("paint horse.png --refine --strokes 50 -o a.png", "torch"),
        ("screen horse.png -o a.tiff", "torch"),
        ("colorize horse.png -o a.ora", "torch"),
        ("garment shirt.png --color teal --size 300 --transparent -o a.png", "torch"),
    ],
)
def test_commands_import_only_what_they_need(folder, arguments, unwanted):
    script = f"import sys; from apps.cli import main; main(); assert {unwanted!r} not in sys.modules"
    assert subprocess.run([sys.executable, "-c", script, *arguments.split()], cwd=folder).returncode == 0

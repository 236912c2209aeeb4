import inspect
import re
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from gradio_client import Client, handle_file
from helpers import EXAMPLES, ROOT, decoded, example
from playwright.sync_api import expect

import limner
from benchmarks.studio import serving, studio_in
from core.catalog import TOOLS
from limner._stub import STUB, stub

CAT = example("cat.jpg", (90, 60)).source.convert("RGB")


def test_every_kind_of_source_gives_the_same_result(tmp_path):
    CAT.save(file := tmp_path / "cat.png")
    pixels = np.asarray(CAT)
    sources = file, str(file), file.read_bytes(), CAT, pixels, pixels / 255, pixels.astype(np.uint16) * 257
    assert len({limner.paint(source, strokes=30).encode("png") for source in sources}) == 1
    for wrong, cause in ((pixels * 1.0, "from 0 to 1"), (np.zeros((2, 2, 7)), "channels"), (7, "not int")):
        with pytest.raises(limner.LimnerError, match=cause):
            limner.paint(wrong)


def test_a_result_saves_shows_itself_and_gives_facts(tmp_path):
    CAT.save(file := tmp_path / "cat.png")
    *previews, result = limner.paint.stream(file, strokes=30, size=120)
    assert [preview.view().ndim for preview in previews] == [3] * len(previews)
    assert result.facts == limner.PaintFacts(size=(120, 80), strokes=30, brush="oil")
    result.save(tmp_path / "a.svg", tmp_path / "a.PNG")
    assert decoded((tmp_path / "a.PNG").read_bytes()).shape == (80, 120, 4)
    assert decoded(result._repr_png_()).shape[1] == 1024
    with pytest.raises(limner.LimnerError, match="overwrite an input"):
        result.save(file)
    assert limner.pattern(CAT).facts.repeats is False


def test_an_unknown_option_is_named():
    with pytest.raises(limner.OptionError, match=r"stroke: paint has no such option; did you mean strokes\?"):
        limner.paint(CAT, stroke=5)


def test_signatures_follow_the_declarations_and_mypy_sees_them(tmp_path):
    assert STUB.read_text() == stub(), "run python -m limner._stub"
    assert all(list(inspect.signature(getattr(limner, t.name)).parameters) == ["image", *t.parameters] for t in TOOLS)
    code = "import limner\nn: int = limner.paint('a', strokes=5).facts.strokes\nlimner.paint('a', stroke=5)"
    (tmp_path / "script.py").write_text(code)
    said = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "script.py"], cwd=ROOT, capture_output=True, text=True
    ).stdout
    assert re.findall(r":(\d): error: (.{27})", said) == [("3", "Unexpected keyword argument")], said


def test_the_documented_examples_run_from_a_wheel_that_imports_nothing_heavy(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "node_modules", "__pycache__", "build")
    )
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    wanted = {
        "limner/__init__.pyi",
        "apps/web/static/vendor/libraries.js",
        "core/examples/cat.jpg",
        "weights/paint.onnx",
    }
    assert wanted <= set(wheel.namelist())
    assert not [name for name in wheel.namelist() if "node_modules" in name]
    wheel.extractall(tmp_path / "site")
    script = "import limner, sys; assert 'site' in limner.__file__; assert not {'numpy', 'PIL'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path / "site", check=True)
    for name, file in {"photo.jpg": "cat.jpg", "ornament.png": "scatter.png"}.items():
        shutil.copy(EXAMPLES / file, tmp_path / name)
    code = "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL))
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "painting.svg").read_bytes().count(b"<use") == 500


TOY = """
from pydantic import Field
from core.tool import EXAMPLES, Action, Facts, Options, Result, Sample, Tool

class NegateOptions(Options):
    level: int = Field(default=255, ge=0, le=255, description="What black becomes.")

class NegateFacts(Facts):
    mean: float

def result(pixels):
    from core.media.encode import png
    facts = NegateFacts(size=pixels.shape[1::-1], mean=pixels.mean())
    return Result({"png": lambda: png(pixels)}, f"mean {facts.mean:.0f}", lambda: pixels, facts)

def negate(picture, options):
    yield result(options.level - picture.on_paper().clip(0, options.level))

def remap(made, old, new, picture):
    pixels = made.view().copy()
    pixels[pixels == int(old)] = int(new)
    return result(pixels)

NEGATE = Tool("negate", "Make a negative.", NegateOptions, NegateFacts, ("png",), "core.toy.spec:negate",
    Sample(EXAMPLES / "horse.png"), actions=(Action("remap", "Change a level.", "core.toy.spec:remap"),))
"""


def test_a_tool_that_is_declared_once_reaches_every_interface(tmp_path, browser):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/spec.py").write_text(TOY)
    python = [sys.executable, "-c", f"import core, sys; core.__path__.append({str(tmp_path)!r}); exec(sys.argv.pop(1))"]
    command, horse = [*python, "from apps.cli import main; main()"], EXAMPLES / "horse.png"
    subprocess.run([*command, "negate", horse, "--level=90", "--remap=0=7", "-o", "a.limner"], cwd=tmp_path, check=True)
    script = "import limner; assert limner.negate('a.limner').view()[0, 0, 0] == 7"
    subprocess.run([*python, script], cwd=tmp_path, check=True)
    with serving(tmp_path, command=[*command, "serve", "--mcp"]) as url:
        client = Client(url, verbose=False, download_files=tmp_path)
        _, (file,), status = client.predict(handle_file(horse), level=9, remap=["0=3"], api_name="/negate")
        assert (decoded(open(file, "rb").read())[0, 0, 0], status["facts"]["size"]) == (3, [400, 328])  # noqa: SIM115
        page = studio_in(browser, url)
        page.get_by_role("tab", name="Negate").click()
        page.get_by_label("Picture or SVG").set_input_files(horse)
        page.get_by_role("button", name="Run").click()
        expect(page.locator(".status")).to_contain_text("mean")
        listed = page.request.get(f"{url}/gradio_api/mcp/schema").json()
        assert {tool["name"] for tool in listed} >= {"negate", *(tool.name for tool in TOOLS)}
        page.context.close()

import json
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from helpers import EXAMPLES, ROOT, drawn

from benchmarks.studio import serving
from core.catalog import TOOLS
from core.pattern.spec import LIBRARY

HORSE = handle_file(EXAMPLES / "horse.png")
DOCUMENTED = re.findall(r"```(python|bash)\n(.*?)```", (ROOT / "docs/api.md").read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def client(server, tmp_path_factory):
    return Client(server, verbose=False, download_files=tmp_path_factory.mktemp("downloads"))


def files_of(reply):
    return {Path(file).suffix: Path(file) for file in reply[1]}


def test_the_endpoints_are_the_tools_with_their_declared_options(client):
    endpoints = client.view_api(return_format="dict", print_info=False)["named_endpoints"]
    assert set(endpoints) == {f"/{tool.name}" for tool in TOOLS}
    for tool in TOOLS:
        image, *others = endpoints[f"/{tool.name}"]["parameters"]
        assert image["parameter_name"] == "image"
        assert all(parameter["parameter_has_default"] for parameter in others)
        assert {parameter["parameter_name"] for parameter in others} >= set(tool.options.model_fields)


def test_edit_streams_previews_and_ends_with_its_files(client):
    job = client.submit(HORSE, "zebra", region=["250,0,150,150=a lion"], mask=HORSE, quality="draft", api_name="/edit")
    *previews, last = list(job)
    assert len({Path(preview).read_bytes() for preview, _, _ in previews if preview}) >= 3
    files = files_of(last)
    assert {file.name for file in files.values()} == {f"horse-edit.{kind}" for kind in ("svg", "png", "pdf", "webp")}
    assert drawn(files[".svg"].read_bytes()).shape == (328, 400, 4)


def test_paint_streams_every_scale_and_takes_a_brush_picture(client):
    *previews, last = list(client.submit(HORSE, strokes=200, brush=HORSE, formats=["json"], api_name="/paint"))
    assert len(previews) >= 5
    assert json.loads(files_of(last)[".json"].read_text())["brush"] == "horse.png"


def test_pattern_takes_a_list_of_motifs(client):
    motifs = [handle_file(LIBRARY / f"{name}.svg") for name in ("lotus-rose", "knot-endless-gold", "flame-azurite")]
    reply = client.predict(handle_file(EXAMPLES / "scatter.png"), motifs=motifs, formats=["json"], api_name="/pattern")
    ids = {motif["id"] for motif in json.loads(files_of(reply)[".json"].read_text())["motifs"]}
    assert ids == {"lotus-rose", "knot-endless-gold", "leaf-sprig-malachite", "cloud-scroll-azurite"}


def test_bad_input_is_explained_and_the_server_carries_on(client, tmp_path):
    (tmp_path / "notes.png").write_text("hello")
    for name, arguments, cause in [
        ("/trace", {"image": handle_file(tmp_path / "notes.png")}, "notes.png: this is not a picture"),
        ("/trace", {"image": HORSE, "paths": 0}, "paths"),
        ("/trace", {"image": HORSE, "formats": ["doc"]}, "formats"),
        ("/edit", {"image": HORSE, "prompt": ""}, "prompt is empty"),
        ("/paint", {"image": HORSE, "brush": "crayon"}, "oil, watercolour"),
    ]:
        with pytest.raises(AppError, match=cause):
            client.predict(**arguments, api_name=name)
    assert ".svg" in files_of(client.predict(HORSE, api_name="/trace"))


def test_a_path_on_the_server_is_never_read(client):
    own = str(EXAMPLES / "cat.jpg")
    for arguments in (
        {"image": own},
        {"image": {"path": own}},
        {"image": HORSE, "brush": own},
        {"image": HORSE, "mask": own},
    ):
        with pytest.raises(AppError, match=r"not uploaded|is not .*a picture file"):
            client.predict(**arguments, api_name="/paint")


def test_a_quick_job_passes_a_slow_one_and_cancelling_frees_the_worker(client):
    slow = client.submit(HORSE, "zebra", quality="paper", api_name="/edit")
    while not any(status["stage"] == "Editing" for _, _, status in slow.outputs()):
        assert not slow.done()
        time.sleep(0.1)
    assert client.submit(HORSE, strokes=50, formats=["png"], api_name="/paint").result(60)
    slow.cancel()
    # The paper's recipe would hold the one slow worker for minutes.
    with pytest.raises(AppError, match="prompt is empty"):
        client.submit(HORSE, "", api_name="/edit").result(30)


@pytest.mark.parametrize(("language", "code"), DOCUMENTED, ids=range(len(DOCUMENTED)))
def test_the_documented_examples_run(server, tmp_path, language, code):
    stand_ins = {
        "photo.jpg": "cat.jpg",
        "logo.jpg": "logo.jpg",
        "art.png": "comic.png",
        "page.png": "comic-toned.png",
        "sketch.png": "dress.png",
    }
    for name, file in stand_ins.items():
        (tmp_path / name).write_bytes((EXAMPLES / file).read_bytes())
    command = [sys.executable, "-c"] if language == "python" else ["bash", "-ec"]
    script = code.replace("http://127.0.0.1:7860", server)
    done = subprocess.run([*command, script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert re.search(r"(photo|logo|art|page|sketch)-\w+\.(svg|png|tiff)", done.stdout), done.stdout


def test_every_endpoint_has_a_description_and_a_documented_example(client):
    endpoints = client.view_api(return_format="dict", print_info=False)["named_endpoints"]
    for tool in TOOLS:
        assert endpoints[f"/{tool.name}"]["description"].startswith(tool.summary)
        assert any(f'api_name="/{tool.name}"' in code for _, code in DOCUMENTED)


def test_auth_guards_the_api(tmp_path):
    with serving(tmp_path, "--auth", "ada:pass:word") as url:
        with pytest.raises(ValueError, match=r"(?i)credentials|log"):
            Client(url, verbose=False)
        signed_in = Client(url, auth=("ada", "pass:word"), verbose=False, download_files=tmp_path)
        assert ".svg" in files_of(signed_in.predict(HORSE, formats=["svg"], api_name="/trace"))

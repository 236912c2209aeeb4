import shutil
import sys

import pytest
from gradio_client import Client, handle_file
from helpers import EXAMPLES, limner
from stand_ins import COMMIT, Hub, standing_in

from benchmarks.studio import serving
from core.models.registry import SHIPPED

PAINT = "paint", "horse.png", "--strokes", 30, "-o", "a.png"


@pytest.fixture
def hub(tmp_path):
    shutil.copy(EXAMPLES / "horse.png", tmp_path)
    with standing_in(Hub) as server:
        settings = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path / "home"), "HF_TOKEN": "stand-in"}
        server.run = lambda *line, **more: limner(tmp_path, *line, **settings | {"LIMNER_WEIGHTS": "org/repo"} | more)
        yield server


def stock(hub):
    hub.files |= {file.name: file.read_bytes() for file in SHIPPED.glob("[!_]*")}


def test_published_weights_are_fetched_by_revision_and_then_work_offline(hub):
    done = hub.run("publish", "org/repo")
    assert f"LIMNER_WEIGHTS=org/repo@{COMMIT}" in done.stdout, done.stderr
    assert hub.files == {file.name: file.read_bytes() for file in SHIPPED.glob("[!_]*")}
    assert hub.run(*PAINT).returncode == 0
    hub.shutdown()
    hub.server_close()
    for source in ("org/repo", f"org/repo@{COMMIT}"):
        assert hub.run(*PAINT, LIMNER_WEIGHTS=source).returncode == 0


@pytest.mark.parametrize(("fault", "cause"), [("corrupt", "does not match its hash"), ("cut", "could not download")])
def test_a_spoilt_download_is_explained_and_the_next_one_mends_it(hub, fault, cause):
    stock(hub)
    hub.fault = fault
    done = hub.run(*PAINT)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert cause in done.stderr
    hub.fault = None
    assert hub.run(*PAINT).returncode == 0


def test_a_missing_repository_or_cache_is_explained_and_other_tools_go_on(hub, tmp_path):
    stock(hub)
    for setting, cause in [
        ({"LIMNER_WEIGHTS": "org/none"}, "the Hub has no manifest.json there"),
        # Root may write anywhere, but not inside a file.
        ({"HF_HOME": str(tmp_path / "horse.png/home")}, "set HF_HOME to a folder you can write to"),
    ]:
        done = hub.run(*PAINT, **setting)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert cause in done.stderr
    assert hub.run("trace", "horse.png", "-o", "a.svg", LIMNER_WEIGHTS="org/none").returncode == 0


def test_weights_load_through_links_into_other_folders_as_xet_lays_them_out(hub, tmp_path):
    stock(hub)
    assert hub.run(*PAINT).returncode == 0
    for link in (tmp_path / "home").rglob("paint.*"):
        blob = link.resolve()
        (shard := tmp_path / "home/hub/blobs" / blob.name[:2]).mkdir(parents=True, exist_ok=True)
        blob.symlink_to(blob.rename(shard / blob.name))
    done = hub.run(*PAINT)
    assert done.returncode == 0, done.stderr


def test_a_published_space_holds_a_studio_that_runs(hub, tmp_path):
    done = hub.run("publish", "org/repo", "--space")
    assert "huggingface.co/spaces/org/repo" in done.stdout, done.stderr
    assert (hub.created["type"], hub.created["sdk"]) == ("space", "gradio")
    assert b'python_version: "3.12"' in hub.files["README.md"]
    assert not [name for name in hub.files if "node_modules" in name or name.endswith(".pyc")]
    for name, content in hub.files.items():
        (file := tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    with serving(tmp_path, command=[sys.executable, str(tmp_path / "space/app.py")]) as url:
        client = Client(url, verbose=False, download_files=tmp_path)
        assert client.predict(handle_file(tmp_path / "horse.png"), tones="dots", api_name="/screen")[1]

"""What a public server must hold to: its queue, its cache, and one visitor's files kept from another."""

import hashlib
import json
import resource
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from click.testing import CliRunner
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from helpers import EXAMPLES, ROOT
from test_media import REFUSED

from apps.cli import limner
from apps.web import cache
from apps.web.studio import QUEUE_LENGTH
from benchmarks.studio import LIMNER, browsing
from core.catalog import TOOLS
from core.declared import declared_options
from core.media import limits

HORSE = handle_file(EXAMPLES / "horse.png")


def status_of(url):
    try:
        return urllib.request.urlopen(url).status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.parametrize("flags", [[], ["--share"]])
def test_only_share_asks_gradio_for_a_public_link(flags, monkeypatch):
    asked = {}
    monkeypatch.setattr(cache, "keep_bounded", lambda folder: None)
    monkeypatch.setattr("core.system.memory.share_one_heap", lambda: None)
    monkeypatch.setattr("gradio.Blocks.launch", lambda page, **how: asked.update(how, analytics=page.analytics_enabled))
    assert CliRunner().invoke(limner, ["serve", *flags]).exit_code == 0
    assert (asked["share"], asked["server_name"], asked["analytics"]) == (bool(flags), "127.0.0.1", False)


def test_a_file_is_served_only_to_one_who_was_told_its_address(server):
    client = Client(server, verbose=False, download_files=False)
    (file,) = client.predict(HORSE, formats=["svg"], api_name="/trace")[1]
    content, path = urllib.request.urlopen(file["url"]).read(), Path(file["path"])
    assert len(path.parent.name) >= 32
    assert path.parent.name != hashlib.sha256(content).hexdigest()
    for other in (path.parent, path.parents[1], path.parents[2] / "server.log", ROOT / "app.py", EXAMPLES / "cat.jpg"):
        assert status_of(f"{server}/gradio_api/file={other}") in (403, 404)


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_every_number_out_of_its_range_is_refused_by_name(server, tool):
    client = Client(server, verbose=False)
    for option in declared_options(tool).values():
        if option.minimum is not None:
            for value in (option.minimum - 1, 10**12):
                with pytest.raises(AppError, match=option.name):
                    client.predict(HORSE, **{option.name: value}, api_name=f"/{tool.name}")


def test_a_closed_tab_stops_its_job(server):
    with browsing(server) as page:
        page.get_by_text("More options").first.click()
        page.get_by_role("radio", name="Paper").check()
        page.locator(".limner-examples:visible").get_by_text("Zebra").click()
        page.get_by_text("Editing").wait_for()
    # The paper's recipe would hold the one slow worker for minutes.
    with pytest.raises(AppError, match="prompt is empty"):
        Client(server, verbose=False).submit(HORSE, "", api_name="/edit").result(40)


def test_the_cache_drops_stale_previews_and_then_the_oldest_files(tmp_path, monkeypatch):
    names = "old.png", "limner-preview.jpg", "new.png"
    for name in names:
        (tmp_path / name).mkdir()
        (tmp_path / name / name).write_bytes(bytes(100))
        time.sleep(0.02)
    cache.sweep(tmp_path, 0)
    assert len(list(tmp_path.iterdir())) == 3
    later = time.time() + 1000
    monkeypatch.setattr(cache.time, "time", lambda: later)
    cache.sweep(tmp_path, 150)
    assert [folder.name for folder in tmp_path.iterdir()] == ["new.png"]


def test_a_full_queue_refuses_politely_and_recovers(server):
    client = Client(server, verbose=False)
    slow = client.submit(HORSE, "zebra", quality="paper", api_name="/edit")
    while not slow.outputs():
        time.sleep(0.1)
    # Jobs with no picture wait like any other, and then end at once.
    request = urllib.request.Request(f"{server}/gradio_api/call/edit", json.dumps({"data": [None] * 12}).encode())
    request.add_header("Content-Type", "application/json")
    assert [status_of(request) for _ in range(QUEUE_LENGTH + 1)] == [200] * QUEUE_LENGTH + [503]
    with pytest.raises(Exception, match="Queue is full"):
        client.predict(HORSE, api_name="/trace")
    slow.cancel()
    while status_of(request) != 200:
        time.sleep(0.2)
    time.sleep(0.5)
    assert client.predict(HORSE, formats=["svg"], api_name="/trace")[1]


def test_every_limit_holds_through_each_door_within_a_cap(server, tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)

    client, file = Client(server, verbose=False), tmp_path / "input.png"
    with browsing(server) as page:
        for cause in ("100 megapixels", "20000 x 20000", "10 MB", "100,000 elements", "amplification"):
            file.write_bytes(REFUSED[cause])
            command = [LIMNER, "paint", file, "-o", tmp_path / "out.png"]
            done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, timeout=30)
            assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
            with pytest.raises(AppError, match=cause):
                client.submit(handle_file(file), api_name="/colorize").result(30)
            page.reload()
            page.locator(".limner-file:visible input[type=file]").set_input_files(file)
            page.get_by_role("alert").get_by_text(cause).wait_for(timeout=30_000)
    file.write_bytes(bytes(limits.FILE_BYTES + 1))
    assert "100 MB" in subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, timeout=30).stderr
    with pytest.raises(ValueError, match="exceeds the maximum file size"):
        client.predict(handle_file(file), api_name="/paint")

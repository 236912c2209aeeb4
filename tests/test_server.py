"""What a public server must hold to: its queue, its cache, and one visitor's files kept from another."""

import hashlib
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from helpers import EXAMPLES, ROOT

from apps.options import declared_options
from apps.web import cache
from benchmarks.doors import browsing
from core.catalog import TOOLS

HORSE = handle_file(EXAMPLES / "horse.png")


def status_of(url):
    try:
        return urllib.request.urlopen(url).status
    except urllib.error.HTTPError as error:
        return error.code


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

"""What a public server must hold to: its queue, its cache, and one visitor's files kept from another."""

import contextlib
import hashlib
import json
import resource
import signal
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import numpy as np
import psutil
import pytest
from click.testing import CliRunner
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from helpers import EXAMPLES, ROOT, svg_markup
from PIL import Image
from test_media import REFUSED

from apps.cli import limner
from apps.web import cache, jobs
from benchmarks.studio import LIMNER, server_of, serving, studio_in
from core.catalog import TOOLS
from core.declared import declared_options
from core.errors import LimnerError
from core.media import limits

HORSE = handle_file(EXAMPLES / "horse.png")
BLURS = '<filter id="b"><feGaussianBlur stdDeviation="120"/></filter>' + '<circle r="3000" filter="url(#b)"/>' * 300
POSTER = svg_markup(BLURS, 'width="5000" height="5000"')


def status_of(url):
    try:
        return urllib.request.urlopen(url).status
    except urllib.error.HTTPError as error:
        return error.code


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("flags", [[], ["--share"]])
def test_only_share_asks_gradio_for_a_public_link(flags, monkeypatch, tmp_path):
    asked = {}
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    for name in (
        "core.system.memory.share_one_heap",
        "apps.web.studio._keep_tidy",
        "apps.web.studio.unwind_on_termination",
    ):
        monkeypatch.setattr(name, lambda *_: None)
    monkeypatch.setattr("gradio.Blocks.launch", lambda page, **how: asked.update(how, analytics=page.analytics_enabled))
    assert CliRunner().invoke(limner, ["serve", *flags]).exit_code == 0
    assert (asked["share"], asked["server_name"], asked["analytics"]) == (bool(flags), "127.0.0.1", False)
    assert not asked["mcp_server"]


def test_a_file_is_served_only_to_one_who_was_told_its_address(server):
    client = Client(server, verbose=False, download_files=False)
    (file,) = client.predict(HORSE, formats=["svg"], api_name="/trace")[1]
    content, path = urllib.request.urlopen(file["url"]).read(), Path(file["path"])
    assert len(path.parent.name) >= 32
    assert path.parent.name != hashlib.sha256(content).hexdigest()
    for other in (path.parent, path.parents[1], path.parents[3] / "server.log", ROOT / "app.py", ROOT / "core/tool.py"):
        assert status_of(f"{server}/gradio_api/file={other}") in (403, 404)


@pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.name)
def test_every_number_out_of_its_range_is_refused_by_name(server, tool):
    client = Client(server, verbose=False)
    for option in declared_options(tool).values():
        if option.minimum is not None:
            for value in (option.minimum - 1, 10**12):
                with pytest.raises(AppError, match=option.name):
                    client.predict(HORSE, **{option.name: value}, api_name=f"/{tool.name}")


def test_the_snippets_send_pictures_with_handle_file(server):
    endpoints = json.load(urllib.request.urlopen(f"{server}/gradio_api/info"))["named_endpoints"]
    for endpoint in endpoints.values():
        assert "import Client, handle_file" in (snippet := endpoint["code_snippets"]["python"])
        assert "image=handle_file('picture.png')" in snippet


def test_the_cache_is_our_own_and_never_loses_what_is_in_use(tmp_path, monkeypatch):
    (strangers := tmp_path / "abc" / "theirs.png").parent.mkdir()
    strangers.write_bytes(bytes(100))
    monkeypatch.setenv("GRADIO_TEMP_DIR", str(tmp_path))
    monkeypatch.setenv("LIMNER_CACHE_MB", "2")
    own, files = cache.Cache(), []
    for name in ("queued.png", "old.png", "limner-preview.jpg", "new.png"):
        files.append(own.put(name, bytes(900_000)))
        time.sleep(0.02)
    own.sweep(())
    assert all(file.exists() for file in files)
    later = time.time() + 1000
    monkeypatch.setattr(cache.time, "time", lambda: later)
    own.sweep(files[:1])
    assert [file.exists() for file in (*files, strangers)] == [True, False, False, True, True]


def test_a_queue_keeps_its_order_refuses_when_full_and_drops_an_abandoned_job(monkeypatch):
    def endless(job):
        while True:
            job.token.check()
            time.sleep(0.01)
            yield from ()

    queues = jobs.Queues()
    waiting = [queues.submit("slow", endless, ()) for _ in range(jobs.QUEUE_LENGTH + 1)]
    assert [job.place for job in waiting] == [None, *range(1, jobs.QUEUE_LENGTH + 1)]
    with pytest.raises(LimnerError, match="Queue is full"):
        queues.submit("quick", endless, ())
    waiting[0].cancel()
    until(lambda: waiting[1].place is None and waiting[2].place == 1)
    monkeypatch.setattr(jobs, "_ABANDONED_SECONDS", 0)
    queues.cancel_abandoned()
    until(lambda: not queues.jobs())


def test_a_cancel_reaches_the_svg_worker_and_the_pattern_search_and_no_worker_outlives_the_server(tmp_path):
    (poster := tmp_path / "poster.svg").write_bytes(POSTER)
    rng, scatter = np.random.default_rng(0), np.asarray(Image.open(EXAMPLES / "scatter.png").convert("RGB"))
    cells = [np.roll(np.rot90(scatter, rng.integers(4)), rng.integers(500, size=2), (0, 1)) for _ in range(16)]
    Image.fromarray(np.vstack([np.hstack(cells[row::4]) for row in range(4)])).save(tmp_path / "crowd.png")
    with serving(tmp_path) as url:
        client, process = Client(url, verbose=False, download_files=tmp_path), server_of(tmp_path)

        def is_busy():
            with contextlib.suppress(psutil.NoSuchProcess):
                return sum(each.cpu_percent(0.4) for each in (process, *process.children())) > 20

        for file, name in ((poster, "/screen"), (tmp_path / "crowd.png", "/pattern")):
            job = client.submit(handle_file(file), api_name=name)
            until(job.outputs)
            time.sleep(2)
            # One reading can fall low when other programs take the cores.
            until(is_busy, 20)
            assert not job.done()
            job.cancel()
            # Left alone, either would run far longer.
            until(lambda: not is_busy(), 10)
        job = client.submit(handle_file(poster), api_name="/screen")
        until(lambda: job.outputs() and process.children() and is_busy())
        workers = process.children()
        process.send_signal(signal.SIGTERM)
        until(lambda: not any(each.is_running() and each.status() != "zombie" for each in workers), 10)
        # A second signal would cut its tidying short.
        until(lambda: process.status() == "zombie", 30)
    assert not list((tmp_path / "cache").glob("limner*"))


def test_every_limit_holds_through_each_interface_within_a_cap(server, browser, tmp_path):
    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (1500 * 2**20,) * 2)

    client, file, page = Client(server, verbose=False), tmp_path / "input.png", studio_in(browser, server)
    for cause in ("100 megapixels", "20000 x 20000", "10 MB", "100,000 elements", "amplification"):
        file.write_bytes(REFUSED[cause])
        command = [LIMNER, "paint", file, "-o", tmp_path / "out.png"]
        done = subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, timeout=30)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
        with pytest.raises(AppError, match=cause):
            client.submit(handle_file(file), api_name="/colorize").result(30)
        page.get_by_label("Picture or SVG").set_input_files(file)
        page.get_by_role("alert").get_by_text(cause).wait_for(timeout=30_000)
    page.context.close()
    file.write_bytes(bytes(limits.FILE_BYTES + 1))
    assert "100 MB" in subprocess.run(command, capture_output=True, text=True, preexec_fn=capped, timeout=30).stderr
    with pytest.raises(ValueError, match="exceeds the maximum file size"):
        client.predict(handle_file(file), api_name="/paint")

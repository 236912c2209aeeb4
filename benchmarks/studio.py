"""A real server and a real browser, for the benchmarks and the tests."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

LIMNER = str(Path(sys.executable).with_name("limner"))


@contextlib.contextmanager
def serving(
    folder: Path, *arguments: str, command: Sequence[str] = (), port: int = 0, **settings: str
) -> Iterator[str]:
    """The address of a real `limner serve`, or of `command`, whose cache, log and pid are in `folder`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = port or probe.getsockname()[1]
    settings |= {"GRADIO_TEMP_DIR": str(folder / "cache"), "GRADIO_SERVER_PORT": str(port)}
    url = f"http://127.0.0.1:{port}"
    with (folder / "server.log").open("w") as log:
        command = command or [LIMNER, "serve", "--port", str(port), *arguments]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | settings, cwd=folder)
    (folder / "server.pid").write_text(str(process.pid))
    try:
        for _ in range(1200):
            assert process.poll() is None, (folder / "server.log").read_text()
            with contextlib.suppress(OSError):
                urllib.request.urlopen(url, timeout=5).close()
                break
            time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait(30)


def server_of(folder: Path) -> psutil.Process:
    """The process that `serving` started there."""
    return psutil.Process(int((folder / "server.pid").read_text()))


@contextlib.contextmanager
def browser() -> Iterator[Browser]:
    """The Chromium on PATH, or else Playwright's own. LIMNER_BROWSER=firefox takes the Firefox on PATH."""
    with sync_playwright() as playwright:
        if os.environ.get("LIMNER_BROWSER") == "firefox":
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=shutil.which("firefox"))
        else:
            found = shutil.which("chromium") or shutil.which("chromium-browser")
            quiet = ["--disable-background-networking", "--disable-component-update"]
            yield playwright.chromium.launch(executable_path=found, args=quiet)


def studio_in(opened: Browser, url: str, **settings: Any) -> Page:
    """The studio, for a new visitor."""
    page = opened.new_context(**{"viewport": {"width": 1280, "height": 800}, **settings}).new_page()
    page.set_default_timeout(120_000)
    page.goto(url)
    page.get_by_role("button", name="Edit", exact=True).wait_for()
    return page


@contextlib.contextmanager
def browsing(url: str) -> Iterator[Page]:
    """The studio in a browser of its own."""
    with browser() as opened:
        yield studio_in(opened, url)

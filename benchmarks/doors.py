"""Each tool through the command line, the API and the page: cold and warm, on a small and a large picture."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import Data, at_size, row
from core.catalog import TOOLS
from core.pattern.motif import library
from core.tool import Tool
from training.pattern.sampler import drawn_by_resvg, sample

LIMNER = str(Path(sys.executable).with_name("limner"))
PROMPT = "stained glass"
_BUTTONS = {
    "trace": ("Vector edit", "Just trace"),
    "edit": ("Vector edit", "Edit"),
    "pattern": ("Pattern", "Find the motifs"),
    "paint": ("Paint", "Paint"),
}


@contextlib.contextmanager
def serving(folder: Path, *arguments: str, command: Sequence[str] = (), **settings: str) -> Iterator[str]:
    """A real `limner serve`, or another command that serves, on a free port, with its cache, log and pid in `folder`. Gives its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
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


@contextlib.contextmanager
def browsing(url: str) -> Iterator[Page]:
    """The studio in Chromium: the one on PATH, or else Playwright's own."""
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=found, args=quiet)
        page = browser.new_page(viewport={"width": 1300, "height": 1200})
        page.set_default_timeout(120_000)
        page.goto(url)
        page.get_by_role("button", name="Edit", exact=True).wait_for()
        yield page


def by_command(tool: Tool, file: Path) -> tuple[float, str]:
    """Seconds and peak megabytes of a fresh process."""
    # A process inherits its parent's peak, so a small one goes in between.
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1)[2])"
    prompt = ["--prompt", PROMPT] * (tool.name == "edit")
    command = [LIMNER, tool.name, file, *prompt, "-o", file.with_name(f"out.{tool.formats[0]}")]
    started = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", script, *map(str, command)]).split()[-1]
    return time.perf_counter() - started, f"{int(kilobytes) / 1000:.0f}"


def by_api(client: Client, tool: Tool, file: Path) -> tuple[float, float]:
    """Seconds to the first picture, and to the file."""
    started, prompt = time.perf_counter(), [PROMPT] * (tool.name == "edit")
    job = client.submit(handle_file(file), *prompt, formats=[tool.formats[0]], api_name=f"/{tool.name}")
    while not any(preview or files for preview, files, _ in job.outputs()) and not job.done():
        time.sleep(0.02)
    first = time.perf_counter() - started
    job.result()
    return first, time.perf_counter() - started


def by_page(page: Page, tool: Tool, file: Path) -> float:
    """Seconds from the click to the result on the page."""
    tab, button = _BUTTONS[tool.name]
    page.reload()
    page.get_by_role("tab", name=tab).click()
    page.locator(".limner-file:visible input[type=file]").set_input_files(file)
    page.locator(".limner-stage:visible img").wait_for()
    if tool.name == "edit":
        page.get_by_label("Turn it into").fill(PROMPT)
    started = time.perf_counter()
    page.get_by_role("button", name=button, exact=True).click()
    page.locator(".limner-compare:visible img").first.wait_for()
    return time.perf_counter() - started


def main(data: Data, only: Annotated[list[str] | None, typer.Option(help="A tool. May be repeated.")] = None) -> None:
    """A command is always cold. The server is warm, after one run of the tool."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, photo = Path(scratch), Image.fromarray(at_size(data / "photos/guitar.jpg").pixels()).convert("RGB")
        photo.save(folder / "512 px.jpg", quality=92)
        photo.resize((4000, 3000)).save(folder / "12 MP.jpg", quality=92)
        for side, count in ((512, 25), (2048, 500)):
            ornament = sample(library(), np.random.default_rng(2000), side, count)
            Image.fromarray(drawn_by_resvg(ornament)).save(folder / f"{side} px.png")
        started = time.perf_counter()
        with serving(folder) as url, browsing(url) as page:
            print(f"The page is ready {time.perf_counter() - started:.1f} s after launch.")
            client = Client(url, verbose=False, download_files=folder)
            row("Tool", "Picture", "Command, s", "Peak MB", "API, first picture", "API, s", "Page, s")
            for tool in (tool for tool in TOOLS if tool.name in (only or _BUTTONS)):
                files = sorted(folder.glob("[0-9]*.png" if tool.name == "pattern" else "[0-9]*.jpg"), reverse=True)
                by_api(client, tool, files[0])
                for file in files:
                    row(
                        tool.name,
                        file.stem,
                        *by_command(tool, file),
                        *by_api(client, tool, file),
                        by_page(page, tool, file),
                    )


if __name__ == "__main__":
    typer.run(main)

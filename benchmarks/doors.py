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

from benchmarks.common import Data, row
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
    "screen": ("Manga", "Make the page"),
    "colorize": ("Manga", "Make the page"),
    "retone": ("Manga", "Make the page"),
    "garment": ("Garment", ""),
}
_MODES = {"colorize": "Add colour", "retone": "Change tone"}


@contextlib.contextmanager
def serving(folder: Path, *arguments: str, command: Sequence[str] = (), **settings: str) -> Iterator[str]:
    """The address of a real `limner serve`, or of `command`, whose cache, log and pid are in `folder`."""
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
    """Seconds from the click, or from the upload where that starts the job, to the result on the page."""
    tab, button = _BUTTONS[tool.name]
    page.reload()
    page.get_by_role("tab", name=tab).click()
    if tool.name in _MODES:
        page.get_by_text(_MODES[tool.name], exact=True).click()
    if tool.name == "edit":
        page.get_by_label("Turn it into").fill(PROMPT)
    page.locator(".limner-file:visible input[type=file]").set_input_files(file)
    started = time.perf_counter()
    if button:
        page.locator(".limner-stage:visible img").wait_for()
        started = time.perf_counter()
        page.get_by_role("button", name=button, exact=True).click()
    page.locator(".limner-compare:visible img").first.wait_for()
    return time.perf_counter() - started


def _inputs(data: Path, folder: Path) -> dict[str, list[Path]]:
    """A small and a large file for each tool."""

    def saved(image: Image.Image, kind: str, *sizes: tuple[int, int]) -> list[Path]:
        files = [folder / f"{kind} {width} x {height}.jpg" for width, height in sizes]
        for file, size in zip(files, sizes, strict=True):
            image.convert("RGB").resize(size).save(file, quality=92)
        return files

    photos = saved(Image.open(data / "photos/guitar.jpg"), "photo", (512, 512), (4000, 3000))
    art = saved(Image.open(min((data / "comics/test").iterdir())), "art", (1414, 2000), (6071, 8598))
    pages = saved(Image.open(data / "manga/blackjack-066.jpg"), "page", (1414, 2000), (6071, 8598))
    sketches = saved(Image.open(data / "sketches/jacket-04.png"), "sketch", (512, 512), (2048, 2048))
    ornaments = [folder / f"ornament {side} x {side}.png" for side in (512, 2048)]
    for file, side, count in zip(ornaments, (512, 2048), (25, 500), strict=True):
        Image.fromarray(drawn_by_resvg(sample(library(), np.random.default_rng(2000), side, count))).save(file)
    own = {"pattern": ornaments, "screen": art, "colorize": pages, "retone": pages, "garment": sketches}
    return {tool.name: own.get(tool.name, photos) for tool in TOOLS}


def main(data: Data, only: Annotated[list[str] | None, typer.Option(help="A tool. May be repeated.")] = None) -> None:
    """A command is always cold. The server is warm, after one run of the tool."""
    with tempfile.TemporaryDirectory() as scratch:
        inputs = _inputs(data, folder := Path(scratch))
        started = time.perf_counter()
        with serving(folder) as url, browsing(url) as page:
            print(f"The page is ready {time.perf_counter() - started:.1f} s after launch.")
            client = Client(url, verbose=False, download_files=folder)
            row("Tool", "Picture", "Command, s", "Peak MB", "API, first picture", "API, s", "Page, s")
            for tool in (tool for tool in TOOLS if tool.name in (only or _BUTTONS)):
                files = inputs[tool.name]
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

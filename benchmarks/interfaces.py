"""Each tool alone, beside its peer, and through the command line, the API and the page: cold and warm."""

import pkgutil
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from gradio_client import Client, handle_file
from PIL import Image, ImageChops
from playwright.sync_api import Page

from apps.web.jobs import paced
from apps.web.layout import description
from benchmarks.common import Data, row, timed
from benchmarks.samples import SIZES, sample_for
from benchmarks.studio import LIMNER, browsing, server_of, serving
from benchmarks.trace import vtraced
from core.catalog import TOOLS
from core.media import encode
from core.media.picture import read_picture
from core.system.cancellation import Token
from core.tool import Result, Tool, result_of

Peer = Callable[[Path], Any]
# The page times itself, from the click or the upload, so that no polling competes with the job.
_STOPWATCH = """(start) => {
  window.timing = new Promise((done) => {
    let started, first;
    document.addEventListener(start, () => (started = performance.now()), { capture: true, once: true });
    document.addEventListener("load", ({ target }) => {
      const seconds = (performance.now() - started) / 1000;
      if (started && ["Work so far", "Result"].includes(target.alt)) first ??= seconds;
      if (started && target.alt === "Result") done([first, seconds]);
    }, true);
  });
}"""


def words_of(tool: Tool[Any]) -> dict[str, str]:
    """The text that its sample is given, such as a prompt. An edit is a draft, except on the page."""
    words = {name: value for name, value in tool.sample.values.items() if isinstance(value, str)}
    return words | {"quality": "draft"} if "quality" in tool.parameters else words


def alone(tool: Tool[Any], file: Path, **options: int) -> bytes:
    """From file to first format in this process, with no preview drawn."""
    return result_of(tool.run(file, {**words_of(tool), **options})).encode(tool.formats[0])


def streaming(tool: Tool[Any], file: Path) -> float:
    """The share of a job that goes on drawing and encoding the previews that a server would send."""
    started, spent = time.perf_counter(), 0.0
    for frame in paced(tool.run(file, words_of(tool)), Token()):
        if isinstance(frame, Result):
            frame.encode(tool.formats[0])
        elif view := frame.view:
            spent += timed(lambda: encode.jpeg(view()))[1]
    return spent / (time.perf_counter() - started - spent)


def by_command(tool: Tool[Any], file: Path, **options: int) -> tuple[float, int]:
    """Seconds and peak megabytes of a fresh process."""
    # A process inherits its parent's peak, so a small one goes in between.
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); print(r.getrusage(-1)[2])"
    flags = [f"--{name}={value}" for name, value in {**words_of(tool), **options}.items()]
    command = [LIMNER, tool.name, file, *flags, "-o", file.with_name(f"out.{tool.formats[0]}")]
    started = time.perf_counter()
    kilobytes = subprocess.check_output([sys.executable, "-c", script, *map(str, command)]).split()[-1]
    return time.perf_counter() - started, int(kilobytes) // 1000


def by_api(client: Client, tool: Tool[Any], file: Path) -> tuple[float, float]:
    """Seconds to the first picture, and to the downloaded file."""
    started = time.perf_counter()
    job = client.submit(handle_file(file), **words_of(tool), formats=[tool.formats[0]], api_name=f"/{tool.name}")
    while not any(preview or files for preview, files, _ in job.outputs()) and not job.done():
        time.sleep(0.02)
    first = time.perf_counter() - started
    job.result()
    return first, time.perf_counter() - started


def by_page(page: Page, tool: Tool[Any], file: Path) -> Sequence[float]:
    """Seconds to the first picture and to the result, from the click, or from the upload where that starts the job."""
    tab, mode = next((tab, mode) for tab in description()["tabs"] for mode in tab["modes"] if mode["tool"] == tool.name)
    page.get_by_role("tab", name=tab["title"]).click()
    if (remove := page.get_by_label("Remove the picture")).count():
        remove.click()
    if mode["label"]:
        page.get_by_label(mode["label"]).check()
    for control in (control for control in mode["controls"] if control["name"] in words_of(tool)):
        page.get_by_label(control["label"]).fill(words_of(tool)[control["name"]])
    page.evaluate(_STOPWATCH, "change" if mode["live"] else "click")
    page.get_by_label(tab["picture"]).set_input_files(file)
    if not mode["live"]:
        page.get_by_alt_text("Your picture").wait_for()
        page.locator(".status .primary").click()
    seconds: list[float] = page.evaluate("window.timing")
    return seconds


def _typical(tool: Tool[Any], file: Path, measure: Callable[[Path], Any]) -> Any:
    """The median of five, or of as many as fit in four seconds."""
    deadline, runs = time.monotonic() + 4, list[Any]()
    while len(runs) < 5 and time.monotonic() < deadline:
        if tool.remembers:
            # It would know the page again, and skip most of its work.
            ImageChops.offset(Image.open(file), 1).save(file, quality=92)
        runs.append(measure(file))
    return np.median(runs, axis=0)


def _peak(folder: Path) -> int:
    status = Path(f"/proc/{server_of(folder).pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) // 1000


def measure(
    tool: Tool[Any], files: Sequence[Path], peer: Peer | None, folder: Path
) -> tuple[list[list[Any]], list[Any]]:
    """A row of warm figures for each file, and one of cold figures for the first. Each cold job has a new server."""

    def seconds(work: Peer, file: Path) -> float:
        return float(_typical(tool, file, lambda each: timed(partial(work, each))[1]))

    with serving(folder) as url:
        cold_api = by_api(Client(url, verbose=False, download_files=folder), tool, files[0])[1]
    started, warm = time.perf_counter(), list[list[Any]]()
    with serving(folder) as url, browsing(url) as page:
        ready, cold_page = time.perf_counter() - started, by_page(page, tool, files[0])[1]
        client, commands = Client(url, verbose=False, download_files=folder), [by_command(tool, f) for f in files]
        alone(tool, files[0])
        for file, command in zip(files, commands, strict=True):
            own, share = seconds(partial(alone, tool), file), _typical(tool, file, partial(streaming, tool))
            timings = (
                *_typical(tool, file, partial(by_api, client, tool)),
                *_typical(tool, file, partial(by_page, page, tool)),
            )
            warm.append([tool.name, file.stem, own, f"{share:.0%}", *timings, *command, _peak(folder)])
        ratio = "" if peer is None else seconds(peer, files[0]) / warm[0][2]
    return warm, [tool.name, ready, cold_api, cold_page, ratio]


def main(
    data: Data,
    only: Annotated[list[str] | None, typer.Option(help="A tool. May be repeated.")] = None,
    peer: Annotated[
        list[str] | None,
        typer.Option(metavar="TOOL=MODULE:FUNCTION", help="A function that takes a picture's path. May be repeated."),
    ] = None,
) -> None:
    """The peer of trace is vtracer; others are yours to name."""
    peers: dict[str, Peer] = {"trace": lambda file: vtraced(read_picture(file))}
    peers |= {name: pkgutil.resolve_name(place) for name, place in (each.split("=") for each in peer or ())}
    row(
        "Tool", "Picture", "Alone", "Previews", "API, first", "API", "Page, first", "Page", "Command", "MB", "Server MB"
    )
    colds = []
    for tool in (tool for tool in TOOLS if tool.name in (only or SIZES)):
        with tempfile.TemporaryDirectory() as scratch:
            files = [sample_for(tool.name, size, data, Path(scratch)) for size in SIZES[tool.name]]
            warm, cold = measure(tool, files, peers.get(tool.name), Path(scratch))
        colds.append(cold)
        for cells in warm:
            row(*cells)
    for cells in (["Tool", "Page ready", "First job, API", "First job, page", "Peer's time over ours"], *colds):
        row(*cells)


if __name__ == "__main__":
    typer.run(main)

"""Many clients with mixed jobs against one server on loopback, each checked against the same job run alone."""

import itertools
import shutil
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import typer
from gradio_client import Client, handle_file

from benchmarks.common import row
from benchmarks.studio import server_of, serving
from core.tool import EXAMPLES

Job = tuple[str, str, dict[str, Any]]
_SLOW: list[Job] = [
    ("edit", "horse.png", {"prompt": "zebra", "quality": "draft", "formats": ["svg"]}),
    ("edit", "cat.jpg", {"prompt": "tiger", "quality": "draft", "formats": ["svg"]}),
]
_OTHERS: list[Job] = [
    ("trace", "coffee.jpg", {"formats": ["svg"]}),
    ("trace", "logo.jpg", {"formats": ["svg"]}),
    ("pattern", "medallion.png", {"formats": ["svg"]}),
    ("pattern", "strawberry-thief.jpg", {"formats": ["svg"]}),
    ("screen", "comic.png", {"dpi": 600, "formats": ["png"]}),
    ("retone", "comic-toned.png", {"flat": True, "formats": ["png"]}),
    *(("colorize", "comic-toned.png", {"seed": seed, "formats": ["png"]}) for seed in range(2)),
    *(("paint", "cat.jpg", {"seed": seed, "strokes": 1000, "formats": ["png"]}) for seed in range(3)),
    *(
        ("garment", name, {"seed": seed, "formats": ["png"]})
        for name in ("shirt.png", "dress.png")
        for seed in range(3)
    ),
]


def _run(folder: Path, client: Client, job: Job, owner: str) -> bytes:
    """The picture goes up under its owner's name, which must come back on the result."""
    tool, name, options = job
    own = shutil.copy(EXAMPLES / name, folder / f"{owner}{Path(name).suffix}")
    (file,) = map(Path, client.predict(handle_file(own), **options, api_name=f"/{tool}")[1])
    assert file.stem == f"{owner}-{tool}", file
    return file.read_bytes()


def main(clients: int = 20, seconds: int = 600, cache_mb: int = 150) -> None:
    """Two of the clients ask for edits alone, so that the slow queue is never idle."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        serving(folder := Path(scratch), LIMNER_CACHE_MB=str(cache_mb)) as url,
    ):
        server, jobs = server_of(folder), _SLOW + _OTHERS
        sessions = [Client(url, verbose=False, download_files=folder / f"got-{number}") for number in range(clients)]
        alone = [_run(folder, sessions[0], job, "alone") for job in jobs]
        waits, wrong, deadline = defaultdict(list), [], time.monotonic() + seconds

        def visit(number: int) -> None:
            order = (
                [number]
                if number < len(_SLOW)
                else len(_SLOW) + np.random.default_rng(number).permutation(len(_OTHERS))
            )
            for index in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(order)):
                started = time.monotonic()
                if _run(folder, sessions[number], jobs[index], f"visitor{number}") != alone[index]:
                    wrong.append(jobs[index][0])
                waits[jobs[index][0]].append(time.monotonic() - started)

        samples = []
        with ThreadPoolExecutor(clients) as pool:
            visits = [pool.submit(visit, number) for number in range(clients)]
            while time.monotonic() < deadline:
                time.sleep(2)
                memory = sum(process.memory_info().rss for process in (server, *server.children()))
                samples.append((memory / 1e6, _megabytes(folder / "cache")))
            for each in visits:
                each.result()
        row("Tool", "Jobs", "Median, s", "Longest, s", "Unlike the job alone")
        for tool, times in waits.items():
            row(tool, len(times), float(np.median(times)), max(times), wrong.count(tool))
        row("Peak MB in each fifth of the run", *range(1, 6))
        for name, values in zip(("Memory", "Cache"), np.transpose(samples), strict=True):
            row(name, *(int(part.max()) for part in np.array_split(values, 5)))
        row("Tracebacks in the server's log", (folder / "server.log").read_text().count("Traceback"))


def _megabytes(folder: Path) -> float:
    return sum(file.stat().st_size for file in folder.glob("*/*/*") if file.exists()) / 1e6


if __name__ == "__main__":
    typer.run(main)

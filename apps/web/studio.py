"""Builds the page and the API, and launches them."""

import gc
import itertools
import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

import gradio as gr

from apps.signals import unwind_on_termination
from apps.web import zero_gpu
from apps.web.api import add_endpoint
from apps.web.cache import Cache
from apps.web.jobs import QUEUE_LENGTH, Queues
from apps.web.layout import PUBLIC_FOLDERS, STATIC, description
from apps.web.tasks import Tasks
from core.catalog import TOOLS
from core.errors import LimnerError
from core.media import limits
from core.models.device import device_name
from core.system import memory

_TIDY_SECONDS, _TIDYINGS_A_SWEEP = 2, 10
_LOADER = """
const files = new URL(`${window.gradio_config.root}/gradio_api/file=`).href;
import(files + SETUP.script).then(({ start }) => start(element, SETUP, { server, upload, trigger, files }));
"""


class _Blocks(gr.Blocks):  # type: ignore[misc]
    """A call over plain HTTP lists its values in order. Those that it leaves off the end keep their defaults."""

    async def preprocess_data(self, block_fn: Any, inputs: list[Any], *rest: Any, **named: Any) -> Any:
        return await super().preprocess_data(
            block_fn, inputs + [None] * (len(block_fn.inputs) - len(inputs)), *rest, **named
        )


def build(cache: Cache, queues: Queues, tasks: Tasks) -> gr.Blocks:
    """The studio, not yet launched. Gradio carries the page's requests; the page draws itself."""
    gr.set_static_paths(PUBLIC_FOLDERS)
    setup = description() | {
        "device": "ZeroGPU" if zero_gpu.ON_ZERO_GPU else device_name(),
        "leases": zero_gpu.ON_ZERO_GPU,
    }

    async def watch(asked: Any) -> Any:
        return await tasks.watch(asked)

    async def stop(asked: Any) -> Any:
        return await tasks.stop(asked)

    async def start(event: gr.EventData) -> None:
        await tasks.watch(event.task)

    with _Blocks(title="Limner", analytics_enabled=False, fill_width=True) as studio:
        script = f"const SETUP = {json.dumps(setup)};{_LOADER}"
        page = gr.HTML(
            js_on_load=script, server_functions=[watch, stop], apply_default_css=False, elem_id="limner", padding=False
        )
        # Only an event carries the visitor's ZeroGPU quota.
        page.submit(start, api_visibility="private", show_progress="hidden", trigger_mode="multiple")
        for tool in TOOLS:
            add_endpoint(studio, tool, cache, queues)
    blocks: gr.Blocks = studio.queue(max_size=QUEUE_LENGTH, api_open=False)
    return blocks


def launch(
    host: str | None = None,
    port: int | None = None,
    share: bool = False,
    auth: tuple[str, str] | None = None,
    open_browser: bool = False,
    mcp: bool = False,
) -> None:
    """Serve until interrupted. Without a host, Gradio takes GRADIO_SERVER_NAME, which a Space sets, or loopback."""
    unwind_on_termination()
    if zero_gpu.ON_ZERO_GPU:
        zero_gpu.install()
    if os.environ.get("SPACE_ID"):
        # A Space forgets its compiled kernels at every restart. Another process compiles them, so the page stays quick.
        subprocess.Popen(["nice", sys.executable, "-m", "core.warm_up"], cwd=Path(__file__).parents[2])
    memory.share_one_heap()
    cache, queues = Cache(), Queues()
    tasks = Tasks(cache, queues)
    threading.Thread(target=_keep_tidy, args=(cache, queues, tasks), daemon=True, name="limner-tidy").start()
    # System fonts, so that the page asks nothing of any other host.
    fonts = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    try:
        build(cache, queues, tasks).launch(
            server_name=host,
            server_port=port,
            share=share,
            auth=auth,
            inbrowser=open_browser,
            max_file_size=limits.FILE_BYTES,
            # An API job holds one of Gradio's places while it waits in a queue of ours.
            max_threads=2 * QUEUE_LENGTH,
            theme=gr.themes.Default(primary_hue="orange", neutral_hue="stone", **fonts),
            css_paths=STATIC / "studio.css",
            footer_links=["api"],
            ssr_mode=False,
            mcp_server=mcp,
        )
    except OSError as error:
        raise LimnerError(f"cannot listen on {host}:{port or 7860}; choose another --host or --port") from error
    finally:
        for job in queues.jobs():
            job.cancel()


def _keep_tidy(cache: Cache, queues: Queues, tasks: Tasks) -> None:
    tidied = queues.submitted
    for turn in itertools.count(1):
        time.sleep(_TIDY_SECONDS)
        queues.cancel_abandoned()
        if turn % _TIDYINGS_A_SWEEP == 0:
            cache.sweep({*tasks.files_in_use(), *(file for job in queues.jobs() for file in job.uploads)})
        if (tasks.forget_old() or tidied != queues.submitted) and not queues.jobs():
            tidied = queues.submitted
            gc.collect()
            memory.give_back()

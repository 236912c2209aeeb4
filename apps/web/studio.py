"""Builds the page and the API, and launches them."""

import subprocess
import sys
from pathlib import Path

import gradio as gr

from apps.web import cache, edit_tab, flow, garment_tab, manga_tab, paint_tab, pattern_tab, zero_gpu
from apps.web.api import add_endpoint
from apps.web.picker import STATIC
from core.catalog import TOOLS
from core.errors import LimnerError
from core.media import limits
from core.models.device import device_name
from core.system import memory

_TABS = {
    "edit": ("Vector edit", edit_tab.build),
    "pattern": ("Pattern", pattern_tab.build),
    "paint": ("Paint", paint_tab.build),
    "manga": ("Manga", manga_tab.build),
    "garment": ("Garment", garment_tab.build),
}
QUEUE_LENGTH = 40


def build() -> gr.Blocks:
    """The studio, not yet launched."""
    with gr.Blocks(title="Limner", analytics_enabled=False, delete_cache=(300, cache.AGE_SECONDS)) as studio:
        device = "ZeroGPU" if zero_gpu.ON_ZERO_GPU else device_name()
        heading = f"<h1>Limner</h1><span>Pictures you can keep editing</span><small>Running on {device}</small>"
        gr.HTML(heading, elem_classes="limner-title")
        tabs = {}
        with gr.Tabs(elem_classes="limner-tabs") as bar:
            for name, (title, build_tab) in _TABS.items():
                with gr.Tab(title, id=name):
                    tabs[name] = build_tab()
        flow.join(bar, tabs)
        for tool in TOOLS:
            add_endpoint(tool)
    blocks: gr.Blocks = studio.queue(max_size=QUEUE_LENGTH, api_open=False)
    return blocks


def launch(
    host: str | None = None,
    port: int | None = None,
    share: bool = False,
    auth: tuple[str, str] | None = None,
    open_browser: bool = False,
) -> None:
    """Serve until interrupted. Without a host, Gradio takes GRADIO_SERVER_NAME, which a Space sets, or loopback."""
    # System fonts, so that the page asks nothing of any other host.
    fonts = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    if zero_gpu.ON_ZERO_GPU:
        zero_gpu.on_gpu()
    if gr.utils.get_space():
        # A Space forgets its compiled kernels at every restart. Another process compiles them, so the page stays quick.
        subprocess.Popen(["nice", sys.executable, "-m", "core.warm_up"], cwd=Path(__file__).parents[2])
    memory.share_one_heap()
    cache.keep_bounded(Path(gr.utils.get_upload_folder()))
    try:
        build().launch(
            server_name=host,
            server_port=port,
            share=share,
            auth=auth,
            inbrowser=open_browser,
            max_file_size=limits.FILE_BYTES,
            theme=gr.themes.Default(primary_hue="orange", neutral_hue="stone", **fonts),
            css_paths=STATIC / "studio.css",
            footer_links=["api"],
            ssr_mode=False,
        )
    except OSError as error:
        raise LimnerError(f"cannot listen on {host}:{port or 7860}; choose another --host or --port") from error

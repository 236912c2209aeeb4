"""Builds the page and the API, and launches them."""

import gradio as gr

from apps.web import edit_tab, paint_tab, pattern_tab
from apps.web.api import add_endpoint
from apps.web.picker import STATIC
from core.catalog import TOOLS
from core.errors import LimnerError
from core.media import limits

_TABS = {"Vector edit": edit_tab.build, "Pattern": pattern_tab.build, "Paint": paint_tab.build}
_QUEUE_LENGTH = 40
_CACHE_SWEEP_SECONDS, _CACHE_AGE_SECONDS = 300, 3 * 3600


def build() -> gr.Blocks:
    """The studio, not yet launched."""
    cache = _CACHE_SWEEP_SECONDS, _CACHE_AGE_SECONDS
    with gr.Blocks(title="Limner", analytics_enabled=False, delete_cache=cache) as studio:
        gr.HTML("<h1>Limner</h1><span>Pictures you can keep editing</span>", elem_classes="limner-title")
        for title, build_tab in _TABS.items():
            with gr.Tab(title):
                build_tab()
        for tool in TOOLS:
            add_endpoint(tool)
    blocks: gr.Blocks = studio.queue(max_size=_QUEUE_LENGTH, api_open=False)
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

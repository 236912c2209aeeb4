"""app.py as ZeroGPU runs it: the real `spaces` package, its fork and its pickling, with no GPU behind them."""

import sys
from pathlib import Path

import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from helpers import EXAMPLES, ROOT, drawn
from stand_ins import Scheduler, standing_in

from benchmarks.studio import serving, studio_in

# The worker's first act is to open the GPU, which is the one thing left out.
SPACE = f"""
import runpy, spaces
spaces.zero.torch.init = lambda uuid: None
spaces.zero.torch.move = lambda callback=None: None
runpy.run_path({str(ROOT / "app.py")!r}, run_name="__main__")
"""


def test_an_edit_runs_in_zero_gpus_worker_and_other_tools_do_not(tmp_path, browser):
    horse = handle_file(EXAMPLES / "horse.png")
    with standing_in(Scheduler) as scheduler:
        settings = {"SPACES_ZERO_GPU": "true", "SPACES_ZERO_DEVICE_API_URL": scheduler.url}
        settings |= {
            "ZEROGPU_OFFLOAD_DIR": str(tmp_path / "offload"),
            "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(tmp_path / "none"),
        }
        with serving(tmp_path, command=[sys.executable, "-c", SPACE], **settings) as url:
            client = Client(url, verbose=False, download_files=tmp_path)
            assert client.predict(horse, strokes=30, formats=["png"], api_name="/paint")[1]
            with pytest.raises(AppError, match="off the picture"):
                client.predict(horse, region=["900,900,10,10=a lion"], api_name="/edit")
            assert set(scheduler.files) == {"/startup-report"}
            *previews, (_, files, _) = client.submit(
                horse, "zebra", only="color", quality="draft", formats=["svg"], api_name="/edit"
            )
            assert any(preview for preview, _, _ in previews)
            assert drawn(Path(files[0]).read_bytes()).shape == (328, 400, 4)
            assert int(scheduler.files["/schedule"]["durationSeconds"]) <= 15
            page = studio_in(browser, url)
            page.get_by_role("button", name="Zombie").click()
            page.get_by_role("button", name="Stop and keep").click()
            page.locator(".status").get_by_text("Stopped early").wait_for()
            page.context.close()
        assert {"/schedule", "/allow", "/release"} <= set(scheduler.files)

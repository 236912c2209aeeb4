import contextlib
import os
import socket
import subprocess
import time
import urllib.request

import pytest
from helpers import LIMNER


@contextlib.contextmanager
def running_server(folder, *arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    environment = os.environ | {"GRADIO_TEMP_DIR": str(folder / "cache")}
    with (folder / "server.log").open("w") as log:
        command = [LIMNER, "serve", "--port", str(port), *arguments]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=environment, cwd=folder)
    url = f"http://127.0.0.1:{port}"
    try:
        for _ in range(600):
            assert process.poll() is None, (folder / "server.log").read_text()
            with contextlib.suppress(OSError):
                urllib.request.urlopen(url, timeout=5).close()
                break
            time.sleep(0.2)
        yield url
    finally:
        process.terminate()
        process.wait(30)
    assert "Traceback" not in (folder / "server.log").read_text(), (folder / "server.log").read_text()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `limner serve`."""
    with running_server(tmp_path_factory.mktemp("server")) as url:
        yield url

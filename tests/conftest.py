import pytest

from benchmarks.studio import serving


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `limner serve`."""
    folder = tmp_path_factory.mktemp("server")
    with serving(folder) as url:
        yield url
    assert "Traceback" not in (log := (folder / "server.log").read_text()), log

import pytest

from benchmarks import studio


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The address of a real `limner serve`."""
    folder = tmp_path_factory.mktemp("server")
    with studio.serving(folder) as url:
        yield url
    assert "Traceback" not in (log := (folder / "server.log").read_text()), log


@pytest.fixture(scope="session")
def browser():
    with studio.browser() as opened:
        yield opened

"""Files from the Hugging Face Hub, with failures put in words that a user can act on."""

import io
from concurrent.futures import Future, wait
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from core.errors import LimnerError
from core.tool import Preview, Stage

_one_download = Lock()


def cached(repository: str, file: str, revision: str | None = None) -> Path | None:
    """The file if an earlier run downloaded it. Never touches the network."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(repository, file, revision=revision)
    return Path(path) if isinstance(path, str) else None


def download(repository: str, file: str, revision: str | None = None, bar: Any = None, afresh: bool = False) -> Path:
    """Fetch a file into the Hub's cache, `afresh` even if it is there. `bar` is a tqdm class to tell of progress."""
    from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.utils import logging
    from huggingface_hub.utils.tqdm import disable_progress_bars

    # Its warnings about each retry would bury the one line that says what to do.
    logging.set_verbosity_error()
    disable_progress_bars()
    # Some hosts set this to decades, which overflows the HTTP client's wait for a connection.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 24 * 3600)
    try:
        # Unlike the download, this does not retry for half a minute when there is no network.
        get_hf_file_metadata(hf_hub_url(repository, file, revision=revision), timeout=constants.HF_HUB_ETAG_TIMEOUT)
        return Path(hf_hub_download(repository, file, revision=revision, tqdm_class=bar, force_download=afresh))
    except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, errors.RemoteEntryNotFoundError):
        raise LimnerError(f"{repository}: the Hub has no {file} there; check the name and your access") from None
    except Exception as error:  # The HTTP client's own exception types pass through the Hub library.
        if not afresh and (path := cached(repository, file, revision)) is not None:
            return path
        if isinstance(error, OSError) and error.filename:
            raise LimnerError(f"cannot write to {error.filename}; set HF_HOME to a folder you can write to") from None
        raise LimnerError(
            f"could not download {repository} from huggingface.co ({type(error).__name__}); "
            "the first use needs a network connection, so check yours and try again"
        ) from error


def fetch(repository: str, file: str, title: str) -> Stage[Path]:
    """The cached file, or a download that reports its progress. It goes on if the job is stopped."""
    if (path := cached(repository, file)) is not None:
        return path
    from tqdm import tqdm

    bars: list[Any] = []
    outcome: Future[Path] = Future()

    class Bar(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, name: str = "", **settings: Any) -> None:
            super().__init__(*arguments, **settings | {"file": io.StringIO(), "disable": False})
            bars.append(self)

    def work() -> None:
        try:
            with _one_download:
                outcome.set_result(download(repository, file, bar=Bar))
        except LimnerError as error:
            outcome.set_exception(error)

    Thread(target=work, daemon=True).start()
    while not wait([outcome], timeout=0.4).done:
        done, total = (bars[0].n, bars[0].total or 0) if bars else (0, 0)
        amount = f": {done / 1e6:.0f} of {total / 1e6:.0f} MB" if total else ""
        yield Preview(done / total if total else 0, f"Downloading {title}, once{amount}")
    return outcome.result()

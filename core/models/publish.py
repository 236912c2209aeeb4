"""Uploads a weights folder to the Hub, laid out so that LIMNER_WEIGHTS can name it."""

from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors

from core.errors import LimnerError
from core.models import registry


def publish(repository: str, folder: Path | None, private: bool) -> str:
    """Upload the manifest, the card and the files that the manifest names, once they match it. Returns the commit."""
    folder = folder or registry.SHIPPED
    if not folder.is_dir():
        raise LimnerError(f"{folder}: no such folder; check the path")
    names = [file for model in registry.manifest(str(folder)).values() for file in model.files]
    for graph in (name.removesuffix(".onnx") for name in names if name.endswith(".onnx")):
        registry.locate(graph, str(folder))
    card = folder / "README.md" if (folder / "README.md").exists() else registry.SHIPPED / "README.md"
    files = [CommitOperationAdd(file.name, file) for file in (*(folder / n for n in (*names, registry.MANIFEST)), card)]
    try:
        hub = HfApi()
        hub.create_repo(repository, private=private, exist_ok=True)
        return hub.create_commit(repository, files, commit_message="Publish Limner's weights").oid
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        cause = str(error).strip().splitlines()[0]
        raise LimnerError(
            f"{repository}: the Hub refused it ({cause}); check the name, and run `hf auth login`"
        ) from None
    except Exception as error:  # The HTTP client's own exception types pass through the Hub library.
        raise LimnerError(f"could not reach the Hub ({type(error).__name__}); check your connection") from error

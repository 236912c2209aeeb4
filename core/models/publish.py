"""Uploads to the Hub: a weights folder, laid out so that LIMNER_WEIGHTS can name it, or the whole studio as a Space.

Both go through the Hub's own client, which stores binaries in LFS or Xet. The Hub refuses a `git push` of them.
"""

from collections.abc import Mapping
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, errors

from core.errors import LimnerError
from core.media.folders import files_in
from core.models import registry

_ROOT = registry.SHIPPED.parent
_SPACE_FILES = ("app.py", "README.md", "LICENSE", "packages.txt", "docs/pictures/gallery.jpg")
_SPACE_FOLDERS = ("apps", "core", "limner")
_ZERO_GPU_TORCH = b"torch<2.12  # The newest that ZeroGPU runs.\n"


def publish_weights(repository: str, folder: Path | None, private: bool) -> str:
    """Upload the manifest, the card and the files that the manifest names, once they match it. Returns the commit."""
    return _upload(repository, "model", _weights(folder), private)


def publish_space(repository: str, folder: Path | None, private: bool) -> str:
    """Upload the studio with those weights. Returns the commit."""
    if not all((_ROOT / name).exists() for name in _SPACE_FILES):
        raise LimnerError("a Space is made from a clone of Limner; run this from one, after `make run`")
    sources = (file for name in _SPACE_FOLDERS for file in files_in(_ROOT / name))
    code = (file for file in sources if not {"__pycache__", "node_modules"} & set(file.relative_to(_ROOT).parts))
    files: dict[str, Path | bytes] = {file.relative_to(_ROOT).as_posix(): file for file in code}
    files |= {name: _ROOT / name for name in _SPACE_FILES}
    files |= {f"weights/{name}": file for name, file in _weights(folder).items()}
    files["requirements.txt"] = (_ROOT / "requirements.txt").read_bytes() + _ZERO_GPU_TORCH
    return _upload(repository, "space", files, private)


def _weights(folder: Path | None) -> dict[str, Path]:
    folder = folder or registry.SHIPPED
    if not folder.is_dir():
        raise LimnerError(f"{folder}: no such folder; check the path")
    names = [file for model in registry.manifest(str(folder)).values() for file in model.files]
    for graph in (name.removesuffix(".onnx") for name in names if name.endswith(".onnx")):
        registry.locate(graph, str(folder))
    card = folder / "README.md" if (folder / "README.md").exists() else registry.SHIPPED / "README.md"
    return {file.name: file for file in (*(folder / name for name in (*names, registry.MANIFEST)), card)}


def _upload(repository: str, kind: str, files: Mapping[str, Path | bytes], private: bool) -> str:
    operations = [CommitOperationAdd(name, content) for name, content in files.items()]
    try:
        hub, sdk = HfApi(), "gradio" if kind == "space" else None
        hub.create_repo(repository, private=private, exist_ok=True, repo_type=kind, space_sdk=sdk)
        return hub.create_commit(repository, operations, commit_message="Publish Limner", repo_type=kind).oid
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        cause = str(error).strip().splitlines()[0]
        raise LimnerError(
            f"{repository}: the Hub refused it ({cause}); check the name, and run `hf auth login`"
        ) from None
    except Exception as error:  # The HTTP client's own exception types pass through the Hub library.
        raise LimnerError(f"could not reach the Hub ({type(error).__name__}); check your connection") from error

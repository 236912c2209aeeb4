"""Finds our trained models, in weights/ or wherever LIMNER_WEIGHTS points, and checks their hashes."""

import hashlib
import os
import re
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from core.errors import LimnerError
from core.models.hub import download

SHIPPED = Path(__file__).resolve().parents[2] / "weights"
MANIFEST = "manifest.json"


class ModelRecord(BaseModel):
    """What the manifest says of one model."""

    files: dict[str, str]
    """File name to SHA-256."""
    command: str
    data: list[str]
    steps: int
    hardware: str
    scores: dict[str, float]


Manifest = TypeAdapter(dict[str, ModelRecord])


def digest(path: Path) -> str:
    """The file's SHA-256."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def weights_source() -> str:
    """The folder or Hub repository that models are taken from."""
    return os.environ.get("LIMNER_WEIGHTS") or str(SHIPPED)


def locate(name: str, source: str) -> Path:
    """The ONNX graph of the model `name`, with its tensors beside it, both verified."""
    try:
        record = Manifest.validate_json(_fetch(source, MANIFEST).read_bytes())[name]
    except (ValidationError, KeyError):
        raise LimnerError(f"{source}: its {MANIFEST} has no valid '{name}' model; check LIMNER_WEIGHTS") from None
    for file, expected in record.files.items():
        if digest(path := _fetch(source, file)) != expected:
            raise LimnerError(f"{path}: does not match its hash in {MANIFEST}; delete it and fetch it again")
    return _fetch(source, f"{name}.onnx")


def _fetch(source: str, file: str) -> Path:
    if Path(source).is_dir():
        if not (path := Path(source, file)).is_file():
            raise LimnerError(f"{path}: no such file; LIMNER_WEIGHTS must name a folder laid out like weights/")
        return path
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?", source):
        raise LimnerError(f"LIMNER_WEIGHTS={source}: neither a folder nor a Hub repository such as org/repo")
    repository, _, revision = source.partition("@")
    return download(repository, file, revision or None)

"""Finds our trained models, in weights/ or wherever LIMNER_WEIGHTS points, and checks their hashes."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from core.errors import LimnerError
from core.models.hub import download

SHIPPED = Path(__file__).resolve().parents[2] / "weights"
MANIFEST = "manifest.json"
_ADDED_LATER = {"colouriser", "flats", "folds", "palette"}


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


def source_of(graph: str) -> str:
    """A user's weights from before a model was added lack it, so the shipped one serves."""
    source = weights_source()
    return str(SHIPPED) if graph in _ADDED_LATER and not holds(source, graph) else source


@cache
def holds(source: str, graph: str) -> bool:
    """Whether the manifest at `source` lists it."""
    return any(f"{graph}.onnx" in record.files for record in manifest(source).values())


@cache
def last_trained(source: str, *models: str) -> str:
    """Of models that do one job, the one that the manifest at `source` lists last."""
    return next((name for name in reversed(manifest(source)) if name in models), models[0])


def manifest(source: str) -> dict[str, ModelRecord]:
    """The models in a folder or a Hub repository."""
    path = _fetch(source, MANIFEST)
    try:
        return Manifest.validate_json(path.read_bytes())
    except ValidationError:
        raise LimnerError(f"{path}: is not a valid manifest; delete it and fetch it again") from None


def record(name: str, source: str) -> ModelRecord:
    """What the manifest at `source` says of the model."""
    if (found := manifest(source).get(name)) is None:
        raise LimnerError(f"{source}: its {MANIFEST} has no '{name}' model; check LIMNER_WEIGHTS")
    return found


def locate(graph: str, source: str) -> Path:
    """An ONNX graph, with its tensors beside it, both verified. It is named `model`, or `model-part`."""
    hashes = record(graph.partition("-")[0], source).files
    for file in (f"{graph}.safetensors", f"{graph}.onnx"):
        # A download that was spoilt once would stay in the cache for ever.
        copies = (_fetch(source, file, afresh) for afresh in (False, True))
        if (path := next((copy for copy in copies if digest(copy) == hashes.get(file)), None)) is None:
            raise LimnerError(f"{source}: {file} does not match its hash in {MANIFEST}; fetch the weights again")
    assert path is not None
    return path


def _fetch(source: str, file: str, afresh: bool = False) -> Path:
    if Path(source).is_dir():
        if not (path := Path(source, file)).is_file():
            raise LimnerError(f"{path}: no such file; LIMNER_WEIGHTS must name a folder laid out like weights/")
        return path
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+(@[\w./-]+)?", source):
        raise LimnerError(f"LIMNER_WEIGHTS={source}: neither a folder nor a Hub repository such as org/repo")
    repository, _, revision = source.partition("@")
    return download(repository, file, revision or None, afresh=afresh)

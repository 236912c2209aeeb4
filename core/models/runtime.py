"""ONNX Runtime sessions, on CUDA where it works and within the thread budget where it does not."""

from functools import cache
from pathlib import Path

import onnxruntime

from core.models import registry
from core.models.device import has_cuda


def cpu_session(model: bytes | Path) -> onnxruntime.InferenceSession:
    """A session that runs on the calling thread. Callers spread batches over the shared pool."""
    return onnxruntime.InferenceSession(model, _options(), providers=["CPUExecutionProvider"])


def predictor(name: str) -> onnxruntime.InferenceSession:
    """One of our trained models, loaded once."""
    return _load(name, registry.weights_source())


@cache
def _load(name: str, source: str) -> onnxruntime.InferenceSession:
    graph = registry.locate(name, source)
    if not has_cuda():
        return cpu_session(graph)
    onnxruntime.preload_dlls()
    return onnxruntime.InferenceSession(graph, _options(), providers=["CUDAExecutionProvider", "CPUExecutionProvider"])


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Its own threads would spin against ours, and would not survive a fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return options

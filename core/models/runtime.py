"""ONNX Runtime sessions, on CUDA where it works and within the thread budget where it does not."""

from functools import cache
from pathlib import Path

import onnxruntime

from core.models import registry
from core.models.device import has_cuda


def cpu_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    """A session that runs on the calling thread. Callers spread batches over the shared pool."""
    return onnxruntime.InferenceSession(model, _options(), providers=["CPUExecutionProvider"])


def predictor(name: str) -> onnxruntime.InferenceSession:
    """One of our trained models, loaded once."""
    return _load(name, registry.source_of(name))


@cache
def _load(name: str, source: str) -> onnxruntime.InferenceSession:
    graph, options, providers = registry.locate(name, source), _options(), ["CPUExecutionProvider"]
    # The Hub's cache holds links into other folders, which ONNX Runtime will not follow to a graph's tensors.
    tensors = graph.with_suffix(".safetensors")
    content = tensors.read_bytes()
    options.add_external_initializers_from_files_in_memory([tensors.name], [content], [len(content)])
    if has_cuda():
        onnxruntime.preload_dlls()
        providers.insert(0, "CUDAExecutionProvider")
    return onnxruntime.InferenceSession(graph.read_bytes(), options, providers=providers)


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # Its own threads would spin against ours, and would not survive a fork.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 3
    return options

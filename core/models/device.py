"""Whether there is a GPU. The driver is asked, since torch is slow to import and ONNX Runtime always lists CUDA."""

import ctypes
import os
import sys
from functools import cache

from core.system.threads import budget


def has_cuda() -> bool:
    """Whether this process may use a GPU."""
    return _gpu_name() is not None


def device_name() -> str:
    """In words for the page."""
    return _gpu_name() or f"{budget()} CPU core{'s' * (budget() > 1)}"


@cache
def _gpu_name() -> str | None:
    # On ZeroGPU only a forked worker may touch the driver.
    if os.environ.get("SPACES_ZERO_GPU"):
        return None
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return None
    name = ctypes.create_string_buffer(100)
    return None if driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0) else name.value.decode()

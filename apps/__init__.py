"""The interfaces: command line, page and API. No image logic."""

import os

# OpenBLAS's threads spin after each call, on cores that ours need. It reads this once, when NumPy is imported.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

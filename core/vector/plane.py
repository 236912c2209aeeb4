"""Vectors in the plane, as complex numbers, for kernels."""

import numpy as np

from core.system.threads import inline


@inline
def cross(a: complex, b: complex) -> float:
    """Positive where `b` turns right from `a`, with y down."""
    return a.real * b.imag - a.imag * b.real


@inline
def dot(a: complex, b: complex) -> float:
    """Of two vectors."""
    return a.real * b.real + a.imag * b.imag


@inline
def unit(vector: complex) -> complex:
    """Zero stays zero."""
    return vector * (1.0 / np.sqrt(dot(vector, vector) + 1e-18))

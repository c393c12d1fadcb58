"""NumPy-like array code in C++20, fused and run on NVIDIA GPUs and the CPU.

>>> k = axle.compile("AXLE_KERNEL float total(ax::in<float> x) { return ax::sum(x); }")
>>> k.total(numpy.ones(3, "float32"))
3.0
"""

import atexit
import importlib
import types

from axle import _native
from axle._errors import CompileError, CompileWarning, Error, ErrorCode
from axle._kernel import Kernel
from axle._module import Module, compile, load

__all__ = [
    "CompileError",
    "CompileWarning",
    "Error",
    "ErrorCode",
    "Kernel",
    "Module",
    "compile",
    "load",
    "synchronize",
]
__version__ = _native.version


def synchronize() -> None:
    """Waits for all kernels on GPUs, and raises an error that one of them has found."""
    _native.synchronize()


atexit.register(synchronize)  # An index out of range in the last launch must not go unheard.


def __getattr__(name: str) -> types.ModuleType:
    if name in {"jax", "torch"}:
        return importlib.import_module(f"axle.{name}")
    raise AttributeError(f"module 'axle' has no attribute '{name}'")

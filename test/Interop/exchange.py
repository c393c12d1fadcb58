#!/usr/bin/env python3
"""Exchanges tensors both ways with PyTorch, through the library that lies beside this script."""

import ctypes
import gc
import importlib
import os
import sys
import weakref
from contextlib import nullcontext
from ctypes import byref, c_char_p, c_int, c_void_p, py_object
from pathlib import Path
from typing import Any

SKIPPED = 77
try:
    torch = importlib.import_module("torch")
except ImportError:
    sys.exit(SKIPPED)

ON_GPU = os.environ.get("AXLE_DEVICE") != "cpu"
if ON_GPU and not torch.cuda.is_available():
    sys.exit(SKIPPED)
DEVICE = "cuda" if ON_GPU else "cpu"
ROWS, COLUMNS = 1531, 2053

# A capsule does not copy its name, so these must last.
NAMES = {"versioned": b"dltensor_versioned", "legacy": b"dltensor"}
USED = {form: b"used_" + name for form, name in NAMES.items()}

# A PyDLL keeps the interpreter's lock, which PyTorch's deleters may need.
bridge = ctypes.PyDLL(str(Path(__file__).resolve().with_name("libinterop-torch.so")))


def function(library: Any, name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, library))


pointer_in = function(ctypes.pythonapi, "PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
rename = function(ctypes.pythonapi, "PyCapsule_SetName", c_int, py_object, c_char_p)
new_capsule = function(ctypes.pythonapi, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)


def negate(x: Any, form: str) -> Any:
    """Has Axle work in place on PyTorch's current stream. Returns its complaint, if any."""
    stream = (torch.cuda.current_stream().cuda_stream or 1) if ON_GPU else None
    capsule = x.__dlpack__(stream=stream, max_version=(1, 0) if form == "versioned" else None)
    tensor = pointer_in(capsule, NAMES[form])
    rename(capsule, USED[form])
    return function(bridge, f"negate_{form}", c_char_p, c_void_p, c_void_p)(tensor, stream)


class Table:
    """An array that Axle makes when PyTorch asks for it."""

    def __init__(self, form: str) -> None:
        self.form, self.data = form, c_void_p()

    def __dlpack_device__(self) -> tuple[int, int]:
        return (2 if ON_GPU else 1, 0)

    def __dlpack__(self, stream: Any = None, **_: Any) -> Any:
        make = function(bridge, f"table_{self.form}", c_char_p, c_int, c_int, *[c_void_p] * 3)
        tensor = c_void_p()
        complaint = make(ROWS, COLUMNS, stream, byref(tensor), byref(self.data))
        assert complaint is None, complaint
        return new_capsule(tensor, NAMES[self.form], None)


def counting() -> Any:
    return torch.arange(ROWS * COLUMNS, device=DEVICE).float().reshape(ROWS, COLUMNS)


def to_axle(form: str) -> None:
    x, want = counting(), counting()
    part = x[1::2, 3:].T
    complaint = negate(part, form)
    assert complaint is None, complaint
    want[1::2, 3:] *= -1
    assert torch.equal(x, want)

    wrong = x.double()
    assert b"its elements are float64, not float32" in negate(wrong, form)
    taken = [weakref.ref(part), weakref.ref(wrong)]
    del part, wrong
    gc.collect()
    assert [each() for each in taken] == [None, None], "a deleter was not called"


def from_axle(form: str) -> None:
    source, is_shared = Table(form), form == "versioned"
    got = torch.from_dlpack(source)
    assert torch.equal(got, counting().T if is_shared else counting())
    assert got.data_ptr() == source.data.value, "it was copied"
    assert bridge.count_tables() == is_shared
    del got
    gc.collect()
    assert bridge.count_tables() == 0


def in_a_graph(mode: str) -> None:
    """Nothing has run before the first capture, so it loads the code too."""
    accumulate = function(bridge, "accumulate", c_char_p, c_void_p, ctypes.c_long, c_void_p)
    x, graph = torch.empty(ROWS * COLUMNS, device=DEVICE), torch.cuda.CUDAGraph()
    dropped = torch.from_dlpack(Table("legacy"))
    with torch.cuda.graph(graph, capture_error_mode=mode):
        x *= 2
        complaint = accumulate(x.data_ptr(), len(x), torch.cuda.current_stream().cuda_stream)
        del dropped
        x -= 1
    assert complaint is None, complaint
    for value in (1, 2, 0.5):
        x.fill_(value)
        graph.replay()
        assert torch.equal(x, counting().flatten())


def main() -> None:
    for mode in ["global", "thread_local", "relaxed"] * ON_GPU:
        in_a_graph(mode)
    scopes = [nullcontext] + [lambda: torch.cuda.stream(torch.cuda.Stream())] * ON_GPU
    for scope in scopes:
        for form in NAMES:
            with scope():
                to_axle(form)
                from_axle(form)
    print(f"Exchanged tensors with PyTorch {torch.__version__} on {DEVICE}")


if __name__ == "__main__":
    main()

"""npy.py PROGRAM FOLDER [--huge]: checks Npy.cpp against NumPy. --huge adds a file over 4 GiB."""

import itertools
import os
import subprocess
import sys
from typing import Any

import ml_dtypes
import numpy as np

Array = np.ndarray[Any, Any]
Version = tuple[int, int] | None

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = ["bool", *INTEGERS, "float16", "float32", "float64", "float128", "complex64", "complex128"]

os.makedirs(sys.argv[2], exist_ok=True)
os.chdir(sys.argv[2])
program = subprocess.Popen(sys.argv[1], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
random = np.random.default_rng(1)


def ask(kind: str, array: Array, to: str = "to.npy", version: Version = None) -> str:
    assert program.stdout
    with open("from.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)  # type: ignore[no-untyped-call]
    print(kind, array.ndim, "from.npy", to, file=program.stdin, flush=True)
    answer = ""
    while (character := program.stdout.read(1)) != "\0":
        assert character, "the program has ended"
        answer += character
    return answer


def check(kind: str, array: Array, version: Version = None) -> None:
    assert ask(kind, array, version=version) == ""
    back = np.load("to.npy", mmap_mode="r" if array.nbytes > 1 << 30 else None)
    assert back.dtype == kind and back.shape == array.shape, (kind, back.dtype, back.shape)
    assert np.array_equal(back, array, equal_nan=array.dtype.kind in "fc"), (array, back)


def extremes(kind: str) -> Array:
    if kind == "bool":
        return np.array([False, True])
    if kind in INTEGERS:
        least, most = np.iinfo(kind).min, np.iinfo(kind).max
        return np.array([least, most, most - 1, 0], kind)
    limits = np.finfo(kind)
    values = [limits.max, -limits.smallest_subnormal, 1 + limits.eps, np.inf, np.nan]
    return np.array([*values, 1j] if "complex" in kind else values, kind)


def keeps_values(given: str, wanted: str) -> bool:
    """NumPy also calls it safe to take 64-bit integers for doubles."""
    rounds = "int64" in given and wanted in ("float64", "complex128")
    return np.can_cast(given, wanted) and not rounds


shapes = [(), (0,), (5,), (3, 0), (3, 4), (2, 3, 5)]
versions = itertools.cycle([(1, 0), (2, 0), (3, 0), None, None])
for kind, shape, order, ends in itertools.product(TYPES, shapes, "CF", "<>"):
    values: Any = np.asarray(random.choice(extremes(kind), shape))
    check(kind, values.astype(values.dtype.newbyteorder(ends), order=order), next(versions))

for given, wanted in itertools.product(TYPES, TYPES):
    values = extremes(given).astype(np.dtype(given).newbyteorder(">"))
    if keeps_values(given, wanted):
        check(wanted, values)
    else:
        assert f"it holds {given}, which does not convert to {wanted}" in ask(wanted, values)

for values in (np.array([1.5, -3], ml_dtypes.bfloat16), np.array([255, 3], np.uint8)):
    assert ask("bfloat16", values) == ""
    assert np.array_equal(np.load("to.npy").view(ml_dtypes.bfloat16), values)
assert "float16, which does not convert to bfloat16" in ask("bfloat16", extremes("float16"))
assert "pickled Python objects" in ask("int32", np.array([{}, []], object))

for shape in [
    *shapes,
    (60,),
    (2, 45),
    (1000,),
    (1001,),
    (40, 40),
    (3, 400),
    (11, 6, 20),
    (2, 2, 40),
]:
    for largest in (10, 10**5, 10**17):
        values = np.asarray(random.integers(-largest, largest, shape))
        assert (text := ask("int64", values, "-")) == str(values), f"\n{text}\n{values}"

if "--huge" in sys.argv:
    huge = np.resize(np.arange(251, dtype=np.uint8), (2, (1 << 31) + 12345))
    check("uint8", huge)
    check("uint8", huge.T)

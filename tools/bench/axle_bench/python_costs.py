"""Times the Python package: a short call, a first compile, and a hit of the cache.

Each measurement is a process of its own, which runs this file.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator

from .process import installed_version
from .results import AXLE, Result, Row, Run

SOURCE = """
AXLE_KERNEL void saxpy(float a, ax::in<float> x, ax::inout<float> y) { y += a * x; }
AXLE_KERNEL auto scaled(float a, ax::in<float> x) { return a * x; }"""
FIRST = "AXLE_KERNEL float fall(ax::in<float> x) { return ax::max(ax::cummax(x) - x); }"
CALLS = [
    f"python-{kind}-{library}" for kind in ("writes", "returns") for library in ("cupy", "torch")
]
PEER = "CuPy"


def rows() -> list[Row]:
    bars = {**dict.fromkeys(CALLS), "python-compile": 3, "python-cached": 0.05}
    return [
        Row(name, "costs", bar, results={AXLE: Result.not_reached()}) for name, bar in bars.items()
    ]


def measure(chosen: list[Row], run: Run) -> Iterator[tuple[Row, str]]:
    for row in chosen:
        needed = ["axle", "cupy", row.name.rpartition("-")[2]] if row.name in CALLS else ["axle"]
        if missing := [each for each in needed if not importlib.util.find_spec(each)]:
            row.results[AXLE] = Result(skipped=f"{missing[0]} cannot be imported")
            continue
        try:
            if row.name in CALLS:
                run.software[PEER] = installed_version("cupy-cuda13x") or "unknown"
                row.results.update({who: Result({"us": us}) for who, us in ask(row.name).items()})
            else:
                times = [time_compile(row.name == "python-cached") for _ in range(5)]
                row.results[AXLE] = Result({"seconds": round(statistics.median(times), 4)})
        except subprocess.CalledProcessError as error:
            row.results[AXLE] = Result(failed=error.stderr.strip().rpartition("\n")[2])
        yield row, AXLE


def ask(what: str, **settings: str) -> dict[str, float]:
    command = [sys.executable, "-m", __name__, what]
    environment = os.environ | settings | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return dict(json.loads(done.stdout))


def time_compile(is_cached: bool) -> float:
    with tempfile.TemporaryDirectory() as cache:
        return [ask("compile", AXLE_CACHE_DIR=cache) for _ in range(1 + is_cached)][-1][AXLE]


def time_calls(kind: str, name: str) -> dict[str, float]:
    """The two take turns, and each batch ends with a wait for the GPU."""
    cupy, library = importlib.import_module("cupy"), importlib.import_module(name)
    k = importlib.import_module("axle").compile(SOURCE)
    u, v = cupy.ones(100, "float32"), cupy.ones(100, "float32")
    x, y = (library.from_dlpack(each.copy()) for each in (u, v))
    calls: dict[str, Callable[[], object]]
    if kind == "writes":
        ours, theirs = (
            k.saxpy,
            cupy.ElementwiseKernel("float32 a, float32 x", "float32 y", "y += a * x"),
        )
        calls = {AXLE: lambda: ours(2.0, x, y), PEER: lambda: theirs(2.0, u, v)}
    else:
        ours, theirs = (
            k.scaled,
            cupy.ElementwiseKernel("float32 a, float32 x", "float32 y", "y = a * x"),
        )
        calls = {AXLE: lambda: ours(2.0, x), PEER: lambda: theirs(2.0, u)}
    returned = calls[AXLE]()
    if not (cupy.from_dlpack(y if returned is None else returned) == calls[PEER]()).all():
        sys.exit("the results differ")

    count = 2000
    times: dict[str, list[float]] = {who: [] for who in calls}
    for _ in range(15):
        for who, call in calls.items():
            start = time.perf_counter()
            for _ in range(count):
                call()
            cupy.cuda.runtime.deviceSynchronize()
            times[who].append((time.perf_counter() - start) / count * 1e6)
    return {who: round(statistics.median(each), 2) for who, each in times.items()}


def time_first_result() -> dict[str, float]:
    axle, ones = (
        importlib.import_module("axle"),
        importlib.import_module("numpy").ones(4, "float32"),
    )
    start = time.perf_counter()
    axle.compile(FIRST).fall(ones)
    return {AXLE: time.perf_counter() - start}


if __name__ == "__main__":
    words = sys.argv[1].split("-")
    print(json.dumps(time_calls(*words[1:]) if len(words) > 1 else time_first_result()))

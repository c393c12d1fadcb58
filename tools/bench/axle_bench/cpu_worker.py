"""Checks and times a library on the CPU: python -m axle_bench.cpu_worker LIBRARY NAME...

Prints a result in JSON for each workload.
"""

from __future__ import annotations

import importlib
import json
import statistics
import sys
import timeit
from collections.abc import Callable
from typing import Any

import numpy as np

from .process import in_one_line
from .twins import BINS, Array, Library, Workload, as_tuple, workloads

# As in harness/Timer.cpp.
BATCHES, BATCH_SECONDS = 7, 0.05
# Makes a library's array from NumPy's, and a function that returns when its work is done.
Adapter = tuple[Library, Callable[[Array], Array], Callable[[Workload], Callable[..., Any]]]


def numpy() -> Adapter:
    library = Library(
        np,
        importlib.import_module("scipy.special").erf,
        lambda x: 1 / np.sqrt(x),
        np.maximum.accumulate,
        lambda x: np.histogram(x, BINS, (-1, 1))[0],
    )
    return library, np.copy, lambda workload: workload.function


def jax() -> Adapter:
    jax = importlib.import_module("jax")
    jax.config.update("jax_platforms", "cpu")

    def prepared(workload: Workload) -> Callable[..., Any]:
        function = workload.function if workload.is_eager else jax.jit(workload.function)
        return lambda *inputs: jax.block_until_ready(function(*inputs))

    def histogram(x: Array) -> Array:
        return jax.numpy.histogram(x, BINS, (-1, 1))[0]

    library = Library(jax.numpy, jax.lax.erf, jax.lax.rsqrt, jax.lax.cummax, histogram)
    return library, jax.numpy.array, prepared


def torch() -> Adapter:
    from .torch_twins import LIBRARY

    def prepared(workload: Workload) -> Any:
        return LIBRARY.xp.compile(workload.function, dynamic=False, disable=workload.is_eager)

    return LIBRARY, LIBRARY.xp.tensor, prepared


def time_calls(call: Callable[[], Any]) -> dict[str, float]:
    calls = max(1, round(BATCH_SECONDS / min(timeit.repeat(call, number=1, repeat=2))))
    times = [1e6 * batch / calls for batch in timeit.repeat(call, number=calls, repeat=BATCHES)]
    return {"us": statistics.median(times), "fastest_us": min(times), "slowest_us": max(times)}


def measure(adapter: Adapter, name: str) -> dict[str, float]:
    library, convert, prepared = adapter
    workload, random = workloads(library, "cpu")[name], np.random.default_rng(1)
    data = [random.uniform(x.low, x.high, x.shape).astype(np.float32) for x in workload.inputs]
    function, inputs = prepared(workload), [convert(x) for x in data]
    got = tuple(np.asarray(x) for x in as_tuple(function(*inputs)))
    workloads(numpy()[0], "cpu")[name].verify(got, [x.astype(np.float64) for x in data])
    return time_calls(lambda: function(*inputs))


def main(library: str, *names: str) -> None:
    adapter = {"numpy": numpy, "jax": jax, "torch": torch}[library]()
    for name in names:
        try:
            result: dict[str, Any] = {"figures": measure(adapter, name)}
        except Exception as error:
            result = {"failed": in_one_line(error)}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

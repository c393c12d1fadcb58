"""Compiles, checks and times one workload: python -m axle_bench.torch_worker NAME [--check].

Prints "compiled", waits for a line, then prints a result in JSON and waits for the end of its
input. With --check it only checks, at a small size and on the CPU, and does not wait.
"""

from __future__ import annotations

import json
import math
import os
import statistics
import sys
from collections.abc import Callable
from typing import Any, TextIO

import torch
from torch import Tensor

from .process import in_one_line
from .torch_twins import workloads
from .twins import Workload

# As in harness/Timer.cpp.
BATCHES, BATCH_MICROSECONDS = 7, 5000


def random_inputs(workload: Workload, device: str) -> list[Tensor]:
    return [
        x.prepare(torch.empty(x.shape, device=device).uniform_(x.low, x.high))
        for x in workload.inputs
    ]


def batch_times(call: Callable[[], Any], batches: int, calls: int) -> list[float]:
    """Microseconds for one call in each batch."""
    marks = [torch.cuda.Event(enable_timing=True) for _ in range(batches + 1)]
    marks[0].record()
    for mark in marks[1:]:
        for _ in range(calls):
            call()
        mark.record()
    marks[-1].synchronize()
    return [1e3 * marks[i].elapsed_time(marks[i + 1]) / calls for i in range(batches)]


def time_calls(call: Callable[[], Any]) -> dict[str, float]:
    calls = math.ceil(BATCH_MICROSECONDS / max(batch_times(call, 2, 1)[-1], 5))
    times = batch_times(call, 1 + BATCHES, calls)[1:]
    return {"us": statistics.median(times), "fastest_us": min(times), "slowest_us": max(times)}


def compile_and_check(
    workload: Workload, device: str, when_compiled: Callable[[], None]
) -> Callable[[], Any]:
    """Gives the call to time. Inductor tunes a kernel by timing it in its first call, so
    `when_compiled` comes between the compilation and that call."""
    inputs = random_inputs(workload, device)

    def inductor_then_pause(graph: Any, examples: list[Tensor]) -> Any:
        compiled = torch._dynamo.lookup_backend("inductor")(graph, examples)
        when_compiled()
        return compiled

    function = workload.function
    if workload.is_eager:
        when_compiled()
    else:
        function = torch.compile(
            function, backend=inductor_then_pause, fullgraph=True, dynamic=False
        )
    function(*inputs)
    exact = [x.double() for x in inputs]
    workload.verify(function(*inputs), exact)
    return lambda: function(*inputs)


def measure(name: str, parent: TextIO) -> dict[str, Any]:
    if not torch.cuda.is_available():
        return {"skipped": "PyTorch finds no GPU"}
    _, _, ordinal = os.environ.get("AXLE_DEVICE", "").partition(":")
    torch.cuda.set_device(int(ordinal or 0))

    # Load the reference's kernels now, while every worker is busy anyway.
    small = workloads(small=True)[name]
    inputs = random_inputs(small, "cuda")
    small.verify(small.function(*(x.clone() for x in inputs)), [x.double() for x in inputs])

    def wait_for_turn() -> None:
        torch.cuda.synchronize()
        print("compiled", file=parent, flush=True)
        if not sys.stdin.readline():
            sys.exit(1)

    call = compile_and_check(workloads(small=False)[name], "cuda", wait_for_turn)
    return {"figures": time_calls(call)}


def main(name: str, *flags: str) -> None:
    torch.manual_seed(1)
    if flags == ("--check",):
        compile_and_check(workloads(small=True)[name], "cpu", lambda: None)
        print(name, "ok")
        return
    # Whatever PyTorch and its compilers print must not reach the parent.
    with os.fdopen(os.dup(1), "w") as parent:
        os.dup2(2, 1)
        try:
            result = measure(name, parent)
            torch.cuda.empty_cache()
        except Exception as error:
            result = {"failed": in_one_line(error)}
        print(json.dumps(result), file=parent, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])

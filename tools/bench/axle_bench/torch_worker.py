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

from .torch_workloads import Workload, workloads

# As in harness/Timer.cpp.
BATCHES, BATCH_MICROSECONDS = 7, 5000


def random_inputs(workload: Workload, device: str) -> list[Tensor]:
    return [
        x.prepare(torch.empty(x.shape, device=device).uniform_(x.low, x.high))
        for x in workload.inputs
    ]


def as_tuple(value: Any, length: int = 1) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,) * length


def verify(workload: Workload, got: Any, inputs: list[Tensor]) -> None:
    """`inputs` are as they were before the call."""
    exact = [x.double() for x in inputs]
    if workload.sampled:
        results = tuple(x[:: workload.stride] for x in as_tuple(got))
        wanted = as_tuple(workload.sampled(workload.stride, *exact))
    else:
        results, wanted = as_tuple(got), as_tuple(workload.function(*exact))
    absolute, relative = (as_tuple(x, len(wanted)) for x in (workload.absolute, workload.relative))
    for k, want in enumerate(wanted):
        allowed = absolute[k] + relative[k] * want.abs()
        if results[k].shape != want.shape or not ((results[k] - want).abs() <= allowed).all():
            raise ValueError(f"result {k} differs from the reference")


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
    originals = [x.clone() for x in inputs]
    verify(workload, function(*inputs), originals)
    return lambda: function(*inputs)


def measure(name: str, parent: TextIO) -> dict[str, Any]:
    if not torch.cuda.is_available():
        return {"skipped": "PyTorch finds no GPU"}
    _, _, ordinal = os.environ.get("AXLE_DEVICE", "").partition(":")
    torch.cuda.set_device(int(ordinal or 0))

    # Load the reference's kernels now, while every worker is busy anyway.
    small = workloads(small=True)[name]
    inputs = random_inputs(small, "cuda")
    verify(small, small.function(*(x.clone() for x in inputs)), inputs)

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
            result = {"failed": " ".join(f"{type(error).__name__}: {error}".split())[:300]}
        print(json.dumps(result), file=parent, flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main(*sys.argv[1:])

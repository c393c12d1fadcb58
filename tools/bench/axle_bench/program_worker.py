"""Checks and times programs: python -m axle_bench.program_worker MODULES NAME...

Prints a line of JSON for each, with the results by contender. Axle's must agree with each peer's.
"""

from __future__ import annotations

import argparse
import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import axle
from programs import PROGRAMS, Argument, Maker

from .namespaces import NAMESPACES, Array, NumPy
from .process import in_one_line
from .results import AXLE

BATCHES, BATCH_SECONDS, LONG_SECONDS = 5, 0.02, 0.1
# The idle threads of a library on the CPU hold their cores for up to so long.
SPINNING_SECONDS = 0.3
# Of a result's norm, by the start of its type's name. Integers must be equal.
TOLERANCES = {"float64": 1e-6, "complex": 1e-6, "float32": 1e-3, "float16": 1e-2, "bfloat16": 1e-2}


@functools.cache
def namespace(name: str, on_gpu: bool) -> NumPy:
    return NAMESPACES[name](on_gpu)


def as_tuple(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def is_number(x: Any) -> bool:
    return isinstance(x, int | float)


def microseconds(call: Callable[[], Any], xp: NumPy) -> float:
    """The median of some batches of calls back to back, or a single call that is long."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            results = call()
        xp.wait(results)
        return (time.perf_counter() - start) / calls

    once = batch(1)
    calls = max(1, min(50, int(BATCH_SECONDS / once)))
    return 1e6 * (
        once if once > LONG_SECONDS else statistics.median(batch(calls) for _ in range(BATCHES))
    )


class Contest:
    def __init__(self, name: str, options: argparse.Namespace) -> None:
        self.options, program = options, PROGRAMS[name]
        self.holder = namespace("PyTorch" if options.gpu else "NumPy", options.gpu)
        self.maker = Maker(self.holder, options.shrink)
        made, self.twin = program.make(self.maker)
        self.arguments = [x if isinstance(x, Argument) else Argument(x) for x in made]
        self.kernel = axle.load(options.modules / f"{program.source}.axm")[program.kernel]
        self.results: tuple[Array, ...] = ()

    def run_axle(self) -> dict[str, float]:
        given = [self.holder.adopt(x.data) if x.is_written else x.data for x in self.arguments]
        returned = self.kernel(*given)
        written = [x for x, how in zip(given, self.arguments, strict=True) if how.is_written]
        self.results = (*written, *(() if returned is None else as_tuple(returned)))
        self.results = tuple(x if is_number(x) else self.holder.adopt(x) for x in self.results)
        read = [x.data for x in self.arguments if x.is_read]
        moved = sum(x.nbytes for x in (*read, *self.results) if not is_number(x))
        least = {
            "bytes_moved": self.maker.least_bytes or self.maker.trips * moved,
            "least_operations": self.maker.least_operations,
        }
        return self.timed(lambda: self.kernel(*given), self.holder) | least

    def run_peer(self, xp: NumPy) -> dict[str, float]:
        self.holder.wait(None)
        given = [
            x.data if is_number(x.data) else xp.adopt(x.data) for x in self.arguments if x.is_read
        ]
        twin = xp.prepared(self.twin, given)
        wanted = as_tuple(twin(*given))
        xp.wait(wanted)
        for number, (got, want) in enumerate(zip(self.results, wanted, strict=True)):
            if want is not None:
                self.compare(number, got, want if self.options.gpu else xp.to_numpy(want))
        return {} if self.options.only_checks else self.timed(lambda: twin(*given), xp)

    def compare(self, number: int, got: Array, want: Array) -> None:
        xp = self.holder
        if is_number(got):
            error, allowed = abs(got - want.item()), 0.0
        else:
            want = xp.from_dlpack(want) if self.options.gpu else want
            kind = str(got.dtype).removeprefix("torch.")
            share = next((x for start, x in TOLERANCES.items() if kind.startswith(start)), 0)
            got, want = (
                xp.cast(x, "complex128" if "complex" in kind else "float64") for x in (got, want)
            )
            error = float(xp.linalg.norm(got - want)) if got.shape == want.shape else np.inf
            allowed = (self.maker.tolerance or share) * float(xp.linalg.norm(want))
        if not error <= allowed:
            raise ValueError(
                f"result {number} is {error:.3g} from Axle's, and may be {allowed:.3g}"
            )

    def timed(self, call: Callable[[], Any], xp: NumPy) -> dict[str, float]:
        if self.options.untimed:
            return {}
        if not self.options.gpu:
            time.sleep(SPINNING_SECONDS)
        return {"us": microseconds(call, xp)}


def attempt(work: Callable[[], dict[str, float]]) -> dict[str, Any]:
    try:
        return {"figures": work()}
    except Exception as error:
        return {"failed": in_one_line(error)}


def measure(name: str, options: argparse.Namespace) -> dict[str, Any]:
    contest = Contest(name, options)
    results = {AXLE: attempt(contest.run_axle)}
    for peer in options.peers if "figures" in results[AXLE] else ():
        xp = namespace(peer, options.gpu)
        results[peer] = attempt(functools.partial(contest.run_peer, xp))
        xp.release_memory()
        contest.holder.release_memory()
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path, help="the folder of the compiled kernels")
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--peer", dest="peers", action="append", default=[], choices=NAMESPACES)
    parser.add_argument("--gpu", action="store_true", help="PyTorch then makes the arguments")
    parser.add_argument("--shrink", type=int, default=1, help="divides extents, down to a few")
    parser.add_argument("--untimed", action="store_true", help="only check, and fill the caches")
    parser.add_argument("--only-checks", action="store_true", help="do not time the peers")
    options = parser.parse_intermixed_args()
    np.random.seed(1)
    has_failed = False
    for name in options.names or PROGRAMS:
        results = measure(name, options)
        has_failed |= any("failed" in each for each in results.values())
        print(json.dumps({"name": name, "results": results}), flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())

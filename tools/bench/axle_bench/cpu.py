"""The CPU's rows: Axle beside plain loops and array libraries, and on more and more threads."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .native import NativeBench
from .process import installed_version, last_words, next_line
from .results import AXLE, Result, Row, Run
from .torch_peer import COMPILE_SECONDS, TORCH

SOURCES = Path(__file__).resolve().parent.parent
LOOP_FLAGS = ["-std=c++20", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
# By their packages. All are checked against NumPy, with SciPy's erf.
LIBRARIES = {"numpy": "NumPy", "jax": "JAX", "torch": TORCH}
SCALED = ("allpairs", "blackscholes", "softmax", "cumsum", "saxpy")


class CpuBench:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def rows(self) -> list[Row]:
        scaling = [
            Row(f"threads/{name}", "threads", results={AXLE: Result.not_reached()})
            for name in SCALED
        ]
        return NativeBench(self.folder, on_cpu=True).rows() + scaling

    def measure(self, rows: list[Row], run: Run, peers: list[str]) -> Iterator[tuple[Row, str]]:
        """Fills in the results, and yields each as it comes."""
        workloads = [row for row in rows if row.group == "cpu"]
        yield from self._natively([row for row in rows if row.group != "threads"], run, peers)
        for package in LIBRARIES:
            if workloads and package in peers:
                yield from measure_library(package, workloads, run)
        for row in rows:
            if row.group == "threads":
                row.results[AXLE] = self._by_threads(row.name.replace("threads", "cpu"))
                yield row, AXLE

    def _natively(self, rows: list[Row], run: Run, peers: list[str]) -> Iterator[tuple[Row, str]]:
        with tempfile.TemporaryDirectory() as scratch:
            # It is built here, since -march=native means this machine.
            loops = Path(scratch, "loops.so") if rows and "loops" in peers else None
            if loops:
                source = SOURCES / "peers" / "Loops.cpp"
                if subprocess.run(["g++", *LOOP_FLAGS, str(source), "-o", str(loops)]).returncode:
                    raise ValueError(f"g++ cannot build {source.name}")
            native = NativeBench(self.folder, loops, on_cpu=True)
            if loops:
                run.software["g++"] = native.machine["peers"]
            listed = {row.name: row.results for row in native.rows()}
            for row in rows:
                row.results = listed[row.name]
            yield from native.measure_all(rows)

    def _by_threads(self, name: str) -> Result:
        """The figures are microseconds, by the number of threads."""
        figures = {}
        for power in range(len(os.sched_getaffinity(0)).bit_length()):
            threads = str(1 << power)
            native = NativeBench(self.folder, on_cpu=True, settings={"AXLE_THREADS": threads})
            [(row, _)] = native.measure_all([row for row in native.rows() if row.name == name])
            if row.results[AXLE].failed:
                return row.results[AXLE]
            figures[threads] = row.results[AXLE].figures["us"]
        return Result(figures)


def measure_library(package: str, rows: list[Row], run: Run) -> Iterator[tuple[Row, str]]:
    who = LIBRARIES[package]
    missing = [each for each in (package, "scipy") if not installed_version(each)]
    chosen = []
    for row in rows:
        if missing:
            row.results[who] = Result(skipped=f"{missing[0]} is not installed")
        elif row.name == "cpu/recurrence":
            row.results[who] = Result(skipped="it has no such call")
        else:
            chosen.append(row)
    if not chosen:
        return
    run.software["PyTorch" if who == TORCH else who] = installed_version(package) or ""
    names = [row.name.removeprefix("cpu/") for row in chosen]
    command = [sys.executable, "-m", f"{__package__}.cpu_worker", package, *names]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(
            command, cwd=SOURCES, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as worker,
    ):
        for row in chosen:
            if line := next_line(worker, COMPILE_SECONDS):
                row.results[who] = Result(**json.loads(line))
            else:
                errors.seek(0)
                row.results[who] = Result(failed=last_words(worker, errors.read()))
            yield row, who

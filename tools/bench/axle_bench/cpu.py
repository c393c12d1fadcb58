"""The vector workloads on the CPU: beside plain loops, and on more and more threads."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .native import NativeBench
from .results import AXLE, Result, Row, Run

SOURCES = Path(__file__).resolve().parent.parent
LOOP_FLAGS = ["-std=c++20", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
SCALED = ("blackscholes", "stats", "cumsum", "saxpy")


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
        yield from self._natively([row for row in rows if row.group != "threads"], run, peers)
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

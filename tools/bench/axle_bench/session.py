"""One run of the benchmark on this machine."""

from __future__ import annotations

import datetime
import os
import platform
import re
import sys
import time
from fnmatch import fnmatchcase
from pathlib import Path

from . import compile_costs, program_rows, python_costs
from .cpu import CpuBench
from .native import NativeBench
from .results import Results, Row, Run
from .verdicts import CLIFF_GROUPS

PEERS = ("cub", "torch", "nvcc", "loops", "numpy", "jax", "cupy")


def found_in(path: str, pattern: str) -> str | None:
    found = re.search(pattern, Path(path).read_text()) if Path(path).exists() else None
    return found[1] if found else None


def describe_run(command: str) -> Run:
    cpu = found_in("/proc/cpuinfo", r"model name\s*: (.*)") or platform.machine()
    driver = found_in("/proc/driver/nvidia/version", r"NVRM.*?\s(\d+\.\d[\d.]*)")
    return Run(
        command,
        datetime.date.today().isoformat(),
        f"{cpu}, {os.cpu_count()} cores",
        software={"driver": driver} if driver else {},
        load_average=round(os.getloadavg()[0], 2),
    )


def select(rows: list[Row], patterns: list[str]) -> set[str]:
    """The names of the rows that match, and of the copy if they are set against it."""
    chosen: list[Row] = []
    for pattern in patterns or ["*"]:
        matching = [row for row in rows if pattern == row.group or fnmatchcase(row.name, pattern)]
        if not matching:
            raise ValueError(f"no row matches {pattern}")
        chosen += matching
    needs_copy = any(row.group in CLIFF_GROUPS for row in chosen)
    return {row.name for row in chosen} | ({"copy"} if needs_copy else set())


def run_rows(
    folder: Path, patterns: list[str], peers: list[str], command: str, output: Path | None
) -> Results:
    """Keeps `output` up to date, so that a run that is cut short loses nothing."""
    start = time.monotonic()
    run = describe_run(command)
    cccl = folder / "lib" / "libaxle-bench-peers.so" if "cub" in peers else None
    native, cpu = NativeBench(folder, cccl), CpuBench(folder)
    offered = (
        native.rows(),
        program_rows.rows(),
        cpu.rows(),
        compile_costs.rows(),
        python_costs.rows(),
    )
    names = select([row for rows in offered for row in rows], patterns)
    gpu_rows, programs, cpu_rows, compile_rows, python_rows = (
        [x for x in xs if x.name in names] for xs in offered
    )
    results = Results([run], gpu_rows + programs + cpu_rows + compile_rows + python_rows)

    stages = {"the GPU": native.measure_on_gpu(gpu_rows, run)}
    gpu_bytes = native.machine.get("gpu_bytes", 0)
    stages["the programs"] = program_rows.measure(programs, run, folder, peers, gpu_bytes)
    stages["the CPU"] = cpu.measure(cpu_rows, run, peers)
    stages["the compilers"] = compile_costs.measure(compile_rows, run, folder, "nvcc" in peers)
    stages["Python"] = python_costs.measure(python_rows, run)

    def record(event: str, always_shown: bool = True) -> None:
        if always_shown or sys.stderr.isatty():
            print(f"[{time.monotonic() - start:3.0f} s] {event}", file=sys.stderr)
        if output:
            results.save(output)

    for stage, measurements in stages.items():
        for row, who in measurements:
            failure = row.results[who].failed
            record(f"{row.name}, {who}: {failure or 'done'}", always_shown=bool(failure))
        record(f"finished with {stage}")
    return results

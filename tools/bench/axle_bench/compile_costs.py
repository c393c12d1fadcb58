"""Times axlec, against nvcc and against itself."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .results import AXLE, Result, Row, Run

SOURCES = Path(__file__).resolve().parent.parent
NVCC_FLAGS = ["-O3", "-std=c++17", "-arch=sm_90", "-c"]
# The arguments of axlec and of nvcc.
TWINS = {
    "compile-reduction": (
        ["--emit=ptx", "--arch=sm_90", str(SOURCES / "costs" / "Reduction.cpp")],
        [*NVCC_FLAGS, str(SOURCES / "costs" / "Reduction.cu")],
    ),
    "compile-vectors": (
        ["-O2", "-c", str(SOURCES / "kernels" / "Vectors.cpp")],
        [*NVCC_FLAGS, str(SOURCES / "peers" / "Cub.cu")],
    ),
}
# Commands that are compared take turns, since a shared machine's speed drifts within seconds.
TURNS, SECONDS_PER_TURN = 3, 5


def rows() -> list[Row]:
    """A twin's bar is nvcc's time over axlec's. The last is for a kernel 10 times as long."""
    bars = {"compile-reduction": 15, "compile-vectors": 4, "compile-growth": 15}
    return [
        Row(name, "costs", bar, results={AXLE: Result.not_reached()}) for name, bar in bars.items()
    ]


def kernel_of(operations: int) -> str:
    """A chain in which no step can be folded into the next."""
    steps = ["v * x", "v + {}.5f", "ax::maximum(v, x)", "v - x", "v * 0.{}5f"]
    body = "".join(f"  v = {steps[i % len(steps)].format(i)};\n" for i in range(operations))
    return (
        "#include <axle/axle.h>\nnamespace ax = axle;\n"
        "AXLE_KERNEL void chain(ax::in<float> x, ax::out<float> y) {\n"
        f"  ax::expr<float> v = x;\n{body}  y = v;\n}}\n"
    )


def compile_once(command: list[str], output: Path) -> tuple[float, int]:
    """Seconds of wall time, and the peak bytes of the largest process."""
    output.unlink(missing_ok=True)
    start = time.perf_counter()
    with subprocess.Popen([*command, "-o", str(output)], stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status != 0 or not output.exists():
        blamed = [line for line in errors.splitlines() if "error" in line]
        raise RuntimeError(blamed[0] if blamed else f"{command[0]} failed")
    return seconds, usage.ru_maxrss * 1024


def take_turn(command: list[str], output: Path) -> list[tuple[float, int]]:
    runs: list[tuple[float, int]] = []
    while sum(seconds for seconds, _ in runs) < SECONDS_PER_TURN:
        runs.append(compile_once(command, output))
    return runs


def summary_of(runs: list[tuple[float, int]]) -> Result:
    median = round(statistics.median(seconds for seconds, _ in runs), 3)
    return Result({"seconds": median, "peak_bytes": max(peak for _, peak in runs)})


def time_in_turns(commands: dict[str, list[str]], scratch: Path) -> dict[str, Result]:
    runs: dict[str, list[tuple[float, int]]] = {name: [] for name in commands}
    failures: dict[str, Result] = {}
    for _ in range(TURNS):
        for name in [name for name in commands if name not in failures]:
            try:
                runs[name] += take_turn(commands[name], scratch / "output")
            except (OSError, RuntimeError) as error:
                failures[name] = Result(failed=str(error))
    return {name: failures.get(name) or summary_of(runs[name]) for name in commands}


def time_growth(axlec: str, scratch: Path) -> Result:
    def command_for(operations: int) -> list[str]:
        source = scratch / f"chain{operations}.cpp"
        source.write_text(kernel_of(operations))
        return [axlec, "--emit=cpp", str(source)]

    commands = {"small": command_for(100), "large": command_for(1000)}
    small, large = time_in_turns(commands, scratch).values()
    if small.failed:
        return small
    if not large.failed:
        large.figures["small_seconds"] = small.figures["seconds"]
    return large


def version_of(nvcc: str) -> str:
    text = subprocess.run([nvcc, "--version"], capture_output=True, text=True).stdout
    found = re.search(r"V(\d[\d.]*)", text)
    return found[1] if found else "unknown"


def measure(
    chosen: list[Row], run: Run, folder: Path, with_nvcc: bool
) -> Iterator[tuple[Row, str]]:
    """Fills in the results, and yields each that was run."""
    axlec = shutil.which("axlec", path=folder / "bin") or shutil.which("axlec")
    nvcc = shutil.which("nvcc")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for row in chosen:
            if not axlec:
                row.results[AXLE] = Result(skipped="this machine has no axlec")
            elif row.name not in TWINS:
                row.results[AXLE] = time_growth(axlec, scratch)
                yield row, AXLE
            else:
                ours, theirs = TWINS[row.name]
                commands = {AXLE: [axlec, *ours]}
                if with_nvcc and nvcc:
                    run.software["nvcc"] = version_of(nvcc)
                    commands["nvcc"] = [nvcc, *theirs]
                else:
                    reason = "nvcc is not on the PATH" if with_nvcc else "left out by --peers"
                    row.results["nvcc"] = Result(skipped=reason)
                row.results.update(time_in_turns(commands, scratch))
                yield from ((row, name) for name in commands)

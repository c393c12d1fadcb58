"""Runs torch.compile with a process for each workload. They compile at once, then take turns on
the GPU to tune, check and time."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from .process import installed_version, last_words, next_line
from .results import Result, Row, Run

TORCH = "torch.compile"
LEFT_OUT = {
    "blackscholes": "Triton's division is approximate, so it runs in blackscholes-fast",
    "recurrence": "needs associative_scan, a prototype that is slow to compile",
    "drawdown": "needs associative_scan, a prototype that is slow to compile",
    "filter": "Inductor generates no kernel for a selection",
    "histogram": "Inductor generates no kernel for histc",
    **dict.fromkeys(
        ("sort-uint32", "sort-pairs", "sort-uint64", "sort-small", "reduce-by-key"),
        "PyTorch has no such call",
    ),
}
COMPILE_SECONDS, TURN_SECONDS = 180, 30
# A waiting worker holds its context and its inputs. The one whose turn it is needs the rest.
GPU_BYTES_PER_WORKER = 4 << 30


class Worker:
    def __init__(self, row: Row, cleanup: ExitStack) -> None:
        self.row = row
        self.answer = ""
        self.errors = cleanup.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self.process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.torch_worker", row.name],
            cwd=Path(__file__).parent.parent,
            env={**os.environ, "TORCHINDUCTOR_COMPILE_THREADS": "1", "OMP_NUM_THREADS": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            text=True,
        )
        cleanup.callback(self.process.wait)

    def wait_until_compiled(self) -> None:
        self.answer = next_line(self.process, COMPILE_SECONDS)

    def take_turn(self) -> Result:
        assert self.process.stdin
        while self.answer == "compiled\n":
            with suppress(BrokenPipeError):
                print("go", file=self.process.stdin, flush=True)
            self.answer = next_line(self.process, TURN_SECONDS)
        if self.answer:
            return Result(**json.loads(self.answer))
        self.process.wait()
        self.errors.seek(0)
        return Result(failed=last_words(self.process, self.errors.read()))


def measure(rows: list[Row], run: Run, gpu_bytes: int, wanted: bool) -> Iterator[tuple[Row, str]]:
    """Adds a result to each workload, and yields each that was run."""
    version = installed_version("torch")
    chosen = []
    for row in rows:
        if not wanted:
            row.results[TORCH] = Result(skipped="left out by --peers")
        elif not version:
            row.results[TORCH] = Result(skipped="PyTorch is not installed")
        elif row.name in LEFT_OUT:
            row.results[TORCH] = Result(skipped=LEFT_OUT[row.name])
        else:
            run.software["PyTorch"] = version
            row.results[TORCH] = Result.not_reached()
            chosen.append(row)

    at_once = max(1, min(2 * (os.cpu_count() or 1), gpu_bytes // GPU_BYTES_PER_WORKER - 2))
    for first in range(0, len(chosen), at_once):
        with ExitStack() as cleanup:
            workers = [Worker(row, cleanup) for row in chosen[first : first + at_once]]
            # Workers stay until all have had their turn: closing a context disturbs the GPU.
            for worker in workers:
                cleanup.callback(worker.process.kill)
            for worker in workers:
                worker.wait_until_compiled()
            for worker in workers:
                worker.row.results[TORCH] = worker.take_turn()
                yield worker.row, TORCH

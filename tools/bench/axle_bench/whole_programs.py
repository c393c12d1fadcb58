"""The rows of whole programs, which run through the Python package on a GPU."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from programs import PROGRAMS

from .process import installed_version, last_words, lines_of
from .results import AXLE, Result, Row, Run

# By group, with the word of --peers for each.
PEERS = {
    "npbench": {"CuPy": "cupy", "JAX": "jax"},
    "programs": {"torch.compile": "torch", "PyTorch": "torch", "JAX": "jax"},
}
TOO_SLOW_TO_COMPILE = {("programs/nearest_centre", "JAX")}
SECONDS_FOR_EACH, GPU_BYTES_PER_WORKER = 60, 12 << 30


def rows() -> list[Row]:
    return [
        Row(name, program.group, results={AXLE: Result.not_reached()})
        for name, program in PROGRAMS.items()
    ]


def can_run(word: str, wanted: list[str]) -> bool:
    package = "cupy-cuda13x" if word == "cupy" else word
    return word in wanted and bool(installed_version(package) or installed_version(word))


def measure(
    chosen: list[Row], run: Run, folder: Path, wanted: list[str], gpu_bytes: int
) -> Iterator[tuple[Row, str]]:
    """Several processes first fill the libraries' caches, and then one at a time measures."""
    if not gpu_bytes or not installed_version("torch"):
        for row in chosen:
            row.results[AXLE] = Result(skipped="needs a GPU and PyTorch")
        return
    alike: dict[tuple[str, ...], list[Row]] = {}
    for row in chosen:
        present = (who for who, word in PEERS[row.group].items() if can_run(word, wanted))
        alike.setdefault(
            tuple(who for who in present if (row.name, who) not in TOO_SLOW_TO_COMPILE), []
        ).append(row)
    for who, package in ("PyTorch", "torch"), ("JAX", "jax"), ("CuPy", "cupy-cuda13x"):
        if any(who in peers for peers in alike) and (version := installed_version(package)):
            run.software[who] = version

    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as errors:

        def start(some: list[Row], peers: tuple[str, ...], *flags: str) -> subprocess.Popen[str]:
            command = [
                sys.executable,
                "-m",
                f"{__package__}.program_worker",
                folder / "bin" / "programs",
            ]
            settings = {
                "JAX_COMPILATION_CACHE_DIR": cache,
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
                "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
                "TORCHINDUCTOR_COMPILE_THREADS": "1",
            }
            return subprocess.Popen(
                [
                    *map(str, command),
                    *(row.name for row in some),
                    "--gpu",
                    *flags,
                    *(f"--peer={who}" for who in peers),
                ],
                cwd=Path(__file__).parent.parent,
                env=settings | os.environ,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

        for peers, left in alike.items():
            count = min(gpu_bytes // GPU_BYTES_PER_WORKER, len(left) // 4) if peers else 0
            for worker in [start(left[k::count], peers, "--untimed") for k in range(count)]:
                list(lines_of(worker, SECONDS_FOR_EACH))
                worker.wait()
            while left:
                worker = start(left, peers)
                for line in lines_of(worker, SECONDS_FOR_EACH):
                    row = left.pop(0)
                    row.results = {
                        who: Result(**each) for who, each in json.loads(line)["results"].items()
                    }
                    yield from ((row, who) for who in row.results)
                if left:
                    errors.seek(0)
                    left[0].results[AXLE] = Result(failed=last_words(worker, errors.read()))
                    yield left.pop(0), AXLE
                worker.wait()

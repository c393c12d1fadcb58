"""The rows of the folder `programs`, which run through the Python package."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from programs import PROGRAMS, bar_of

from .process import installed_version, last_words, lines_of
from .results import AXLE, Result, Row, Run

# By group, the peers and the worker's flags.
GROUPS = {
    "npbench": (("CuPy", "JAX"), ("--gpu",)),
    "programs": (("torch.compile", "PyTorch", "JAX"), ("--gpu",)),
    "unseen": (("torch.compile", "PyTorch", "JAX"), ("--gpu",)),
    "products": (("PyTorch",), ("--gpu",)),
    "workloads": (("torch.compile",), ("--gpu",)),
    "sorting": (("PyTorch", "JAX"), ("--gpu",)),
    "shapes": (("PyTorch",), ("--gpu", "--only-checks")),
    "cpu": (("NumPy", "torch.compile", "PyTorch", "JAX"), ("--shrink=64",)),
}
# Each peer's word in --peers, and its package.
PEERS = {
    "CuPy": ("cupy", "cupy-cuda13x"),
    "JAX": ("jax", "jax"),
    "NumPy": ("numpy", "numpy"),
    "PyTorch": ("torch", "torch"),
    "torch.compile": ("torch", "torch"),
}
TOO_SLOW_TO_COMPILE = {
    ("programs/nearest_centre", "JAX"),
    ("unseen/chebyshev", "JAX"),
}
SECONDS_FOR_EACH, GPU_BYTES_PER_WORKER = 60, 12 << 30


def rows() -> list[Row]:
    def row(name: str, group: str) -> Row:
        return Row(name, group, *bar_of(name), results={AXLE: Result.not_reached()})

    on_gpu = [row(name, program.group) for name, program in PROGRAMS.items()]
    ordinary = (each.name for each in on_gpu if each.group == "programs")
    return on_gpu + [row(name.replace("programs/", "cpu/"), "cpu") for name in ordinary]


def peers_of(row: Row, wanted: list[str]) -> tuple[str, ...]:
    peers, flags = GROUPS[row.group]
    return tuple(
        who
        for who in peers
        if (PEERS[who][0] in wanted or "--only-checks" in flags)
        and installed_version(PEERS[who][1])
        and (row.name, who) not in TOO_SLOW_TO_COMPILE
    )


def measure(
    chosen: list[Row], run: Run, folder: Path, wanted: list[str], gpu_bytes: int
) -> Iterator[tuple[Row, str]]:
    """On a GPU several processes first fill the compilers' caches. One at a time measures."""
    alike: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Row]] = {}
    for row in chosen:
        flags = GROUPS[row.group][1]
        if "--gpu" in flags and not (gpu_bytes and installed_version("torch")):
            row.results[AXLE] = Result(skipped="needs a GPU and PyTorch")
            continue
        peers = peers_of(row, wanted)
        alike.setdefault((peers, flags), []).append(row)
        for who in set(peers) - {"torch.compile"}:
            run.software[who] = installed_version(PEERS[who][1]) or ""

    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as errors:

        def start(some: list[Row], *flags: str) -> subprocess.Popen[str]:
            settings = {
                "JAX_COMPILATION_CACHE_DIR": cache,
                "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
                "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
                "TORCHINDUCTOR_COMPILE_THREADS": "1",
            }
            on_cpu = {} if "--gpu" in flags else {"AXLE_DEVICE": "cpu", "JAX_PLATFORMS": "cpu"}
            worker = [sys.executable, "-m", f"{__package__}.program_worker"]
            names = (row.name.replace("cpu/", "programs/") for row in some)
            return subprocess.Popen(
                [*worker, str(folder / "bin" / "programs"), *names, *flags],
                cwd=Path(__file__).parent.parent,
                env=settings | os.environ | on_cpu,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
            )

        for (peers, flags), left in alike.items():
            words = *flags, *(f"--peer={who}" for who in peers)
            compiles = "--gpu" in flags and ("JAX" in peers or "torch.compile" in peers)
            count = min(gpu_bytes // GPU_BYTES_PER_WORKER, len(left) // 4) if compiles else 0
            for worker in [start(left[k::count], *words, "--untimed") for k in range(count)]:
                list(lines_of(worker, SECONDS_FOR_EACH))
                worker.wait()
            while left:
                worker = start(left, *words)
                for line in lines_of(worker, SECONDS_FOR_EACH):
                    row = left.pop(0)
                    results = json.loads(line)["results"]
                    row.results = {who: Result(**each) for who, each in results.items()}
                    yield from ((row, who) for who in row.results)
                if left:
                    errors.seek(0)
                    left[0].results[AXLE] = Result(failed=last_words(worker, errors.read()))
                    yield left.pop(0), AXLE
                worker.wait()

#!/usr/bin/env python3
"""Builds files of random kernels, and compares each on sharded arrays with itself on whole ones."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from batches import HERE, build, check_seeds, parser_for, simulated, succeeds
from generate import kernel
from run import build_objects

HARNESS = ["ShardedHarness", "Outcome", "Trial"]
HEADER = '#include "ShardedHarness.h"\n'


def mpi_flags(which: str) -> list[str]:
    flags = subprocess.check_output(["pkgconf", which, "ompi-c"], text=True)
    return [*shlex.split(flags), "-DOMPI_SKIP_MPICXX"]


def needing_all_rows(options: argparse.Namespace, source: Path, kernels: list[str]) -> set[int]:
    """The positions of the kernels that axlec refuses to run on shards."""
    source.write_text(HEADER + "".join(kernels))
    command = [options.axlec, "-fsyntax-only", "-w", f"-I{HERE}", *mpi_flags("--cflags"), source]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    owners = [k for k, text in enumerate(kernels) for _ in text.splitlines()]
    lines = re.findall(rf"{source.name}:(\d+):\d+: error: .*\.gather\(\)", errors)
    return {owners[int(line) - 2] for line in lines}


def check_seed(options: argparse.Namespace, folder: Path, seed: int) -> bool:
    source = folder / f"sharded-{seed}.cpp"
    written = (kernel(seed, k, sharded=True) for k in options.kernels or range(options.per_seed))
    kernels = [text for text in written if "rows_of(" in text]
    refused = needing_all_rows(options, source, kernels)
    source.write_text(HEADER + "".join(text for k, text in enumerate(kernels) if k not in refused))
    print(f"seed {seed}: {len(refused)} of {len(kernels)} kernels need all rows", flush=True)

    binary = (options.for_gpu or folder) / source.stem
    binary.parent.mkdir(parents=True, exist_ok=True)
    inputs: list[Path | str] = [source, *(folder / f"{name}.o" for name in HARNESS)]
    inputs += [*mpi_flags("--cflags"), *mpi_flags("--libs")]
    if not build(options, seed, binary, *inputs, for_gpu=bool(options.for_gpu)):
        return False
    devices = {
        "the CPU": os.environ | {"AXLE_DEVICE": "cpu"},
        "simulated": simulated(options, seed),
    }
    return bool(options.for_gpu) or all(
        succeeds(
            f"seed {seed}: {ranks} ranks, {name}",
            *shlex.split(options.mpiexec),
            *("-n", ranks, binary.resolve(), options.trials),
            environment=environment,
        )
        for ranks in options.ranks
        for name, environment in devices.items()
    )


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--mpiexec", default="mpiexec", help="Open MPI's, with its options")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 3, 5])
    parser.add_argument(
        "--for-gpu", type=Path, metavar="FOLDER", help="only build stripped programs, into here"
    )
    return check_seeds(
        parser.parse_args(),
        check_seed,
        lambda options, folder: build_objects(options, folder, HARNESS, mpi_flags("--cflags")),
    )


if __name__ == "__main__":
    sys.exit(main())

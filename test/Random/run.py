#!/usr/bin/env python3
"""Builds files of random kernels, and compares each on the simulated device with the CPU path."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generate import KERNELS_PER_FILE, program

HERE = Path(__file__).resolve().parent
HARNESS = ["Harness", "Outcome", "Trial"]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("first", type=int, help="the first seed")
    add("count", type=int, nargs="?", default=1, help="how many seeds, each one file")
    add("--per-seed", type=int, default=KERNELS_PER_FILE, help="kernels in each file")
    add("--kernels", type=int, nargs="+", help="only these")
    add("--trials", type=int, default=8, help="launches of each kernel")
    add("--jobs", type=int, default=1, help="seeds to work on at once")
    add("--axlec", type=Path, default=HERE.parents[1] / "build/bin/axlec")
    add("--simulator", type=Path, help="by default, the one built with axlec")
    add("--cxx", default=os.environ.get("CXX", "c++"), help="the host compiler")
    add("--keep", type=Path, metavar="FOLDER", help="keep the sources and programs here")
    add("--for-gpu", type=Path, metavar="FOLDER", help="only build stripped programs, into here")
    return parser.parse_args()


def succeeds(label: str, *command: object, environment: dict[str, str] | None = None) -> bool:
    """Prints the command's output in one piece, so that those of several jobs do not mix."""
    start = time.monotonic()
    done = subprocess.run(
        [str(word) for word in command],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    print(f"{label}, {time.monotonic() - start:.1f} s\n{done.stdout}", end="", flush=True)
    return done.returncode == 0


def build_harness(options: argparse.Namespace, folder: Path) -> bool:
    flags = ["-std=c++20", "-O1", "-Wall", "-Wextra", "-I", HERE.parents[1] / "include"]
    inputs = [*HERE.glob("*.h"), *HERE.glob("*.cpp"), *HERE.parents[1].glob("include/axle/**/*.h")]
    changed = max(path.stat().st_mtime for path in inputs)
    return all(
        succeeds(
            f"{path.name}: build", options.cxx, *flags, "-c", HERE / f"{path.stem}.cpp", "-o", path
        )
        for path in (folder / f"{name}.o" for name in HARNESS)
        if not path.exists() or path.stat().st_mtime < changed
    )


def check_seed(options: argparse.Namespace, folder: Path, seed: int) -> bool:
    source = folder / f"random-{seed}.cpp"
    source.write_text(program(seed, options.kernels or range(options.per_seed)))
    binary = (options.for_gpu or folder) / source.stem
    architecture = 90 if seed % 2 else 75
    flags = ["-s"] if options.for_gpu else ["--embed-ir", f"--arch=sm_{architecture}"]
    if seed % 4:  # so that a few thousand elements span many blocks
        flags.append("--small-tiles")
    flags += [f"--host-compiler={options.cxx}", "-O0", "-w", f"-I{HERE}"]
    objects = [folder / f"{name}.o" for name in HARNESS]
    if not succeeds(f"seed {seed}: build", options.axlec, *flags, source, *objects, "-o", binary):
        print(f"FAIL seed {seed} does not compile\n", end="", flush=True)
        return False
    if options.for_gpu:
        return True

    simulator = options.simulator or options.axlec.parent / "../lib/libaxle-simulator.so"
    environment = os.environ | {
        "AXLE_DEVICE": "cuda",
        "AXLE_DRIVER": str(simulator.resolve()),
        "AXLE_SIM_ARCH": str(architecture),
        "AXLE_SIM_SEED": str(seed),
    }
    passed = succeeds(
        f"seed {seed}: run", binary.resolve(), options.trials, environment=environment
    )
    if not options.keep:
        binary.unlink()
    return passed


def main() -> int:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for needed in (folder, options.for_gpu or folder):
            needed.mkdir(parents=True, exist_ok=True)
        if not build_harness(options, folder):
            return 1
        seeds = range(options.first, options.first + options.count)
        with ThreadPoolExecutor(options.jobs) as pool:
            verdicts = pool.map(lambda seed: check_seed(options, folder, seed), seeds)
            failed = [seed for seed, passed in zip(seeds, verdicts, strict=True) if not passed]
    if failed:
        print("failed seeds:", *failed)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

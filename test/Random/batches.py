"""Building and running one file of kernels for each of a range of seeds."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generate import KERNELS_PER_FILE

HERE = Path(__file__).resolve().parent


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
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
    return parser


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


def architecture(seed: int) -> int:
    return 90 if seed % 2 else 75


def build(
    options: argparse.Namespace, seed: int, binary: Path, *inputs: Path | str, for_gpu: bool = False
) -> bool:
    flags = ["-s"] if for_gpu else ["--embed-ir", f"--arch=sm_{architecture(seed)}"]
    if seed % 4:  # so that a few thousand elements span many blocks
        flags.append("--small-tiles")
    flags += [f"--host-compiler={options.cxx}", "-O0", "-w", f"-I{HERE}"]
    built = succeeds(f"seed {seed}: build", options.axlec, *flags, *inputs, "-o", binary)
    if not built:
        print(f"FAIL seed {seed} does not compile\n", end="", flush=True)
    return built


def simulated(options: argparse.Namespace, seed: int) -> dict[str, str]:
    """The environment in which a program runs on the simulated device."""
    simulator = options.simulator or options.axlec.parent / "../lib/libaxle-simulator.so"
    return os.environ | {
        "AXLE_DEVICE": "cuda",
        "AXLE_DRIVER": str(simulator.resolve()),
        "AXLE_SIM_ARCH": str(architecture(seed)),
        "AXLE_SIM_SEED": str(seed),
    }


def check_seeds(
    options: argparse.Namespace,
    check: Callable[[argparse.Namespace, Path, int], bool],
    prepare: Callable[[argparse.Namespace, Path], bool] | None = None,
) -> int:
    """Returns the exit status."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if prepare and not prepare(options, folder):
            return 1
        seeds = range(options.first, options.first + options.count)
        with ThreadPoolExecutor(options.jobs) as pool:
            verdicts = pool.map(lambda seed: check(options, folder, seed), seeds)
            failed = [seed for seed, passed in zip(seeds, verdicts, strict=True) if not passed]
    if failed:
        print("failed seeds:", *failed)
    return 1 if failed else 0

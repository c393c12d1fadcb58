#!/usr/bin/env python3
"""Builds files of random kernels, and compares each on every device with the reference."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from batches import HERE, build, check_seeds, parser_for, simulated, succeeds
from generate import program

HARNESS = ["Harness", "Outcome", "Trial"]


def build_objects(
    options: argparse.Namespace,
    folder: Path,
    names: Sequence[str] = HARNESS,
    more: Sequence[str] = (),
) -> bool:
    flags = ["-std=c++20", "-O1", "-Wall", "-Wextra", "-I", HERE.parents[1] / "include", *more]
    inputs = [*HERE.glob("*.h"), *HERE.glob("*.cpp"), *HERE.parents[1].glob("include/axle/**/*.h")]
    changed = max(path.stat().st_mtime for path in inputs)
    return all(
        succeeds(
            f"{path.name}: build", options.cxx, *flags, "-c", HERE / f"{path.stem}.cpp", "-o", path
        )
        for path in (folder / f"{name}.o" for name in names)
        if not path.exists() or path.stat().st_mtime < changed
    )


def check_seed(options: argparse.Namespace, folder: Path, seed: int) -> bool:
    source = folder / f"random-{seed}.cpp"
    source.write_text(program(seed, options.kernels or range(options.per_seed)))
    binary = (options.for_gpu or folder) / source.stem
    binary.parent.mkdir(parents=True, exist_ok=True)
    objects = [folder / f"{name}.o" for name in HARNESS]
    if not build(options, seed, binary, source, *objects, for_gpu=bool(options.for_gpu)):
        return False
    if options.for_gpu:
        return True
    passed = succeeds(
        f"seed {seed}: run", binary.resolve(), options.trials, environment=simulated(options, seed)
    )
    if not options.keep:
        binary.unlink()
    return passed


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument(
        "--for-gpu", type=Path, metavar="FOLDER", help="only build stripped programs, into here"
    )
    return check_seeds(parser.parse_args(), check_seed, build_objects)


if __name__ == "__main__":
    sys.exit(main())

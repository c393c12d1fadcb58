#!/usr/bin/env python3
"""Builds files of random kernels, and holds the CPU and the simulated device to NumPy."""

import argparse
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from batches import build, check_seeds, parser_for, simulated
from numerics import data
from numerics.elements import Array, Decoder, encoded
from numerics.expected import wrong_elements
from numerics.kernel import Kernel
from numerics.operations import generate


@dataclass(frozen=True)
class Trial:
    kernel: Kernel
    number: int
    arguments: dict[str, Array]
    request: bytes


def make_trial(seed: int, kernel: Kernel, position: int, number: int) -> Trial:
    random = np.random.default_rng([seed, kernel.number, number])
    extents = data.extents(random, len(kernel.axes))
    arguments, request = {}, np.int64(position).tobytes()
    for x in kernel.parameters:
        arguments[x.name] = data.array(random, x.type, tuple(extents[axis] for axis in x.axes))
        request += encoded(arguments[x.name], x.type)
    return Trial(kernel, number, arguments, request)


def complaints(trial: Trial, output: Decoder, tally: Counter[str]) -> list[str]:
    """The reference starts each step from the program's own operands, so errors do not add up."""
    values, found = dict(trial.arguments), []
    for step in trial.kernel.steps:
        t = step.result.type
        got = values[step.result.name] = output.array(t, len(step.result.axes))
        want = step.expect(*(values[x.name] for x in step.operands))
        if got.shape != np.shape(want.value):
            found.append(f"{step.code} has the shape {got.shape}, not {np.shape(want.value)}")
            continue
        tally["open"] += int(np.broadcast_to(want.is_open, got.shape).sum())
        tally["all"] += got.size
        if len(wrong := np.argwhere(wrong_elements(got, want, t))):
            at = tuple(wrong[0].tolist())
            operands = [values[x.name] for x in step.operands]
            shown = ", ".join(
                str(x[at] if x.shape == got.shape else x.ravel()[:4]) for x in operands
            )
            found.append(
                f"{step.code} of {shown}: {t.name} element {at} of {got.shape} "
                f"is {got[at]!s}, not {np.asarray(want.value)[at]!s}"
            )
    return found


def failures(
    label: str, binary: Path, environment: dict[str, str], trials: list[Trial], tally: Counter[str]
) -> set[int]:
    """The numbers of the kernels that failed, or were not reached."""
    requests = b"".join(trial.request for trial in trials)
    done = subprocess.run([binary], input=requests, env=environment, capture_output=True)
    output, failed = Decoder(done.stdout), set[int]()
    for position, trial in enumerate(trials):
        heading = f"FAIL {label} kernel {trial.kernel.number} trial {trial.number}"
        try:
            found = complaints(trial, output, tally)
        except EOFError:
            print(f"{heading}: exit {done.returncode}\n{done.stderr.decode()}", flush=True)
            return failed | {rest.kernel.number for rest in trials[position:]}
        if found:
            print(f"{heading}: {found[0]}", flush=True)
            failed.add(trial.kernel.number)
    return failed


def check_seed(options: argparse.Namespace, folder: Path, seed: int) -> bool:
    kernels = [generate(seed, number) for number in options.kernels or range(options.per_seed)]
    source, binary = folder / f"numerics-{seed}.cpp", (folder / f"numerics-{seed}").resolve()
    entries = ", ".join(f"run_once<kernel{k.number}>" for k in kernels)
    main = f"int main() {{ serve({{{entries}}}); }}\n"
    source.write_text(
        "\n".join(['#include "numerics/Serve.h"\n', *map(Kernel.source, kernels), main])
    )
    if not build(options, seed, binary, source):
        return False

    devices = {
        "reference": os.environ | {"AXLE_DEVICE": "reference"},
        "simulator": simulated(options, seed),
    }
    for name in ["baseline", "avx2", "avx512"]:
        devices[name] = os.environ | {"AXLE_DEVICE": "cpu", "AXLE_CPU_ISA": name}
    failed, tally = set[int](), Counter[str]()
    with np.errstate(all="ignore"):
        trials = [
            make_trial(seed, kernel, position, number)
            for position, kernel in enumerate(kernels)
            for number in range(options.trials)
        ]
        for name, environment in devices.items():
            failed |= failures(f"{name} seed {seed}", binary, environment, trials, tally)
    print(
        f"seed {seed}: {len(kernels) - len(failed)} of {len(kernels)} kernels passed; "
        f"{tally['all'] - tally['open']} of {tally['all']} elements had a promised value",
        flush=True,
    )
    if not options.keep:
        binary.unlink()
    return not failed and bool(trials)


if __name__ == "__main__":
    sys.exit(check_seeds(parser_for(__doc__).parse_args(), check_seed))

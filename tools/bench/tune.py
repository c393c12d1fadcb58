#!/usr/bin/env python3
"""Measures the choices among the GPU's variants, and the numbers of Tuning.def.

`prepare` needs the build. `variants` and `numbers` need a GPU and the folder that it made.
"""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
FORMS = HERE / "sweep/Forms.cpp"
TUNING = "lib/CodeGen/Gpu/Tuning.def"
ENTRY = re.compile(r'^(AXLE_TUNING\((\w+), (\d+), "(\w+) ([^"]+)", )"[^"]*"\)', re.MULTILINE)
ELEMENTS = [1 << 20, 1 << 26]
LENGTHS = [3, 8, 12, 33, 64, 200, 1000, 4096, 10001, 65536, 1 << 20]
TOLERANCE = 1.15


class Job(NamedTuple):
    module: str
    form: str
    shape: str


class Number(NamedTuple):
    name: str
    value: int
    form: str
    shapes: list[str]

    def others(self) -> dict[str, int]:
        return {f"{self.name}-half": self.value // 2, f"{self.name}-twice": self.value * 2}


def numbers_in(table: Path, wanted: list[str]) -> list[Number]:
    return [
        Number(name, int(value), form, shapes.split())
        for _, name, value, form, shapes in ENTRY.findall(table.read_text("utf-8"))
        if not wanted or name in wanted
    ]


def prepare(folder: Path, build: Path, arch: str, wanted: list[str]) -> None:
    def compile_forms(module: str, source: str, *flags: str) -> None:
        path = folder / "form.cpp"
        path.write_text(source, "utf-8")
        options = ["--emit=module", f"--arch={arch}", *flags]
        output = folder / f"{module}.axm"
        subprocess.run([build / "bin/axlec", *options, path, "-o", output], check=True)

    folder.mkdir(parents=True, exist_ok=True)
    for path in (build / "bin/axle-sweep", HERE.parent.parent / TUNING, FORMS, Path(__file__)):
        shutil.copy(path, folder)
    source = FORMS.read_text("utf-8")
    compile_forms("forms", source)
    for number in numbers_in(folder / "Tuning.def", wanted):
        alone = re.sub(rf"(?m)^(FORM|TRIAL)\((?!{number.form}\)).*(\n .*)*(\n}})?", "", source)
        for module, value in number.others().items():
            compile_forms(module, alone, f"--tune={number.name}={value}")


def measure(folder: Path, jobs: list[Job], which: str) -> Iterator[dict[str, float]]:
    """For each job, microseconds by variant, with the chosen one first. A job whose changed number
    makes it fail has none."""
    while jobs:
        lines = "".join(
            f"{m}.axm {form} {shape.replace('x', ' ')} {which}\n" for m, form, shape in jobs
        )
        *finished, _ = subprocess.run(
            ["./axle-sweep"], cwd=folder, input=lines, stdout=subprocess.PIPE, text=True
        ).stdout.split("\n")
        for words in map(str.split, finished):
            yield dict(zip(words[::2], map(float, words[1::2]), strict=True))
        if len(finished) == len(jobs):
            return
        failed, *jobs = jobs[len(finished) :]
        print(f"tune.py: could not run {' '.join(failed)}", file=sys.stderr)
        if failed.module == "forms":
            sys.exit(1)
        yield {}


def sweep_variants(folder: Path, wanted: list[str]) -> None:
    forms = re.findall(r"^FORM\((\w+)\)", (folder / FORMS.name).read_text("utf-8"), re.MULTILINE)
    pairs = {(count // length, length) for count in ELEMENTS for length in LENGTHS}
    shapes = sorted(pairs | {pair[::-1] for pair in pairs}, key=lambda s: (s[0] * s[1] >> 25, s))
    jobs = [Job("forms", form, f"{r}x{c}") for form in wanted or forms for r, c in shapes]
    slow = 0
    for job, times in zip(jobs, measure(folder, jobs, "all"), strict=True):
        chosen, best = next(iter(times)), min(times, key=times.__getitem__)
        if (ratio := times[chosen] / times[best]) > TOLERANCE:
            slow += 1
            print(
                f"{job.form} {job.shape}: {chosen} takes {times[chosen]:.1f} us,"
                f" {ratio:.2f} times as long as {best}"
            )
    print(f"In {slow} of {len(jobs)} cases the choice is more than 15% from the best.")


def sweep_numbers(folder: Path, wanted: list[str]) -> None:
    numbers = numbers_in(folder / "Tuning.def", wanted)
    jobs = [Job("forms", n.form, shape) for n in numbers for shape in n.shapes]
    jobs += [Job(m, n.form, shape) for n in numbers for m in n.others() for shape in n.shapes]
    totals = (sum(each.values()) for each in measure(folder, jobs, "chosen"))
    times = dict(zip(jobs, totals, strict=True))

    def relative(job: Job) -> str:
        return f"{times[job] / times[job._replace(module='forms')]:.2f}" if times[job] else "-"

    for n in numbers:
        cells = (
            " ".join(relative(Job(m, n.form, shape)) for m in n.others()) for shape in n.shapes
        )
        print(n.name, "; ".join(cells))


def record(results: str) -> None:
    times = dict(line.split(maxsplit=1) for line in results.splitlines())
    table = HERE.parent.parent / TUNING
    text = ENTRY.sub(
        lambda entry: f'{entry[1]}"{times[entry[2]]}")' if entry[2] in times else entry[0],
        table.read_text("utf-8"),
    )
    table.write_text(text, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, names, text in [
        ("prepare", "NUMBER", "compile the forms, also with each number halved and doubled"),
        ("variants", "FORM", "force each variant over many shapes, and list the poor choices"),
        ("numbers", "NUMBER", "time each number's trial at half and at twice its value"),
    ]:
        command = commands.add_parser(name, help=text)
        command.add_argument("folder", type=Path)
        command.add_argument("only", nargs="*", metavar=names)
        if name == "prepare":
            command.add_argument("--build", type=Path, default=HERE.parent.parent / "build")
            command.add_argument("--arch", default="sm_90")
    commands.add_parser("record", help="write what `numbers` printed, from stdin, to Tuning.def")
    given = parser.parse_args()
    if given.command == "prepare":
        prepare(given.folder, given.build, given.arch, given.only)
    elif given.command == "variants":
        sweep_variants(given.folder, given.only)
    elif given.command == "numbers":
        sweep_numbers(given.folder, given.only)
    else:
        record(sys.stdin.read())


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"tune.py: {error}")

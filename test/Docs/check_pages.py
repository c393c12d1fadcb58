"""Builds and runs the listings of Markdown pages, and compares what they print with the page.

axlec must be on the PATH. README.md here describes the markers.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from listings import Line, Listing, PageError, read_listings

PRELUDE = """\
#include <axle/axle.h>
#include <cassert>
#include <cstdio>
#include <vector>
namespace ax = axle;
"""
PRINTS = re.compile(r"\b(?:printf|puts|cout|show)\b.*; *// (.*)")


def printed_by(listing: Listing) -> list[Line]:
    if listing.kind == "output":
        return listing.lines
    return [(number, said[1]) for number, code in listing.lines if (said := PRINTS.search(code))]


class Page:
    def __init__(self, path: Path, folder: Path, simulator: Path, is_old: bool) -> None:
        self.is_old = is_old
        self.path = path
        self.folder = folder
        self.devices = {
            "the CPU": {"AXLE_DEVICE": "cpu"},
            "the simulated device": {"AXLE_DEVICE": "cuda", "AXLE_DRIVER": str(simulator)},
        }

    def check(self) -> int:
        """Returns the number of listings that it checked."""
        listings = [each for each in read_listings(self.path) if each.kind != "skip"]
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        pieces = []
        for listing in listings:
            if listing.kind == "file":
                self.write(listing.argument, listing)
            elif listing.kind == "program":
                name = listing.argument or f"line{listing.line}.cpp"
                self.write(name, listing)
                self.build_and_run(name, [listing])
            elif listing.kind == "commands":
                self.check_commands(listing)
            else:
                pieces.append(listing)
        if pieces:
            self.check_pieces(pieces)
        return len(listings)

    def write(self, name: str, listing: Listing) -> None:
        (self.folder / name).write_text("".join(f"{code}\n" for _, code in listing.lines))

    def located(self, listing: Listing) -> str:
        """Its code, numbered as on the page, or from 1 if it stands for a file."""
        if listing.argument.endswith(".cpp"):
            code = "".join(f"{code}\n" for _, code in listing.lines)
            return f'#line 1 "{listing.argument}"\n{code}'
        return "".join(f'#line {at} "{self.path.name}"\n{code}\n' for at, code in listing.lines)

    def check_pieces(self, pieces: list[Listing]) -> None:
        source = PRELUDE + "".join(self.located(p) for p in pieces if p.kind == "declarations")
        steps = [piece for piece in pieces if piece.kind != "declarations"]
        if not steps:
            (self.folder / "page.cpp").write_text(source)
            self.run(pieces[0].line, "axlec -fsyntax-only page.cpp", {})
            return
        source += "int main() {\n"
        for step in steps:
            if step.kind == "statements":
                guard = "if (axle::device_count() > 0) " if step.argument == "gpu" else ""
                source += f"{guard}{{\n{self.located(step)}}}\n"
        (self.folder / "page.cpp").write_text(source + "}\n")
        self.build_and_run("page.cpp", steps)

    def build_and_run(self, name: str, steps: list[Listing]) -> None:
        first = steps[0].line
        self.run(first, f"axlec --embed-ir {name} -o program", {})
        for device, settings in self.devices.items():
            taken = [step for step in steps if step.argument != "gpu" or device != "the CPU"]
            shown = [line for step in taken for line in printed_by(step)]
            compare(first, device, shown, self.run(first, "./program", settings))

    def check_commands(self, listing: Listing) -> None:
        has_prompts = listing.lines[0][1].startswith("$ ")
        commands: list[tuple[Line, list[Line]]] = []
        for number, text in listing.lines:
            if text.startswith("$ ") or not has_prompts:
                commands.append(((number, text.removeprefix("$ ")), []))
            else:
                commands[-1][1].append((number, text))
        for (number, command), shown in commands:
            if command.startswith("./"):
                for device, settings in self.devices.items():
                    compare(number, device, shown, self.run(number, command, settings))
                continue
            fails = any("error: " in text for _, text in shown)
            if fails and self.is_old:
                continue  # what was refused may now work
            # A failure would name the default flags, which the reader has not set.
            settings = {} if fails else {"AXLEC_FLAGS": "--embed-ir"}
            printed = self.run(number, command, settings, fails)
            if not self.is_old:
                compare(number, "the command", shown, printed)

    def run(self, line: int, command: str, settings: dict[str, str], fails: bool = False) -> str:
        done = subprocess.run(
            command,
            shell=True,
            cwd=self.folder,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if (done.returncode != 0) != fails:
            whole = " ".join([*(f"{name}={value}" for name, value in settings.items()), command])
            raise PageError(line, f"'{whole}' exited with {done.returncode}:\n{done.stdout}")
        return done.stdout


def compare(line: int, what: str, shown: list[Line], output: str) -> None:
    wanted = [text.rstrip() for _, text in shown]
    got = [text.rstrip() for text in output.splitlines()]
    if wanted == got:
        return
    wrong = (number for i, (number, _) in enumerate(shown) if got[i : i + 1] != [wanted[i]])
    difference = difflib.unified_diff(wanted, got, "shown", "printed", lineterm="", n=1)
    raise PageError(next(wrong, line), "\n".join([f"{what} prints something else", *difference]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulator", type=Path, required=True, help="libaxle-simulator.so")
    parser.add_argument("--work", type=Path, required=True, help="gets a folder for each page")
    parser.add_argument("--old", action="store_true", help="let axlec's plans and messages differ")
    parser.add_argument("pages", type=Path, nargs="+", help="Markdown files, or folders of them")
    options = parser.parse_args()

    status = 0
    for given in options.pages:
        for path in sorted(given.glob("*.md")) if given.is_dir() else [given]:
            page = Page(path, options.work / path.stem, options.simulator.resolve(), options.old)
            try:
                print(f"{path.name}: {page.check()} checked")
            except PageError as error:
                print(f"{path.name}:{error.line}: {error}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())

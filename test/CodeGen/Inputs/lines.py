"""Reads PTX with line info from standard input.

Prints each kernel's name, and then each pair of a line and an operation in it.
With --same FILE, checks instead that FILE holds the same code.
"""

import difflib
import re
import sys
from pathlib import Path


def code_of(ptx: str) -> list[str]:
    """Without comments, and what only line info adds."""
    added = re.compile(r"\.(loc|file)\s|\$L__(tmp|func_begin|func_end)\d+:|\.section\s+\.debug_")
    lines = (line.split("//")[0].strip() for line in ptx.splitlines())
    return [line for line in lines if line and not added.match(line)]


def print_lines(ptx: str) -> None:
    for kernel in ptx.split(".entry ")[1:]:
        print(kernel.split("(")[0])
        number, pairs = 0, set()
        for line in kernel.splitlines():
            if place := re.match(r"\s+\.loc\s+\d+ (\d+)", line):
                number = int(place[1])
            elif operation := re.match(r"\s+([a-z][\w.]+)", line):
                pairs.add((number, operation[1]))
        for pair in sorted(pairs):
            print(*pair)


def main() -> int:
    ptx = sys.stdin.read()
    if len(sys.argv) == 1:
        print_lines(ptx)
        return 0
    plain = code_of(Path(sys.argv[2]).read_text())
    if plain == code_of(ptx):
        return 0
    print(*difflib.unified_diff(plain, code_of(ptx), lineterm=""), sep="\n")
    return 1


if __name__ == "__main__":
    sys.exit(main())

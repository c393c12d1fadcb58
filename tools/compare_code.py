#!/usr/bin/env python3
"""Compares the code that two commits generate for the tests, the examples and the benchmark.

Both compile the sources of the working tree, each with its own headers. The exit status is 0 if
every plan and every GPU kernel is the same, and 1 if not. Run tools/test.sh first.
"""

from __future__ import annotations

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("AXLE_BUILD_DIR", ROOT / "build"))
FOLDERS = ["examples", "test/CodeGen", "test/Execution", "test/Plan", "tools/bench"]
SETTINGS = ["AXLE_CUDA_PATH", "CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "CMAKE_PREFIX_PATH"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def setting(name: str) -> str:
    cache = (BUILD / "CMakeCache.txt").read_text("utf-8")
    return str(re.findall(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[0])


def compiler_of(revision: str | None) -> Path:
    """Builds a commit's axlec, which is kept for the next time, or else the working tree's."""
    if revision is None:
        output_of("cmake", "--build", BUILD, "--target", "axlec")
        return BUILD / "bin/axlec"
    if Path(revision).is_file():
        return Path(revision).resolve()
    commit = output_of("git", "rev-parse", "--verify", f"{revision}^{{commit}}").strip()
    tree = BUILD / "commits" / commit
    compiler = tree / "build/bin/axlec"
    if not compiler.exists():
        print(f"building the compiler of {commit[:7]}", file=sys.stderr)
        tree.mkdir(parents=True, exist_ok=True)
        output_of("git", "archive", "--output", tree / "sources.tar", commit)
        shutil.unpack_archive(tree / "sources.tar", tree)
        options = [f"-D{name}={setting(name)}" for name in SETTINGS] + ["-DAXLE_BUILD_TESTS=OFF"]
        output_of("cmake", "-S", tree, "-B", tree / "build", "-G", "Ninja", *options)
        output_of("cmake", "--build", tree / "build", "--target", "axlec")
    return compiler


def split(text: str, start: str) -> dict[str, str]:
    """The pieces of a listing by their names, which `start` captures."""
    pieces = re.split(start, text, flags=re.MULTILINE)
    return dict(zip(pieces[1::2], pieces[2::2], strict=False))


def code_of(compiler: Path, source: Path, options: argparse.Namespace) -> dict[str, str]:
    def emit(goal: str) -> str:
        flags = [f"--arch={options.arch}", "-isystem", setting("AXLE_CUDA_INCLUDE_DIR")]
        return output_of(compiler, f"--emit={goal}", *flags, source)

    try:
        plans, ptx = emit("plan"), emit("ptx")
    except subprocess.CalledProcessError:
        return {"the compiler's failure": str(compiler)}
    # Labels and comments count the kernels before, so one more would change all that follow.
    ptx = re.sub(r"(?<=L__BB)\d+|(?<=_depot)\d+|\s*//.*", "", ptx)
    if options.any_words:
        ptx = re.sub(r"(?<=_param_0)(\+\d+|\[\d+\])", "", ptx)
    return split(plans, r"^(kernel .*)") | split(ptx, r"^\.visible \.entry (\w+)")


def main(options: argparse.Namespace) -> int:
    old, new = compiler_of(options.old), compiler_of(options.new)
    sources = options.source or [
        path.relative_to(ROOT)
        for folder in FOLDERS
        for path in sorted((ROOT / folder).rglob("*.cpp"))
        if "AXLE_KERNEL" in path.read_text("utf-8")
    ]

    def both(source: Path) -> tuple[Path, dict[str, str], dict[str, str]]:
        return source, code_of(old, source, options), code_of(new, source, options)

    same = different = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for source, before, after in pool.map(both, sources):
            for name in sorted(before.keys() | after.keys()):
                if before.get(name) == after.get(name):
                    same += 1
                    continue
                different += 1
                how = "new" if name not in before else "gone" if name not in after else "changed"
                print(f"{source}: {name}: {how}", flush=True)
                if options.diff and how == "changed":
                    lines = (text[name].splitlines() for text in (before, after))
                    print(*difflib.unified_diff(next(lines), next(lines), lineterm=""), sep="\n")
    print(f"{len(sources)} sources: {same} plans and GPU kernels are the same, {different} differ")
    return int(different > 0 or same == 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", help="a commit, or the path of an axlec")
    parser.add_argument("new", nargs="?", help="likewise; the working tree by default")
    parser.add_argument("--arch", default="sm_90")
    parser.add_argument("--diff", action="store_true", help="show the lines that changed")
    parser.add_argument(
        "--any-words", action="store_true", help="ignore where words lie in the parameter block"
    )
    parser.add_argument(
        "--source", type=Path, action="append", help="compile only this; repeatable"
    )
    try:
        sys.exit(main(parser.parse_args()))
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"compare_code.py: {error}", file=sys.stderr)
        sys.exit(2)

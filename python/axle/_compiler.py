"""Runs axlec, as a process, so that its LLVM meets no other in this one."""

from __future__ import annotations

import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from axle import _cache, _native
from axle._errors import CompileError, CompileWarning
from axle._source import Source

TOOLCHAIN = Path(__file__).absolute().parent / "_toolchain"
AXLEC = TOOLCHAIN / "bin/axlec"
SETTINGS = ["AXLEC_FLAGS", "CXX", "CPATH", "CPLUS_INCLUDE_PATH", "CUDA_HOME", "CUDA_PATH"]
SECONDS_IN_SILENCE = 2


@dataclass(frozen=True)
class Compiled:
    # A module file, or nothing if there was no kernel to compile.
    file: bytes
    # The kernels as they are written, from --list-kernels.
    declared: list[dict[str, Any]]


def host_compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX") or "c++")
    if not command or not shutil.which(command[0]):
        raise CompileError(
            f"cannot find the C++ compiler '{' '.join(command)}', whose headers Axle needs; "
            "install g++ 12 or later, or name one in CXX"
        )
    return command


def toolkit() -> str:
    """The folder of NVIDIA's wheel that has libdevice, if that is installed."""
    spec = importlib.util.find_spec("nvidia")
    folders = (Path(each, "cu13") for each in spec and spec.submodule_search_locations or [])
    return next((str(each) for each in folders if (each / "nvvm/libdevice").is_dir()), "")


def identity(path: str | Path | None) -> tuple[int, int] | None:
    status = os.stat(path) if path and os.path.exists(path) else None
    return (status.st_size, status.st_mtime_ns) if status else None


def run(
    command: Sequence[str | Path], what: str, folder: str = ""
) -> subprocess.CompletedProcess[str]:
    notice = threading.Timer(
        SECONDS_IN_SILENCE, print, [f"axle: compiling {what}"], {"file": sys.stderr}
    )
    if sys.stderr and sys.stderr.isatty():
        notice.start()
    try:
        finished = subprocess.run(
            command,
            cwd=folder if os.path.isdir(folder) else None,
            env={**os.environ, "CUDA_HOME": toolkit() or os.environ.get("CUDA_HOME", "")},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as cause:
        raise CompileError(f"cannot run {command[0]}: {cause.strerror}") from None
    finally:
        notice.cancel()
    if finished.returncode != 0:
        ending = f"{command[0]} ended with status {finished.returncode}"
        raise CompileError(f"cannot compile {what}:\n{finished.stderr.rstrip() or ending}")
    return finished


def run_axlec(
    source: Source, requests: Sequence[str], what: str, work: Path, flags: Sequence[str | Path]
) -> subprocess.CompletedProcess[str]:
    if not any(flag.startswith("--host-compiler") for flag in source.flags):
        host_compiler()
    path = work / "kernels.cpp"
    path.write_bytes(source.whole(requests))
    beside = os.path.dirname(source.file) or "."
    search = ["-iquote", beside, "-iquote", "."]
    return run([AXLEC, "-O2", *search, *source.flags, *flags, path], what, source.folder)


def cached(key: str, make: Callable[[Path], tuple[Any, bytes, Iterable[str]]]) -> tuple[Any, bytes]:
    """`make` gets a folder to work in, and gives facts, bytes and the files that it read."""
    if found := _cache.fetch(key):
        return found
    with tempfile.TemporaryDirectory(prefix="axle-") as work:
        started = os.stat(work).st_ctime_ns  # by the clock that stamps files
        facts, data, sources = make(Path(work))
    _cache.store(key, facts, data, sources, started)
    return facts, data


def build(source: Source, requests: Sequence[str], what: str, only_requested: bool) -> Compiled:
    def make(work: Path) -> tuple[Any, bytes, Iterable[str]]:
        module, listing = work / "kernels.axm", work / "kernels.json"
        flags: list[str | Path] = ["--emit=module", "-o", module, "--list-kernels", listing]
        flags += ["--only-requested"] * only_requested
        messages = run_axlec(source, requests, what, work, flags).stderr
        listed = json.loads(listing.read_bytes())
        sources = [os.path.join(source.folder, each) for each in listed["files"]]
        return (
            [listed["kernels"], messages],
            module.read_bytes() if module.exists() else b"",
            sources,
        )

    libdevice = Path(toolkit(), "nvvm/libdevice/libdevice.10.bc")
    key = _cache.key_of(
        source.whole(requests).hex(),
        [source.flags, source.folder, only_requested],
        [os.environ.get(name) for name in SETTINGS],
        [_native.version, str(TOOLCHAIN), identity(AXLEC), identity(libdevice)],
    )
    (declared, messages), file = cached(key, make)
    if messages:
        warnings.warn(f"in {what}:\n{messages.rstrip()}", CompileWarning, stacklevel=3)
    return Compiled(file, declared)


def plans(source: Source, requests: Sequence[str], what: str) -> list[str]:
    """One for each kernel of the module that `build` makes of the same."""
    with tempfile.TemporaryDirectory(prefix="axle-") as work:
        flags = ["--emit=plan"] + ["--only-requested"] * bool(requests)
        text = run_axlec(source, requests, what, Path(work), flags).stdout
    return [f"kernel {each}".rstrip() for each in f"\n{text}".split("\nkernel ")[1:]]

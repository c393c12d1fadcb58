"""Runs peers in child processes, which may be missing, hang or crash."""

from __future__ import annotations

import importlib.metadata
import signal
import subprocess
import threading
from collections.abc import Iterator


def next_line(process: subprocess.Popen[str], seconds: float) -> str:
    """Empty if the process ends first. It is killed if it stays silent for too long."""
    assert process.stdout
    watchdog = threading.Timer(seconds, process.kill)
    watchdog.start()
    try:
        return process.stdout.readline()
    finally:
        watchdog.cancel()


def lines_of(process: subprocess.Popen[str], seconds: float) -> Iterator[str]:
    while line := next_line(process, seconds):
        yield line


def last_words(process: subprocess.Popen[str], errors: str) -> str:
    """Why a process ended, given what it wrote to its standard error."""
    status = process.wait()
    if status == -signal.SIGKILL:
        return "killed, for taking too long or too much memory"
    if status < 0:
        return f"ended by {signal.Signals(-status).name}"
    return errors.strip().splitlines()[-1] if errors.strip() else f"exit status {status}"


def in_one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def installed_version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None

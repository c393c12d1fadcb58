"""Compiled code on disk, one file for each entry.

An entry appears by a rename and ends in its own hash, so a reader needs no lock, and takes one that
is damaged for none. It names the files that it was made from, with their hashes.
"""

import contextlib
import hashlib
import json
import os
import tempfile
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from axle._errors import CompileWarning, Error

DEFAULT_MEBIBYTES = 512
HASH_BYTES = hashlib.sha256().digest_size
SECONDS_TO_WRITE = 3600  # A temporary file of this age was left by a process that was killed.


def folder() -> Path:
    common = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.environ.get("AXLE_CACHE_DIR") or Path(common, "axle"))


def most_bytes() -> float:
    setting = os.environ.get("AXLE_CACHE_MB") or DEFAULT_MEBIBYTES
    try:
        return float(setting) * 2**20
    except ValueError:
        raise Error(f"AXLE_CACHE_MB is '{setting}'; it must be a number") from None


def key_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def hash_of(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        return hashlib.sha256(file.read()).hexdigest()


def fetch(key: str) -> tuple[Any, bytes] | None:
    """The facts and the bytes that were stored, unless one of their sources has changed."""
    path = folder() / f"{key}.axle"
    try:
        whole = path.read_bytes()
        body = whole[:-HASH_BYTES]
        if hashlib.sha256(body).digest() != whole[-HASH_BYTES:]:
            return None
        head, _, data = body.partition(b"\n")
        facts, sources = json.loads(head)
        if any(hash_of(name) != known for name, known in sources.items()):
            return None
    except OSError:
        return None
    with contextlib.suppress(OSError):  # A cache that can only be read is still of use.
        path.touch()
    return facts, data


def store(key: str, facts: Any, data: bytes, sources: Iterable[str], started_ns: int) -> None:
    """Keeps nothing if a source has changed since the compiler started."""
    bound = most_bytes()
    try:
        hashes = {name: hash_of(name) for name in sources}
        if bound <= 0 or any(os.stat(name).st_ctime_ns >= started_ns for name in hashes):
            return
        body = json.dumps([facts, hashes]).encode() + b"\n" + data
        folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(suffix=".axle-part", dir=folder(), delete=False) as file:
            file.write(body + hashlib.sha256(body).digest())
        os.replace(file.name, folder() / f"{key}.axle")
        trim(bound)
    except OSError as cause:
        message = f"cannot cache kernels in {folder()} ({cause.strerror}); set AXLE_CACHE_DIR"
        warnings.warn(message, CompileWarning, stacklevel=1)


def trim(bound: float) -> None:
    """Removes the entries that were used longest ago. Other processes may be doing the same."""
    entries = []
    for path in folder().iterdir():
        with contextlib.suppress(FileNotFoundError):
            status = path.stat()
            if path.suffix == ".axle":
                entries.append((status.st_mtime_ns, status.st_size, path))
            elif path.suffix == ".axle-part" and time.time() - status.st_mtime > SECONDS_TO_WRITE:
                path.unlink()
    for _, size, path in sorted(entries, reverse=True):
        bound -= size
        if bound < 0:
            path.unlink(missing_ok=True)
